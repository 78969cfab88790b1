/* connection.c - connect and close. libpq blocks while it looks up a name, so that runs as a task. */
#include "../kit/url.h"
#include "postgresql.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

enum { OLDEST_SERVER = 90600 };

typedef struct {
    char *source;
    char *host; /* these three override the source unless they are NULL */
    char *address;
    char *port;
    double seconds; /* for each host */
    PGconn *pg;
    GPtrArray *warnings;
    bool is_sender, timed_out;
} attempt;

static void release_attempt(void *data)
{
    attempt *try = data;

    PQfinish(try->pg);
    g_ptr_array_unref(try->warnings);
    g_free(try->source);
    g_free(try->host);
    g_free(try->address);
    g_free(try->port);
    g_free(try);
}

/* libpq leaves connect_timeout to a caller that polls. */
static void adopt_connect_timeout(attempt *try)
{
    PQconninfoOption *options = PQconninfo(try->pg);

    for (const PQconninfoOption *option = options; option != NULL && option->keyword != NULL; option++) {
        if (strcmp(option->keyword, "connect_timeout") == 0 && option->val != NULL &&
            g_ascii_strtod(option->val, NULL) > 0)
            try->seconds = g_ascii_strtod(option->val, NULL);
    }
    PQconninfoFree(options);
}

static void run_attempt(void *data)
{
    attempt *try = data;
    /* What comes before dbname is a default, and what comes after it overrides the URL. */
    const char *const keywords[] = {"fallback_application_name",
                                    "keepalives_idle",
                                    "keepalives_interval",
                                    "keepalives_count",
                                    "dbname",
                                    "client_encoding",
                                    "host",
                                    "hostaddr",
                                    "port",
                                    "replication",
                                    NULL};
    const char *const values[] = {
        "partread", "30",      "10",         "3",       try->source,
        "UTF8",     try->host, try->address, try->port, try->is_sender ? "database" : NULL,
        NULL};

    try->pg = PQconnectStartParams(keywords, values, 1);
    if (PQstatus(try->pg) == CONNECTION_BAD)
        return;
    pg_keep_warnings(try->pg, try->warnings);
    /* The only way to learn the SQLSTATE of a refused connection. */
    PQsetErrorVerbosity(try->pg, PQERRORS_VERBOSE);
    adopt_connect_timeout(try);

    PostgresPollingStatusType state = PGRES_POLLING_WRITING;
    while (state == PGRES_POLLING_READING || state == PGRES_POLLING_WRITING) {
        struct pollfd watched = {.fd = PQsocket(try->pg),
                                 .events = state == PGRES_POLLING_READING ? POLLIN : POLLOUT};
        const int ready = poll(&watched, 1, (int)MIN(try->seconds * 1000, G_MAXINT));
        if (ready < 0 && errno == EINTR)
            continue;
        if (ready == 0) {
            /* A dead socket makes libpq go on to the next host. */
            try->timed_out = true;
            shutdown(watched.fd, SHUT_RDWR);
        }
        state = PQconnectPoll(try->pg);
    }
    PQsetErrorVerbosity(try->pg, PQERRORS_DEFAULT);
}

/* libpq's complaints quote the URL, so they are cut short wherever it may hold a password. */
static partread_status check_options(const url *source, partread_error *err)
{
    char *complaint = NULL;
    PQconninfoOption *options = PQconninfoParse(source->escaped, &complaint);

    if (options != NULL) {
        PQconninfoFree(options);
        return PARTREAD_OK;
    }
    g_autofree char *reason = g_strdup(complaint != NULL ? complaint : "out of memory");
    PQfreemem(complaint);
    if (!source->can_quote_parameters ||
        (source->password != NULL && !g_str_has_prefix(reason, "invalid URI query parameter")))
        reason[strcspn(reason, ":\"")] = '\0';
    return error_input(err, "libpq does not accept the source URL: %s; check its parameters and escapes",
                       g_strchomp(reason));
}

