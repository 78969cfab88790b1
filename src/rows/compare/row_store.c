#include "rows/compare/row_store.h"

#include "base/error.h"
#include "base/spill/sorter.h"
#include "base/spill/spill_file.h"

#include <pthread.h>
#include <xxhash.h>

enum { BINS = 4096 };

typedef struct {
    uint64_t rows, low, high;
} bin;

struct row_store {
    const resource_spec *resources;
    spill_file *rows;
    pthread_mutex_t lock;
    GHashTable *open; /* lock: a slice to its tally */
    GArray *finished; /* lock: of output_slice */
    size_t bin_count; /* of each tally */
    bin *total;       /* lock */
};

partread_status row_store_new(const resource_spec *resources, row_store **out, partread_error *err)
{
    spill_file *rows = NULL;

    TRY(spill_new(resources, true, &rows, err));
    row_store *stored = *out = g_new0(row_store, 1);
    stored->resources = resources;
    stored->rows = rows;
    /* Thousands of tables cannot each keep all bins, so only one that differs gets them, from its rows on
     * disk. */
    stored->bin_count = resources->pool != NULL ? 1 : BINS;
    stored->total = g_new0(bin, stored->bin_count);
    pthread_mutex_init(&stored->lock, NULL);
    stored->open = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    stored->finished = g_array_new(FALSE, FALSE, sizeof(output_slice));
    return PARTREAD_OK;
}

void row_store_free(row_store *stored)
{
    if (stored == NULL)
        return;
    spill_free(stored->rows);
    g_hash_table_unref(stored->open);
    g_array_unref(stored->finished);
    pthread_mutex_destroy(&stored->lock);
    g_free(stored->total);
    g_free(stored);
}

static inline XXH128_hash_t hash_of(const sort_record *record)
{
    return XXH3_128bits(record_key(record), record->key_size);
}

static void add_to_tally(bin *bins, size_t count, const char *at, size_t size)
{
    for (const char *const end = at + size; at < end; at += record_size((const sort_record *)at)) {
        const XXH128_hash_t hash = hash_of((const sort_record *)at);
        bin *into = &bins[hash.low64 & (count - 1)];
        into->rows++;
        into->low += hash.low64;
        into->high += hash.high64;
    }
}

partread_status row_store_write(row_store *stored, uint32_t slice, const chunk *rows, partread_error *err)
{
    pthread_mutex_lock(&stored->lock);
    bin *own = g_hash_table_lookup(stored->open, GUINT_TO_POINTER(slice));
    if (own == NULL)
        g_hash_table_insert(stored->open, GUINT_TO_POINTER(slice), own = g_new0(bin, stored->bin_count));
    pthread_mutex_unlock(&stored->lock);

    add_to_tally(own, stored->bin_count, rows->data, rows->size - sizeof(spill_piece) - sizeof(uint64_t));
    return spill_add(stored->rows, slice, rows, err);
}

void row_store_end_slice(row_store *stored, uint32_t slice, bool keeps)
{
    pthread_mutex_lock(&stored->lock);
    const bin *own = g_hash_table_lookup(stored->open, GUINT_TO_POINTER(slice));
    for (size_t n = 0; keeps && own != NULL && n < stored->bin_count; n++) {
        stored->total[n].rows += own[n].rows;
        stored->total[n].low += own[n].low;
        stored->total[n].high += own[n].high;
    }
    if (g_hash_table_remove(stored->open, GUINT_TO_POINTER(slice)) && keeps)
        g_array_append_vals(stored->finished, &(output_slice){.id = slice}, 1);
    pthread_mutex_unlock(&stored->lock);
    if (!keeps)
        spill_retract(stored->rows, slice);
}

uint64_t row_store_rows(const row_store *stored)
{
    uint64_t rows = 0;

    for (size_t n = 0; n < stored->bin_count; n++)
        rows += stored->total[n].rows;
    return rows;
}

/* A larger run sorts more slowly, since it fits no cache. */
enum { SMALLEST_RUN = 64 * 1024, LARGEST_RUN = 32 * 1024 * 1024 };

typedef struct {
    bool differs[BINS];
    sorter *sorted;
    const _Atomic bool *is_stopping;
} bin_filter;

static partread_status sift(void *context, const chunk *rows, partread_error *err)
{
    const bin_filter *filter = context;

    for (const char *at = rows->data, *const end = at + rows->size; at < end;) {
        const sort_record *record = (const sort_record *)at;
        if (filter->differs[hash_of(record).low64 % BINS] && !sorter_add(filter->sorted, record))
            return err->status;
        at += record_size(record);
    }
    return *filter->is_stopping ? error_cancelled(err) : PARTREAD_OK;
}

static partread_status recount(void *bins, const chunk *rows, G_GNUC_UNUSED partread_error *err)
{
    add_to_tally(bins, BINS, rows->data, rows->size);
    return PARTREAD_OK;
}

static partread_status seal(row_store *stored, partread_error *err)
{
    spill_seal(stored->rows, (const void *)stored->finished->data, stored->finished->len);
    if (stored->bin_count == BINS)
        return PARTREAD_OK;
    g_free(stored->total);
    stored->bin_count = BINS;
    stored->total = g_new0(bin, BINS);
    return spill_read(stored->rows, 0, recount, stored->total, err);
}

partread_status row_store_unsettled(row_store *const stores[SIDE_COUNT], record_fn take, void *context,
                                    const _Atomic bool *is_stopping, partread_error *err)
{
    row_store *source = stores[SIDE_SOURCE], *target = stores[SIDE_TARGET];
    const resource_spec *resources = source->resources;

    if (memcmp(source->total, target->total, source->bin_count * sizeof(bin)) == 0)
        return PARTREAD_OK;
    g_autoptr(sorter) sorted =
        sorter_new(resources->temp_dir, CLAMP(resources->memory / 4, SMALLEST_RUN, LARGEST_RUN), err);
    bin_filter filter = {.sorted = sorted, .is_stopping = is_stopping};
    TRY(seal(source, err));
    TRY(seal(target, err));
    for (size_t n = 0; n < BINS; n++)
        filter.differs[n] = memcmp(&source->total[n], &target->total[n], sizeof(bin)) != 0;
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        TRY(spill_read(stores[side]->rows, 0, sift, &filter, err));
        g_clear_pointer(&stores[side]->rows, spill_free);
    }
    return sorter_finish(sorted, take, context) ? PARTREAD_OK : err->status;
}
