/* inquiry.c - the connection as the code sees it that this driver shares with ODBC's. */
#include "mysql_driver.h"

static partread_status ask_rows(partread_conn *conn, const char *sql, rowset *rows, partread_error *err)
{
    return my_query(conn, rows, err, "%s", sql);
}

static partread_status ask_names(partread_conn *conn, const char *sql, GPtrArray *names, partread_error *err)
{
    g_autoptr(MYSQL_STMT) statement = NULL;
    g_autoptr(MYSQL_RES) shape = NULL;

    TRY(my_prepare(conn, sql, &statement, &shape, err));
    for (unsigned int i = 0; i < mysql_num_fields(shape); i++)
        g_ptr_array_add(names, g_strdup(mysql_fetch_field_direct(shape, i)->name));
    return PARTREAD_OK;
}

partread_status my_inquiry(partread_conn *conn, inquiry *out, partread_error *err)
{
    const partread_settings *settings = conn->base.settings;

    if (conn->dialect == NULL) {
        const server_info server = {
            .told = {.dialect = "mysql", .syntax = conn->syntax},
            .templates = settings->option != NULL ? settings->option(settings, "templates") : NULL};
        TRY(dialect_of_server(&server, &conn->dialect, err));
    }
    *out = (inquiry){conn, &conn->base, conn->dialect, ask_rows, ask_names, my_relation_named};
    return PARTREAD_OK;
}
