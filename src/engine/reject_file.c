#include "engine/reject_file.h"

#include "base/local_source.h"
#include "base/row/sieve.h"
#include "base/store/disk.h"
#include "base/store/store.h"
#include "sink/files/sink.h"

#include <inttypes.h>

struct reject_file {
    sieve_rules rules;
    row_sink *sink; /* NULL for a dry run's list, and once it is closed */
    partread_error failure;
    guint count;
};

static const partread_column columns[] = {{"file", "text", .value_type.id = PARTREAD_TYPE_TEXT},
                                          {"line", "int64", .value_type.id = PARTREAD_TYPE_INT64},
                                          {"column", "text", .value_type.id = PARTREAD_TYPE_TEXT},
                                          {"reason", "text", .value_type.id = PARTREAD_TYPE_TEXT},
                                          {"row", "json", .value_type.id = PARTREAD_TYPE_JSON}};

static bool is_within(const char *path, const char *place)
{
    g_autofree char *own = store_resolve(path), *other = store_resolve(place);

    return g_str_has_prefix(own, other);
}

static partread_status open_sink(const partread_request *request, row_sink **out, partread_error *err)
{
    const char *path = request->rejects.path, *target = request->connection.target.url;
    const char *rows = target != NULL ? target : request->file.path != NULL ? request->file.path : "-";
    g_autofree char *local = target != NULL ? local_source_path(target) : NULL;
    output_spec spec = request_output_spec(request, &request->query);

    if (disk_names_folder(path) || is_within(path, local != NULL ? local : rows))
        return error_input(err, "--rejects needs a file of its own, outside the output; give another path");
    spec.file = (file_spec){path,
                            g_str_has_suffix(path, ".gz")    ? "jsonl.gz"
                            : g_str_has_suffix(path, ".zst") ? "jsonl.zst"
                                                             : "jsonl",
                            .never_syncs = request->file.never_syncs};
    spec.types = (type_spec){0};
    spec.is_routed = false;
    return output_sink_open(&spec, out, err);
}

partread_status reject_file_open(partread_run *run, partread_error *err)
{
    partread_request *request = (partread_request *)run->request;

    if (request_has_several(request) || (request->rejects.path == NULL && !request->load.is_dry_run))
        return PARTREAD_OK;
    run->rejected = g_new0(reject_file, 1);
    request->resources.rejects = run->rejected->rules.rejects = rejects_new(request->rejects.most);
    return request->rejects.path != NULL ? open_sink(request, &run->rejected->sink, err) : PARTREAD_OK;
}

partread_status reject_file_begin(transfer *t, partread_error *err)
{
    reject_file *self = t->from->run->rejected;
    const char *format = t->request->file.format;

    if (self == NULL || t->is_companion)
        return PARTREAD_OK;
    /* Planning may have met rows that the read will not. */
    rejects_clear(self->rules.rejects);
    t->sink->sieve = &self->rules;
    const column_list given = self->rules.columns =
        t->now.steps != NULL ? t->now.steps->shape.columns : t->now.columns;
    g_clear_pointer(&self->rules.schema, batch_schema_free);
    self->rules.tries_all = t->sink->fitted != NULL;
    if (self->rules.tries_all) {
        self->rules.schema = batch_schema_copy(t->sink->fitted);
        return PARTREAD_OK;
    }
    /* JSON Lines has no ranges, so a dry run must not foretell that it would refuse a value. */
    if (t->spec.types.overrides == NULL || t->request->connection.target.url != NULL ||
        (self->sink == NULL && format != NULL && g_str_has_prefix(format, "jsonl")))
        return PARTREAD_OK;
    return batch_schema_new(&t->spec.types, given.at, given.count, &self->rules.schema, err);
}

static bool write_chunk(void *context, const chunk *rows, G_GNUC_UNUSED size_t plain_size)
{
    reject_file *self = context;

    return self->sink->type->write(self->sink, 0, rows, &self->failure) == PARTREAD_OK;
}

static partread_field field_of(const char *text, partread_field_form form)
{
    return text != NULL ? (partread_field){text, strlen(text), form}
                        : (partread_field){"", 0, PARTREAD_FIELD_NULL};
}

