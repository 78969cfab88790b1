/* slot.c - a snapshot at an exact place in the log, which only a new replication slot can give.
 *
 * That slot is temporary, so a run that is killed leaves none. keep copies it to the one that lasts. */
#include "follow.h"

#include <poll.h>

/* A new slot waits for the transactions that have written. That holds none up, so it may take longer than the
 * wait for a lock. */
static const double LOCK_WAITS = 10;
static const double LOOK_SECONDS = 0.1;

void pg_release_slot(pg_follow *follow)
{
    if (follow->temporary_slot != NULL)
        pg_hang_up(follow->sender);
    g_clear_pointer(&follow->temporary_slot, g_free);
    g_clear_pointer(&follow->snapshot, g_free);
}

/* DDL that waits for the leader's locks would never end, and the server sees no deadlock in that. */
static partread_status check_wait(partread_conn *conn, const partread_conn *leader, bool is_late,
                                  partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(pg_query(
        conn, rows, err,
        "SELECT %d = ANY (pg_blocking_pids(blocker)), CASE blocker WHEN 0 THEN 'a prepared transaction'"
        " ELSE concat('the transaction of process ', blocker, ' (user ', usename, ', database ', datname,"
        " ', application ' || NULLIF(application_name, ''), ')') END"
        " FROM unnest(pg_blocking_pids(%d)) blocker LEFT JOIN pg_stat_activity ON pid = blocker",
        PQbackendPID(leader->pg), PQbackendPID(conn->follow->sender->pg)));
    if (rowset_flag(rows, 0, 0))
        return error_system(err, PARTREAD_CAUSE_CONFLICT,
                            "%s is about to alter one of the tables; run it again", rowset_text(rows, 0, 1));
    if (is_late && rows->count > 0)
        return error_system(
            err, PARTREAD_CAUSE_CONFLICT,
            "a replication slot cannot be made until %s has ended; end it, or raise --lock-timeout",
            rowset_text(rows, 0, 1));
    return PARTREAD_OK;
}

static partread_status make_slot(partread_conn *conn, const partread_conn *leader, partread_error *err)
{
    enum { NAME, LSN, SNAPSHOT };
    const double deadline = clock_now() + LOCK_WAITS * base_ddl_seconds(&conn->base);
    pg_follow *follow = conn->follow;
    partread_conn *sender = follow->sender;
    g_autoptr(PGresult) slot = NULL;

    TRY(pg_dial(conn, err));
    follow->temporary_slot =
        g_strdup_printf(PG_TEMPORARY_SLOT "%s_%d", follow->feed->name, PQbackendPID(sender->pg));
    /* The server's own bound ends the wait of a run that was killed. */
    TRY(pg_query(sender, NULL, err, "SET lock_timeout = %d",
                 pg_milliseconds(deadline - clock_now() + PG_LINGER_SECONDS)));
    g_autofree char *sql = g_strdup_printf(
        "CREATE_REPLICATION_SLOT %s TEMPORARY LOGICAL pgoutput EXPORT_SNAPSHOT", follow->temporary_slot);
    TRY(pg_send(sender, sql, err));
    while (PQisBusy(sender->pg)) {
        if (base_wait(&leader->base, PQsocket(sender->pg), POLLIN, clock_now() + LOOK_SECONDS) ==
            WAIT_CANCELLED)
            return error_cancelled(err);
        TRY(pg_receive(sender, false, err));
        if (PQisBusy(sender->pg))
            TRY(check_wait(conn, leader, clock_now() >= deadline, err));
    }
    TRY(pg_finish(sender, &slot, err));
    if (PQntuples(slot) != 1 || PQnfields(slot) <= SNAPSHOT)
        return error_input(err, "the server has made a replication slot without a snapshot");
    follow->anchor.lsn = pg_lsn(PQgetvalue(slot, 0, LSN));
    follow->snapshot = g_strdup(PQgetvalue(slot, 0, SNAPSHOT));
    return PARTREAD_OK;
}

