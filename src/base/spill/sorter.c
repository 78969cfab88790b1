#include "base/spill/sorter.h"

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/value/sort_key.h"

#include <stdlib.h>

/* A larger run sorts more slowly, since it fits no cache. */
enum { SMALLEST_RUN = 64 * 1024, LARGEST_RUN = 32 * 1024 * 1024 };

typedef struct {
    uint64_t start[2]; /* of the key, which settles most comparisons */
    const sort_record *record;
} entry;

struct sorter {
    const char *folder;
    size_t limit, count;
    byte_buffer held;
    run_file *runs; /* NULL until some have had to go there */
    partread_error *err;
};

sorter *sorter_new(const resource_spec *resources, partread_error *err)
{
    sorter *self = g_new(sorter, 1);

    *self = (sorter){.folder = resources->temp_dir,
                     .limit = (size_t)CLAMP(resources->memory / 4, SMALLEST_RUN, LARGEST_RUN),
                     .err = err};
    return self;
}

void sorter_free(sorter *self)
{
    g_clear_pointer(&self->runs, runs_free);
    buffer_clear(&self->held);
    g_free(self);
}

static int compare_entries(const void *first, const void *second)
{
    const entry *a = first, *b = second;

    if (a->start[0] != b->start[0])
        return a->start[0] < b->start[0] ? -1 : 1;
    if (a->start[1] != b->start[1])
        return a->start[1] < b->start[1] ? -1 : 1;
    return sort_key_compare(record_key(a->record), a->record->key_size, record_key(b->record),
                            b->record->key_size);
}

static bool drain(sorter *self, record_fn take, void *context)
{
    g_autofree entry *entries = g_new(entry, self->count + 1);
    const uint8_t *at = self->held.data;
    bool goes_on = !self->held.has_failed || buffer_error(self->err) == PARTREAD_OK;

    for (size_t n = 0; goes_on && n < self->count; n++) {
        const sort_record *record = (const sort_record *)at;
        uint8_t start[sizeof entries->start] = {0};
        memcpy(start, record_key(record), MIN(record->key_size, sizeof start));
        entries[n] = (entry){{load_be64(start), load_be64(start + sizeof(uint64_t))}, record};
        at += record_size(record);
    }
    qsort(entries, goes_on ? self->count : 0, sizeof *entries, compare_entries);
    for (size_t n = 0; goes_on && n < self->count; n++)
        goes_on = take(context, entries[n].record);
    self->held.size = self->count = 0;
    return goes_on;
}

static bool append(void *runs, const sort_record *record)
{
    return runs_append(runs, record);
}

static bool spill(sorter *self)
{
    if (self->runs == NULL)
        self->runs = runs_open(self->folder, self->err);
    return self->runs != NULL && drain(self, append, self->runs) && runs_end_run(self->runs);
}

bool sorter_add(sorter *self, const sort_record *record)
{
    buffer_append(&self->held, record, record_size(record));
    /* qsort may take as much again for the entries. */
    return self->held.size + ++self->count * 2 * sizeof(entry) < self->limit || spill(self);
}

bool sorter_finish(sorter *self, record_fn take, void *context)
{
    if (self->runs == NULL)
        return drain(self, take, context);
    if (!spill(self))
        return false;
    buffer_clear(&self->held);
    return runs_merge(self->runs, take, context);
}
