/* changes.c - read the log from a sender, and tell it how far the target has come. */
#include "../../kit/pacer.h"
#include "base/bytes.h"
#include "follow.h"
#include "pgoutput.h"

#include <poll.h>

enum { DATA_HEAD = 25, KEEPALIVE_SIZE = 18, REPORT_SIZE = 34, MESSAGE_OVERHEAD = 5 };

/* Between reports to the server, and between commits that only move the position. */
static const double BEAT_SECONDS = 1;
static const double ANSWER_SECONDS = 0.05; /* the least between reports, however often the server asks */
static const double FAREWELL_SECONDS = 0.5;

struct pg_stream {
    partread_conn *conn;
    pgoutput *decoder;
    pgoutput_progress progress;
    pg_catalog catalog;
    bool *is_skipped;
    char *message; /* the latest change points into it */
    pacer pace;
    bool is_dammed;
    bool is_dry;      /* the last read from the socket has completed no message */
    bool has_skipped; /* the server has warned that it leaves changes out */

    pg_place place; /* of the latest COMMIT or END */
    pg_place until;
    uint64_t passed;    /* every transaction that commits before this has come, or is coming now */
    uint64_t confirmed; /* by the target */
    double heard, reported, report_due, commit_due;
    char text[PG_PLACE_ROOM];
};

/* From version 18 on, a missing publication gives only this warning, and its changes are passed over. */
static void heed(void *context, const PGresult *notice)
{
    pg_stream *stream = context;

    if (g_strcmp0(PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED), "WARNING") == 0 &&
        g_strcmp0(PQresultErrorField(notice, PG_DIAG_SQLSTATE), "55000") == 0)
        stream->has_skipped = true;
}

/* These say that the slot, the publication or a file of the log is gone, or that the slot is in use. */
static partread_status explain(partread_error *err)
{
    if (g_strv_contains((const char *const[]){"42704", "55000", "55006", "58P01", NULL}, err->sqlstate)) {
        err->status = PARTREAD_ERR_SYSTEM;
        err->cause = PARTREAD_CAUSE_CONFLICT;
    }
    return err->status;
}

static partread_status read_catalog(pg_stream *stream, partread_error *err)
{
    const pg_follow *follow = stream->conn->follow;
    g_auto(pg_catalog) catalog = {0};

    TRY(pg_catalog_look(stream->conn, true, NULL, &catalog, err));
    for (size_t i = 0; i < follow->feed->table_count; i++) {
        const pg_tree *was = stream->catalog.trees != NULL ? &stream->catalog.trees[i] : NULL;
        if (catalog.trees[i].count == 0 ||
            (was != NULL && was->members->oid != catalog.trees[i].members->oid))
            return error_system(err, PARTREAD_CAUSE_CONFLICT, "%s was dropped, renamed or made again",
                                follow->feed->tables[i].sql_name);
    }
    pg_catalog_clear(&stream->catalog);
    stream->catalog = catalog;
    catalog = (pg_catalog){0};
    pg_tell_streamed(follow, stream->catalog.trees, stream->is_skipped);
    return PARTREAD_OK;
}

static partread_status report(pg_stream *stream, bool wants_answer, partread_error *err)
{
    partread_conn *sender = stream->conn->follow->sender;
    char message[REPORT_SIZE] = {'r', [REPORT_SIZE - 1] = (char)wants_answer};

    store_be64(message + 1, stream->passed);
    store_be64(message + 9, stream->confirmed);
    store_be64(message + 17, stream->confirmed);
    store_be64(message + 25, (uint64_t)(g_get_real_time() - (int64_t)PG_EPOCH_SECONDS * G_USEC_PER_SEC));
    stream->reported = clock_now();
    stream->report_due = stream->reported + BEAT_SECONDS;
    /* What does not fit into the socket now goes with the next report. */
    return PQputCopyData(sender->pg, message, sizeof message) >= 0 && PQflush(sender->pg) >= 0
               ? PARTREAD_OK
               : pg_connection_lost(sender, err);
}

/* A transaction is in the log before others can see what it has made, and with a synchronous standby long
 * before. It holds the lock on its own number until they can. */
static partread_status renew(void *context, uint32_t transaction, const pg_tree **trees, partread_error *err)
{
    pg_stream *stream = context;
    g_autoptr(rowset) rows = rowset_new();

    for (;;) {
        TRY(pg_query(stream->conn, rows, err,
                     "SELECT 1 FROM pg_locks WHERE transactionid = '%u' AND granted"
                     " AND mode = 'ExclusiveLock'",
                     transaction));
        if (rows->count == 0)
            break;
        rowset_clear(rows);
        TRY(report(stream, false, err));
        base_wait(&stream->conn->base, -1, 0, clock_now() + ANSWER_SECONDS);
    }
    TRY(read_catalog(stream, err));
    *trees = stream->catalog.trees;
    return PARTREAD_OK;
}

