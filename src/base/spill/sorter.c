#include "base/spill/sorter.h"

#include "base/bytes.h"
#include "base/value/sort_key.h"

enum { FEW_ENTRIES = 12 };

typedef struct {
    uint64_t start; /* of its key, which settles most comparisons */
    const sort_record *record;
} entry;

struct sorter {
    const char *folder;
    size_t memory;
    partread_error *err;
    arena records;
    byte_buffer entries;
    run_file *runs; /* NULL until some have had to go there */
};

sorter *sorter_new(const char *temp_dir, size_t memory, partread_error *err)
{
    return g_memdup2(&(sorter){temp_dir, memory, .err = err}, sizeof(sorter));
}

void sorter_free(sorter *self)
{
    arena_clear(&self->records);
    buffer_clear(&self->entries);
    runs_free(self->runs);
    g_free(self);
}

static inline bool is_before(const entry *a, const entry *b)
{
    return a->start != b->start ? a->start < b->start
                                : sort_key_compare(record_key(a->record), a->record->key_size,
                                                   record_key(b->record), b->record->key_size) < 0;
}

/* spare has room for half of them. */
static void merge_sort(entry *entries, size_t count, entry *spare)
{
    if (count <= FEW_ENTRIES) {
        for (size_t n = 1, place; n < count; n++) {
            const entry moved = entries[n];
            for (place = n; place > 0 && is_before(&moved, &entries[place - 1]); place--)
                entries[place] = entries[place - 1];
            entries[place] = moved;
        }
        return;
    }
    const size_t half = count / 2;
    merge_sort(entries, half, spare);
    merge_sort(entries + half, count - half, spare);
    if (!is_before(&entries[half], &entries[half - 1]))
        return;
    memcpy(spare, entries, half * sizeof *entries);
    for (size_t left = 0, right = half, to = 0; left < half; to++)
        entries[to] =
            right < count && is_before(&entries[right], &spare[left]) ? entries[right++] : spare[left++];
}

static bool drain(sorter *self, record_fn take, void *context)
{
    const size_t count = self->entries.size / sizeof(entry);

    if (buffer_room(&self->entries, self->entries.size / 2 + sizeof(entry)) == NULL ||
        self->entries.has_failed)
        return buffer_error(self->err) == PARTREAD_OK;
    entry *const entries = (entry *)(void *)self->entries.data;
    merge_sort(entries, count, entries + count);
    for (size_t n = 0; n < count; n++) {
        __builtin_prefetch(entries[MIN(n + 8, count - 1)].record);
        if (!take(context, entries[n].record))
            return false;
    }
    arena_clear(&self->records);
    self->entries.size = 0;
    return true;
}

static bool spill(sorter *self)
{
    if (self->runs == NULL)
        self->runs = runs_open(self->folder, self->err);
    return self->runs != NULL && drain(self, runs_append, self->runs) && runs_end_run(self->runs);
}

bool sorter_add(sorter *self, const sort_record *record)
{
    uint8_t start[sizeof(uint64_t)] = {0};
    const sort_record *kept =
        memcpy(arena_bytes(&self->records, record_size(record)), record, record_size(record));

    copy_bytes(start, record_key(record), MIN(record->key_size, sizeof start));
    buffer_append(&self->entries, &(entry){load_be64(start), kept}, sizeof(entry));
    return (self->records.size + 2 * self->entries.size <= self->memory && !self->entries.has_failed) ||
           spill(self);
}

bool sorter_finish(sorter *self, record_fn take, void *context)
{
    if (self->runs == NULL)
        return drain(self, take, context);
    if (!spill(self))
        return false;
    buffer_clear(&self->entries);
    return runs_merge(self->runs, take, context);
}
