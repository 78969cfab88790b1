/* anchor.c - the position of a copy's snapshot, and the marks of its tables.
 *
 * DDL is in the log, so marks only add what was done with the log turned off, and they keep rows from being
 * committed that were read by a newer catalog than their own. */
#include "follow.h"

/* The catalog is read for at most a twentieth of the time. */
static const double PAUSE_FACTOR = 20;
static const double STEP_SECONDS = 0.05, XA_PAUSE_SECONDS = 0.25;

static partread_status pause_for(partread_conn *conn, double seconds, partread_error *err)
{
    return base_wait(&conn->base, -1, 0, clock_now() + seconds) == WAIT_CANCELLED ? error_cancelled(err)
                                                                                  : PARTREAD_OK;
}

static partread_status describe_xa(partread_conn *leader, const char *name, GString *to, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(follow_ask(leader, rows, err, name, NULL));
    for (size_t row = 0; row < rows->count; row++)
        g_string_append_len(to, rowset_row(rows, row)[rows->width - 1].data,
                            (gssize)rowset_row(rows, row)[rows->width - 1].size + 1);
    return PARTREAD_OK;
}

partread_status my_note_xa(partread_conn *leader, my_xa_state *out, partread_error *err)
{
    TRY(describe_xa(leader, "xa_commits", g_string_truncate(out->commits, 0), err));
    return describe_xa(leader, "xa_waiting", g_string_truncate(out->waiting, 0), err);
}

/* A commit that began before the count was taken is still listed as prepared, but not for long. */
partread_status my_xa_was_quiet(partread_conn *leader, const my_xa_state *before, bool *out,
                                partread_error *err)
{
    g_autoptr(GString) now = g_string_new(NULL);

    TRY(describe_xa(leader, "xa_commits", now, err));
    *out = g_string_equal(now, before->commits);
    if (!*out || before->waiting->len == 0)
        return PARTREAD_OK;
    TRY(pause_for(leader, XA_PAUSE_SECONDS, err));
    TRY(describe_xa(leader, "xa_waiting", g_string_truncate(now, 0), err));
    *out = g_string_equal(now, before->waiting);
    return PARTREAD_OK;
}

static partread_status look_at_catalog(partread_conn *conn, partread_error *err)
{
    my_feed *state = conn->feed;
    const double started = clock_now();

    g_ptr_array_set_size(state->seen_marks, 0);
    state->looks_again_at = 0;
    for (size_t i = 0; i < state->table_count; i++) {
        g_auto(table_facts) facts = {0};
        TRY(facts_load(conn, &state->feed->tables[i], &facts, err));
        g_ptr_array_add(state->seen_marks, g_steal_pointer(&facts.mark));
    }
    state->looks_again_at = clock_now() + (clock_now() - started) * PAUSE_FACTOR;
    return PARTREAD_OK;
}

partread_status follow_compare(partread_conn *conn, const char *const *earlier,
                               const partread_table_mark **marks, partread_error *err)
{
    my_feed *state = conn->feed;

    if (clock_now() >= state->looks_again_at)
        TRY(look_at_catalog(conn, err));
    for (size_t i = 0; i < state->table_count; i++) {
        const char *mark = state->seen_marks->pdata[i];
        state->marks[i] = (partread_table_mark){.mark = mark};
        if (earlier[i] != NULL && strcmp(earlier[i], mark) != 0)
            state->marks[i].changed = g_str_has_suffix(mark, UNFIT_MARK) ? "was altered or dropped"
                                                                         : "has other columns or another key";
    }
    *marks = state->marks;
    return PARTREAD_OK;
}

/* A reset must not be able to give a file the same name and birth. */
static partread_status outlast_birth(partread_conn *conn, uint32_t birth, partread_error *err)
{
    enum { MOST_STEPS = 25 };
    g_autoptr(rowset) session = rowset_new();

    for (int steps = 0; steps < MOST_STEPS; steps++) {
        TRY(follow_ask(conn, session, err, "session", NULL));
        if (rowset_number(session, 0, SESSION_NOW) != birth)
            break;
        TRY(pause_for(conn, STEP_SECONDS, err));
    }
    return PARTREAD_OK;
}

partread_status follow_anchor(partread_conn *conn, partread_conn *leader, partread_conn *job,
                              const char **position, const partread_table_mark **marks, partread_error *err)
{
    my_feed *state = conn->feed;
    partread_position found;
    bool is_same = false;

    TRY(my_position(leader, job, &found, err));
    TRY(my_are_on_server_of(&conn, 1, &leader->identity, &is_same, err));
    if (found.log_file == NULL || !is_same)
        return error_system(err, PARTREAD_CAUSE_CONFLICT,
                            "the snapshot has no position in this server's binary log");
    binlog_place place = {.offset = BINLOG_FIRST_OFFSET};
    g_strlcpy(place.server, state->server, sizeof place.server);
    g_strlcpy(place.file, found.log_file, sizeof place.file);
    TRY(dump_read_birth(conn, leader, &place, err));
    TRY(outlast_birth(conn, place.birth, err));
    place.offset = found.offset;
    binlog_place_write(&place, state->anchor);

    /* The jobs hold their tables against DDL by now. */
    TRY(look_at_catalog(conn, err));
    for (size_t i = 0; i < state->table_count; i++) {
        if (g_strcmp0(state->seen_marks->pdata[i], state->facts[i].mark) != 0)
            return error_system(err, PARTREAD_CAUSE_CONFLICT,
                                "%s was altered while the copy was starting; run it again",
                                state->feed->tables[i].sql_name);
        state->anchor_marks[i] = (partread_table_mark){.mark = base_copy(&conn->base, state->facts[i].mark)};
    }
    *position = state->anchor->str;
    *marks = state->anchor_marks;
    return PARTREAD_OK;
}
