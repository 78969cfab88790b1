/* snapshot.c - start each connection's transaction, and put the jobs into one snapshot.
 *
 * The leader locks the tables and only then exports a snapshot, since an older snapshot sees a
 * truncated or rewritten table as empty. Each job imports it and takes the same locks. ATTACH
 * PARTITION passes through those locks, so the partition trees are compared at the end.
 *
 * A job in another process has no leader at hand. The snapshot's name tells it all that it would ask. */
#include "oids.h"
#include "postgresql.h"

#include <poll.h>

/* How long a pooler may keep a job waiting for a server connection. */
static const double POOL_SECONDS = 2;
/* What the set-up SQL is allowed on top of that, where the leader has not timed it. */
static const double UNTIMED_SETUP_SECONDS = 30;

/* The parts of a name: the server's id for the snapshot, the leader's transaction, the transactions that
 * the snapshot hides, and the tables that could gain a partition. */
enum { NAME_ID, NAME_HOLDER, NAME_CONTENT, NAME_ROOTS };
#define NAME_PATTERN "^[0-9A-F-]+;-?[0-9]+/[0-9]+;[0-9:,]+;(,[0-9]{1,10})*\\z"

/* The set-up SQL shares a message with BEGIN, so that a pooler keeps both on one connection. */
GString *pg_opening(const partread_conn *conn, const char *isolation, const char *snapshot)
{
    const int version = PQserverVersion(conn->pg);
    GString *sql = g_string_new(NULL);

    if (base_has_setup(&conn->base) && !conn->is_set_up) {
        for (const char *const *setup = conn->base.settings->setup; *setup != NULL; setup++)
            g_string_append_printf(sql, "%s\n;", *setup);
        g_string_append(sql, "COMMIT;");
    }
    g_string_append_printf(sql, "BEGIN ISOLATION LEVEL %s%s;", isolation,
                           conn->base.settings->is_target ? "" : " READ ONLY");
    if (snapshot != NULL) {
        g_autofree char *quoted = pg_quote(snapshot);
        g_string_append_printf(sql, "SET TRANSACTION SNAPSHOT %s;", quoted);
    }
    g_string_append(sql, "SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;"
                         "SET LOCAL client_encoding = 'UTF8'; SET LOCAL DateStyle = 'ISO';"
                         "SET LOCAL IntervalStyle = 'postgres'; SET LOCAL bytea_output = 'hex';"
                         "SET LOCAL extra_float_digits = 3;");
    if (version >= 170000)
        g_string_append(sql, "SET LOCAL transaction_timeout = 0;");
    /* Lets the server notice a client that was killed. Other systems may refuse the setting. */
    if (version >= 140000)
        g_string_append(sql, "SELECT pg_catalog.set_config('client_connection_check_interval', '500', true)"
                             " WHERE pg_catalog.strpos(pg_catalog.version(), 'linux') > 0;");
    return sql;
}

static partread_server server_of(const partread_conn *conn)
{
    const bool escapes = g_strcmp0(PQparameterStatus(conn->pg, "standard_conforming_strings"), "off") == 0;

    return (partread_server){.dialect = "postgresql",
                             .syntax = escapes ? PARTREAD_SYNTAX_BACKSLASH_ESCAPES : 0};
}

partread_status pg_lead(partread_conn *conn, partread_server *server, partread_error *err)
{
    g_autoptr(GString) sql = pg_opening(conn, "READ COMMITTED", NULL);
    g_autoptr(rowset) rows = rowset_new();
    const double started = clock_now();

    g_string_append(sql, "SELECT pg_catalog.pg_backend_pid();" PG_SAVEPOINT);
    if (pg_execute(conn, sql->str, rows, err) != PARTREAD_OK)
        return err->status == PARTREAD_ERR_INPUT && base_has_setup(&conn->base) ? error_prefix(err, "--setup")
                                                                                : err->status;
    conn->has_savepoint = true;
    conn->setup_seconds = clock_now() - started;
    /* A pooler makes up the process id that it announces. */
    conn->is_pooled = rowset_number(rows, 0, 0) != PQbackendPID(conn->pg);
    *server = server_of(conn);
    return PARTREAD_OK;
}

