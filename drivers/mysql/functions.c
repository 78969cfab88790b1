/* functions.c - what the server says about its stored and loadable functions. */
#include "../kit/definitions.h"
#include "../kit/sqltext.h"
#include "mysql_driver.h"

enum {
    FUNCTION_NAME,
    FUNCTION_SCHEMA,
    FUNCTION_IS_DETERMINISTIC,
    FUNCTION_SHOWS_BODY,
    FUNCTION_IS_AGGREGATE
};

/* One query serves every name, since the server reads all routines to answer for one. Loadable
 * functions promise nothing, and only some users may list them. */
static partread_status load_functions(partread_conn *conn, partread_error *err)
{
    g_autoptr(rowset) stored = rowset_new();
    g_autoptr(rowset) loadable = rowset_new();

    TRY(my_query(
        conn, stored, err,
        "SELECT ROUTINE_NAME, ROUTINE_SCHEMA, IS_DETERMINISTIC = 'YES', LENGTH(ROUTINE_DEFINITION) > 0, NULL"
        " FROM information_schema.ROUTINES WHERE ROUTINE_TYPE = 'FUNCTION'"));
    TRY(my_try_query(conn, loadable, err, "SELECT name, NULL, 0, NULL, type = 'aggregate' FROM mysql.func"));
    for (size_t i = 0; i < loadable->count; i++)
        stored->receiver.row(&stored->receiver, rowset_row(loadable, i), loadable->width);
    conn->functions = g_steal_pointer(&stored);
    return PARTREAD_OK;
}

/* No view that every user may read marks MariaDB's stored aggregates, but WHERE refuses them. */
static partread_status probe_aggregate(partread_conn *conn, const char *schema, const char *name, bool *out,
                                       partread_error *err)
{
    g_autofree char *left = my_quote(conn, schema);
    g_autofree char *right = my_quote(conn, name);
    g_autoptr(rowset) rows = rowset_new();
    g_autoptr(GString) sql = g_string_new(NULL);
    g_autoptr(MYSQL_STMT) statement = NULL;
    g_autoptr(MYSQL_RES) shape = NULL;
    partread_error failure;

    TRY(my_query(
        conn, rows, err,
        "SELECT 1 FROM information_schema.PARAMETERS WHERE SPECIFIC_SCHEMA = %s AND SPECIFIC_NAME = %s"
        " AND ROUTINE_TYPE = 'FUNCTION' AND ORDINAL_POSITION > 0",
        left, right));
    g_string_printf(sql, "SELECT 1 FROM DUAL WHERE %s(", my_sql_name(conn, schema, name));
    for (size_t i = 0; i < rows->count; i++)
        g_string_append(sql, i > 0 ? ", NULL" : "NULL");
    g_string_append_c(sql, ')');

    if (my_prepare(conn, sql->str, &statement, &shape, &failure) != PARTREAD_OK &&
        failure.status != PARTREAD_ERR_INPUT) {
        *err = failure;
        return err->status;
    }
    *out = *out || conn->last_error == ER_INVALID_GROUP_FUNC_USE;
    return PARTREAD_OK;
}

static partread_status read_body(partread_conn *conn, const char *schema, const char *name, char **out,
                                 partread_error *err)
{
    g_autofree char *sql = g_strconcat("SHOW CREATE FUNCTION ", my_sql_name(conn, schema, name), NULL);
    g_autoptr(rowset) shown = rowset_new();

    TRY(my_try_query(conn, shown, err, sql));
    *out = definition_of_function(shown, conn->syntax);
    return PARTREAD_OK;
}

/* A function that no list shows is built in, or hidden from this user. */
partread_status my_function(partread_conn *conn, const char *name, partread_function *out,
                            partread_error *err)
{
    g_autofree char *wanted = g_utf8_casefold(name, -1);
    g_autoptr(GString) bodies = g_string_new(NULL);

    if (conn->functions == NULL)
        TRY(load_functions(conn, err));
    *out = (partread_function){0};
    for (size_t i = 0; i < conn->functions->count; i++) {
        const rowset *known = conn->functions;
        const char *schema = rowset_text(known, i, FUNCTION_SCHEMA);
        g_autofree char *folded = g_utf8_casefold(rowset_text(known, i, FUNCTION_NAME), -1);
        if (strcmp(folded, wanted) != 0)
            continue;

        g_autofree char *body = NULL;
        if (rowset_flag(known, i, FUNCTION_SHOWS_BODY))
            TRY(read_body(conn, schema, rowset_text(known, i, FUNCTION_NAME), &body, err));
        out->is_volatile = out->is_volatile || !rowset_flag(known, i, FUNCTION_IS_DETERMINISTIC);
        out->is_aggregate = out->is_aggregate || rowset_flag(known, i, FUNCTION_IS_AGGREGATE);
        out->is_opaque = out->is_opaque || body == NULL;
        if (body != NULL) {
            out->schema = bodies->len > 0 ? "" : base_keep(&conn->base, sql_quote('`', schema));
            g_string_append_printf(bodies, "%s\n;", body);
        }
        if (conn->is_mariadb && schema != NULL)
            TRY(probe_aggregate(conn, schema, name, &out->is_aggregate, err));
    }
    out->is_opaque = out->is_opaque || bodies->len == 0;
    if (!out->is_volatile && bodies->len > 0)
        out->body = base_copy(&conn->base, bodies->str);
    return PARTREAD_OK;
}
