/* locks.c - keep within the server's lock table.
 *
 * Each job locks every partition and each of its indexes, as the leader has. All sessions share that table,
 * so filling it would fail the statements of others too. Thousands of tables fit only once, so then the
 * leader alone keeps them safe from DDL. A job can queue behind DDL that waits for the leader, so it gives up
 * after a while. */
#include "postgresql.h"

/* With no more tables than this, the question would cost more than it can save. */
enum { FEW_TABLES = 16 };
enum { VAST_QUERIES = 500, QUERIES_IN_A_STATEMENT = 100, READS_THAT_KEEP_LOCKS = 16 };
static const double LEAST_LOCK_WAIT = 2;
/* The table has two places for each lock that the settings allow, of which a tenth is left to others. */
static const double USABLE_PLACES = 2 * 0.9;

static size_t count_tables(const partread_scope *scope)
{
    size_t count = 0;

    for (size_t i = 0; i < scope->table_count; i++)
        count += scope->tables[i]->leaf_count;
    return count;
}

partread_status pg_lock_room(partread_conn *leader, const partread_scope *scope, size_t *jobs,
                             partread_error *err)
{
    enum { ALLOWED, HELD, OWN };
    g_autoptr(rowset) rows = rowset_new();

    *jobs = SIZE_MAX;
    if (count_tables(scope) <= FEW_TABLES)
        return PARTREAD_OK;
    const partread_status status = pg_query(
        leader, rows, err,
        "SELECT pg_catalog.current_setting('max_locks_per_transaction')::int8 * ("
        " SELECT pg_catalog.sum(pg_catalog.current_setting(name)::int8) FROM pg_catalog.unnest(ARRAY["
        " 'max_connections', 'max_prepared_transactions', 'autovacuum_max_workers', 'max_worker_processes',"
        " 'max_wal_senders']) name), pg_catalog.count(*),"
        " pg_catalog.count(*) FILTER (WHERE pid = pg_catalog.pg_backend_pid())"
        " FROM pg_catalog.pg_locks WHERE NOT fastpath AND mode <> 'SIReadLock'");
    /* Where the user may not look, the jobs find the limit by meeting it. */
    if (status != PARTREAD_OK)
        return status == PARTREAD_ERR_INPUT ? PARTREAD_OK : status;

    const double spare = USABLE_PLACES * rowset_number(rows, 0, ALLOWED) - rowset_number(rows, 0, HELD);
    *jobs = (size_t)(MAX(spare, 0) / MAX(rowset_number(rows, 0, OWN), 1));
    return PARTREAD_OK;
}

bool pg_is_vast(const partread_scope *scope)
{
    return scope->query_count > VAST_QUERIES;
}

/* The parser locks a table, and the planner its indexes and partitions. It does not plan what cannot run. */
partread_status pg_lock_tables(partread_conn *leader, const partread_scope *scope, partread_error *err)
{
    g_autoptr(GString) tests = g_string_new(NULL);

    for (size_t i = 0; i < scope->query_count; i++) {
        g_string_append_printf(tests, " WHEN false THEN EXISTS (%s\n)", scope->queries[i]);
        if ((i + 1) % QUERIES_IN_A_STATEMENT == 0 || i + 1 == scope->query_count) {
            TRY(pg_query(leader, NULL, err, "SELECT CASE%s END", tests->str));
            g_string_truncate(tests, 0);
        }
    }
    for (size_t i = 0; i < scope->table_count; i++) {
        const pg_relation *table = (const pg_relation *)scope->tables[i];
        if (table->is_partitioned || table->relation.leaf_count > 1)
            TRY(pg_query(leader, NULL, err, "SELECT FROM %s LIMIT 0", table->relation.sql_name));
    }
    return PARTREAD_OK;
}

char *pg_lock_lazily(partread_conn *job)
{
    const double seconds = CLAMP(job->base.settings->lock_timeout, LEAST_LOCK_WAIT, INT32_MAX / 1e3);

    job->lazy_reads = 1;
    return g_strdup_printf("SET LOCAL lock_timeout = %d;" PG_SAVEPOINT, (int)(seconds * 1000));
}

partread_status pg_drop_locks(partread_conn *job, partread_error *err)
{
    if (job->lazy_reads == 0 || job->lazy_reads++ <= READS_THAT_KEEP_LOCKS)
        return PARTREAD_OK;
    job->lazy_reads = 1;
    return pg_execute(job, "ROLLBACK TO " PG_SAVEPOINT, NULL, err);
}

/* A pooler makes its numbers up, and then none matches. */
partread_status pg_find_blocker(partread_conn *conn, const uint64_t *sessions, size_t count,
                                const char **holder, partread_error *err)
{
    g_autofree char *list = base_list_sessions(sessions, count);
    g_autoptr(rowset) rows = rowset_new();

    TRY(pg_query(
        conn, rows, err,
        "SELECT 'a lock of process ' || b.pid || ' (' || pg_catalog.concat_ws(', ', 'user ' || b.usename,"
        " NULLIF(b.application_name, ''), b.state) || ')'"
        " FROM pg_catalog.pg_stat_activity w JOIN pg_catalog.pg_stat_activity b"
        " ON b.pid = ANY (pg_catalog.pg_blocking_pids(w.pid))"
        " WHERE w.pid IN (%s) AND w.wait_event_type = 'Lock' AND b.pid NOT IN (%s) LIMIT 1",
        list, list));
    if (rows->count > 0)
        *holder = base_copy(&conn->base, rowset_text(rows, 0, 0));
    return PARTREAD_OK;
}
