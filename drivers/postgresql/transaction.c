/* transaction.c - start each connection's transaction, and see that a job's is on its leader's server.
 *
 * One address can lead to several servers, through a balancer or a pooler. Their rows may lie on other
 * pages, sort in another order or be of another time, and a snapshot's id can be in use on each. So a job
 * asks which server it has reached, within its transaction, which no pooler moves. */
#include "postgresql.h"

#include <poll.h>
#include <pthread.h>

/* How long a pooler may keep a job waiting for a server connection. */
static const double POOL_SECONDS = 2;
/* What the set-up SQL is allowed on top of that, where the leader has not timed it. */
static const double UNTIMED_SETUP_SECONDS = 30;
enum { MOST_DIALS = 16 };

/* begin is given no leader, so it finds the one that has its settings. */
static pthread_mutex_t leaders_lock = PTHREAD_MUTEX_INITIALIZER;
static partread_conn *leaders; /* leaders_lock; a list through next_leader */

static void remember_leader(partread_conn *conn)
{
    pthread_mutex_lock(&leaders_lock);
    conn->next_leader = leaders;
    leaders = conn;
    pthread_mutex_unlock(&leaders_lock);
}

void pg_forget_leader(const partread_conn *conn)
{
    pthread_mutex_lock(&leaders_lock);
    for (partread_conn **link = &leaders; *link != NULL; link = &(*link)->next_leader) {
        if (*link == conn) {
            *link = conn->next_leader;
            break;
        }
    }
    pthread_mutex_unlock(&leaders_lock);
}

static const partread_conn *leader_of(const partread_conn *job)
{
    pthread_mutex_lock(&leaders_lock);
    const partread_conn *leader = leaders;
    while (leader != NULL && leader->base.settings != job->base.settings)
        leader = leader->next_leader;
    pthread_mutex_unlock(&leaders_lock);
    return leader;
}

GString *pg_setup_sql(const partread_conn *conn)
{
    GString *sql = g_string_new(NULL);

    if (base_has_setup(&conn->base) && !conn->is_set_up) {
        for (const char *const *setup = conn->base.settings->setup; *setup != NULL; setup++)
            g_string_append_printf(sql, "%s\n;", *setup);
        g_string_append(sql, "COMMIT;");
    }
    return sql;
}

void pg_append_settings(const partread_conn *conn, bool is_local, GString *sql)
{
    static const char *const settings[] = {"client_encoding = 'UTF8'", "DateStyle = 'ISO'",
                                           "IntervalStyle = 'postgres'", "bytea_output = 'hex'",
                                           "extra_float_digits = 3"};
    const char *set = is_local ? "SET LOCAL" : "SET";
    const int version = PQserverVersion(conn->pg);

    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        g_string_append_printf(sql, "%s %s;", set, settings[i]);
    /* The time-outs of the server or the role are not meant for a long read, but one of the set-up SQL's is.
     */
    if (base_has_setup(&conn->base))
        g_string_append_printf(
            sql,
            "SELECT pg_catalog.set_config(name, '0', %s) FROM pg_catalog.pg_settings"
            " WHERE source <> 'session' AND name IN ('statement_timeout', 'transaction_timeout',"
            " 'idle_in_transaction_session_timeout');",
            is_local ? "true" : "false");
    else
        g_string_append_printf(sql, "%s statement_timeout = 0; %s idle_in_transaction_session_timeout = 0;",
                               set, set);
    if (version >= 170000 && !base_has_setup(&conn->base))
        g_string_append_printf(sql, "%s transaction_timeout = 0;", set);
    if (conn->base.settings->is_target && conn->base.settings->lock_timeout > 0)
        g_string_append_printf(sql, "%s lock_timeout = %d;", set,
                               pg_milliseconds(conn->base.settings->lock_timeout));
    /* Lets the server notice a client that was killed. Other systems may refuse the setting. */
    if (version >= 140000)
        g_string_append_printf(sql,
                               "SELECT pg_catalog.set_config('client_connection_check_interval', '500', %s)"
                               " WHERE pg_catalog.strpos(pg_catalog.version(), 'linux') > 0;",
                               is_local ? "true" : "false");
}

int pg_milliseconds(double seconds)
{
    return (int)MIN(ceil(seconds * 1000), G_MAXINT);
}