static bool put_row(partread_receiver *to, const rejected_row *row)
{
    g_autofree char *line = row->line > 0 ? g_strdup_printf("%" PRIu64, row->line) : NULL;
    g_autofree char *file = row->file != NULL ? g_utf8_make_valid(row->file, -1) : NULL;
    g_autofree char *reason = g_utf8_make_valid(row->reason, -1);
    g_autofree char *text = json_dumps(row->row, JSON_ENCODE_ANY | JSON_COMPACT);
    const partread_field fields[] = {
        field_of(file, PARTREAD_FIELD_TEXT), field_of(line, PARTREAD_FIELD_NUMBER),
        field_of(row->column, PARTREAD_FIELD_TEXT), field_of(reason, PARTREAD_FIELD_TEXT),
        field_of(text, PARTREAD_FIELD_TEXT)};

    return to->row(to, fields, G_N_ELEMENTS(fields));
}

static partread_status write_rows(reject_file *self, const GPtrArray *rows, partread_error *err)
{
    row_sink *sink = self->sink;
    bool goes_on = true;

    TRY(sink->type->begin(sink, (column_list){columns, G_N_ELEMENTS(columns)}, err));
    g_autoptr(row_encoder) encoder = sink->type->new_encoder(sink, write_chunk, self);
    for (guint n = 0; goes_on && n < rows->len; n++)
        goes_on = put_row(&encoder->receiver, rows->pdata[n]);
    if (!goes_on || !encoder_flush(encoder))
        return (*err = encoder_error(encoder) != NULL ? *encoder_error(encoder) : self->failure).status;
    TRY(sink->type->end_slice(sink, 0, true, err));
    return sink->type->prepare(sink, &(output_slice){0}, 1, err);
}

static char *describe(const rejected_row *row)
{
    return row->line > 0 ? g_strdup_printf("%s, line %" PRIu64 ": %s", row->file, row->line, row->reason)
           : row->file != NULL ? g_strdup_printf("%s: %s", row->file, row->reason)
                               : g_strdup(row->reason);
}

partread_status reject_file_prepare(partread_run *run, partread_status status, partread_error *err)
{
    reject_file *self = run->rejected;
    const GPtrArray *rows = NULL;

    if (self == NULL ||
        (status != PARTREAD_OK && (self->sink != NULL || !rejects_are_full(self->rules.rejects))))
        return status;
    TRY(rejects_list(self->rules.rejects, &rows, status == PARTREAD_OK ? err : &self->failure));
    self->count = rows->len;
    if (self->sink != NULL)
        return write_rows(self, rows, err);
    for (guint n = 0; n < rows->len; n++) {
        g_autofree char *line = describe(rows->pdata[n]);
        run_say(run, PARTREAD_LOG_WARNING, NULL, line);
    }
    if (status != PARTREAD_OK || rows->len == 0)
        return status;
    g_autofree char *first = describe(rows->pdata[0]);
    return error_input(err, "%u bad row%s would stop the run, unless --rejects FILE takes %s: %s", rows->len,
                       rows->len > 1 ? "s" : "", rows->len > 1 ? "them, such as this one" : "it", first);
}

partread_status reject_file_close(partread_run *run, partread_status status, partread_error *err)
{
    row_sink *sink = run->rejected != NULL ? g_steal_pointer(&run->rejected->sink) : NULL;
    partread_error failure;

    if (sink == NULL)
        return status;
    json_t *ignored = json_array();
    if ((status == PARTREAD_OK || status == PARTREAD_ERR_IN_DOUBT) &&
        sink->type->commit(sink, ignored, &failure) != PARTREAD_OK && status == PARTREAD_OK) {
        /* No other status would keep a script from loading the rows again. */
        error_prefix(&failure, "the rows were published, but not the %u rejected ones", run->rejected->count);
        status = failure.status = PARTREAD_ERR_IN_DOUBT;
        *err = failure;
    }
    json_decref(ignored);
    sink->type->free(sink);
    return status;
}

json_t *reject_file_count(const partread_run *run)
{
    return run->rejected != NULL && (run->request->rejects.path != NULL || run->rejected->count > 0)
               ? json_integer(run->rejected->count)
               : NULL;
}

void reject_file_free(reject_file *self)
{
    if (self == NULL)
        return;
    if (self->sink != NULL)
        self->sink->type->free(self->sink);
    rejects_free(self->rules.rejects);
    batch_schema_free(self->rules.schema);
    g_free(self);
}
