/* declarations.c - complete a result's columns from the catalog.
 *
 * Drivers leave out some limits of a type, and the server would round to those without a word. */
#include "odbc.h"
#include "plan/sql/names.h"

/* The quoted names are those of the columns that a star leaves out. */
#define WHOLE_TABLE "^SELECT \\*(?:`[^`]*+`|, )*+ FROM "

enum { DECLARED_NAME, DECLARED_TYPE, DECLARED_TAKES_NULL };

static void apply_sizes(const char *declaration, partread_type *type)
{
    const char *open = strchr(declaration, '(');
    char *end = NULL;

    if (open == NULL || !g_ascii_isdigit(open[1]))
        return;
    const uint32_t first = (uint32_t)g_ascii_strtoull(open + 1, &end, 10);
    const int64_t second = *end == ',' ? g_ascii_strtoll(end + 1, NULL, 10) : -1;
    const bool is_float = type->id == PARTREAD_TYPE_FLOAT32 || type->id == PARTREAD_TYPE_FLOAT64;

    if (type->id == PARTREAD_TYPE_NUMERIC && *end == ',')
        type->id = PARTREAD_TYPE_DECIMAL;
    if ((is_float || type->id == PARTREAD_TYPE_DECIMAL) && *end == ',') {
        type->scale = (uint32_t)MAX(second, 0);
        type->precision = second < 0 ? first + (uint32_t)-second : MAX(first, type->scale);
    }
    if (type->id == PARTREAD_TYPE_TEXT || type->id == PARTREAD_TYPE_BITS)
        type->length = first;
    if (type->id >= PARTREAD_TYPE_TIME && type->id <= PARTREAD_TYPE_INSTANT)
        type->precision = first;
}

/* ODBC names no column's table, so a namesake is taken for one that may hold NULL too. */
static partread_status doubt_not_null(partread_conn *conn, partread_column *columns, size_t count,
                                      partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();
    bool has_any = false;

    for (size_t i = 0; i < count; i++)
        has_any = has_any || columns[i].value_type.is_not_null;
    if (has_any)
        TRY(odbc_run(conn, "unproven_not_null", NULL, rows, err));
    for (size_t row = 0; row < rows->count; row++) {
        for (size_t i = 0; i < count; i++)
            columns[i].value_type.is_not_null &= !rowset_is(rows, row, DECLARED_NAME, columns[i].name);
    }
    return PARTREAD_OK;
}

partread_status odbc_add_declarations(partread_conn *conn, const char *sql, partread_column *columns,
                                      size_t count, partread_error *err)
{
    if (!conn->base.settings->is_target)
        return doubt_not_null(conn, columns, count, err);
    g_auto(GStrv) halves = g_regex_split_simple(WHOLE_TABLE, sql, G_REGEX_RAW, 0);
    if (g_strv_length(halves) != 2)
        return PARTREAD_OK;
    const char *table = halves[1];
    g_auto(GStrv) parts = name_parse(conn->dialect, table);
    g_autoptr(rowset) rows = rowset_new();

    TRY(odbc_run(conn, "declarations",
                 FIELDS("table", table, "name", odbc_string(conn, table), "bare",
                        odbc_string(conn, parts[parts[1] != NULL]), "schema",
                        odbc_string(conn, parts[1] != NULL ? parts[0] : NULL)),
                 rows, err));
    for (size_t row = 0; row < rows->count; row++) {
        size_t i = 0;
        while (i < count && !rowset_is(rows, row, DECLARED_NAME, columns[i].name))
            i++;
        if (i == count)
            continue;
        const char *declaration = rowset_text(rows, row, DECLARED_TYPE);
        partread_type *type = &columns[i].value_type;
        type->is_not_null = rowset_is(rows, row, DECLARED_TAKES_NULL, "NO");
        if (declaration != NULL)
            apply_sizes(declaration, type);
        if (type->id == PARTREAD_TYPE_INTERVAL || type->declaration != NULL)
            type->declaration = base_copy(&conn->base, declaration);
    }
    return PARTREAD_OK;
}