static partread_status send_opening(partread_conn *job, const char *snapshot, partread_error *err)
{
    g_autoptr(GString) sql =
        pg_opening(job, snapshot != NULL ? "REPEATABLE READ" : "READ COMMITTED", snapshot);

    /* DDL that queues behind the leader blocks the jobs, and the server sees no deadlock in that. */
    g_string_append_printf(sql, "SET LOCAL lock_timeout = %d;",
                           (int)MIN(ceil(base_ddl_seconds(&job->base) * 1000), G_MAXINT));
    /* Each slice would compile the query again. */
    if (PQserverVersion(job->pg) >= 110000)
        g_string_append(sql, "SET LOCAL jit = off;");
    if (snapshot == NULL)
        g_string_append(sql, PG_SAVEPOINT);
    return pg_send(job, sql->str, err);
}

static bool is_failed_import(const partread_error *err)
{
    return strcmp(err->sqlstate, "22023") == 0 || strcmp(err->sqlstate, "42704") == 0 ||
           strcmp(err->sqlstate, "55000") == 0;
}

static partread_status finish_opening(partread_conn *job, double deadline, partread_error *err)
{
    if (deadline < NO_DEADLINE && PQisBusy(job->pg) &&
        base_wait(&job->base, PQsocket(job->pg), POLLIN, deadline) == WAIT_EXPIRED)
        return error_system(err, PARTREAD_CAUSE_CONNECTION_LIMIT,
                            "the connection pooler has no server connection to spare; enlarge its pool");
    if (pg_finish(job, NULL, err) == PARTREAD_OK)
        return PARTREAD_OK;

    /* The leader has run the same set-up SQL, which leaves the import to be at fault. */
    if (is_failed_import(err)) {
        err->status = PARTREAD_ERR_SYSTEM;
        err->cause = PARTREAD_CAUSE_CONFLICT;
        error_prefix(err, "could not join the snapshot, which has ended or is on another server");
    }
    return err->status;
}

static double pool_deadline(const partread_conn *leader)
{
    return leader->is_pooled ? clock_now() + POOL_SECONDS + 2 * leader->setup_seconds : NO_DEADLINE;
}

/* LOCK TABLE would refuse materialized views, and users who have only column grants. */
static partread_status send_locking(partread_conn *job, const partread_scope *scope, partread_error *err)
{
    g_autofree char *sql = g_strdup_printf("SELECT * FROM (%s\n) q LIMIT 0;" PG_SAVEPOINT, scope->sql);

    return pg_send(job, sql, err);
}

static partread_status finish_locking(partread_conn *job, partread_error *err)
{
    TRY(pg_finish(job, NULL, err));
    job->has_savepoint = true;
    return PARTREAD_OK;
}

/* The tables below the roots, as the connection's snapshot has them. */
static partread_status read_tree(partread_conn *conn, const char *roots, char **tree, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(pg_query(conn, rows, err,
                 "WITH RECURSIVE tree(id, version) AS ("
                 " SELECT inhrelid, xmin::text FROM pg_catalog.pg_inherits WHERE inhparent IN (0%s) UNION"
                 " SELECT inhrelid, i.xmin::text FROM pg_catalog.pg_inherits i JOIN tree ON inhparent = id)"
                 " SELECT pg_catalog.array_agg(id::text || '/' || version ORDER BY id, version) FROM tree",
                 roots));
    g_free(*tree);
    *tree = g_strdup(rowset_text(rows, 0, 0));
    return PARTREAD_OK;
}

static partread_status expect_tree(partread_conn *conn, const char *roots, const char *expected,
                                   partread_error *err)
{
    g_autofree char *tree = NULL;

    TRY(read_tree(conn, roots, &tree, err));
    if (g_strcmp0(tree, expected) != 0)
        return error_system(err, PARTREAD_CAUSE_CONFLICT,
                            "a partition was attached or detached during the read; run it again");
    return PARTREAD_OK;
}

