/* listings.c - tables and indexes from ODBC's own catalog functions, for a dialect that has no queries. */
#include "odbc.h"

/* The columns that the standard gives these functions' results. */
enum { TABLES_CATALOG, TABLES_SCHEMA, TABLES_NAME, TABLES_TYPE };
enum { KEY_COLUMN = 3 };
enum {
    INDEX_REPEATS = 3,
    INDEX_NAME = 5,
    INDEX_TYPE,
    INDEX_COLUMN = 8,
    INDEX_CARDINALITY = 10,
    INDEX_FILTER = 12
};
enum { TABLE_WIDTH = 11 };

static partread_field text_field(const char *text)
{
    return text != NULL && text[0] != '\0' ? (partread_field){text, strlen(text), PARTREAD_FIELD_TEXT}
                                           : (partread_field){.form = PARTREAD_FIELD_NULL};
}

static const char *pattern_for(partread_conn *conn, const char *name)
{
    const char *escape = conn->link->pattern_escape;
    GString *pattern = g_string_new(NULL);

    for (const char *c = name; *c != '\0'; c++)
        g_string_append_c(g_string_append(pattern, *c == '%' || *c == '_' || *c == escape[0] ? escape : ""),
                          *c);
    return base_keep(&conn->base, g_string_free(pattern, FALSE));
}

static bool is_base_table(const rowset *found, size_t row)
{
    return rowset_is(found, row, TABLES_TYPE, "TABLE") || rowset_is(found, row, TABLES_TYPE, "BASE TABLE");
}

partread_status listed_tables(partread_conn *conn, const char *schema, rowset *rows, partread_error *err)
{
    g_autoptr(rowset) found = rowset_new();

    TRY(odbc_list(conn, LIST_TABLES,
                  (const char *[]){NULL, schema != NULL ? pattern_for(conn, schema) : NULL, "%"}, found,
                  err));
    for (size_t i = 0; i < found->count; i++) {
        const partread_field row[] = {text_field(rowset_text(found, i, TABLES_SCHEMA)),
                                      text_field(rowset_text(found, i, TABLES_NAME))};
        if (is_base_table(found, i) &&
            (schema == NULL || dialect_same_name(conn->dialect, row[0].data, schema)))
            rows->receiver.row(&rows->receiver, row, G_N_ELEMENTS(row));
    }
    return PARTREAD_OK;
}

/* The name keeps the parts that it was written with, since only the server knows where it looks for one
 * without a schema. If several tables have the name, the result is a view unless all are plain tables. */
partread_status listed_table(partread_conn *conn, char *const *parts, rowset *rows, partread_error *err)
{
    const char *qualifier = parts[1] != NULL ? parts[0] : NULL, *name = parts[parts[1] != NULL];
    g_autoptr(rowset) found = rowset_new();
    partread_field row[TABLE_WIDTH] = {{0}};
    bool is_view = false;
    size_t matches = 0;

    TRY(odbc_list(conn, LIST_TABLES,
                  (const char *[]){NULL, qualifier != NULL ? pattern_for(conn, qualifier) : NULL,
                                   pattern_for(conn, name)},
                  found, err));
    for (size_t i = 0; i < found->count; i++) {
        if (!dialect_same_name(conn->dialect, rowset_text(found, i, TABLES_NAME), name) ||
            (qualifier != NULL &&
             !dialect_same_name(conn->dialect, rowset_text(found, i, TABLES_SCHEMA), qualifier)))
            continue;
        matches++;
        is_view = is_view || !is_base_table(found, i);
        row[0] =
            text_field(profile_flag(conn, "needs_schema") ? rowset_text(found, i, TABLES_SCHEMA) : qualifier);
        row[TABLE_WIDTH - 1] = text_field(rowset_text(found, i, TABLES_CATALOG));
    }
    row[1] = text_field(name);
    row[2] = text_field(is_view ? "1" : "0");
    if (matches == 1 || (matches > 1 && !profile_flag(conn, "needs_schema")))
        rows->receiver.row(&rows->receiver, row, TABLE_WIDTH);
    return PARTREAD_OK;
}

static void add_column(rowset *rows, const char *index, bool is_primary, bool is_unique, const char *column)
{
    const partread_field row[] = {text_field(index), text_field(is_primary ? "1" : "0"),
                                  text_field(is_unique ? "1" : "0"), text_field(column)};

    rows->receiver.row(&rows->receiver, row, G_N_ELEMENTS(row));
}

partread_status listed_indexes(partread_conn *conn, const char *const names[3], rowset *rows,
                               double *row_count, partread_error *err)
{
    g_autoptr(rowset) key = rowset_new();
    g_autoptr(rowset) found = rowset_new();

    TRY(odbc_list(conn, LIST_PRIMARY_KEY, names, key, err));
    for (size_t i = 0; i < key->count; i++)
        add_column(rows, "the primary key", true, true, rowset_text(key, i, KEY_COLUMN));
    TRY(odbc_list(conn, LIST_STATISTICS, names, found, err));
    for (size_t i = 0; i < found->count; i++) {
        if (rowset_number(found, i, INDEX_TYPE) == SQL_TABLE_STAT)
            *row_count = rowset_number(found, i, INDEX_CARDINALITY);
        else if (text_field(rowset_text(found, i, INDEX_FILTER)).form == PARTREAD_FIELD_NULL &&
                 text_field(rowset_text(found, i, INDEX_NAME)).form != PARTREAD_FIELD_NULL)
            add_column(rows, rowset_text(found, i, INDEX_NAME), false,
                       rowset_is(found, i, INDEX_REPEATS, "0"), rowset_text(found, i, INDEX_COLUMN));
    }
    return PARTREAD_OK;
}
