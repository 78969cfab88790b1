#include "engine/node.h"

#include "base/bytes.h"
#include "base/json_text.h"
#include "base/options/option_file.h"
#include "engine/snapshot.h"
#include "source/files/driver.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

/* Of the values, since other nodes may have the text with other line ends. */
static uint64_t digest(const json_t *plan)
{
    g_autofree char *compact = json_dumps(plan, JSON_COMPACT | JSON_SORT_KEYS);

    return XXH64(compact, strlen(compact), 0);
}

static json_t *checksum_of(json_t *plan)
{
    json_auto_t *rest = json_copy(plan);

    json_object_del(rest, "checksum");
    return json_sprintf("xxh64:%016" PRIx64, digest(rest));
}

/* NULL unless the source is files, which are there to be read again. */
static const partread_relation *source_files(const session *s)
{
    return session_reads_files(s) && !s->is_spent ? files_latest(s->leader) : NULL;
}

/* A copy has other versions, and the same sum. */
static partread_status mark_source(const session *s, bool sums, json_t **out, partread_error *err)
{
    uint64_t mark = 0;

    TRY(files_mark(s->leader, sums, &mark, err));
    *out = json_sprintf("%016" PRIx64, mark);
    return PARTREAD_OK;
}

json_t *node_carried_options(const partread_request *request)
{
    json_t *list = json_array();

    for (guint n = 0; n < request->given->len; n++) {
        const given_option *given = GIVEN_AT(request, n);
        if ((given->which->traits & OPTION_CARRIED) != 0)
            json_array_append_new(list, json_pack("[so]", given->which->name, text_to_json(given->value)));
    }
    return list;
}

partread_status node_seal_plan(const session *s, json_t *plan, partread_error *err)
{
    const partread_relation *files = source_files(s);
    g_autofree char *id = g_uuid_string_random();
    json_t *mark = NULL;

    json_object_set_new(plan, "id", json_string(id));
    json_object_set_new(plan, "source_bytes",
                        files != NULL ? json_integer((json_int_t)files->bytes) : json_null());
    for (size_t sums = 0; files != NULL && sums < 2; sums++) {
        TRY(mark_source(s, sums > 0, &mark, err));
        json_object_set_new(plan, sums > 0 ? "source_sum" : "source_version", mark);
    }
    json_object_set_new(plan, "checksum", checksum_of(plan));
    return PARTREAD_OK;
}

/* A changed bound or count is still a well-formed plan, of other rows. */
static partread_status check_seal(const saved_slice *saved, partread_error *err)
{
    const json_t *sealed = json_object_get(saved->json, "checksum");
    const bool is_excerpt =
        saved->slice_count > 1 && json_array_size(json_object_get(saved->json, "slices")) == 1;
    json_auto_t *own = checksum_of(saved->json);

    if (sealed == NULL || is_excerpt || json_equal(sealed, own))
        return PARTREAD_OK;
    return error_input(err, "the saved plan is damaged (it does not match its checksum); plan again");
}

/* A file's slices are runs of its bytes. They are read to be compared only if they are not the very files. */
static partread_status check_source(const session *s, partread_error *err)
{
    const json_t *plan = s->run->saved->json, *planned = json_object_get(plan, "source_bytes");
    const partread_relation *files = source_files(s);

    if (!json_is_integer(planned) || files == NULL)
        return PARTREAD_OK;
    if (json_integer_value(planned) != (json_int_t)files->bytes)
        return error_input(err,
                           "the source has %.0f bytes, and had %" JSON_INTEGER_FORMAT
                           " when it was planned; plan again",
                           files->bytes, json_integer_value(planned));
    for (size_t sums = 0; sums < 2; sums++) {
        const json_t *mark = json_object_get(plan, sums > 0 ? "source_sum" : "source_version");
        json_auto_t *own = NULL;
        TRY(mark != NULL ? mark_source(s, sums > 0, &own, err) : PARTREAD_OK);
        if (mark == NULL || json_equal(mark, own))
            return PARTREAD_OK;
    }
    return error_input(err, "the source's files have changed since it was planned; plan again");
}

/* The plan's steps come before the reader's own. */
static partread_status fill_request(partread_request *request, const partread_request *own,
                                    const saved_slice *saved, partread_error *err)
{
    const plan_context *context = &saved->context;

    TRY(request_take(request, own, OPTION_STEP, 0, err));
    for (size_t n = 0; n < json_array_size(context->options); n++) {
        const json_t *pair = json_array_get(context->options, n);
        TRY(partread_request_set(request, json_string_value(json_array_get(pair, 0)),
                                 json_string_value(json_array_get(pair, 1)), err));
    }
    TRY(request_take(request, own, OPTION_STEP, OPTION_STEP, err));

    /* The plan has settled the rows and their types. */
    g_ptr_array_set_size(request->tables, 0);
    request->query =
        (query_spec){.sql = saved->sql, .file = request->query.file, .params = request->query.params};
    request->types.overrides = context->types != NULL ? context->types : request->types.overrides;
    request->types.zero_dates_are_null |= context->zero_dates_are_null;
    request->connection.snapshot = SNAPSHOT_AUTO;
    request->split.slices = saved->node_count;
    request->node.has_slice = true;
    request->node.plan_digest = digest(saved->json) | 1;
    return PARTREAD_OK;
}

