#include "base/name_index.h"

typedef struct {
    size_t place, count;
} entry;

struct name_index {
    GHashTable *exact, *folded; /* each from a name to its entry */
};

static guint hash_folded(const void *name)
{
    guint hash = 0;

    for (const char *c = name; *c != '\0'; c++)
        hash = hash * 33 + (guchar)g_ascii_tolower(*c);
    return hash;
}

static gboolean are_same_folded(const void *a, const void *b)
{
    return g_ascii_strcasecmp(a, b) == 0;
}

name_index *name_index_new(void)
{
    name_index *names = g_new(name_index, 1);

    names->exact = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    names->folded = g_hash_table_new_full(hash_folded, are_same_folded, NULL, g_free);
    return names;
}

void name_index_free(name_index *names)
{
    if (names == NULL)
        return;
    g_hash_table_unref(names->exact);
    g_hash_table_unref(names->folded);
    g_free(names);
}

static void add_to(GHashTable *table, const char *name, size_t place)
{
    entry *known = g_hash_table_lookup(table, name);

    if (known == NULL)
        g_hash_table_insert(table, (void *)name, g_memdup2(&(entry){place, 1}, sizeof(entry)));
    else
        known->count++;
}

void name_index_add(name_index *names, const char *name, size_t place)
{
    add_to(names->exact, name, place);
    add_to(names->folded, name, place);
}

size_t name_index_find(const name_index *names, const char *name, bool minds_case, size_t *place)
{
    const entry *known = g_hash_table_lookup(minds_case ? names->exact : names->folded, name);

    if (known == NULL)
        return 0;
    *place = known->place;
    return known->count;
}

size_t name_index_match(const name_index *names, const char *name, size_t *place)
{
    const size_t count = name_index_find(names, name, true, place);

    return count > 0 ? count : name_index_find(names, name, false, place);
}
