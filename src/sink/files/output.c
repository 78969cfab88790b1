/* output.c - choose the sink, and keep the account of slices that is the same for all of them.
 *
 * The lock covers the table of slices only. A slice's entry belongs to the thread that writes it. */
#include "sink/files/output.h"

#include "base/error.h"
#include "base/local_source.h"
#include "base/store/disk.h"
#include "plan/catalog/result.h"
#include "plan/sql/names.h"
#include "rows/format/index.h"
#include "sink/files/kind.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

struct output {
    const output_spec *spec;
    const char *path;
    output_format format;
    bool is_folder;
    output_kind *target;
    batch_schema *schema;
    byte_buffer header;
    GArray *files;                       /* of output_file */
    pthread_mutex_t turn;                /* over opener, and the writes of a format that has separators */
    const written_slice *_Atomic opener; /* has the first chunk of such a file */
    pthread_mutex_t lock;
    GHashTable *slices; /* id to sink_slice, from its first chunk or its finish */
    atomic_bool has_written;
    written_slice **order; /* once prepared */
};

static bool is_file(const char *path, const struct stat *wanted)
{
    struct stat status;

    return path != NULL && stat(path, &status) == 0 && disk_same_file(&status, wanted);
}

/* Whether the output is one of the files that a source folder is read from. */
static bool is_in_source(const output_spec *spec, const char *source)
{
    g_autofree char *folder = realpath(source, NULL), *file = realpath(spec->file.path, NULL);

    if (folder == NULL || file == NULL || !g_str_has_prefix(file, folder) || file[strlen(folder)] != '/')
        return false;
    return g_regex_match_simple(spec->match != NULL ? spec->match : "(?i)\\.[ct]sv(\\.gz|\\.zst)?$",
                                strrchr(file, '/') + 1, G_REGEX_RAW, 0);
}

static partread_status refuse_own_input(const output_spec *spec, const struct stat *existing,
                                        partread_error *err)
{
    g_autofree char *source = local_source_path(spec->source);
    const bool is_source = is_file(source, existing);

    if (source != NULL && S_ISREG(existing->st_mode) && is_in_source(spec, source))
        return error_input(err,
                           "the output %s is one of the source's files; choose a path outside that folder",
                           spec->file.path);
    if (is_source || is_file(spec->query_file, existing))
        return error_input(err, "the output %s is the %s itself; choose another path", spec->file.path,
                           is_source ? "source" : "query file");
    return PARTREAD_OK;
}

static partread_status open_sink(output *out, const output_spec *spec, partread_error *err)
{
    struct stat status;
    const bool is_inherited = stream_descriptor(out->path) >= 0;
    const bool exists = !is_inherited && stat(out->path, &status) == 0;

    out->is_folder = !is_inherited && disk_names_folder(out->path);
    TRY(format_choose(spec, is_inherited || out->is_folder ? NULL : out->path, &out->format, err));
    if (exists && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
        TRY(refuse_own_input(spec, &status, err));
    if (out->is_folder)
        return folder_open(spec, &out->format, &out->target, err);
    if (is_inherited || (exists && !S_ISREG(status.st_mode)))
        return stream_open(out->path, &out->format, &out->target, err);
    return file_open(out->path, &out->target, err);
}

static void clear_file(void *file)
{
    g_free((char *)((output_file *)file)->name);
}

partread_status output_open(const output_spec *spec, output **out, partread_error *err)
{
    output *made = g_new0(output, 1);

    made->path = spec->file.path != NULL ? spec->file.path : "-";
    made->spec = spec;
    made->files = g_array_new(FALSE, FALSE, sizeof(output_file));
    g_array_set_clear_func(made->files, clear_file);
    made->slices = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, g_free);
    pthread_mutex_init(&made->lock, NULL);
    pthread_mutex_init(&made->turn, NULL);

    const partread_status status = open_sink(made, spec, err);
    if (status != PARTREAD_OK) {
        output_free(made);
        return status;
    }
    made->target->header = &made->header;
    made->target->syncs = spec->file.never_syncs ? SYNC_NONE : SYNC_WHOLE;
    *out = made;
    return PARTREAD_OK;
}

