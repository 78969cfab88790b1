#include "base/spill/spool.h"

#include "base/store/disk.h"
#include "base/store/scratch.h"

#include <errno.h>

struct spool {
    spool_budget *budget;
    GArray *chunks; /* of chunk; one without data is the next in the file */
    int fd;         /* or -1 */
    uint64_t size;  /* of the file */
};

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
    disk_close(&held->fd);
    g_free(held);
}

static partread_status disk_failed(const spool *held, int code, partread_error *err)
{
    scratch_error(held->budget->folder, code, err);
    return error_hint(err, "more --memory would also help");
}

static partread_status hold(spool *held, const chunk *rows, partread_error *err)
{
    chunk kept = {NULL, rows->size, rows->rows};

    if (rows->size == 0)
        return PARTREAD_OK;
    if (atomic_fetch_add(&held->budget->used, rows->size) + rows->size <= held->budget->limit) {
        kept.data = g_memdup2(rows->data, rows->size);
    } else {
        atomic_fetch_sub(&held->budget->used, rows->size);
        if (held->fd < 0)
            held->fd = scratch_open(held->budget->folder);
        const int code = held->fd < 0 ? errno : disk_write_at(held->fd, rows->data, rows->size, held->size);
        if (code != 0)
            return disk_failed(held, code, err);
        held->size += rows->size;
    }
    g_array_append_val(held->chunks, kept);
    return PARTREAD_OK;
}

partread_status spool_drain(spool **waiting, row_sink *sink, uint32_t slice, partread_error *err)
{
    g_autoptr(spool) held = g_steal_pointer(waiting);
    uint64_t offset = 0;

    for (guint i = 0; held != NULL && i < held->chunks->len; i++) {
        chunk *kept = &g_array_index(held->chunks, chunk, i);
        g_autofree void *read_back = kept->data == NULL ? g_malloc(kept->size) : NULL;
        const int code = read_back != NULL ? disk_read_at(held->fd, read_back, kept->size, offset) : 0;
        if (code != 0)
            return disk_failed(held, code, err);
        offset += read_back != NULL ? kept->size : 0;
        TRY(sink->type->write(
            sink, slice, &(chunk){read_back != NULL ? read_back : kept->data, kept->size, kept->rows}, err));
        release(held, kept);
    }
    return PARTREAD_OK;
}

partread_status spool_write(spool **waiting, spool_budget *budget, bool has_turn, row_sink *sink,
                            uint32_t slice, const chunk *rows, partread_error *err)
{
    if (has_turn) {
        TRY(spool_drain(waiting, sink, slice, err));
        return sink->type->write(sink, slice, rows, err);
    }
    if (*waiting == NULL)
        *waiting =
            g_memdup2(&(spool){budget, g_array_new(FALSE, FALSE, sizeof(chunk)), -1, 0}, sizeof(spool));
    return hold(*waiting, rows, err);
}