static partread_status connect_endpoint(partread_conn *conn, const pg_endpoint *endpoint, partread_error *err)
{
    g_autoptr(url) source = NULL;

    if (base_is_cancelled(&conn->base))
        return error_cancelled(err);
    TRY(url_parse(conn->base.settings->source, &source, err));
    TRY(check_options(source, err));

    attempt *try = g_new(attempt, 1);
    *try = (attempt){.source = g_strdup(source->escaped),
                     .host = g_strdup(endpoint->host),
                     .address = g_strdup(endpoint->address),
                     .port = g_strdup(endpoint->port),
                     .is_sender = conn->is_sender,
                     .seconds = base_connect_seconds(&conn->base),
                     .warnings = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(task) work = task_start(run_attempt, release_attempt, try);
    if (task_wait(work, &conn->base, NO_DEADLINE) != WAIT_READY)
        return error_cancelled(err);

    if (PQstatus(try->pg) != CONNECTION_OK && try->timed_out)
        return error_system(err, PARTREAD_CAUSE_TIMEOUT,
                            "could not connect to %s, port %s: timed out after %g s; check the host and port",
                            PQhost(try->pg), PQport(try->pg), try->seconds);
    if (PQstatus(try->pg) != CONNECTION_OK)
        return pg_connect_error(try->pg, err);

    conn->pg = g_steal_pointer(&try->pg);
    base_note_session(&conn->base, (uint32_t)PQbackendPID(conn->pg));
    pg_pass_warnings_on(conn, try->warnings);
    conn->endpoint =
        (pg_endpoint){base_copy(&conn->base, PQhost(conn->pg)), base_copy(&conn->base, PQhostaddr(conn->pg)),
                      base_copy(&conn->base, PQport(conn->pg))};
    return PQsetnonblocking(conn->pg, 1) == 0 ? PARTREAD_OK : pg_connection_lost(conn, err);
}

partread_conn *pg_open(const partread_settings *settings)
{
    partread_conn *conn = g_new0(partread_conn, 1);

    base_init(&conn->base, settings);
    conn->kinds = g_hash_table_new(NULL, NULL);
    conn->asked = g_hash_table_new(NULL, NULL);
    conn->description = rowset_new();
    conn->listed_roots = g_string_new(NULL);
    conn->listed_tree = g_string_new(NULL);
    return conn;
}

partread_status pg_connect(partread_conn *conn, partread_error *err)
{
    TRY(connect_endpoint(conn, &(pg_endpoint){0}, err));
    if (PQserverVersion(conn->pg) >= OLDEST_SERVER)
        return PARTREAD_OK;
    return error_input(
        err,
        "the server says that it is PostgreSQL %.20s, as Redshift does, and this driver needs 9.6 "
        "or later; read it by odbc: with --dialect generic",
        PQparameterStatus(conn->pg, "server_version") != NULL ? PQparameterStatus(conn->pg, "server_version")
                                                              : "0");
}

partread_status pg_connect_to(partread_conn *conn, const pg_endpoint *endpoint, partread_error *err)
{
    if (conn->pg != NULL && g_strcmp0(conn->endpoint.host, endpoint->host) == 0 &&
        g_strcmp0(conn->endpoint.address, endpoint->address) == 0 &&
        g_strcmp0(conn->endpoint.port, endpoint->port) == 0)
        return PARTREAD_OK;
    return pg_connect_again(conn, endpoint, err);
}

partread_status pg_connect_again(partread_conn *conn, const pg_endpoint *endpoint, partread_error *err)
{
    g_clear_pointer(&conn->pg, PQfinish);
    conn->is_busy = false;
    return connect_endpoint(conn, endpoint, err);
}

void pg_cancel(partread_conn *conn)
{
    atomic_store(&conn->base.cancelled, true);

    partread_conn *companion = atomic_load(&conn->companion);
    if (companion != NULL)
        pg_cancel(companion);
}

void pg_hang_up(partread_conn *conn)
{
    /* A pooler forwards the request only while the connection is open. */
    if (conn->is_busy || conn->canceller != NULL) {
        pg_await_cancel(conn, NULL, CANCEL_PATIENCE);
        g_clear_pointer(&conn->canceller, task_drop);
    }
    g_clear_pointer(&conn->pg, PQfinish);
    conn->is_busy = false;
}

void pg_close(partread_conn *conn)
{
    if (conn == NULL)
        return;
    pg_forget_leader(conn);
    pg_follow_close(conn->follow);
    pg_hang_up(conn);
    g_strfreev(conn->imported);
    g_free(conn->block);
    g_string_free(conn->listed_tree, TRUE);
    g_string_free(conn->listed_roots, TRUE);
    g_hash_table_unref(conn->kinds);
    g_hash_table_unref(conn->asked);
    g_free(conn->described);
    rowset_free(conn->description);
    base_clear(&conn->base);
    g_free(conn);
}
