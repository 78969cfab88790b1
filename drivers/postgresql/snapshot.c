/* snapshot.c - put the jobs into one snapshot.
 *
 * The leader locks the tables and only then exports a snapshot, since an older snapshot sees a
 * truncated or rewritten table as empty. Each job imports it and takes the same locks. ATTACH
 * PARTITION passes through those locks, so the partition trees are compared at the end.
 *
 * A job in another process has no leader at hand. The snapshot's name tells it all that it would ask. */
#include "oids.h"
#include "postgresql.h"

/* The parts of a name: the server's id for the snapshot, the leader's transaction, the transactions that
 * the snapshot hides, the tables that could gain a partition, and the server, which a plan need not name. */
enum { NAME_ID, NAME_HOLDER, NAME_CONTENT, NAME_ROOTS, NAME_SERVER };
#define NAME_PATTERN "^[0-9A-F-]+;-?[0-9]+/[0-9]+;[0-9:,]+;(,[0-9]{1,10})*(;[0-9a-f.-]+)?\\z"

/* LOCK TABLE would refuse materialized views, and users who have only column grants. */
static partread_status send_queries(partread_conn *conn, const partread_scope *scope, const char *ending,
                                    partread_error *err)
{
    g_autoptr(GString) sql = g_string_new(NULL);

    for (size_t i = 0; i < scope->query_count; i++)
        g_string_append_printf(sql, "SELECT * FROM (%s\n) q LIMIT 0;", scope->queries[i]);
    return pg_send(conn, g_string_append(sql, ending)->str, err);
}

static partread_status send_locking(const partread_conn *leader, partread_conn *job,
                                    const partread_scope *scope, partread_error *err)
{
    g_autofree char *lazily = leader->locks_alone ? pg_lock_lazily(job) : NULL;

    return lazily != NULL ? pg_send(job, lazily, err) : send_queries(job, scope, PG_SAVEPOINT, err);
}

static partread_status finish_locking(partread_conn *job, partread_error *err)
{
    TRY(pg_finish(job, NULL, err));
    job->has_savepoint = true;
    return PARTREAD_OK;
}

/* Appends what tells the queries' columns from any others. */
static partread_status lock_leader(partread_conn *leader, const partread_scope *scope, GString *shapes,
                                   partread_error *err)
{
    TRY(send_queries(leader, scope, "RELEASE " PG_SAVEPOINT ";" PG_SAVEPOINT, err));
    for (size_t n = 0; n < scope->query_count; n++) {
        g_autoptr(PGresult) shape = NULL;
        TRY(pg_next_result(leader, &shape, err));
        if (shape != NULL && PQresultStatus(shape) == PGRES_FATAL_ERROR)
            return pg_fail(leader, shape, err);
        for (int i = 0; i < PQnfields(shape); i++)
            g_string_append_printf(shapes, "%zu %u %d %u %s\n", n, PQftype(shape, i), PQfmod(shape, i),
                                   PQftable(shape, i), PQfname(shape, i));
    }
    return pg_finish(leader, NULL, err);
}

/* A subtransaction cannot export, so a failure ends the leader's transaction, and frees its locks. */
static partread_status try_export(partread_conn *leader, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    leader->has_savepoint = false;
    TRY(pg_execute(leader, "RELEASE " PG_SAVEPOINT "; SELECT pg_catalog.pg_export_snapshot();" PG_SAVEPOINT,
                   rows, err));
    leader->has_savepoint = true;
    leader->snapshot = base_copy(&leader->base, rowset_text(rows, 0, 0));
    return PARTREAD_OK;
}

/* Where it cannot export, the leader still locks, and one job can take a snapshot of its own. */
static partread_status lock_and_export(partread_conn *leader, const partread_scope *scope,
                                       partread_error *err)
{
    g_autoptr(GString) planned = g_string_new(NULL);
    g_autoptr(GString) found = g_string_new(NULL);

    if (scope->follower != NULL)
        leader->no_export = NULL;
    leader->locks_alone = pg_is_vast(scope) && leader->no_export == NULL;
    TRY(leader->locks_alone ? pg_lock_tables(leader, scope, err) : lock_leader(leader, scope, planned, err));
    if (scope->follower != NULL)
        return pg_follow_snapshot(scope->follower, leader, err);
    if (leader->locks_alone)
        return try_export(leader, err);
    if (leader->no_export != NULL || try_export(leader, err) == PARTREAD_OK)
        return PARTREAD_OK;
    if (err->cause != PARTREAD_CAUSE_OTHER || pg_check_usable(leader, &(partread_error){0}) != PARTREAD_OK)
        return err->status;

    leader->no_export =
        base_keep(&leader->base, g_strdup_printf("the server cannot export a snapshot (%s)", err->message));
    TRY(pg_lead_again(leader, err));
    TRY(lock_leader(leader, scope, found, err));
    return g_string_equal(planned, found) ? PARTREAD_OK
                                          : error_system(err, PARTREAD_CAUSE_CONFLICT,
                                                         "the table was altered while the read was starting");
}