partread_status node_use_slice(partread_run *run, const char *text, size_t size, size_t index,
                               partread_error *err)
{
    const partread_request *request = run->request;
    g_autoptr(saved_slice) saved = NULL;

    if (run->saved != NULL)
        return error_input(err, "this run has a saved plan already; make a new one");
    TRY(saved_slice_load(text, size, index, &saved, err));
    const plan_context *context = &saved->context;
    if (context->setup_count != request->connection.source.setup->len)
        return error_input(
            err,
            "the plan was made with %" PRIu32
            " --setup and is read with %u; give the same ones, since a plan does not keep them",
            context->setup_count, request->connection.source.setup->len);
    if (request->connection.snapshot == SNAPSHOT_REQUIRE && context->snapshot == NULL &&
        saved->slice_count > 1)
        return error_input(err,
                           "the plan was made with --snapshot off; plan again, or drop --snapshot require");

    g_autoptr(partread_request) made = partread_request_new();
    TRY(fill_request(made, request, saved, err));
    made->node.slice = (uint32_t)index;
    partread_request_free((partread_request *)request);
    run->request = g_steal_pointer(&made);
    run->saved = g_steal_pointer(&saved);
    return PARTREAD_OK;
}

partread_status node_open_plan(partread_run *run, command which, partread_error *err)
{
    const partread_request *request = run->request;
    const option *settled = request->split.key != NULL && g_strcmp0(request->file.format, "buckets") != 0
                                ? option_find("key")
                                : request_find(request, OPTION_SETTLED, 0);
    g_autofree char *own_types = g_strdup(request->types.overrides);
    g_autoptr(GString) text = g_string_new(NULL);

    if (which != COMMAND_READ && which != COMMAND_COPY)
        return error_input(err, "a saved plan can only be read or copied; leave --plan out");
    if (settled != NULL)
        return error_input(
            err, "--%s cannot go with --plan, which already names the rows and their slices; leave it out",
            settled->name);
    if (!request->node.has_slice)
        return error_input(err, "--plan needs this node's share; add --slice I, counted from 0");
    TRY(plan_file_read(request->node.plan, text, err));
    TRY(node_use_slice(run, text->str, text->len, request->node.slice, err));
    TRY(check_seal(run->saved, err));
    if (own_types != NULL && strcmp(own_types, run->request->types.overrides) != 0)
        return error_input(err,
                           "the plan has --types of its own; give them to hold or to the nodes, not to both");
    return PARTREAD_OK;
}

static partread_status refuse_columns(partread_error *err)
{
    return error_input(err, "the slice does not have the columns of its plan; plan again");
}

/* The holder's locks keep the columns as they were planned, so the catalog is spared. */
static partread_status count_columns(const saved_slice *saved, result_shape *shape, partread_error *err)
{
    size_t count = 0;

    TRY(shape->db.driver->count_columns(shape->db.conn, shape->sql, &count, err));
    return count == saved->context.columns.count ? PARTREAD_OK : refuse_columns(err);
}

/* Without a snapshot, nothing has kept the table as it was planned. A split may rename columns. */
static partread_status describe(const saved_slice *saved, result_shape *shape, partread_error *err)
{
    const column_list planned = saved->context.columns;

    TRY(database_describe(shape->db, shape->sql, &shape->columns, err));
    for (size_t n = 0; saved->plan->method == METHOD_NONE && n < MIN(planned.count, shape->columns.count);
         n++) {
        g_autofree char *name = g_utf8_make_valid(shape->columns.at[n].name, -1);
        if (strcmp(name, planned.at[n].name) != 0)
            return refuse_columns(err);
    }
    return result_take_names(shape, planned, err);
}

/* A filter that the sink offers would only spare it rows that it drops. */
static partread_status show_to_sink(transfer *t, partread_error *err)
{
    g_autofree char *filter = NULL;

    if (t->sink->type->inspect == NULL)
        return PARTREAD_OK;
    t->now.columns = t->now.shape.columns;
    return t->sink->type->inspect(t->sink, t->now.steps != NULL ? &t->now.steps->shape : &t->now.shape,
                                  &filter, err);
}

partread_status node_start(transfer *t, partread_error *err)
{
    session *s = t->from;
    const saved_slice *saved = s->run->saved;
    plan_slice *slice = saved->plan->slices->pdata[0];
    result_shape *shape = &t->now.shape;

    TRY(session_lead(s, err));
    if (session_reads_files(s))
        TRY(files_turn_to(s->leader, slice->sql, err));
    TRY(check_source(s, err));
    if (strcmp(s->server.told.dialect, saved->context.dialect) != 0)
        return error_input(err, "the plan is for %s, and the source is %s; give the source that was planned",
                           saved->context.dialect, s->server.told.dialect);
    /* The SQL is input, so none of it is sent before it has passed the checks of any query. */
    TRY(result_build(&t->spec.query, session_leader(s), &s->server, shape, err));
    text_replace(&slice->sql, g_strdup(shape->sql));
    t->now.plan = saved->plan;
    t->now.columns = saved->context.columns;
    t->now.scope = (partread_scope){.queries = (const char *const *)&slice->sql, .query_count = 1};
    snapshot_cover(s);

    s->snapshot = saved->context.snapshot != NULL ? OBTAINED_SHARED
                  : saved->slice_count == 1       ? OBTAINED_SINGLE
                                                  : OBTAINED_NONE;
    if (s->snapshot == OBTAINED_SHARED)
        TRY(s->driver->join(s->leader, s->leader, &s->scope, err));
    const bool has_steps = t->spec.steps.texts->len > 0;
    const bool only_counts = s->snapshot == OBTAINED_SHARED && !has_steps && t->sink->type->inspect == NULL &&
                             PARTREAD_DRIVER_HAS(s->driver, count_columns);
    TRY((only_counts ? count_columns : describe)(saved, shape, err));
    if (has_steps)
        TRY(step_plan_open_slice(&t->spec, shape->db, &s->server, saved->context.columns, &t->now.steps,
                                 err));
    TRY(transfer_fit_steps(t, err));
    TRY(show_to_sink(t, err));
    transfer_announce(t);
    return PARTREAD_OK;
}