/* The server would start from the slot's own position without a word, if that were later. */
static partread_status open_log(pg_stream *stream, partread_error *err)
{
    partread_conn *conn = stream->conn, *sender = conn->follow->sender;
    g_autoptr(PGresult) result = NULL;
    const char *lost = NULL;
    pg_state state;

    TRY(pg_await_slot(conn, &state, err));
    TRY(pg_find_loss(conn, &state, &stream->place, &lost, err));
    if (lost != NULL)
        return error_system(err, PARTREAD_CAUSE_CONFLICT, "%s", lost);
    stream->place.timeline = state.end.timeline;
    TRY(pg_dial(conn, err));
    PQsetNoticeReceiver(sender->pg, heed, stream);

    g_autofree char *sql = g_strdup_printf("START_REPLICATION SLOT %s LOGICAL " PG_LSN_FORMAT
                                           " (proto_version '1', publication_names '%s')",
                                           conn->follow->name, PG_LSN(stream->place.lsn), conn->follow->name);
    TRY(pg_send(sender, sql, err));
    TRY(pg_next_result(sender, &result, err));
    if (PQresultStatus(result) != PGRES_COPY_BOTH) {
        pg_fail(sender, result, err);
        return explain(err);
    }
    /* A sender needs no cancel request, since it ends as soon as its client has gone. */
    sender->is_busy = false;
    stream->pace = pacer_start(PQsocket(sender->pg));
    stream->is_dammed = pacer_dam(&stream->pace);
    return PARTREAD_OK;
}

partread_status pg_start(partread_conn *conn, const char *from, const char *until, const bool *is_skipped,
                         partread_error *err)
{
    pg_follow *follow = conn->follow;
    const size_t count = follow->feed->table_count;

    pg_stream_close(follow);
    pg_stream *stream = follow->stream = g_new(pg_stream, 1);
    *stream = (pg_stream){.conn = conn, .is_skipped = g_new0(bool, count + 1), .until.lsn = UINT64_MAX};
    if (is_skipped != NULL)
        memcpy(stream->is_skipped, is_skipped, count * sizeof(bool));
    TRY(pg_place_parse(from, &stream->place, err));
    if (until != NULL)
        TRY(pg_place_parse(until, &stream->until, err));
    TRY(read_catalog(stream, err));
    TRY(open_log(stream, err));

    stream->passed = stream->place.lsn;
    stream->progress.newest = stream->place.newest;
    stream->heard = clock_now();
    stream->report_due = stream->heard + BEAT_SECONDS;
    stream->decoder = pgoutput_new(
        &(pgoutput_setup){follow->feed, follow->surveys, is_skipped, stream->catalog.trees, renew, stream},
        &stream->progress);
    return PARTREAD_OK;
}

static void give_place(pg_stream *stream, partread_change_kind kind, uint64_t lsn, double time,
                       partread_change *out)
{
    stream->place.lsn = MAX(stream->place.lsn, lsn);
    stream->place.newest =
        MAX(stream->progress.newest, kind == PARTREAD_CHANGE_END ? stream->until.newest : 0);
    *out = (partread_change){.kind = kind, .text = pg_place_text(&stream->place, stream->text), .time = time};
}

static partread_status take_message(pg_stream *stream, size_t size, partread_change *out, partread_error *err)
{
    char *message = stream->message;

    if (message[0] == 'w' && size > DATA_HEAD) {
        TRY(pgoutput_take(stream->decoder, message + DATA_HEAD, size - DATA_HEAD, out, err));
        stream->passed = MAX(stream->passed, MAX(stream->progress.commit_start, stream->progress.commit_end));
        if (out->kind == PARTREAD_CHANGE_COMMIT)
            give_place(stream, out->kind, stream->progress.commit_end, out->time, out);
    } else if (message[0] == 'k' && size >= KEEPALIVE_SIZE) {
        if (!stream->progress.is_in_transaction)
            stream->passed = MAX(stream->passed, load_be64(message + 1));
        if (message[KEEPALIVE_SIZE - 1] != 0)
            stream->report_due = MIN(stream->report_due, stream->reported + ANSWER_SECONDS);
    } else {
        return error_system(err, PARTREAD_CAUSE_OTHER,
                            "the server has sent a message that is not part of its log");
    }
    return PARTREAD_OK;
}

