/* locks.c - how many jobs the server's lock table has room for.
 *
 * Each job locks every partition and each of its indexes, as the leader has. All sessions share that table,
 * so filling it would fail the statements of others too. */
#include "postgresql.h"

/* With no more tables than this, the question would cost more than it can save. */
enum { FEW_TABLES = 16 };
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