void output_defer_sync(output *out)
{
    out->target->syncs = MIN(out->target->syncs, SYNC_BEGUN);
}

static gboolean forget_slice(G_GNUC_UNUSED void *id, void *slice, void *context)
{
    output_kind *target = context;

    if (target->type->forget != NULL)
        target->type->forget(target, slice);
    g_clear_pointer(&((written_slice *)slice)->index, g_array_unref);
    return TRUE;
}

void output_free(output *out)
{
    if (out == NULL)
        return;
    g_hash_table_foreach_remove(out->slices, forget_slice, out->target);
    g_hash_table_unref(out->slices);
    if (out->target != NULL)
        out->target->type->free(out->target);
    batch_schema_free(out->schema);
    buffer_clear(&out->header);
    g_array_unref(out->files);
    g_free(out->order);
    pthread_mutex_destroy(&out->lock);
    pthread_mutex_destroy(&out->turn);
    g_free(out);
}

static partread_status report(const output *out, int code, partread_error *err)
{
    return code == 0 ? PARTREAD_OK : disk_error(err, code, "write to", out->target->path);
}

static partread_status check_cancel(const output *out, partread_error *err)
{
    return atomic_load(&out->target->is_cancelled) ? error_cancelled(err) : PARTREAD_OK;
}

static partread_status refuse_taking_back(const output *out, partread_error *err)
{
    return error_system(err, PARTREAD_CAUSE_OTHER,
                        "rows already sent to %s cannot be taken back; write to a file with --output",
                        out->target->path);
}

bool output_can_restart(output *out)
{
    return out->target->type->retract != NULL || !atomic_load(&out->has_written);
}

bool output_needs_key(const output *out)
{
    return out->format.writer == &buckets_writer;
}

partread_status output_choose_key(output *out, const result_shape *shape, partread_error *err)
{
    const partread_relation *table = shape->select->table;
    const partread_index *primary =
        table != NULL && table->index_count > 0 && table->indexes[0].is_primary ? table->indexes : NULL;
    g_autoptr(GPtrArray) given =
        out->spec->key != NULL ? name_parse_list(shape->dialect, out->spec->key) : NULL;
    const bool has_chosen_columns = out->spec->has_chosen_columns;
    const size_t count = given != NULL        ? given->len
                         : primary != NULL    ? primary->column_count
                         : has_chosen_columns ? shape->columns.count
                                              : 0;

    if (count == 0 || count > LIMIT_KEY_COLUMNS)
        return error_input(err, "buckets need a key of up to %d columns; name it with --key",
                           LIMIT_KEY_COLUMNS);
    out->format.key_count = count;
    for (size_t n = 0; n < count; n++) {
        char **parts = given != NULL ? given->pdata[n] : NULL;
        const char *name = parts != NULL     ? parts[g_strv_length(parts) - 1]
                           : primary != NULL ? primary->columns[n]
                                             : shape->columns.at[n].name;
        TRY(columns_find(&shape->columns, "the key", name, &out->format.key_places[n], err));
    }
    return PARTREAD_OK;
}

partread_status output_begin(output *out, const partread_column *columns, size_t count, partread_error *err)
{
    output_kind *target = out->target;

    if (!output_can_restart(out))
        return refuse_taking_back(out, err);
    g_hash_table_foreach_remove(out->slices, forget_slice, target);
    out->opener = NULL;
    g_clear_pointer(&out->schema, batch_schema_free);
    buffer_clear(&out->header);
    TRY(batch_schema_new(&out->spec->types, columns, count, &out->schema, err));
    TRY(out->format.writer->begin(&out->format, out->schema, &out->header, err));
    if (out->header.has_failed)
        return buffer_error(err);
    return report(out, target->type->begin != NULL ? target->type->begin(target) : 0, err);
}

