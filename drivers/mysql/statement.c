/* statement.c - the driver's own statements, whose results are small. */
#include "mysql_driver.h"

partread_status my_start(partread_conn *conn, partread_error *err)
{
    conn->last_error = 0;
    if (base_is_cancelled(&conn->base))
        return error_cancelled(err);
    if (conn->is_lost || conn->is_busy)
        return error_system(err, PARTREAD_CAUSE_CONNECTION_LOST, "lost the connection to the server");
    conn->is_busy = true;
    conn->heard_at = clock_now();
    return PARTREAD_OK;
}

partread_status my_send(partread_conn *conn, const char *sql, partread_error *err)
{
    TRY(my_start(conn, err));
    return mysql_send_query(conn->mysql, sql, strlen(sql)) == 0 ? PARTREAD_OK : my_error(conn, NULL, err);
}

static void keep_rows(MYSQL_RES *result, rowset *rows)
{
    const size_t width = mysql_num_fields(result);
    g_autofree partread_field *fields = g_new(partread_field, width);

    rowset_clear(rows);
    for (MYSQL_ROW row; (row = mysql_fetch_row(result)) != NULL;) {
        const unsigned long *sizes = mysql_fetch_lengths(result);
        for (size_t i = 0; i < width; i++)
            fields[i] = (partread_field){row[i], sizes[i],
                                         row[i] != NULL ? PARTREAD_FIELD_TEXT : PARTREAD_FIELD_NULL};
        rows->receiver.row(&rows->receiver, fields, width);
    }
}

partread_status my_collect(partread_conn *conn, rowset *rows, partread_error *err)
{
    int next = mysql_read_query_result(conn->mysql) ? 1 : 0;

    for (; next == 0; next = mysql_next_result(conn->mysql)) {
        g_autoptr(MYSQL_RES) result = mysql_store_result(conn->mysql);
        if (result == NULL && mysql_field_count(conn->mysql) > 0)
            return my_error(conn, NULL, err);
        if (result != NULL && rows != NULL)
            keep_rows(result, rows);
    }
    if (next > 0)
        return my_error(conn, NULL, err);
    conn->is_busy = false;
    return PARTREAD_OK;
}

partread_status my_query(partread_conn *conn, rowset *rows, partread_error *err, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *sql = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    TRY(my_send(conn, sql, err));
    return my_collect(conn, rows, err);
}

partread_status my_try_query(partread_conn *conn, rowset *rows, partread_error *err, const char *sql)
{
    partread_error failure;

    if (rows != NULL)
        rowset_clear(rows);
    if (my_query(conn, rows, &failure, "%s", sql) == PARTREAD_OK || failure.status == PARTREAD_ERR_INPUT)
        return PARTREAD_OK;
    *err = failure;
    return err->status;
}

partread_status my_prepare(partread_conn *conn, const char *sql, MYSQL_STMT **statement, MYSQL_RES **shape,
                           partread_error *err)
{
    TRY(my_start(conn, err));
    *statement = mysql_stmt_init(conn->mysql);
    if (*statement == NULL || mysql_stmt_prepare(*statement, sql, strlen(sql)) != 0)
        return my_error(conn, *statement, err);
    conn->is_busy = false;

    if (mysql_stmt_param_count(*statement) > 0)
        return error_input(err, "the query has a parameter such as ?; write [[param:NAME]] and give --param");
    *shape = mysql_stmt_result_metadata(*statement);
    if (*shape == NULL)
        return error_input(err, "the statement returns no rows; partread only reads, so give it a SELECT");
    return PARTREAD_OK;
}

partread_status my_execute(partread_conn *conn, const char *sql, partread_receiver *receiver,
                           partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(my_query(conn, rows, err, "%s", sql));
    rowset_send(rows, receiver);
    return PARTREAD_OK;
}
