/* statement.c - send statements and take their results, without ever blocking inside libpq. */
#include "postgresql.h"

#include <poll.h>

enum { UNPREPARED_USES = 8 };

/* After the server's last words, its side of the connection closes at once or not at all. */
static bool is_fatal(const PGresult *result)
{
    const char *severity = PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED);

    return g_strcmp0(severity, "FATAL") == 0 || g_strcmp0(severity, "PANIC") == 0;
}

static partread_status give_up(partread_conn *conn, wait_result why, partread_error *err)
{
    pg_request_cancel(conn);
    return why == WAIT_CANCELLED ? error_cancelled(err) : base_timed_out(&conn->base, err);
}

static partread_status await(partread_conn *conn, short events, partread_error *err)
{
    if (PQsocket(conn->pg) < 0)
        return pg_connection_lost(conn, err);

    const wait_result result =
        base_wait(&conn->base, PQsocket(conn->pg), events, base_silence_deadline(&conn->base));
    return result == WAIT_READY ? PARTREAD_OK : give_up(conn, result, err);
}

partread_status pg_check_usable(const partread_conn *conn, partread_error *err)
{
    if (base_is_cancelled(&conn->base))
        return error_cancelled(err);
    if (conn->is_busy || conn->canceller != NULL || PQstatus(conn->pg) != CONNECTION_OK)
        return error_system(err, PARTREAD_CAUSE_CONNECTION_LOST, "lost the connection to the server");
    return PARTREAD_OK;
}

partread_status pg_flush(partread_conn *conn, int queued, partread_error *err)
{
    if (!queued)
        return pg_connection_lost(conn, err);
    conn->is_busy = true;

    int pending;
    while ((pending = PQflush(conn->pg)) == 1) {
        TRY(await(conn, POLLIN | POLLOUT, err));
        TRY(pg_receive(conn, false, err));
    }
    return pending == 0 ? PARTREAD_OK : pg_connection_lost(conn, err);
}

partread_status pg_send(partread_conn *conn, const char *sql, partread_error *err)
{
    TRY(pg_check_usable(conn, err));
    return pg_flush(conn, PQsendQuery(conn->pg, sql), err);
}

partread_status pg_receive(partread_conn *conn, bool wait, partread_error *err)
{
    if (base_is_cancelled(&conn->base))
        return give_up(conn, WAIT_CANCELLED, err);
    if (wait)
        TRY(await(conn, POLLIN, err));
    if (!PQconsumeInput(conn->pg))
        return pg_connection_lost(conn, err);
    /* One read may leave half of a TLS record decrypted, where poll cannot see it. A failure here
     * shows at the next wait, after what did arrive has been parsed. */
    if (PQsslInUse(conn->pg))
        (void)PQconsumeInput(conn->pg);
    return PARTREAD_OK;
}

partread_status pg_next_result(partread_conn *conn, PGresult **result, partread_error *err)
{
    while (PQisBusy(conn->pg))
        TRY(pg_receive(conn, true, err));
    *result = PQgetResult(conn->pg);
    if (*result == NULL)
        conn->is_busy = false;
    return PARTREAD_OK;
}

static partread_status discard_copy(partread_conn *conn, partread_error *err)
{
    for (;;) {
        char *line = NULL;
        const int size = PQgetCopyData(conn->pg, &line, 1);
        PQfreemem(line);
        if (size < 0)
            return size == -1 ? PARTREAD_OK : pg_connection_lost(conn, err);
        if (size == 0)
            TRY(pg_receive(conn, true, err));
    }
}

/* Reads every result that is left. Only a failure of the connection is returned. */
static partread_status drain(partread_conn *conn, PGresult **last, PGresult **failure, partread_error *err)
{
    for (;;) {
        g_autoptr(PGresult) result = NULL;
        TRY(pg_next_result(conn, &result, err));
        if (result == NULL)
            return PARTREAD_OK;

        const ExecStatusType status = PQresultStatus(result);
        if (status == PGRES_COPY_OUT) {
            TRY(discard_copy(conn, err));
        } else if (status == PGRES_COPY_IN) {
            TRY(pg_flush(conn, PQputCopyEnd(conn->pg, "partread has no rows to send") >= 0, err));
        } else if (status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE) {
            if (is_fatal(result) || PQstatus(conn->pg) != CONNECTION_OK)
                return pg_result_error(conn, result, err);
            if (failure != NULL && *failure == NULL)
                *failure = g_steal_pointer(&result);
        } else if (last != NULL && (*last == NULL || status == PGRES_TUPLES_OK)) {
            PQclear(*last);
            *last = g_steal_pointer(&result);
        }
    }
}