partread_status pg_follow_snapshot(partread_conn *conn, partread_conn *leader, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(pg_execute(conn, PG_ASK_SERVER, rows, err));
    if (leader->server == NULL || !rowset_is(rows, 0, 0, leader->server))
        return error_system(err, PARTREAD_CAUSE_CONFLICT, PG_SEVERAL_SERVERS);
    pg_release_slot(conn->follow);
    if (make_slot(conn, leader, err) != PARTREAD_OK) {
        pg_release_slot(conn->follow);
        return err->status;
    }
    leader->snapshot = base_copy(&leader->base, conn->follow->snapshot);
    return PARTREAD_OK;
}

partread_table_mark *pg_mark_tables(const partread_feed *feed, const pg_catalog *catalog, GPtrArray **kept)
{
    partread_table_mark *marks =
        pg_list_keep(pg_renew_list(kept), g_new0(partread_table_mark, feed->table_count + 1));

    for (size_t i = 0; i < feed->table_count; i++)
        marks[i].mark =
            pg_list_keep(*kept, pg_mark(&feed->tables[i], &catalog->trees[i], catalog->publication));
    return marks;
}

static partread_status refuse_lost_slot(partread_error *err)
{
    return error_system(
        err, PARTREAD_CAUSE_CONNECTION_LOST,
        "the copy's replication slot was lost; if that happens again, raise max_slot_wal_keep_size");
}

partread_status pg_anchor(partread_conn *conn, partread_conn *leader, partread_conn *job,
                          const char **position, const partread_table_mark **marks, partread_error *err)
{
    pg_follow *follow = conn->follow;
    g_auto(pg_catalog) catalog = {0};
    pg_state state;

    (void)job;
    if (follow->snapshot == NULL || g_strcmp0(leader->snapshot, follow->snapshot) != 0)
        return refuse_lost_slot(err);
    TRY(pg_state_read(conn, &state, err));
    if (pg_catalog_look(conn, false, follow->snapshot, &catalog, err) != PARTREAD_OK)
        return pg_is_failed_import(err) ? refuse_lost_slot(err) : err->status;
    if (catalog.publication == 0)
        return error_system(err, PARTREAD_CAUSE_CONFLICT,
                            "the publication was dropped while the copy was starting");

    follow->anchor =
        (pg_place){follow->anchor.lsn, state.end.system, state.end.timeline, catalog.publication, 0};
    for (size_t i = 0; i < catalog.member_count; i++)
        follow->anchor.newest = MAX(follow->anchor.newest, catalog.members[i].oid);
    pg_forget_streamed(follow);
    *position = pg_place_text(&follow->anchor, follow->anchor_text);
    *marks = pg_mark_tables(follow->feed, &catalog, &follow->anchored);
    return PARTREAD_OK;
}

partread_status pg_keep(partread_conn *conn, partread_error *err)
{
    pg_follow *follow = conn->follow;
    pg_state state;

    if (follow->snapshot == NULL)
        return refuse_lost_slot(err);
    TRY(pg_await_slot(conn, &state, err));
    if (state.has_slot)
        TRY(pg_query(conn, NULL, err, "SELECT pg_drop_replication_slot('%s')", follow->name));
    if (pg_query(conn, NULL, err, "SELECT pg_copy_logical_replication_slot('%s', '%s', false)",
                 follow->temporary_slot, follow->name) != PARTREAD_OK)
        return strcmp(err->sqlstate, "42704") == 0 || strcmp(err->sqlstate, "55000") == 0
                   ? refuse_lost_slot(err)
                   : err->status;
    pg_release_slot(follow);
    return PARTREAD_OK;
}

partread_status pg_release_passed_slot(partread_conn *conn, partread_error *err)
{
    pg_state state;

    if (conn->follow->snapshot == NULL)
        return PARTREAD_OK;
    TRY(pg_state_read(conn, &state, err));
    if (state.has_slot && state.confirmed >= conn->follow->anchor.lsn)
        pg_release_slot(conn->follow);
    return PARTREAD_OK;
}
