#include "tables.h"

#include "../../kit/sqltext.h"

enum { TABLE_ID_BYTES = 6, ENDS_STATEMENT = 1, NO_TABLE = 0xFFFFFF };

typedef struct {
    uint64_t id;
    table_layout *layout; /* or NULL */
} mapped_table;

static const char *name_key(logged_tables *tables, cursor schema, cursor table)
{
    GString *key = g_string_truncate(tables->name, 0);

    g_string_append_len(key, (const char *)schema.at, (gssize)schema.left);
    g_string_append_c(key, '\1');
    g_string_append_len(key, (const char *)table.at, (gssize)table.left);
    if (tables->feed->folds_names && g_utf8_validate(key->str, -1, NULL)) {
        g_autofree char *lower = sql_lower_case(key->str);
        g_string_assign(key, lower);
    }
    return key->str;
}

static cursor cursor_of(const char *text)
{
    return (cursor){(const uint8_t *)text, strlen(text), false};
}

void logged_tables_init(logged_tables *tables, const binlog_feed *feed, const bool *is_skipped)
{
    *tables = (logged_tables){feed, g_new(table_layout, feed->table_count),
                              g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                              g_string_new(NULL), g_array_new(FALSE, FALSE, sizeof(mapped_table))};
    for (size_t i = 0; i < feed->table_count; i++) {
        const binlog_table *table = &feed->tables[i];
        const char *key = name_key(tables, cursor_of(table->schema), cursor_of(table->name));
        table_map_init(&tables->layouts[i], table, is_skipped != NULL && is_skipped[i]);
        g_hash_table_insert(tables->by_name, g_strdup(key), &tables->layouts[i]);
    }
}

void logged_tables_clear(logged_tables *tables)
{
    for (size_t i = 0; i < tables->feed->table_count; i++)
        table_map_clear(&tables->layouts[i]);
    g_free(tables->layouts);
    g_hash_table_unref(tables->by_name);
    g_string_free(tables->name, TRUE);
    g_array_unref(tables->mapped);
}

static table_layout *unless_skipped(table_layout *layout)
{
    return layout != NULL && !layout->is_skipped ? layout : NULL;
}

table_layout *logged_tables_map(logged_tables *tables, cursor *body)
{
    mapped_table table = {.id = take_le(body, TABLE_ID_BYTES)};
    cursor names[2];

    take(body, 2);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        names[i] = take(body, take_le(body, 1));
        take(body, 1);
    }
    table.layout = g_hash_table_lookup(tables->by_name, name_key(tables, names[0], names[1]));
    g_array_append_val(tables->mapped, table);
    return unless_skipped(table.layout);
}

table_layout *logged_tables_find(logged_tables *tables, cursor *body)
{
    const uint64_t id = take_le(body, TABLE_ID_BYTES), flags = take_le(body, 2);
    guint i = tables->mapped->len;

    while (i > 0 && g_array_index(tables->mapped, mapped_table, i - 1).id != id)
        i--;
    table_layout *layout = i > 0 ? g_array_index(tables->mapped, mapped_table, i - 1).layout : NULL;
    if ((flags & ENDS_STATEMENT) != 0)
        g_array_set_size(tables->mapped, 0);
    /* An event of no table can end a statement. */
    body->is_bad = body->is_bad || (i == 0 && (id & NO_TABLE) != NO_TABLE);
    return unless_skipped(layout);
}
