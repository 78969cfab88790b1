/* state.c - where the server's log ends, and whether it still goes on from a position. */
#include "follow.h"

static const double POLL_SECONDS = 0.02;

partread_status pg_state_read(partread_conn *conn, pg_state *out, partread_error *err)
{
    enum {
        END,
        SYSTEM,
        TIMELINE,
        PUBLICATION,
        COMMENT,
        IS_STANDBY,
        IS_OURS,
        IS_INVALID,
        IS_ACTIVE,
        CONFIRMED,
        HELD
    };
    const pg_follow *follow = conn->follow;
    g_autoptr(rowset) rows = rowset_new();

    TRY(pg_query(
        conn, rows, err,
        "SELECT lsn, (SELECT to_hex(system_identifier) FROM pg_control_system()),"
        " CASE WHEN NOT standby THEN left(pg_walfile_name(lsn), 8) END, " PG_PUBLICATION_NUMBER ","
        " obj_description(p.oid, 'pg_publication'), standby,"
        " CASE WHEN slot_name IS NOT NULL THEN"
        "  COALESCE(database = current_database() AND plugin = 'pgoutput', false) END,"
        " wal_status = 'lost' OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL, active,"
        " confirmed_flush_lsn, (SELECT lsn - min(restart_lsn) FROM pg_replication_slots"
        "  WHERE database = current_database() AND wal_status <> 'lost'"
        "  AND slot_name ~ '^(%s|" PG_TEMPORARY_SLOT "%s_[0-9]+)$')"
        " FROM (SELECT standby, CASE WHEN standby THEN pg_last_wal_replay_lsn()"
        "  ELSE pg_current_wal_lsn() END FROM pg_is_in_recovery() standby OFFSET 0) l(standby, lsn)"
        " LEFT JOIN pg_publication p ON pubname = '%s' LEFT JOIN pg_replication_slots s ON slot_name = '%s'",
        follow->name, follow->feed->name, follow->name, follow->name));

    g_autofree char *comment = g_strconcat(PG_OWNER_COMMENT, follow->feed->owner, NULL);
    *out = (pg_state){.end = {.lsn = pg_lsn(rowset_text(rows, 0, END)),
                              .system = pg_hex(rowset_text(rows, 0, SYSTEM)),
                              .timeline = pg_hex(rowset_text(rows, 0, TIMELINE)),
                              .publication = pg_hex(rowset_text(rows, 0, PUBLICATION))},
                      .is_standby = rowset_flag(rows, 0, IS_STANDBY),
                      .has_slot = rowset_flag(rows, 0, IS_OURS),
                      .is_invalid = rowset_flag(rows, 0, IS_INVALID),
                      .is_active = rowset_flag(rows, 0, IS_ACTIVE),
                      .confirmed = pg_lsn(rowset_text(rows, 0, CONFIRMED)),
                      .held_bytes = (int64_t)rowset_number(rows, 0, HELD)};
    out->is_elsewhere = !out->has_slot && rowset_text(rows, 0, IS_OURS) != NULL;
    /* With no slot it serves nobody. A first run that was killed leaves one so. */
    out->is_foreign = out->has_slot && out->end.publication != 0 && follow->feed->owner != NULL &&
                      !rowset_is(rows, 0, COMMENT, comment);
    return PARTREAD_OK;
}

partread_status pg_await_slot(partread_conn *conn, pg_state *out, partread_error *err)
{
    const double deadline = clock_now() + PG_LINGER_SECONDS;

    for (;;) {
        TRY(pg_state_read(conn, out, err));
        if (!out->has_slot || !out->is_active)
            return PARTREAD_OK;
        if (clock_now() >= deadline)
            return error_system(
                err, PARTREAD_CAUSE_CONFLICT,
                "another session is reading the slot %s; pg_replication_slots has its process",
                conn->follow->name);
        base_wait(&conn->base, -1, 0, clock_now() + POLL_SECONDS);
    }
}

static partread_status is_ancestor(partread_conn *conn, const pg_state *state, const pg_place *place,
                                   bool *out, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    *out = place->timeline == state->end.timeline;
    if (place->timeline >= state->end.timeline)
        return PARTREAD_OK;
    TRY(pg_dial(conn, err));
    TRY(pg_query(conn->follow->sender, rows, err, "TIMELINE_HISTORY %u", (unsigned)state->end.timeline));
    pg_hang_up(conn->follow->sender);
    *out = rows->count > 0 && pg_history_has(rowset_text(rows, 0, 1), place);
    return PARTREAD_OK;
}

partread_status pg_find_loss(partread_conn *conn, const pg_state *state, const pg_place *place,
                             const char **lost, partread_error *err)
{
    bool is_behind = false;

    if (state->is_standby)
        *lost = "the source is a standby";
    else if (place->system != state->end.system)
        *lost = "the source is another server than the one that was followed";
    else if (!state->has_slot)
        *lost = "the replication slot is gone";
    else if (state->is_invalid)
        *lost =
            "the server has invalidated the replication slot, which max_slot_wal_keep_size allows it to do";
    else if (state->confirmed > place->lsn)
        *lost = "the replication slot has moved past the target's position";
    else if (place->publication != state->end.publication)
        *lost = "the publication has been dropped or altered";
    else {
        TRY(is_ancestor(conn, state, place, &is_behind, err));
        *lost =
            is_behind && place->lsn <= state->end.lsn
                ? NULL
                : "the source has been restored, or has failed over, to a time before the target's position";
    }
    return PARTREAD_OK;
}

/* An asynchronous commit can lie beyond what has been flushed, and a sender reads no further than that. So
 * where there is more, an empty transaction's commit has the server flush it soon. */
partread_status pg_log_end(partread_conn *conn, const char **position, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();
    pg_state state;

    TRY(pg_state_read(conn, &state, err));
    TRY(pg_execute(conn,
                   "SELECT lsn, CASE WHEN lsn > pg_current_wal_flush_lsn() THEN txid_current() END"
                   " FROM pg_current_wal_insert_lsn() lsn",
                   rows, err));
    state.end.lsn = pg_lsn(rowset_text(rows, 0, 0));
    *position = pg_place_text(&state.end, conn->follow->end_text);
    return PARTREAD_OK;
}

static const char *spell(uint64_t lsn, char room[PG_PLACE_ROOM])
{
    g_snprintf(room, PG_PLACE_ROOM, PG_LSN_FORMAT, PG_LSN(lsn));
    return room;
}

partread_status pg_status(partread_conn *conn, const char *position, partread_feed_status *out,
                          partread_error *err)
{
    pg_follow *follow = conn->follow;
    pg_state state;
    pg_place place;

    TRY(pg_state_read(conn, &state, err));
    *out = (partread_feed_status){
        .end = spell(state.end.lsn, follow->status_text[0]), .lag_bytes = -1, .held_bytes = state.held_bytes};
    TRY(pg_is_claimed(conn, &out->is_running, err));
    if (position == NULL)
        return PARTREAD_OK;
    TRY(pg_place_parse(position, &place, err));
    TRY(pg_find_loss(conn, &state, &place, &out->lost, err));
    out->position = spell(place.lsn, follow->status_text[1]);
    if (out->lost == NULL)
        out->lag_bytes = (int64_t)(state.end.lsn - place.lsn);
    return PARTREAD_OK;
}
