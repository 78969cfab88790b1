#include "rows/steps/exec/groups.h"

#include "base/bytes.h"

#include <xxhash.h>

enum { FIRST_CAPACITY = 1024 };

static void make_room(group_table *table, size_t more)
{
    if (2 * (table->count + more) <= table->capacity)
        return;
    const size_t capacity = MAX(2 * table->capacity, FIRST_CAPACITY);
    group_slot *slots = g_new0(group_slot, capacity);

    for (size_t n = 0; n < table->capacity; n++) {
        size_t place = table->slots[n].hash & (capacity - 1);
        if (table->slots[n].entry == NULL)
            continue;
        while (slots[place].entry != NULL)
            place = (place + 1) & (capacity - 1);
        slots[place] = table->slots[n];
    }
    g_free(table->slots);
    table->slots = slots;
    table->capacity = capacity;
}

static group *add_group(group_table *table, const partread_field *key, const partread_field *spelling)
{
    const size_t spelling_size = spelling != NULL ? spelling->size : 0;
    group *entry = arena_alloc(&table->memory, sizeof *entry + table->state_size + key->size + spelling_size);
    char *const bytes = (char *)group_key(table, entry);

    *entry = (group){NULL, (uint32_t)key->size, (uint32_t)spelling_size};
    memset(entry + 1, 0, table->state_size);
    copy_bytes(bytes, key->data, key->size);
    if (spelling != NULL)
        copy_bytes(bytes + key->size, spelling->data, spelling_size);
    *(table->last != NULL ? &table->last->next : &table->first) = entry;
    table->count++;
    return table->last = entry;
}

/* All hashes come first, so that the slots are on their way from memory while the others are made. */
void groups_find(group_table *table, const partread_field *keys, const partread_field *spellings,
                 size_t stride, size_t count, char **found)
{
    uint64_t hashes[PARTREAD_BLOCK_ROWS];

    make_room(table, count);
    const size_t mask = table->capacity - 1;
    for (size_t n = 0; n < count; n++) {
        hashes[n] = XXH3_64bits(keys[n * stride].data, keys[n * stride].size);
        __builtin_prefetch(&table->slots[hashes[n] & mask]);
    }
    for (size_t n = 0; n < count && table->count > FIRST_CAPACITY; n++)
        __builtin_prefetch(table->slots[hashes[n] & mask].entry);
    for (size_t n = 0; n < count; n++) {
        const partread_field *key = &keys[n * stride];
        group_slot *slot = &table->slots[hashes[n] & mask];
        while (slot->entry != NULL && (slot->hash != hashes[n] || slot->entry->key_size != key->size ||
                                       memcmp(group_key(table, slot->entry), key->data, key->size) != 0))
            slot = &table->slots[(size_t)(slot - table->slots + 1) & mask];
        if (slot->entry == NULL)
            *slot = (group_slot){hashes[n],
                                 add_group(table, key, spellings != NULL ? &spellings[n * stride] : NULL)};
        found[n] = (char *)slot->entry;
    }
}

void groups_clear(group_table *table)
{
    arena_clear(&table->memory);
    g_free(table->slots);
    *table = (group_table){.state_size = table->state_size};
}