typedef struct {
    const partread_conn *leader;
    partread_conn *const *jobs;
    size_t count;
    bool *joined;
    bool has_stray;
    partread_error shortage; /* why a job was last left out */
} job_group;

/* A job with no connection to be had, or a lost one, is left out. Any other failure is the run's. */
static partread_status settle(job_group *all, size_t job, partread_status status, const partread_error *err)
{
    all->joined[job] = status == PARTREAD_OK;
    if (status == PARTREAD_OK ||
        (err->cause != PARTREAD_CAUSE_CONNECTION_LIMIT && err->cause != PARTREAD_CAUSE_CONNECTION_LOST))
        return status;
    all->shortage = *err;
    return PARTREAD_OK;
}

static partread_status enter_alone(job_group *all, partread_error *err)
{
    const pg_entry entry = pg_entry_beside(all->leader);

    TRY(settle(all, 0, pg_connect_to(all->jobs[0], &entry.endpoint, err), err));
    return all->joined[0] ? settle(all, 0, pg_enter(all->jobs[0], &entry, &all->has_stray, err), err)
                          : PARTREAD_OK;
}

static partread_status enter_together(job_group *all, partread_error *err)
{
    const pg_entry entry = pg_entry_beside(all->leader);

    for (size_t i = 0; i < all->count; i++) {
        TRY(settle(all, i, pg_connect_to(all->jobs[i], &entry.endpoint, err), err));
        if (all->joined[i])
            TRY(settle(all, i, pg_start_entering(all->jobs[i], &entry, err), err));
    }

    const double started = clock_now();
    for (size_t i = 0; i < all->count; i++) {
        bool is_stray = false;
        if (all->joined[i])
            TRY(settle(all, i, pg_finish_entering(all->jobs[i], &entry, started, &is_stray, err), err));
        all->has_stray = all->has_stray || is_stray;
    }
    return PARTREAD_OK;
}

static partread_status lock_together(job_group *all, const partread_scope *scope, partread_error *err)
{
    for (size_t i = 0; i < all->count; i++) {
        if (all->joined[i])
            TRY(settle(all, i, send_locking(all->leader, all->jobs[i], scope, err), err));
    }
    for (size_t i = 0; i < all->count; i++) {
        if (all->joined[i])
            TRY(settle(all, i, finish_locking(all->jobs[i], err), err));
    }
    return PARTREAD_OK;
}

/* Leaves out the jobs whose locks would not fit. The server's parallel workers take locks too. */
static partread_status fit_locks(partread_conn *leader, job_group *all, const partread_scope *scope,
                                 partread_error *err)
{
    size_t room = SIZE_MAX;

    if (all->count > 1 && !leader->locks_alone)
        TRY(pg_lock_room(leader, scope, &room, err));
    leader->is_short_of_locks = room / 3 < all->count;
    if (room < all->count)
        error_system(
            &all->shortage, PARTREAD_CAUSE_CONNECTION_LIMIT,
            "the server has too few locks for so many tables or partitions; raise max_locks_per_transaction");
    while (all->count > room)
        all->joined[--all->count] = false;
    return PARTREAD_OK;
}

static partread_status refuse(const char *why, const char **refusal, partread_error *err)
{
    *refusal = why;
    err->cause = PARTREAD_CAUSE_OTHER;
    return PARTREAD_OK;
}

/* err tells why jobs were left out, even where the others can read. */
static partread_status conclude(partread_conn *leader, const job_group *all, const char **refusal,
                                partread_error *err)
{
    *err = all->shortage;
    for (size_t i = 0; i < all->count; i++) {
        if (all->joined[i])
            return PARTREAD_OK;
    }
    if (err->cause != PARTREAD_CAUSE_CONNECTION_LIMIT)
        return err->status;
    *refusal = base_copy(&leader->base, err->message);
    return PARTREAD_OK;
}

partread_status pg_share(partread_conn *leader, partread_conn *const *jobs, size_t count,
                         const partread_scope *scope, bool *joined, const char **refusal, partread_error *err)
{
    job_group all = {.leader = leader, .jobs = jobs, .count = count};

    all.joined = joined;
    *refusal = NULL;
    TRY(lock_and_export(leader, scope, err));
    if (leader->no_export != NULL && count > 1)
        return refuse(leader->no_export, refusal, err);
    TRY(fit_locks(leader, &all, scope, err));
    TRY((count == 1 ? enter_alone : enter_together)(&all, err));
    if (all.has_stray)
        return refuse(PG_SEVERAL_SERVERS, refusal, err);
    TRY(lock_together(&all, scope, err));
    if (leader->listed_roots->len > 0)
        TRY(pg_expect_tree(leader, leader->listed_roots->str, leader->listed_tree->str, err));
    return conclude(leader, &all, refusal, err);
}

/* Only a replication slot makes a snapshot at an exact LSN. Any other sees no commit past the log's present
 * end, and a standby none past what it has replayed. A server that only speaks the protocol has no position.
 */
