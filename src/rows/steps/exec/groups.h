/* groups.h - a hash table from a key's bytes to a group's state, in the order of first sight. */
#ifndef PARTREAD_ROWS_STEPS_EXEC_GROUPS_H
#define PARTREAD_ROWS_STEPS_EXEC_GROUPS_H
#include "base/arena.h"
#include "include/partread_driver.h"

/* Its states follow, zeroed at first, and then its key and its spelling. */
typedef struct group group;
struct group {
    alignas(max_align_t) group *next;
    uint32_t key_size, spelling_size;
};

typedef struct {
    uint64_t hash;
    group *entry;
} group_slot;

/* Zero all but the first member. */
typedef struct {
    size_t state_size;
    arena memory;
    group_slot *slots;
    size_t capacity, count;
    group *first, *last;
} group_table;

/* Finds or adds the group of each key. A new one also keeps its spelling, unless those are NULL. Each is
 * at every stride-th field. */
void groups_find(group_table *table, const partread_field *keys, const partread_field *spellings,
                 size_t stride, size_t count, char **found);
/* Leaves it empty, and fit for use. */
void groups_clear(group_table *table);

/* With the room that it would need to grow. */
static inline size_t groups_size(const group_table *table)
{
    return table->memory.size + 3 * table->capacity * sizeof(group_slot);
}

static inline const char *group_key(const group_table *table, const group *entry)
{
    return (const char *)(entry + 1) + table->state_size;
}

#endif