char *output_warning(const output *out)
{
    return out->format.is_binary ? batch_schema_warning(out->schema) : NULL;
}

bool output_keeps_slices_apart(const output *out)
{
    return out->is_folder;
}

static written_slice *find_slice(output *out, uint32_t id)
{
    pthread_mutex_lock(&out->lock);
    written_slice *slice = g_hash_table_lookup(out->slices, &id);
    pthread_mutex_unlock(&out->lock);
    return slice;
}

static written_slice *need_slice(output *out, uint32_t id)
{
    written_slice *slice = find_slice(out, id);

    if (slice == NULL) {
        slice = g_new0(written_slice, 1);
        slice->id = id;
        slice->index = out->format.writer->piece_of != NULL ? index_new() : NULL;
        pthread_mutex_lock(&out->lock);
        g_hash_table_insert(out->slices, &slice->id, slice);
        pthread_mutex_unlock(&out->lock);
    }
    return slice;
}

static partread_status write_separated(output *out, written_slice *entry, const chunk *rows,
                                       partread_error *err)
{
    pthread_mutex_lock(&out->turn);
    const bool is_first = out->is_folder ? entry->rows == 0 : out->opener == NULL;
    const size_t skipped = is_first ? out->format.writer->separator_size : 0;
    if (is_first && !out->is_folder)
        out->opener = entry;
    entry->rows += rows->rows;
    atomic_store(&out->has_written, true);
    const int code = out->target->type->write(out->target, entry, (const char *)rows->data + skipped,
                                              rows->size - skipped);
    pthread_mutex_unlock(&out->turn);
    return report(out, code, err);
}

partread_status output_write(output *out, uint32_t slice, const chunk *rows, partread_error *err)
{
    TRY(check_cancel(out, err));
    if (rows->size == 0)
        return PARTREAD_OK;

    written_slice *entry = need_slice(out, slice);
    if (out->format.writer->separator_size > 0)
        return write_separated(out, entry, rows, err);
    file_piece piece = entry->index != NULL ? out->format.writer->piece_of(rows)
                                            : (file_piece){.size = rows->size, .rows = rows->rows};
    entry->rows += piece.rows;
    atomic_store(&out->has_written, true);
    TRY(report(out, out->target->type->write(out->target, entry, rows->data, piece.size), err));
    piece.start = entry->place;
    if (entry->index != NULL)
        index_add(entry->index, piece);
    return PARTREAD_OK;
}

/* Ends the file that holds these slices, with a write under the name of last. */
static partread_status write_footer(output *out, written_slice *const *slices, size_t count,
                                    written_slice *last, partread_error *err)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(file_piece));
    g_auto(byte_buffer) footer = {0};

    if (out->format.writer->end == NULL)
        return PARTREAD_OK;
    for (size_t n = 0; n < count && slices[n]->index != NULL; n++)
        g_array_append_vals(all, slices[n]->index->data, slices[n]->index->len);
    file_piece *pieces = (file_piece *)(void *)all->data;
    index_settle(pieces, all->len, out->header.size);
    out->format.writer->end(&out->format, out->schema, pieces, all->len, &footer);
    if (footer.has_failed)
        return buffer_error(err);
    return report(out, out->target->type->write(out->target, last, footer.data, footer.size), err);
}

partread_status output_finish_slice(output *out, uint32_t slice, partread_error *err)
{
    written_slice *entry = need_slice(out, slice);
    output_kind *target = out->target;

    if (entry->is_finished)
        return PARTREAD_OK;
    if (out->is_folder) {
        TRY(write_footer(out, &entry, 1, entry, err));
        g_clear_pointer(&entry->index, g_array_unref);
    }
    if (target->type->finish != NULL)
        TRY(report(out, target->type->finish(target, entry), err));
    entry->is_finished = true;
    return PARTREAD_OK;
}

journal *output_journal(const output *out)
{
    return out->target->kept;
}