partread_status pg_watch_partitions(partread_conn *leader, Oid table, partread_error *err)
{
    if (leader->listed_roots->len > 0)
        TRY(expect_tree(leader, leader->listed_roots->str, leader->listed_tree, err));
    g_string_append_printf(leader->listed_roots, ", %u", table);
    return read_tree(leader, leader->listed_roots->str, &leader->listed_tree, err);
}

static partread_status export_snapshot(partread_conn *leader, const partread_scope *scope,
                                       partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();
    /* A subtransaction cannot export. */
    g_autofree char *sql = g_strdup_printf("SELECT * FROM (%s\n) q LIMIT 0; RELEASE " PG_SAVEPOINT
                                           "; SELECT pg_catalog.pg_export_snapshot();" PG_SAVEPOINT,
                                           scope->sql);

    TRY(pg_execute(leader, sql, rows, err));
    leader->snapshot = base_copy(&leader->base, rowset_text(rows, 0, 0));
    if (leader->listed_roots->len > 0)
        TRY(expect_tree(leader, leader->listed_roots->str, leader->listed_tree, err));
    return PARTREAD_OK;
}

/* A job with no connection to be had, or a lost one, is left out. Any other failure is the run's. */
static partread_status settle(partread_status status, bool *joined, const partread_error *failure,
                              partread_error *err)
{
    *joined = status == PARTREAD_OK;
    if (*joined || failure->cause == PARTREAD_CAUSE_CONNECTION_LIMIT ||
        failure->cause == PARTREAD_CAUSE_CONNECTION_LOST)
        return PARTREAD_OK;
    *err = *failure;
    return status;
}

partread_status pg_share(partread_conn *leader, partread_conn *const *jobs, size_t count,
                         const partread_scope *scope, bool *joined, const char **refusal, partread_error *err)
{
    partread_error failure = {0};
    bool has_job = false;

    *refusal = NULL;
    TRY(export_snapshot(leader, scope, err));
    for (size_t i = 0; i < count; i++) {
        TRY(settle(pg_connect_to(jobs[i], &leader->endpoint, &failure), &joined[i], &failure, err));
        if (joined[i])
            TRY(settle(send_opening(jobs[i], leader->snapshot, &failure), &joined[i], &failure, err));
    }

    const double deadline = pool_deadline(leader);
    for (size_t i = 0; i < count; i++) {
        if (joined[i])
            TRY(settle(finish_opening(jobs[i], deadline, &failure), &joined[i], &failure, err));
        if (joined[i])
            TRY(settle(send_locking(jobs[i], scope, &failure), &joined[i], &failure, err));
    }
    for (size_t i = 0; i < count; i++) {
        if (joined[i])
            TRY(settle(finish_locking(jobs[i], &failure), &joined[i], &failure, err));
        has_job = has_job || joined[i];
    }

    if (has_job || count == 0)
        return PARTREAD_OK;
    if (failure.cause == PARTREAD_CAUSE_CONNECTION_LIMIT) {
        *refusal = base_copy(&leader->base, failure.message);
        err->cause = failure.cause;
        return PARTREAD_OK;
    }
    *err = failure;
    return err->status;
}

partread_status pg_export(partread_conn *leader, partread_conn *job, const char **name, partread_error *err)
{
    g_autoptr(rowset) holder = rowset_new();
    g_autoptr(rowset) seen = rowset_new();

    TRY(pg_query(leader, holder, err,
                 "SELECT pg_catalog.min(virtualtransaction) FROM pg_catalog.pg_locks"
                 " WHERE pid = pg_catalog.pg_backend_pid()"));
    TRY(pg_query(job, seen, err,
                 "SELECT pg_catalog.txid_current_snapshot(), COALESCE(pg_catalog.string_agg(DISTINCT ',' || "
                 "c.oid::text, ''), '')"
                 " FROM pg_catalog.pg_locks l JOIN pg_catalog.pg_class c ON c.oid = l.relation"
                 " WHERE pid = pg_catalog.pg_backend_pid() AND c.oid >= %d"
                 " AND (relkind = 'p' OR relkind = 'r' AND NOT relispartition)",
                 OID_FIRST_NOT_BUILT_IN));
    *name = base_keep(&leader->base, g_strjoin(";", leader->snapshot, rowset_text(holder, 0, 0),
                                               rowset_text(seen, 0, 0), rowset_text(seen, 0, 1), NULL));
    return PARTREAD_OK;
}

