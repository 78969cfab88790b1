/* call.c - run a step on its own thread, and wait for it no longer than --timeout or a cancellation allows.
 */
#include "odbc.h"
#include "plan/sql/text.h"

#include <locale.h>

/* A step that is not blocked ends within this. To some drivers, SQLCancel at such a time means to close. */
static const double GRACE_SECONDS = 0.1;
/* The server drops a cancellation that comes before the statement. */
static const double CANCEL_AGAIN_SECONDS = 0.5;

typedef struct {
    odbc_link *link;
    odbc_step step;
    bool has_succeeded;
} odbc_call_state;

static locale_t utf8_locale;

static void make_utf8_locale(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* PostgreSQL's driver converts narrow text into the thread's character set, unless it has found the
 * environment's to be UTF-8. Connections that start together can spoil that finding for each other. */
static void perform(void *data)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    odbc_call_state *call = data;

    pthread_once(&once, make_utf8_locale);
    const locale_t earlier = uselocale(utf8_locale);
    call->has_succeeded = call->step(call->link);
    uselocale(earlier);
}

static void release_call(void *data)
{
    link_release(((odbc_call_state *)data)->link);
    g_free(data);
}

static void release_nothing(G_GNUC_UNUSED void *data)
{
}

static void stop(partread_conn *conn, task *work)
{
    const double deadline = clock_now() + CANCEL_PATIENCE;

    atomic_store(&conn->link->is_stopped, true);
    bool has_ended = task_wait(work, NULL, clock_now() + GRACE_SECONDS) == WAIT_READY;
    while (!has_ended && conn->can_cancel && clock_now() < deadline) {
        g_autoptr(task) cancelling = odbc_start_cancel(conn);
        if (cancelling == NULL)
            break;
        task_wait(cancelling, NULL, deadline);
        has_ended = task_wait(work, NULL, MIN(clock_now() + CANCEL_AGAIN_SECONDS, deadline)) == WAIT_READY;
    }
    conn->is_lost = true;
}

/* Drivers scan SQL for parameters, escapes and quotes, and some take those in a comment for real ones. */
static void defuse_comments(const sql_dialect *dialect, char *sql)
{
    g_autoptr(sql_text) text = NULL;
    partread_error unused;

    if (dialect == NULL || dialect_has(dialect, TRAIT_UNKNOWN_QUOTING) ||
        (strstr(sql, "--") == NULL && strstr(sql, "/*") == NULL && strchr(sql, '#') == NULL) ||
        sql_lex(dialect, sql, &text, &unused) != PARTREAD_OK)
        return;
    for (uint32_t i = 0; i <= text->count; i++) {
        const size_t end = i < text->count ? text->tokens[i].start : strlen(sql);
        for (size_t at = i > 0 ? text->tokens[i - 1].end : 0; at < end; at++)
            if (strchr("?'\"`{};$", sql[at]) != NULL)
                sql[at] = '_';
    }
}

partread_status odbc_check(const partread_conn *conn, partread_error *err)
{
    if (base_is_cancelled(&conn->base))
        return error_cancelled(err);
    return conn->is_lost
               ? error_system(err, PARTREAD_CAUSE_CONNECTION_LOST, "lost the connection to the server")
               : PARTREAD_OK;
}

partread_status odbc_call(partread_conn *conn, odbc_step step, const char *text, partread_error *err)
{
    const bool connects = step == step_connect;

    TRY(odbc_check(conn, err));
    if (text != NULL) {
        g_free(conn->link->text);
        conn->link->text = g_strdup(text);
        defuse_comments(conn->dialect, conn->link->text);
    }
    odbc_call_state *call = g_new(odbc_call_state, 1);
    *call = (odbc_call_state){link_share(conn->link), step, false};
    g_autoptr(task) work = task_start(perform, release_call, call);
    const wait_result result = task_wait(work, &conn->base,
                                         connects ? clock_now() + base_connect_seconds(&conn->base)
                                                  : base_silence_deadline(&conn->base));
    if (result == WAIT_READY)
        return call->has_succeeded ? PARTREAD_OK : odbc_error(conn, err);

    stop(conn, work);
    if (result == WAIT_CANCELLED)
        return error_cancelled(err);
    return connects
               ? error_system(err, PARTREAD_CAUSE_TIMEOUT,
                              "timed out: no connection within %g s; check the server, or raise --timeout",
                              base_connect_seconds(&conn->base))
               : base_timed_out(&conn->base, err);
}

void odbc_drop_link(partread_conn *conn)
{
    if (conn->link == NULL)
        return;
    g_autoptr(task) work = task_start(link_release, release_nothing, g_steal_pointer(&conn->link));
    task_wait(work, NULL, clock_now() + CANCEL_PATIENCE);
}