int output_keep(output *out, uint32_t slice, uint64_t key)
{
    return folder_keep(out->target, need_slice(out, slice), key);
}

bool output_adopt(output *out, uint32_t slice, uint64_t key, uint64_t *rows)
{
    written_slice found = {.id = slice, .is_finished = true};

    if (!folder_adopt(out->target, &found, key))
        return false;
    written_slice *entry = need_slice(out, slice);
    g_clear_pointer(&entry->index, g_array_unref);
    *entry = found;
    *rows = found.rows;
    return true;
}

bool output_can_retract(output *out, uint32_t slice)
{
    const written_slice *entry = find_slice(out, slice);

    return entry == NULL ||
           (out->target->type->retract != NULL && !entry->is_finished && entry != out->opener);
}

partread_status output_retract(output *out, uint32_t slice, partread_error *err)
{
    written_slice *entry = find_slice(out, slice);

    if (entry == NULL)
        return PARTREAD_OK;
    if (!output_can_retract(out, slice))
        return refuse_taking_back(out, err);
    TRY(report(out, out->target->type->retract(out->target, entry), err));
    forget_slice(NULL, entry, out->target);
    pthread_mutex_lock(&out->lock);
    g_hash_table_remove(out->slices, &slice);
    pthread_mutex_unlock(&out->lock);
    return PARTREAD_OK;
}

void output_cancel(output *out)
{
    atomic_store(&out->target->is_cancelled, true);
    if (out->target->type->wake != NULL)
        out->target->type->wake(out->target);
}

bool output_would_displace(const output *out)
{
    return out->spec->node.has_slice && out->spec->node.count > 1 && stream_descriptor(out->path) < 0 &&
           g_file_test(out->path, G_FILE_TEST_IS_REGULAR);
}

static void list_files(output *out, written_slice *const *slices, size_t count)
{
    output_file whole = {0};

    for (size_t n = 0; n < count; n++) {
        whole.rows += slices[n]->rows;
        if (out->is_folder) {
            g_autofree char *name = folder_file_name(slices[n], out->format.ending);
            const output_file part = {g_build_filename(out->path, name, NULL), slices[n]->rows};
            g_array_append_val(out->files, part);
        }
    }
    if (!out->is_folder) {
        whole.name = g_strdup(out->path);
        g_array_append_val(out->files, whole);
    }
}

partread_status output_prepare(output *out, const output_slice *slices, size_t count, partread_error *err)
{
    written_slice **entries = out->order = g_renew(written_slice *, out->order, count + 1);

    TRY(check_cancel(out, err));
    for (size_t n = 0; n < count; n++) {
        TRY(output_finish_slice(out, slices[n].id, err));
        entries[n] = need_slice(out, slices[n].id);
        entries[n]->number = slices[n].number;
        entries[n]->name = slices[n].name;
    }
    /* Bytes of a slice that was neither listed nor taken back would pass for rows. */
    if (g_hash_table_size(out->slices) != count)
        return error_system(err, PARTREAD_CAUSE_OTHER,
                            "internal error: %u slices were written, and %zu are to be published",
                            g_hash_table_size(out->slices), count);
    written_slice ending = {0};
    const partread_status status =
        out->is_folder ? PARTREAD_OK : write_footer(out, entries, count, &ending, err);
    forget_slice(NULL, &ending, out->target);
    return status;
}

partread_status output_commit(output *out, partread_error *err)
{
    const size_t count = g_hash_table_size(out->slices);

    TRY(out->target->type->publish(out->target, out->order, count, err));
    list_files(out, out->order, count);
    return PARTREAD_OK;
}

const output_file *output_files(const output *out, size_t *count)
{
    *count = out->files->len;
    return (const output_file *)(void *)out->files->data;
}

encoder *encoder_new(const output *out, chunk_fn deliver, void *context)
{
    return out->format.writer->new_encoder(&out->format, out->schema, deliver, context);
}
