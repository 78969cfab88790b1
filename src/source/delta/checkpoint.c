/* checkpoint.c - the Parquet files that a log needs. A checkpoint has a column for each kind of action. */
#include "base/store/disk.h"
#include "source/delta/log.h"
#include "source/parquet/file.h"

#include <errno.h>

static const char *const kinds[] = {"protocol", "metaData", "txn", "add"};

typedef struct {
    parquet_input base;
    store_file *handle;
    file_metadata metadata;
} parquet_file;

typedef struct {
    delta_log *log;
    partread_error failure;
} replay;

static partread_status read_bytes(const parquet_input *input, void *to, size_t size, uint64_t offset,
                                  partread_error *err)
{
    return disk_error(err, store_read(((const parquet_file *)input)->handle, to, size, offset), "read",
                      "the file");
}

static void close_file(parquet_file *file)
{
    store_close(&file->handle);
    metadata_clear(&file->metadata);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(parquet_file, close_file)

static partread_status open_file(const store *table, const char *path, parquet_file *out, partread_error *err)
{
    const int code = store_open(table, path, &out->handle, &out->base.size);

    if (code == ENOENT)
        return error_input(err, "the file is not there");
    TRY(disk_error(err, code, "read", "the file"));
    out->base.read = read_bytes;
    return file_read_footer(&out->base, &out->metadata, err);
}

static bool take_actions(void *context, const row_batch *rows)
{
    replay *self = context;

    for (size_t n = 0; n < rows->count * rows->width && self->failure.status == PARTREAD_OK; n++) {
        const partread_field *field = &rows->fields[n];
        if (field->form == PARTREAD_FIELD_NULL)
            continue;
        json_auto_t *action = json_loadb(field->data, field->size, 0, NULL);
        if (json_is_object(action))
            delta_apply(self->log, kinds[n % rows->width], action, &self->failure);
        else
            error_input(&self->failure, "its column %s does not have the form that a checkpoint needs",
                        kinds[n % rows->width]);
    }
    return self->failure.status == PARTREAD_OK;
}

/* An action may also have its statistics and partition values in their own types, which JSON may not hold. */
static schema_node without_parsed(const schema_node *node)
{
    schema_node rest = *node;

    while (rest.child_count > 1 && g_str_has_suffix(rest.children[rest.child_count - 1].name, "_parsed"))
        rest.leaf_count -= rest.children[--rest.child_count].leaf_count;
    return rest;
}

partread_status delta_apply_checkpoint(delta_log *log, const store *table, const char *path,
                                       partread_error *err)
{
    g_auto(parquet_file) file = {0};
    const file_metadata *metadata = &file.metadata;
    wanted_column wanted[G_N_ELEMENTS(kinds)];
    schema_node nodes[G_N_ELEMENTS(kinds)];
    replay state = {.log = log};

    TRY(open_file(table, path, &file, err));
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++) {
        wanted[k] = (wanted_column){.constant = {"", 0, PARTREAD_FIELD_NULL}};
        for (uint32_t n = 0; n < metadata->root.child_count; n++) {
            if (strcmp(metadata->root.children[n].name, kinds[k]) != 0)
                continue;
            nodes[k] = without_parsed(&metadata->root.children[n]);
            wanted[k].node = &nodes[k];
        }
    }
    g_autofree column_chunk *chunks = g_new(column_chunk, metadata->leaves->len);
    for (guint n = 0; n < metadata->groups->len; n++) {
        TRY(metadata_chunks(metadata, GROUP_AT(metadata, n), chunks, err));
        if (file_read_group(&file.base, metadata, GROUP_AT(metadata, n), chunks, wanted, G_N_ELEMENTS(kinds),
                            take_actions, &state, err) == PARTREAD_OK)
            continue;
        if (state.failure.status != PARTREAD_OK)
            *err = state.failure;
        return err->status;
    }
    return PARTREAD_OK;
}

partread_status delta_count_rows(const store *table, const char *path, uint64_t *rows, partread_error *err)
{
    g_auto(parquet_file) file = {0};

    if (open_file(table, path, &file, err) != PARTREAD_OK)
        return error_prefix(err, "%s", path);
    *rows = file.metadata.rows;
    return PARTREAD_OK;
}
