/* order.c - sort tables by their foreign keys, into groups that refer to each other (Tarjan's algorithm). */
#include "sink/table/change/change.h"

typedef struct {
    GPtrArray *groups;
    GPtrArray *open;    /* the tables that have been met, and are in no group yet */
    GHashTable *places; /* each of those, to its place there from 1 */
} group_search;

/* Returns the lowest place that the table leads to. */
static guint visit(group_search *search, placement *p)
{
    const GPtrArray *links = references_from(p);
    const guint own = search->open->len + 1;
    guint lowest = own;

    g_ptr_array_add(search->open, p);
    g_hash_table_insert(search->places, p, GUINT_TO_POINTER(own));
    for (guint i = 0; i < links->len; i++) {
        placement *parent = LINK_AT(links, i)->to;
        if (parent == NULL || parent->group > 0)
            continue;
        const guint place = GPOINTER_TO_UINT(g_hash_table_lookup(search->places, parent));
        const guint reached = place > 0 ? place : visit(search, parent);
        lowest = MIN(lowest, reached);
    }
    if (lowest < own)
        return lowest;
    GPtrArray *group = g_ptr_array_new();
    g_ptr_array_add(search->groups, group);
    while (search->open->len >= own) {
        placement *member = g_ptr_array_remove_index(search->open, search->open->len - 1);
        member->group = search->groups->len;
        g_ptr_array_add(group, member);
    }
    return own;
}

GPtrArray *order_groups(const GPtrArray *tables)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    group_search search = {g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref), open, places};

    for (guint n = 0; n < tables->len; n++) {
        placement *p = tables->pdata[n];
        const GPtrArray *from = references_from(p), *to = references_to(p);
        for (guint i = 0; i < from->len; i++)
            LINK_AT(from, i)->from = p;
        for (guint i = 0; i < to->len; i++)
            LINK_AT(to, i)->to = p;
    }
    for (guint n = 0; n < tables->len; n++) {
        if (PLACEMENT_AT(tables, n)->group == 0)
            visit(&search, tables->pdata[n]);
    }
    return search.groups;
}
