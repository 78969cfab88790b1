#include "plan/catalog/keys.h"

bool key_has(const GArray *key, size_t place)
{
    for (guint k = 0; k < key->len; k++) {
        if (g_array_index(key, size_t, k) == place)
            return true;
    }
    return false;
}

bool key_includes(const GArray *key, const GArray *other)
{
    for (guint k = 0; k < other->len; k++) {
        if (!key_has(key, g_array_index(other, size_t, k)))
            return false;
    }
    return true;
}

/* The table's name for the column whose values these are, or NULL. */
static const char *stored_name(const result_shape *shape, size_t place, const partread_relation *table)
{
    if (shape->before_steps != NULL) {
        place = shape->places_before[place];
        shape = shape->before_steps;
    }
    if (place == SIZE_MAX)
        return NULL;
    const partread_column *column = &shape->columns.at[place];
    return shape->select->table != NULL                            ? column->name
           : g_strcmp0(column->origin_table, table->sql_name) == 0 ? column->origin_column
                                                                   : NULL;
}

static bool add_index(const result_shape *shape, const partread_relation *table, const partread_index *index,
                      GArray *key)
{
    for (size_t k = 0; k < index->column_count; k++) {
        const guint before = key->len;
        for (size_t n = 0; n < shape->columns.count; n++) {
            const char *name = stored_name(shape, n, table);
            if (name != NULL && dialect_same_name(shape->dialect, name, index->columns[k]))
                g_array_append_val(key, n);
        }
        if (key->len == before)
            return false;
    }
    return true;
}

static bool add_primary_key(const result_shape *shape, const partread_relation *table, GArray *key)
{
    return table_primary_key(table) != NULL && add_index(shape, table, table->indexes, key);
}

GArray *result_primary_key(const result_shape *shape, const catalog *reads)
{
    const partread_relation *table = shape->select->table;
    GArray *key = g_array_new(FALSE, FALSE, sizeof(size_t));
    bool is_whole = table != NULL
                        ? add_primary_key(shape, table, key)
                        : !reads->has_set_operation && !reads->has_generated_rows && !reads->has_recursion &&
                              g_hash_table_size(reads->by_source) == reads->relations->len;

    for (guint i = 0; table == NULL && is_whole && i < reads->relations->len; i++)
        is_whole = add_primary_key(shape, reads->relations->pdata[i], key);
    return is_whole ? key : g_array_set_size(key, 0);
}

GPtrArray *result_unique_keys(const result_shape *shape, const catalog *reads)
{
    const partread_relation *table = shape->select->table;
    GPtrArray *keys = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GArray) primary = result_primary_key(shape, reads);

    if (primary->len > 0)
        g_ptr_array_add(keys, g_steal_pointer(&primary));
    for (size_t i = 0; table != NULL && i < table->index_count; i++) {
        const partread_index *index = &table->indexes[i];
        g_autoptr(GArray) key = g_array_new(FALSE, FALSE, sizeof(size_t));
        if (index->is_unique && !index->is_primary && add_index(shape, table, index, key))
            g_ptr_array_add(keys, g_steal_pointer(&key));
    }
    return keys;
}