static partread_status refuse_ended(partread_error *err)
{
    return error_input(err, "the plan's snapshot has ended, or is on another server; plan again, and keep "
                            "what planned it open until every slice has been started");
}

partread_status pg_import(partread_conn *conn, const char *name, partread_server *server, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    if (!g_regex_match_simple(NAME_PATTERN, name, G_REGEX_RAW, 0))
        return error_input(err,
                           "the saved plan is damaged (its snapshot_name is not PostgreSQL's); plan again");
    conn->imported = g_strsplit(name, ";", -1);
    TRY(send_opening(conn, conn->imported[NAME_ID], err));
    if (pg_finish(conn, NULL, err) != PARTREAD_OK)
        return is_failed_import(err) ? refuse_ended(err) : err->status;
    /* Another server, or this one after a restart, can give the same id to another snapshot. */
    TRY(pg_query(conn, rows, err, "SELECT pg_catalog.txid_current_snapshot()"));
    if (g_strcmp0(rowset_text(rows, 0, 0), conn->imported[NAME_CONTENT]) != 0)
        return refuse_ended(err);
    *server = server_of(conn);
    return PARTREAD_OK;
}

/* The tables have been safe from DDL only if the holder's locks have lasted until this job had its own. */
static partread_status lock_imported(partread_conn *job, const partread_scope *scope, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(send_locking(job, scope, err));
    TRY(finish_locking(job, err));
    TRY(pg_query(job, rows, err,
                 "SELECT pg_catalog.count(*) FROM pg_catalog.pg_locks WHERE virtualtransaction = '%s'",
                 job->imported[NAME_HOLDER]));
    return rowset_number(rows, 0, 0) > 0 ? PARTREAD_OK : refuse_ended(err);
}

partread_status pg_join(partread_conn *leader, partread_conn *job, const partread_scope *scope,
                        partread_error *err)
{
    if (job == leader)
        return lock_imported(job, scope, err);
    TRY(pg_connect_to(job, &leader->endpoint, err));
    TRY(send_opening(job, leader->snapshot, err));
    TRY(finish_opening(job, pool_deadline(leader), err));
    TRY(send_locking(job, scope, err));
    return finish_locking(job, err);
}

partread_status pg_begin(partread_conn *conn, partread_error *err)
{
    const double setup_seconds = base_has_setup(&conn->base) ? UNTIMED_SETUP_SECONDS : 0;

    TRY(send_opening(conn, NULL, err));
    TRY(finish_opening(conn, clock_now() + POOL_SECONDS + setup_seconds, err));
    conn->has_savepoint = true;
    return PARTREAD_OK;
}

partread_status pg_check(partread_conn *leader, partread_conn *job, const partread_scope *scope,
                         partread_error *err)
{
    g_autoptr(GString) roots = g_string_new(job == leader ? job->imported[NAME_ROOTS] : NULL);
    g_autofree char *seen = NULL;

    for (size_t i = 0; i < scope->table_count; i++)
        g_string_append_printf(roots, ", %u", ((const pg_relation *)scope->tables[i])->oid);
    TRY(read_tree(job, roots->str, &seen, err));

    if (job != leader) {
        const partread_status status = expect_tree(leader, roots->str, seen, err);
        if (status != PARTREAD_ERR_SYSTEM || pg_check_usable(leader, &(partread_error){0}) == PARTREAD_OK)
            return status;
    }
    /* No leader is there. With its rows read, the job can leave the snapshot and look for itself. */
    job->has_savepoint = false;
    TRY(pg_execute(job, "ROLLBACK; BEGIN READ ONLY", NULL, err));
    return expect_tree(job, roots->str, seen, err);
}
