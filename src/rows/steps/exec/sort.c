/* sort.c - a stable sort of one lane: in memory while that lasts, and else in runs that are merged. */
#include "base/spill/runs.h"
#include "rows/steps/exec/keys.h"
#include "rows/steps/exec/packed.h"

enum { OUTPUT_BYTES = 128 * 1024, FEW_ENTRIES = 12 };

typedef struct {
    uint64_t start; /* of its key, which settles most comparisons */
    const sort_record *record;
} entry;

typedef struct {
    worker base;
    const step *step;
    key_reader keys;
    arena records;
    byte_buffer entries;
    byte_buffer scratch; /* one record on its way in, or rows on their way out */
    uint64_t waiting;    /* of those rows */
    run_file *runs;
} sorter;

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
    bool goes_on = buffer_room(&self->entries, self->entries.size / 2 + sizeof(entry)) != NULL;
    entry *const entries = (entry *)(void *)self->entries.data;

    if (goes_on)
        merge_sort(entries, count, entries + count);
    for (size_t n = 0; goes_on && n < count; n++) {
        __builtin_prefetch(entries[MIN(n + 8, count - 1)].record);
        goes_on = take(context, entries[n].record);
    }
    arena_clear(&self->records);
    self->entries.size = 0;
    return lane_check(self->base.home, &self->entries) && goes_on;
}

static bool write_record(void *runs, const sort_record *record)
{
    return runs_append(runs, record);
}

static bool spill(sorter *self)
{
    lane *home = self->base.home;

    if (self->runs == NULL)
        self->runs = runs_open(home->resources->temp_dir, &home->fault.error);
    return self->runs != NULL && drain(self, write_record, self->runs) && runs_end_run(self->runs);
}

static bool keep_row(sorter *self, const row_batch *rows, size_t row)
{
    byte_buffer *made = &self->scratch;
    uint8_t start[sizeof(uint64_t)] = {0};

    made->size = 0;
    keys_append(&self->keys, row, made);
    const size_t key_size = made->size;
    packed_append(made, self->base.home, rows, row, self->step->kept);
    if (!lane_check(self->base.home, made))
        return false;
    if (made->size > UINT32_MAX)
        return evaluator_fail(&self->keys.values, row, "a row is over the limit of 4 GiB for sorting");

    sort_record *record = arena_bytes(&self->records, sizeof *record + made->size);
    *record = (sort_record){(uint32_t)key_size, (uint32_t)(made->size - key_size)};
    memcpy(record + 1, made->data, made->size);
    copy_bytes(start, made->data, MIN(key_size, sizeof start));
    buffer_append(&self->entries, &(entry){load_be64(start), record}, sizeof(entry));
    return true;
}

static bool push(worker *base, const row_batch *rows)
{
    sorter *self = (sorter *)base;

    if (!keys_read(&self->keys, rows))
        return false;
    for (size_t row = 0; row < rows->count; row++) {
        if (!keep_row(self, rows, row) ||
            (self->records.size + 2 * self->entries.size > base->home->memory && !spill(self)))
            return false;
    }
    return lane_check(base->home, &self->entries);
}

static bool push_waiting(sorter *self)
{
    const chunk rows = {self->scratch.data, self->scratch.size, self->waiting};

    self->waiting = self->scratch.size = 0;
    return lane_check(self->base.home, &self->scratch) &&
           packed_push(self->base.next, &rows, self->step->kept->len);
}

static bool give_record(void *context, const sort_record *record)
{
    sorter *self = context;

    buffer_append(&self->scratch, record_key(record) + record->key_size, record->row_size);
    return (++self->waiting < BATCH_ROWS && self->scratch.size < OUTPUT_BYTES) || push_waiting(self);
}

static bool finish(worker *base)
{
    sorter *self = (sorter *)base;

    self->scratch.size = 0;
    if (self->runs == NULL)
        return drain(self, give_record, self) && push_waiting(self);
    if (!spill(self))
        return false;
    buffer_clear(&self->entries);
    return runs_merge(self->runs, give_record, self) && push_waiting(self);
}

static void free_sorter(worker *base)
{
    sorter *self = (sorter *)base;

    keys_clear(&self->keys);
    arena_clear(&self->records);
    buffer_clear(&self->entries);
    buffer_clear(&self->scratch);
    runs_free(self->runs);
    g_free(self);
}

worker *sort_new(lane *home, const step *s, worker *next)
{
    return g_memdup2(&(sorter){{push, finish, free_sorter, home, next}, s, .keys = keys_start(home, s->keys)},
                     sizeof(sorter));
}