/* The server has left the stream, with an error or because it is shutting down. */
static partread_status fail(partread_conn *sender, partread_error *err)
{
    g_autoptr(PGresult) result = NULL;

    TRY(pg_next_result(sender, &result, err));
    if (PQresultStatus(result) != PGRES_FATAL_ERROR)
        return pg_connection_lost(sender, err);
    pg_result_error(sender, result, err);
    return explain(err);
}

/* Reads from the socket once. It waits only if the last read has brought nothing. */
static partread_status receive(pg_stream *stream, double now, double deadline, partread_error *err)
{
    partread_conn *conn = stream->conn, *sender = conn->follow->sender;
    const double timeout = conn->base.settings->timeout;

    if (!stream->is_dry)
        stream->heard = now;
    if (timeout > 0 && now - stream->heard > timeout + BEAT_SECONDS)
        return base_timed_out(&conn->base, err);
    if (now >= stream->report_due)
        TRY(report(stream, now - stream->heard > BEAT_SECONDS / 2, err));
    if (stream->is_dammed && stream->is_dry)
        pacer_wait_at_dam(&stream->pace);
    else if (!stream->is_dammed && !stream->is_dry && pacer_is_spent(&stream->pace))
        stream->is_dry = !pacer_pause(&stream->pace);
    if (stream->is_dry)
        base_wait(&conn->base, PQsocket(sender->pg), POLLIN, MIN(deadline, stream->report_due));
    stream->is_dry = true;
    return base_is_cancelled(&conn->base) ? error_cancelled(err) : pg_receive(sender, false, err);
}

partread_status pg_next(partread_conn *conn, double seconds, partread_change *out, partread_error *err)
{
    pg_stream *stream = conn->follow->stream;
    partread_conn *sender = conn->follow->sender;
    double deadline = 0;

    out->kind = PARTREAD_CHANGE_NONE;
    if (pgoutput_more(stream->decoder, out))
        return PARTREAD_OK;
    while (out->kind == PARTREAD_CHANGE_NONE) {
        if (stream->passed >= stream->until.lsn) {
            give_place(stream, PARTREAD_CHANGE_END, stream->until.lsn, 0, out);
            break;
        }
        g_clear_pointer(&stream->message, PQfreemem);
        const int size = PQgetCopyData(sender->pg, &stream->message, 1);
        if (stream->has_skipped)
            return error_system(err, PARTREAD_CAUSE_CONFLICT, "the publication has been dropped");
        if (size < 0)
            return size == -1 ? fail(sender, err) : pg_connection_lost(sender, err);
        if (size > 0) {
            stream->is_dry = false;
            pacer_spend(&stream->pace, (size_t)size + MESSAGE_OVERHEAD);
            TRY(take_message(stream, (size_t)size, out, err));
            continue;
        }

        const double now = clock_now();
        if (!stream->progress.is_in_transaction && stream->passed > stream->place.lsn &&
            now >= stream->commit_due) {
            stream->commit_due = now + BEAT_SECONDS;
            give_place(stream, PARTREAD_CHANGE_COMMIT, stream->passed, 0, out);
        } else if (deadline == 0 || now < deadline) {
            deadline = deadline == 0 ? now + seconds : deadline;
            TRY(receive(stream, now, deadline, err));
        } else {
            break;
        }
    }
    return PARTREAD_OK;
}

partread_status pg_confirm(partread_conn *conn, const char *position, partread_error *err)
{
    pg_stream *stream = conn->follow->stream;
    pg_place place;

    if (base_is_cancelled(&conn->base))
        return error_cancelled(err);
    TRY(pg_place_parse(position, &place, err));
    stream->confirmed = MAX(stream->confirmed, place.lsn);
    stream->heard = clock_now();
    return report(stream, false, err);
}

/* Once the server has ended its side too, it has seen the last report. */
static void say_farewell(partread_conn *sender)
{
    const double deadline = clock_now() + FAREWELL_SECONDS;
    int size = PQputCopyEnd(sender->pg, NULL) == 1 ? 0 : -1;

    while (size >= 0 && clock_now() < deadline) {
        char *message = NULL;
        size = PQgetCopyData(sender->pg, &message, 1);
        PQfreemem(message);
        if (size == 0 && (base_wait(&sender->base, PQsocket(sender->pg), POLLIN, deadline) != WAIT_READY ||
                          !PQconsumeInput(sender->pg)))
            break;
    }
}

void pg_stream_close(pg_follow *follow)
{
    pg_stream *stream = g_steal_pointer(&follow->stream);

    if (stream == NULL)
        return;
    if (stream->confirmed != 0)
        say_farewell(follow->sender);
    pg_hang_up(follow->sender);
    PQfreemem(stream->message);
    pgoutput_free(stream->decoder);
    pg_catalog_clear(&stream->catalog);
    g_free(stream->is_skipped);
    g_free(stream);
}
