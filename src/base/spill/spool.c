#include "base/spill/spool.h"

#include "base/store/scratch.h"

#include <errno.h>
#include <stdio.h>

struct spool {
    spool_budget *budget;
    GArray *chunks; /* of chunk; one without data is the next in the file */
    FILE *file;
};

spool *spool_new(spool_budget *budget)
{
    spool *held = g_new0(spool, 1);

    held->budget = budget;
    held->chunks = g_array_new(FALSE, FALSE, sizeof(chunk));
    return held;
}

static void release(spool *held, chunk *kept)
{
    if (kept->data != NULL)
        atomic_fetch_sub(&held->budget->used, kept->size);
    g_free((void *)kept->data);
    kept->data = NULL;
}

void spool_free(spool *held)
{
    if (held == NULL)
        return;
    for (guint i = 0; i < held->chunks->len; i++)
        release(held, &g_array_index(held->chunks, chunk, i));
    g_array_unref(held->chunks);
    if (held->file != NULL)
        (void)fclose(held->file);
    g_free(held);
}

static partread_status disk_failed(const spool *held, partread_error *err)
{
    scratch_error(held->budget->folder, errno, err);
    return error_hint(err, "more --memory would also help");
}

static FILE *open_nameless(const char *folder)
{
    const int fd = scratch_open(folder);

    return fd >= 0 ? fdopen(fd, "w+") : NULL;
}

partread_status spool_add(spool *held, const chunk *rows, partread_error *err)
{
    chunk kept = {NULL, rows->size, rows->rows};

    if (rows->size == 0)
        return PARTREAD_OK;
    if (atomic_fetch_add(&held->budget->used, rows->size) + rows->size <= held->budget->limit) {
        kept.data = g_memdup2(rows->data, rows->size);
    } else {
        atomic_fetch_sub(&held->budget->used, rows->size);
        if (held->file == NULL)
            held->file = open_nameless(held->budget->folder);
        if (held->file == NULL || fwrite(rows->data, rows->size, 1, held->file) != 1)
            return disk_failed(held, err);
    }
    g_array_append_val(held->chunks, kept);
    return PARTREAD_OK;
}

partread_status spool_drain(spool *held, row_sink *sink, uint32_t slice, partread_error *err)
{
    if (held->file != NULL && fseek(held->file, 0, SEEK_SET) != 0)
        return disk_failed(held, err);
    for (guint i = 0; i < held->chunks->len; i++) {
        chunk *kept = &g_array_index(held->chunks, chunk, i);
        g_autofree void *read_back = kept->data == NULL ? g_malloc(kept->size) : NULL;
        if (read_back != NULL && fread(read_back, kept->size, 1, held->file) != 1)
            return disk_failed(held, err);
        TRY(sink->type->write(
            sink, slice, &(chunk){read_back != NULL ? read_back : kept->data, kept->size, kept->rows}, err));
        release(held, kept);
    }
    return PARTREAD_OK;
}