/* The set-up SQL shares a message with BEGIN, so that a pooler keeps both on one connection. */
GString *pg_opening(const partread_conn *conn, const char *isolation, const char *snapshot)
{
    GString *sql = pg_setup_sql(conn);

    g_string_append_printf(sql, "BEGIN ISOLATION LEVEL %s%s;", isolation,
                           conn->base.settings->is_target ? "" : " READ ONLY");
    if (snapshot != NULL) {
        g_autofree char *quoted = pg_quote(snapshot);
        g_string_append_printf(sql, "SET TRANSACTION SNAPSHOT %s;", quoted);
    }
    pg_append_settings(conn, true, sql);
    return sql;
}

partread_server pg_server(const partread_conn *conn)
{
    const bool escapes = g_strcmp0(PQparameterStatus(conn->pg, "standard_conforming_strings"), "off") == 0;

    return (partread_server){.dialect = "postgresql",
                             .capabilities = PARTREAD_SERVER_LOCKS_COLUMNS |
                                             (conn->has_citus ? PARTREAD_SERVER_TORN_TABLES : 0),
                             .syntax = escapes ? PARTREAD_SYNTAX_BACKSLASH_ESCAPES : 0};
}

/* A refused export would end the leader's transaction, so the privilege is asked for beforehand. */
static partread_status identify(partread_conn *leader, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();
    const partread_status status = pg_execute(
        leader,
        PG_ASK_SERVER ", pg_catalog.has_function_privilege("
                      "pg_catalog.to_regprocedure('pg_catalog.pg_export_snapshot()')::oid, 'EXECUTE')",
        rows, err);

    if (status == PARTREAD_ERR_INPUT) {
        leader->no_export = base_keep(
            &leader->base, g_strdup_printf("the server does not say which server it is (%s)", err->message));
        return PARTREAD_OK;
    }
    TRY(status);
    leader->server = base_copy(&leader->base, rowset_text(rows, 0, 0));
    if (!rowset_flag(rows, 0, 1))
        leader->no_export = "the user cannot call pg_export_snapshot";
    return PARTREAD_OK;
}

partread_status pg_lead(partread_conn *conn, partread_server *server, partread_error *err)
{
    g_autoptr(GString) sql = pg_opening(conn, "READ COMMITTED", NULL);
    g_autoptr(rowset) rows = rowset_new();
    const double started = clock_now();
    partread_error failure;

    g_string_append(
        sql, "SELECT pg_catalog.pg_backend_pid(),"
             " pg_catalog.to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL,"
             " EXISTS (SELECT 1 FROM pg_catalog.pg_extension WHERE extname = 'timescaledb');" PG_SAVEPOINT);
    if (pg_execute(conn, sql->str, rows, err) != PARTREAD_OK)
        return err->status == PARTREAD_ERR_INPUT && base_has_setup(&conn->base) ? error_prefix(err, "--setup")
                                                                                : err->status;
    conn->has_savepoint = true;
    /* A pooler makes up the process id that it announces. */
    conn->pool_seconds = rowset_number(rows, 0, 0) != PQbackendPID(conn->pg)
                             ? POOL_SECONDS + 2 * (clock_now() - started)
                             : NO_DEADLINE;
    conn->has_citus = rowset_flag(rows, 0, 1);
    conn->has_timescale = rowset_flag(rows, 0, 2);
    *server = pg_server(conn);
    if (identify(conn, &failure) != PARTREAD_OK)
        return (*err = failure).status;
    remember_leader(conn);
    return PARTREAD_OK;
}

partread_status pg_lead_again(partread_conn *leader, partread_error *err)
{
    /* In one message, so that a pooler keeps to the connection that has been set up. */
    leader->is_set_up = true;
    g_autoptr(GString) sql = g_string_prepend(pg_opening(leader, "READ COMMITTED", NULL), "ROLLBACK;");

    TRY(pg_execute(leader, g_string_append(sql, PG_SAVEPOINT)->str, NULL, err));
    leader->has_savepoint = true;
    return PARTREAD_OK;
}

pg_entry pg_entry_beside(const partread_conn *leader)
{
    return (pg_entry){.endpoint = leader->endpoint,
                      .server = leader->server,
                      .is_repeatable = true,
                      .snapshot = leader->snapshot,
                      .has_no_workers = leader->is_short_of_locks,
                      .pool_seconds = leader->pool_seconds};
}

