/* cancel.c - end a running statement. libpq blocks while it sends a request, so that runs as a task.
 *
 * A request is a connection of its own, which a balancer may lead to another server. That one ignores it,
 * since it does not know the request's secret key. So requests are repeated until the statement ends. */
#include "postgresql.h"

#include <poll.h>

enum { MOST_REQUESTS = 16 };
/* How long a server has to act on a request before the next is sent. */
static const double REPEAT_SECONDS = 0.03;

static void send_request(void *request)
{
    char ignored[256];

    if (request != NULL)
        PQcancel(request, ignored, sizeof ignored);
}

static void release_request(void *request)
{
    PQfreeCancel(request);
}

void pg_request_cancel(partread_conn *conn)
{
    if (conn->canceller == NULL)
        conn->canceller = task_start(send_request, release_request, PQgetCancel(conn->pg));
}

/* False if more are to come. */
static bool discard_rows(PGconn *pg)
{
    for (;;) {
        char *line = NULL;
        const int size = PQgetCopyData(pg, &line, 1);
        PQfreemem(line);
        if (size <= 0)
            return size < 0;
    }
}

/* Discards what has arrived. True unless the server may still be at work. */
static bool has_ended(partread_conn *conn)
{
    if (!PQconsumeInput(conn->pg))
        return true;
    while (!PQisBusy(conn->pg)) {
        g_autoptr(PGresult) result = PQgetResult(conn->pg);
        const ExecStatusType status = PQresultStatus(result);

        if (result == NULL || status == PGRES_FATAL_ERROR || status == PGRES_COPY_IN ||
            status == PGRES_COPY_BOTH)
            return true;
        if (status == PGRES_COPY_OUT && !discard_rows(conn->pg))
            return false;
    }
    return false;
}

static bool ends_soon(partread_conn *conn)
{
    const double deadline = clock_now() + REPEAT_SECONDS;
    const driver_base uncancelled = {.settings = conn->base.settings};

    while (!has_ended(conn)) {
        if (clock_now() >= deadline)
            return false;
        base_wait(&uncancelled, PQsocket(conn->pg), POLLIN, deadline);
    }
    return true;
}

wait_result pg_await_cancel(partread_conn *conn, const driver_base *base, double seconds)
{
    pg_request_cancel(conn);

    const double deadline = task_started(conn->canceller) + seconds;
    for (int requests = 1;; requests++) {
        const wait_result result = task_wait(conn->canceller, base, deadline);
        if (result != WAIT_READY || requests == MOST_REQUESTS || ends_soon(conn))
            return result;
        g_clear_pointer(&conn->canceller, task_drop);
        pg_request_cancel(conn);
    }
}
