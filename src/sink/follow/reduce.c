#include "sink/follow/reduce.h"

#include "base/arena.h"

#include <string.h>
#include <xxhash.h>

struct reducer {
    const row_outline *outlines;
    table_state *tables;
    GPtrArray *changed; /* of those */
    GPtrArray *lists;   /* of keys, also those that a truncate has left behind */
    key_state **slots;
    size_t slot_count; /* a power of two */
    arena memory;
    partread_field *scratch; /* for the widest row */
};

reducer *reducer_new(const row_outline *outlines, size_t count)
{
    size_t widest = 1;

    for (size_t n = 0; n < count; n++)
        widest = MAX(widest, outlines[n].width);
    return g_memdup2(&(reducer){.outlines = outlines,
                                .tables = g_new0(table_state, count),
                                .changed = g_ptr_array_new(),
                                .lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                                .scratch = g_new(partread_field, widest)},
                     sizeof(reducer));
}

void reducer_free(reducer *self)
{
    if (self == NULL)
        return;
    g_ptr_array_unref(self->changed);
    g_ptr_array_unref(self->lists);
    arena_clear(&self->memory);
    g_free(self->scratch);
    g_free(self->tables);
    g_free(self->slots);
    g_free(self);
}

void key_state_fields(const key_state *state, partread_field *fields, size_t width)
{
    if (state->merged != NULL)
        memcpy(fields, state->merged, width * sizeof *fields);
    else
        fields_unpack(state->row, fields, width);
}

/* *is_first says that no earlier change has had the key. */
static key_state *find(reducer *self, table_state *table, packed_fields key, bool *is_first)
{
    size_t place = XXH3_64bits_withSeed(key.data, key.size, (uintptr_t)table->keys);
    key_state **slot = NULL;

    for (; *(slot = &self->slots[place & (self->slot_count - 1)]) != NULL; place++) {
        if ((*slot)->owner == table->keys && (*slot)->key.size == key.size &&
            memcmp((*slot)->key.data, key.data, key.size) == 0)
            break;
    }
    *is_first = *slot == NULL;
    if (*is_first) {
        *slot = arena_alloc(&self->memory, sizeof **slot);
        **slot = (key_state){.key = key, .owner = table->keys};
        g_ptr_array_add(table->keys, *slot);
    }
    return *slot;
}

/* Returns what the key had. */
static key_state take_row(reducer *self, table_state *table, packed_fields key)
{
    bool is_first = false;
    key_state *state = find(self, table, key, &is_first);

    table->is_broken |= is_first ? table->is_emptied : state->row == NULL;
    if (is_first) {
        state->is_stored = true;
        state->origin = state;
    }
    const key_state had = *state;
    state->row = NULL;
    return had;
}

static partread_field *merge(reducer *self, const logged_change *change, const key_state *had)
{
    const size_t width = self->outlines[change->table].width;
    partread_field *fields = had->merged;

    if (fields == NULL) {
        fields = arena_alloc(&self->memory, width * sizeof *fields);
        fields_unpack(had->row, fields, width);
    }
    fields_unpack(change->row.data, self->scratch, width);
    for (size_t n = 0; n < width; n++)
        fields[n] = self->scratch[n].form != FIELD_UNCHANGED ? self->scratch[n] : fields[n];
    return fields;
}

static void put_row(reducer *self, table_state *table, const logged_change *change, const key_state *had)
{
    key_state *state = find(self, table, change->key, &(bool){false});

    table->is_broken |= state->row != NULL;
    state->merged = change->has_unchanged && had->row != NULL ? merge(self, change, had) : NULL;
    state->row = change->row.data;
    state->origin = had->origin;
}

static void start_keys(reducer *self, table_state *table)
{
    table->keys = g_ptr_array_new();
    g_ptr_array_add(self->lists, table->keys);
}

static void add(reducer *self, const logged_change *change)
{
    table_state *table = &self->tables[change->table];
    key_state had = {0};

    if (table->keys == NULL) {
        table->table = change->table;
        start_keys(self, table);
        g_ptr_array_add(self->changed, table);
    }
    if (change->kind == PARTREAD_CHANGE_TRUNCATE) {
        table->is_emptied = true;
        start_keys(self, table);
        return;
    }
    table->counts.inserted += change->kind == PARTREAD_CHANGE_INSERT;
    table->counts.updated += change->kind == PARTREAD_CHANGE_UPDATE;
    table->counts.deleted += change->kind == PARTREAD_CHANGE_DELETE;
    if (change->kind != PARTREAD_CHANGE_INSERT)
        had = take_row(self, table, change->old_key);
    if (change->kind != PARTREAD_CHANGE_DELETE)
        put_row(self, table, change, &had);
}

static void start(reducer *self, backlog_part part)
{
    size_t keys = 1;

    for (guint n = 0; n < self->changed->len; n++)
        *(table_state *)self->changed->pdata[n] = (table_state){0};
    g_ptr_array_set_size(self->changed, 0);
    g_ptr_array_set_size(self->lists, 0);
    arena_empty(&self->memory);
    for (logged_change change; backlog_next(&part, &change);)
        keys += 1U + (change.kind == PARTREAD_CHANGE_UPDATE && change.old_key.data != change.key.data);
    self->slot_count = (size_t)1 << g_bit_storage(keys + keys / 2);
    g_free(self->slots);
    self->slots = g_new0(key_state *, self->slot_count);
}

const GPtrArray *reducer_run(reducer *self, backlog_part part)
{
    start(self, part);
    for (logged_change change; backlog_next(&part, &change);)
        add(self, &change);
    return self->changed;
}