partread_status pg_start_entering(partread_conn *job, const pg_entry *entry, partread_error *err)
{
    g_autoptr(GString) sql =
        pg_opening(job, entry->is_repeatable ? "REPEATABLE READ" : "READ COMMITTED", entry->snapshot);

    /* DDL that queues behind the leader blocks the jobs, and the server sees no deadlock in that. */
    g_string_append_printf(sql, "SET LOCAL lock_timeout = %d;",
                           pg_milliseconds(base_ddl_seconds(&job->base)));
    /* Each slice would compile the query again. */
    if (PQserverVersion(job->pg) >= 110000)
        g_string_append(sql, "SET LOCAL jit = off;");
    if (entry->has_no_workers)
        g_string_append(sql, "SET LOCAL max_parallel_workers_per_gather = 0;");
    if (entry->server != NULL)
        g_string_append(sql, PG_ASK_SERVER ";");
    if (!entry->is_repeatable)
        g_string_append(sql, PG_SAVEPOINT);
    return pg_send(job, sql->str, err);
}

/* After a refusal. In one message, so that a pooler keeps to the server that has refused. */
static bool was_refused_elsewhere(partread_conn *job, const char *server)
{
    g_autoptr(rowset) rows = rowset_new();
    partread_error ignored;
    const partread_status status = pg_execute(job, "ROLLBACK;" PG_ASK_SERVER, rows, &ignored);

    return status == PARTREAD_ERR_INPUT || (status == PARTREAD_OK && !rowset_is(rows, 0, 0, server));
}

bool pg_is_failed_import(const partread_error *err)
{
    return strcmp(err->sqlstate, "22023") == 0 || strcmp(err->sqlstate, "42704") == 0 ||
           strcmp(err->sqlstate, "55000") == 0;
}

partread_status pg_finish_entering(partread_conn *job, const pg_entry *entry, double started, bool *is_stray,
                                   partread_error *err)
{
    g_autoptr(PGresult) answer = NULL;

    *is_stray = false;
    if (entry->pool_seconds < NO_DEADLINE && PQisBusy(job->pg) &&
        base_wait(&job->base, PQsocket(job->pg), POLLIN, started + entry->pool_seconds) == WAIT_EXPIRED)
        return error_system(err, PARTREAD_CAUSE_CONNECTION_LIMIT,
                            "the connection pooler has no server connection to spare; enlarge its pool");
    if (pg_finish(job, &answer, err) == PARTREAD_OK) {
        *is_stray = entry->server != NULL && g_strcmp0(PQgetvalue(answer, 0, 0), entry->server) != 0;
        return PARTREAD_OK;
    }
    *is_stray = err->status == PARTREAD_ERR_INPUT && entry->server != NULL &&
                was_refused_elsewhere(job, entry->server);
    if (*is_stray)
        return PARTREAD_OK;

    /* The leader has run the same set-up SQL, which leaves the import to be at fault. */
    if (entry->snapshot != NULL && pg_is_failed_import(err)) {
        err->status = PARTREAD_ERR_SYSTEM;
        err->cause = PARTREAD_CAUSE_CONFLICT;
        error_prefix(err, "could not join the snapshot, which has ended");
    }
    return err->status;
}

partread_status pg_enter(partread_conn *job, const pg_entry *entry, bool *is_stray, partread_error *err)
{
    for (int dials = 1;; dials++) {
        TRY(pg_start_entering(job, entry, err));
        TRY(pg_finish_entering(job, entry, clock_now(), is_stray, err));
        if (!*is_stray || dials == MOST_DIALS)
            return PARTREAD_OK;
        TRY(pg_connect_again(job, &entry->endpoint, err));
    }
}

partread_status pg_begin(partread_conn *conn, partread_error *err)
{
    const partread_conn *leader = leader_of(conn);
    const pg_entry entry = {.endpoint = leader != NULL ? leader->endpoint : conn->endpoint,
                            .server = leader != NULL ? leader->server : NULL,
                            .pool_seconds =
                                POOL_SECONDS + (base_has_setup(&conn->base) ? UNTIMED_SETUP_SECONDS : 0)};
    bool is_stray = false;

    TRY(pg_enter(conn, &entry, &is_stray, err));
    if (is_stray)
        return error_system(err, PARTREAD_CAUSE_CONNECTION_LIMIT, PG_SEVERAL_SERVERS);
    conn->has_savepoint = true;
    return PARTREAD_OK;
}
