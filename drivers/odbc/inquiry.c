/* inquiry.c - the connection as the code sees it that this driver shares with MySQL's. */
#include "odbc.h"

static partread_status ask_rows(partread_conn *conn, const char *sql, rowset *rows, partread_error *err)
{
    return odbc_execute(conn, sql, &rows->receiver, err);
}

static partread_status ask_names(partread_conn *conn, const char *sql, GPtrArray *names, partread_error *err)
{
    TRY(odbc_prepare(conn, sql, err));
    for (guint i = 0; i < conn->link->columns->len; i++)
        g_ptr_array_add(names, g_strdup(LINK_COLUMN(conn->link, i)->name));
    return odbc_call(conn, step_close, NULL, err);
}

inquiry odbc_inquiry(partread_conn *conn)
{
    return (inquiry){conn, &conn->base, conn->dialect, ask_rows, ask_names, odbc_relation_named};
}
