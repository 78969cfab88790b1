#include "base/spill/spill_file.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/row/row_text.h"
#include "base/store/disk.h"
#include "base/store/scratch.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#define NO_PLACE UINT32_MAX

enum { BLOCK_BYTES = 1024 * 1024 };

typedef struct {
    uint64_t earlier; /* the number, from 1, of the route's entry before this one */
    uint64_t offset, size;
    uint32_t rows;
    uint32_t pass; /* one try at a slice, from 1; once read back, that slice's place */
} entry;

struct spill_pool {
    pthread_mutex_t lock; /* also over its spill files, while rows are added */
    uint32_t users;
    int data, index; /* open while it has users */
    uint64_t data_size, entries;
};

struct spill_file {
    const char *folder;
    spill_pool *pool, own;
    bool keeps_rows;
    GArray *latest; /* of uint64_t by route: the number of its last entry */
    GArray *passes; /* of uint32_t by slice */
    GArray *places; /* of uint32_t by pass */
};

void spill_end_chunk(byte_buffer *rows, uint32_t route, uint32_t count)
{
    buffer_append(rows, &(spill_piece){rows->size, route, count}, sizeof(spill_piece));
    buffer_append(rows, &(uint64_t){1}, sizeof(uint64_t));
}

void spill_sort_chunk(const void *data, const spill_row *rows, size_t count, uint32_t routes, byte_buffer *to)
{
    g_autofree spill_piece *pieces = g_new0(spill_piece, routes + 1);
    g_autofree size_t *ends = g_new(size_t, routes + 1);
    const uint8_t *from = data;
    uint64_t used = 0, size = 0;

    for (size_t n = 0; n < count; n++) {
        pieces[rows[n].route].size += rows[n].size;
        pieces[rows[n].route].rows++;
    }
    for (uint32_t route = 0; route < routes; route++) {
        ends[route] = size;
        size += pieces[route].size;
        if (pieces[route].rows > 0)
            pieces[used++] = (spill_piece){pieces[route].size, route, pieces[route].rows};
    }
    uint8_t *sorted = buffer_room(to, size + used * sizeof *pieces + sizeof used);
    if (sorted == NULL)
        return;
    for (size_t n = 0; n < count; from += rows[n++].size) {
        copy_bytes(sorted + ends[rows[n].route], from, rows[n].size);
        ends[rows[n].route] += rows[n].size;
    }
    to->size = size;
    buffer_append(to, pieces, used * sizeof *pieces);
    buffer_append(to, &used, sizeof used);
}

static const spill_pool empty_pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .data = -1, .index = -1};

spill_pool *spill_pool_new(void)
{
    return g_memdup2(&empty_pool, sizeof empty_pool);
}

/* Returns an errno value. */
static int join_pool(const spill_file *rows)
{
    spill_pool *pool = rows->pool;

    pthread_mutex_lock(&pool->lock);
    pool->users++;
    if (pool->index < 0)
        pool->index = scratch_open(rows->folder);
    if (pool->index >= 0 && pool->data < 0 && rows->keeps_rows)
        pool->data = scratch_open(rows->folder);
    const int code = pool->index < 0 || (rows->keeps_rows && pool->data < 0) ? errno : 0;
    pthread_mutex_unlock(&pool->lock);
    return code;
}

static void leave_pool(spill_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    if (--pool->users == 0) {
        disk_close(&pool->data);
        disk_close(&pool->index);
        pool->data_size = pool->entries = 0;
    }
    pthread_mutex_unlock(&pool->lock);
}