partread_status pg_position(partread_conn *leader, partread_conn *job, partread_position *out,
                            partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();
    const partread_status status =
        pg_query(job, rows, err,
                 "SELECT lsn, lsn - '0/0', pg_catalog.txid_current_snapshot() FROM (SELECT CASE"
                 " WHEN pg_catalog.pg_is_in_recovery() THEN pg_catalog.pg_last_wal_replay_lsn()"
                 " ELSE pg_catalog.pg_current_wal_insert_lsn() END AS lsn OFFSET 0) l WHERE lsn IS NOT NULL");

    *out = (partread_position){0};
    if (status != PARTREAD_OK || rows->count == 0)
        return status == PARTREAD_ERR_INPUT ? PARTREAD_OK : status;
    out->text = base_copy(&leader->base, rowset_text(rows, 0, 0));
    out->offset = g_ascii_strtoull(rowset_text(rows, 0, 1), NULL, 10);
    out->transactions = base_copy(&leader->base, rowset_text(rows, 0, 2));
    return PARTREAD_OK;
}

partread_status pg_export(partread_conn *leader, partread_conn *job, const char **name, partread_error *err)
{
    g_autoptr(rowset) holder = rowset_new();
    g_autoptr(rowset) seen = rowset_new();

    if (leader->no_export != NULL)
        return error_input(err, "%s", leader->no_export);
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
    *name = base_keep(&leader->base,
                      g_strjoin(";", leader->snapshot, rowset_text(holder, 0, 0), rowset_text(seen, 0, 0),
                                rowset_text(seen, 0, 1), leader->server, NULL));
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
    bool is_stray = false;

    if (!g_regex_match_simple(NAME_PATTERN, name, G_REGEX_RAW, 0))
        return error_input(err,
                           "the saved plan is damaged (its snapshot_name is not PostgreSQL's); plan again");
    conn->imported = g_strsplit(name, ";", -1);

    const pg_entry entry = {.server = conn->imported[NAME_SERVER],
                            .is_repeatable = true,
                            .snapshot = conn->imported[NAME_ID],
                            .pool_seconds = NO_DEADLINE};
    if (pg_enter(conn, &entry, &is_stray, err) != PARTREAD_OK)
        return pg_is_failed_import(err) ? refuse_ended(err) : err->status;
    if (is_stray)
        return refuse_ended(err);
    /* After a crash, the server can give the same id to another snapshot. */
    TRY(pg_query(conn, rows, err, "SELECT pg_catalog.txid_current_snapshot()"));
    if (g_strcmp0(rowset_text(rows, 0, 0), conn->imported[NAME_CONTENT]) != 0)
        return refuse_ended(err);
    *server = pg_server(conn);
    return PARTREAD_OK;
}

/* The tables have been safe from DDL only if the holder's locks have lasted until this job had its own. */
static partread_status lock_imported(partread_conn *job, const partread_scope *scope, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(send_locking(job, job, scope, err));
    TRY(finish_locking(job, err));
    TRY(pg_query(job, rows, err,
                 "SELECT pg_catalog.count(*) FROM pg_catalog.pg_locks WHERE virtualtransaction = '%s'",
                 job->imported[NAME_HOLDER]));
    return rowset_number(rows, 0, 0) > 0 ? PARTREAD_OK : refuse_ended(err);
}

partread_status pg_join(partread_conn *leader, partread_conn *job, const partread_scope *scope,
                        partread_error *err)
{
    const pg_entry entry = pg_entry_beside(leader);
    bool is_stray = false;

    if (job == leader)
        return lock_imported(job, scope, err);
    if (leader->no_export != NULL)
        return error_input(err, "%s", leader->no_export);
    TRY(pg_connect_to(job, &entry.endpoint, err));
    TRY(pg_enter(job, &entry, &is_stray, err));
    if (is_stray)
        return error_system(err, PARTREAD_CAUSE_CONFLICT, "the source's address now leads to another server");
    TRY(send_locking(leader, job, scope, err));
    return finish_locking(job, err);
}

partread_status pg_check(partread_conn *leader, partread_conn *job, const partread_scope *scope,
                         partread_error *err)
{
    g_autoptr(GString) roots = g_string_new(job == leader ? job->imported[NAME_ROOTS] : NULL);
    g_autofree char *seen = NULL;

    for (size_t i = 0; i < scope->table_count; i++)
        g_string_append_printf(roots, ", %u", ((const pg_relation *)scope->tables[i])->oid);
    TRY(pg_read_tree(job, roots->str, &seen, err));

    if (job != leader) {
        const partread_status status = pg_expect_tree(leader, roots->str, seen, err);
        if (status != PARTREAD_ERR_SYSTEM || pg_check_usable(leader, &(partread_error){0}) == PARTREAD_OK)
            return status;
    }
    if (leader->locks_alone)
        return error_system(err, PARTREAD_CAUSE_CONFLICT,
                            "the connection that kept the tables locked was lost");
    /* No leader is there. With its rows read, the job can leave the snapshot and look for itself. */
    job->has_savepoint = false;
    TRY(pg_execute(job, "ROLLBACK; BEGIN READ ONLY", NULL, err));
    return pg_expect_tree(job, roots->str, seen, err);
}