static partread_status roll_back(partread_conn *conn, partread_error *err)
{
    /* A cancel request that came too late for its statement can hit the first try. */
    for (int tries = 0; conn->has_savepoint && PQtransactionStatus(conn->pg) == PQTRANS_INERROR; tries++) {
        if (tries == 2)
            return error_system(err, PARTREAD_CAUSE_CONNECTION_LOST, "lost the connection's transaction");
        TRY(pg_send(conn, "ROLLBACK TO " PG_SAVEPOINT, err));
        TRY(drain(conn, NULL, NULL, err));
    }
    return PARTREAD_OK;
}

partread_status pg_fail(partread_conn *conn, const PGresult *failure, partread_error *err)
{
    partread_error later;

    pg_result_error(conn, failure, err);
    /* If this goes wrong, the next statement reports it. */
    if (!is_fatal(failure) && drain(conn, NULL, NULL, &later) == PARTREAD_OK)
        roll_back(conn, &later);
    return err->status;
}

partread_status pg_finish(partread_conn *conn, PGresult **last, partread_error *err)
{
    g_autoptr(PGresult) failure = NULL;
    const partread_status status = drain(conn, last, &failure, err);

    if (failure == NULL)
        return status;
    return status == PARTREAD_OK ? pg_fail(conn, failure, err) : pg_result_error(conn, failure, err);
}

partread_status pg_stop(partread_conn *conn, partread_error *err)
{
    /* A request that is still under way could end a later statement. */
    const wait_result result = pg_await_cancel(conn, &conn->base, base_connect_seconds(&conn->base));

    if (result == WAIT_CANCELLED)
        return error_cancelled(err);
    if (result == WAIT_EXPIRED)
        return error_system(err, PARTREAD_CAUSE_CONNECTION_LOST,
                            "the server did not answer a cancel request");
    TRY(drain(conn, NULL, NULL, err));
    g_clear_pointer(&conn->canceller, task_drop);
    TRY(roll_back(conn, err));
    return error_cancelled(err);
}

static void keep_rows(const PGresult *result, rowset *rows)
{
    const int width = PQnfields(result);
    g_autofree partread_field *fields = g_new(partread_field, (size_t)width);

    for (int row = 0; row < PQntuples(result); row++) {
        for (int i = 0; i < width; i++)
            fields[i] =
                (partread_field){PQgetvalue(result, row, i), (size_t)PQgetlength(result, row, i),
                                 PQgetisnull(result, row, i) ? PARTREAD_FIELD_NULL : PARTREAD_FIELD_TEXT};
        rows->receiver.row(&rows->receiver, fields, (size_t)width);
    }
}

partread_status pg_execute(partread_conn *conn, const char *sql, rowset *rows, partread_error *err)
{
    g_autoptr(PGresult) result = NULL;

    TRY(pg_send(conn, sql, err));
    TRY(pg_finish(conn, &result, err));
    if (rows != NULL)
        keep_rows(result, rows);
    return PARTREAD_OK;
}

partread_status pg_query(partread_conn *conn, rowset *rows, partread_error *err, const char *format, ...)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    va_list arguments;

    va_start(arguments, format);
    g_string_vprintf(sql, format, arguments);
    va_end(arguments);
    if (conn->has_savepoint)
        g_string_append(sql, "; RELEASE " PG_SAVEPOINT "; " PG_SAVEPOINT);
    return pg_execute(conn, sql->str, rows, err);
}

partread_status pg_ask(partread_conn *conn, const char *sql, const char *parameter, rowset *rows,
                       partread_error *err)
{
    const guint uses = GPOINTER_TO_UINT(g_hash_table_lookup(conn->asked, sql));
    g_autofree char *quoted = pg_quote(parameter), *typed = g_strconcat(quoted, "::text", NULL);
    g_autoptr(GString) whole = g_string_new(sql);

    /* A pooler would hand the prepared statement on to its next client. */
    if (conn->pool_seconds != NO_DEADLINE || uses < UNPREPARED_USES) {
        g_hash_table_insert(conn->asked, (void *)sql, GUINT_TO_POINTER(MIN(uses + 1, UNPREPARED_USES)));
        g_string_replace(whole, "$1", typed, 0);
        return pg_query(conn, rows, err, "%s", whole->str);
    }
    if (uses == UNPREPARED_USES) {
        TRY(pg_query(conn, NULL, err, "PREPARE partread_%p (text) AS %s", (const void *)sql, sql));
        g_hash_table_insert(conn->asked, (void *)sql, GUINT_TO_POINTER(uses + 1));
    }
    return pg_query(conn, rows, err, "EXECUTE partread_%p (%s)", (const void *)sql, quoted);
}
