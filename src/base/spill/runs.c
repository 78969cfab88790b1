#include "base/spill/runs.h"

#include "base/store/disk.h"
#include "base/store/scratch.h"
#include "base/value/sort_key.h"

#include <errno.h>

enum { BLOCK_BYTES = 64 * 1024, MOST_MERGED = 64 };

typedef struct {
    uint64_t start, end;
} extent;

struct run_file {
    const char *folder;
    partread_error *err;
    int fd;
    uint64_t size, run_start;
    byte_buffer pending;
    GArray *runs; /* of extent */
};

typedef struct {
    extent left;
    byte_buffer block;
    size_t at; /* of the record in view */
} cursor;

run_file *runs_open(const char *folder, partread_error *err)
{
    const int fd = scratch_open(folder);

    if (fd < 0) {
        scratch_error(folder, errno, err);
        return NULL;
    }
    return g_memdup2(&(run_file){folder, err, fd, .runs = g_array_new(FALSE, FALSE, sizeof(extent))},
                     sizeof(run_file));
}

void runs_free(run_file *runs)
{
    if (runs == NULL)
        return;
    disk_close(&runs->fd);
    buffer_clear(&runs->pending);
    g_array_unref(runs->runs);
    g_free(runs);
}

static bool succeeds(const run_file *runs, int code)
{
    return code == 0 || scratch_error(runs->folder, code, runs->err) == PARTREAD_OK;
}

static bool write_pending(run_file *runs)
{
    const int code = runs->pending.has_failed
                         ? ENOMEM
                         : disk_write_at(runs->fd, runs->pending.data, runs->pending.size, runs->size);

    runs->size += runs->pending.size;
    buffer_empty(&runs->pending, 8 * BLOCK_BYTES);
    return succeeds(runs, code);
}

bool runs_append(void *file, const sort_record *record)
{
    run_file *runs = file;

    buffer_append(&runs->pending, record, record_size(record));
    return runs->pending.size < 2 * BLOCK_BYTES || write_pending(runs);
}

bool runs_end_run(run_file *runs)
{
    if (!write_pending(runs))
        return false;
    g_array_append_vals(runs->runs, &(extent){runs->run_start, runs->size}, 1);
    runs->run_start = runs->size;
    return true;
}

static const sort_record *in_view(const cursor *c)
{
    return (const sort_record *)(c->block.data + c->at);
}

static bool is_spent(const cursor *c)
{
    return c->at == c->block.size && c->left.start == c->left.end;
}

/* Reads on until a whole record is in view, unless the run is spent. */
static bool fill(const run_file *runs, cursor *c)
{
    for (;;) {
        const size_t held = c->block.size - c->at,
                     needed = held < sizeof(sort_record) ? sizeof(sort_record) : record_size(in_view(c));
        if (held >= needed || is_spent(c))
            return true;
        if (held > 0)
            memmove(c->block.data, c->block.data + c->at, held);
        c->block.size = held;
        c->at = 0;
        const size_t size = MIN(MAX(needed - held, BLOCK_BYTES), c->left.end - c->left.start);
        uint8_t *to = buffer_room(&c->block, size);
        if (!succeeds(runs, to == NULL  ? ENOMEM
                            : size == 0 ? EIO
                                        : disk_read_at(runs->fd, to, size, c->left.start)))
            return false;
        c->block.size += size;
        c->left.start += size;
    }
}

/* The cursors lie in the order of their runs. */
static bool comes_first(const cursor *a, const cursor *b)
{
    const sort_record *first = in_view(a), *second = in_view(b);
    const int order =
        sort_key_compare(record_key(first), first->key_size, record_key(second), second->key_size);

    return order != 0 ? order < 0 : a < b;
}

static void sift_down(cursor **queue, size_t count, size_t place)
{
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && comes_first(queue[child + 1], queue[child]);
        if (!comes_first(queue[child], queue[place]))
            return;
        cursor *lower = queue[place];
        queue[place] = queue[child];
        queue[child] = lower;
    }
}

static bool merge(const run_file *runs, const extent *extents, size_t total, record_fn take, void *context)
{
    cursor cursors[MOST_MERGED] = {0}, *queue[MOST_MERGED];
    size_t count = 0;
    bool goes_on = true;

    for (size_t n = 0; goes_on && n < total; n++) {
        cursors[n].left = extents[n];
        goes_on = fill(runs, &cursors[n]);
        queue[count] = &cursors[n];
        count += !is_spent(&cursors[n]);
    }
    for (size_t n = count / 2; goes_on && n-- > 0;)
        sift_down(queue, count, n);
    while (goes_on && count > 0) {
        cursor *first = queue[0];
        goes_on = take(context, in_view(first));
        first->at += record_size(in_view(first));
        goes_on = goes_on && fill(runs, first);
        queue[0] = is_spent(first) ? queue[--count] : first;
        sift_down(queue, goes_on ? count : 0, 0);
    }
    for (size_t n = 0; n < total; n++)
        buffer_clear(&cursors[n].block);
    return goes_on;
}

bool runs_merge(run_file *runs, record_fn take, void *context)
{
    while (runs->runs->len > MOST_MERGED) {
        g_autoptr(GArray) earlier = runs->runs;
        runs->runs = g_array_new(FALSE, FALSE, sizeof(extent));
        for (guint n = 0; n < earlier->len; n += MOST_MERGED) {
            if (!merge(runs, &g_array_index(earlier, extent, n), MIN(earlier->len - n, MOST_MERGED),
                       runs_append, runs) ||
                !runs_end_run(runs))
                return false;
        }
    }
    return merge(runs, (const void *)runs->runs->data, runs->runs->len, take, context);
}