partread_status spill_new(const resource_spec *resources, bool keeps_rows, spill_file **out,
                          partread_error *err)
{
    spill_file *rows = g_new(spill_file, 1);

    *rows = (spill_file){.folder = resources->temp_dir,
                         .pool = resources->pool != NULL ? resources->pool : &rows->own,
                         .own = empty_pool,
                         .keeps_rows = keeps_rows,
                         .latest = g_array_new(FALSE, TRUE, sizeof(uint64_t)),
                         .passes = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
                         .places = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    g_array_append_vals(rows->places, &(uint32_t){NO_PLACE}, 1);
    const int code = join_pool(rows);
    if (code != 0) {
        spill_free(rows);
        return scratch_error(resources->temp_dir, code, err);
    }
    *out = rows;
    return PARTREAD_OK;
}

void spill_free(spill_file *rows)
{
    if (rows == NULL)
        return;
    leave_pool(rows->pool);
    g_array_unref(rows->latest);
    g_array_unref(rows->passes);
    g_array_unref(rows->places);
    g_free(rows);
}

static void *element(GArray *array, uint32_t index)
{
    if (index >= array->len)
        g_array_set_size(array, index + 1);
    return array->data + (size_t)index * g_array_get_element_size(array);
}

partread_status spill_add(spill_file *rows, uint32_t slice, const chunk *sorted, partread_error *err)
{
    uint64_t count = 0;

    memcpy(&count, (const char *)sorted->data + sorted->size - sizeof count, sizeof count);
    const size_t size = sorted->size - sizeof count - count * sizeof(spill_piece);
    g_autofree spill_piece *pieces =
        g_memdup2((const char *)sorted->data + size, count * sizeof(spill_piece));
    g_autofree entry *entries = g_new(entry, count + 1);

    pthread_mutex_lock(&rows->pool->lock);
    uint32_t *pass = element(rows->passes, slice);
    if (*pass == 0) {
        *pass = rows->places->len;
        g_array_append_vals(rows->places, &(uint32_t){NO_PLACE}, 1);
    }
    const uint64_t data_start = rows->pool->data_size, index_start = rows->pool->entries * sizeof(entry);
    for (size_t i = 0; i < count; i++) {
        uint64_t *latest = element(rows->latest, pieces[i].route);
        entries[i] = (entry){*latest, rows->pool->data_size, pieces[i].size, pieces[i].rows, *pass};
        rows->pool->data_size += pieces[i].size;
        *latest = ++rows->pool->entries;
    }
    pthread_mutex_unlock(&rows->pool->lock);

    int code = disk_write_at(rows->pool->index, entries, count * sizeof(entry), index_start);
    if (code == 0 && rows->keeps_rows)
        code = disk_write_at(rows->pool->data, sorted->data, size, data_start);
    return code == 0 ? PARTREAD_OK : scratch_error(rows->folder, code, err);
}

void spill_retract(spill_file *rows, uint32_t slice)
{
    pthread_mutex_lock(&rows->pool->lock);
    *(uint32_t *)element(rows->passes, slice) = 0;
    pthread_mutex_unlock(&rows->pool->lock);
}

void spill_seal(spill_file *rows, const output_slice *slices, size_t count)
{
    for (uint32_t place = 0; place < count; place++)
        g_array_index(rows->places, uint32_t, *(uint32_t *)element(rows->passes, slices[place].id)) = place;
}

static partread_status read_at(const spill_file *rows, int fd, void *to, size_t size, uint64_t offset,
                               partread_error *err)
{
    const int code = disk_read_at(fd, to, size, offset);

    return code == 0 ? PARTREAD_OK : scratch_error(rows->folder, code, err);
}

static partread_status list_entries(const spill_file *rows, uint32_t route, GArray *list, partread_error *err)
{
    entry found = {.earlier = route < rows->latest->len ? g_array_index(rows->latest, uint64_t, route) : 0};

    while (found.earlier != 0) {
        TRY(read_at(rows, rows->pool->index, &found, sizeof found, (found.earlier - 1) * sizeof found, err));
        found.pass = g_array_index(rows->places, uint32_t, found.pass);
        if (found.pass != NO_PLACE)
            g_array_append_val(list, found);
    }
    return PARTREAD_OK;
}

partread_status spill_count(const spill_file *rows, uint32_t route, uint64_t *count, partread_error *err)
{
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(entry));

    TRY(list_entries(rows, route, list, err));
    *count = 0;
    for (guint i = 0; i < list->len; i++)
        *count += g_array_index(list, entry, i).rows;
    return PARTREAD_OK;
}

static int compare_entries(const void *a, const void *b)
{
    const entry *first = a, *second = b;

    if (first->pass != second->pass)
        return first->pass < second->pass ? -1 : 1;
    return (first->offset > second->offset) - (first->offset < second->offset);
}

partread_status spill_read(const spill_file *rows, uint32_t route, spill_reader take, void *context,
                           partread_error *err)
{
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(entry));
    g_autoptr(GString) block = g_string_new(NULL);
    uint64_t count = 0;

    TRY(list_entries(rows, route, list, err));
    g_array_sort(list, compare_entries);
    for (guint i = 0; i < list->len; i++) {
        const entry *piece = &g_array_index(list, entry, i);
        TRY(read_at(rows, rows->pool->data, row_text_room(block, piece->size), piece->size, piece->offset,
                    err));
        block->len += piece->size;
        count += piece->rows;
        if (block->len >= BLOCK_BYTES || i + 1 == list->len) {
            TRY(take(context, &(chunk){block->str, block->len, count}, err));
            block->len = count = 0;
        }
    }
    return PARTREAD_OK;
}
