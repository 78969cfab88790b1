/* load.c - PostgreSQL as a target: transactions, and COPY FROM STDIN. */
#include "pack.h"
#include "postgresql.h"

#include <inttypes.h>

/* libpq's buffer grows to hold all that it has been given and has not yet sent. */
enum { PIECE_BYTES = 128 * 1024 };
/* A longer chunk is of a few huge values, which gain nothing from a second copy. */
enum { LARGEST_PACKED = 8 * 1024 * 1024 };

static const char packed_header[] = "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0";
static const char packed_trailer[] = {'\377', '\377'};

static partread_status begin(partread_conn *conn, partread_error *err)
{
    if (PQtransactionStatus(conn->pg) != PQTRANS_IDLE)
        return PARTREAD_OK;
    g_autoptr(GString) sql = pg_opening(conn, "READ COMMITTED", NULL);
    return pg_execute(conn, sql->str, NULL, err);
}

static partread_status become_target(partread_conn *conn, partread_server *server, partread_error *err)
{
    if (begin(conn, err) != PARTREAD_OK)
        return err->status == PARTREAD_ERR_INPUT && base_has_setup(&conn->base)
                   ? error_prefix(err, "--target-setup")
                   : err->status;
    conn->is_set_up = true;
    *server = (partread_server){.dialect = "postgresql"};
    return PARTREAD_OK;
}

static partread_status execute(partread_conn *conn, const char *sql, partread_receiver *receiver,
                               partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(pg_execute(conn, sql, rows, err));
    rowset_send(rows, receiver);
    return PARTREAD_OK;
}

static partread_status put(partread_conn *conn, const char *data, size_t size, partread_error *err)
{
    for (size_t done = 0; done < size; done += PIECE_BYTES) {
        if (base_is_cancelled(&conn->base))
            return pg_receive(conn, false, err);
        TRY(pg_flush(conn, PQputCopyData(conn->pg, data + done, (int)MIN(size - done, PIECE_BYTES)) == 1,
                     err));
    }
    return PARTREAD_OK;
}

/* The context reads "COPY orders, line 7, column id: ...". */
static partread_status refuse(partread_conn *conn, const PGresult *failure, uint64_t *culprit,
                              partread_error *err)
{
    const char *context = PQresultErrorField(failure, PG_DIAG_CONTEXT);
    g_autoptr(GRegex) pattern = g_regex_new("^COPY .*?, line (\\d+)(?:, column (.*?)(?:: |$))?",
                                            G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    pg_fail(conn, failure, err);
    if (context == NULL || !g_regex_match(pattern, context, 0, &match))
        return err->status;
    g_autofree char *line = g_match_info_fetch(match, 1);
    g_autofree char *column = g_match_info_fetch(match, 2);
    *culprit = strtoull(line, NULL, 10);
    return column != NULL && column[0] != '\0' ? error_prefix(err, "column %s", column) : err->status;
}

static partread_status copy_in(partread_conn *conn, const partread_load *rows, uint64_t *culprit,
                               partread_error *err)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_autoptr(PGresult) start = NULL;
    g_autoptr(PGresult) end = NULL;

    g_string_printf(sql, "COPY %s (", rows->table);
    for (size_t i = 0; i < rows->width; i++)
        g_string_append_printf(sql, "%s%s", i > 0 ? ", " : "", rows->names[i]);
    /* Frozen rows show in every snapshot, so that none finds the new table half full. */
    g_string_append_printf(sql, ") FROM STDIN (FORMAT %s%s)", rows->is_packed ? "binary" : "text",
                           rows->is_fresh ? ", FREEZE" : "");
    TRY(pg_send(conn, sql->str, err));
    TRY(pg_next_result(conn, &start, err));
    if (PQresultStatus(start) != PGRES_COPY_IN)
        return pg_fail(conn, start, err);

    TRY(put(conn, packed_header, rows->is_packed ? sizeof packed_header : 0, err));
    TRY(put(conn, rows->data, rows->size, err));
    TRY(put(conn, packed_trailer, rows->is_packed ? sizeof packed_trailer : 0, err));
    TRY(pg_flush(conn, PQputCopyEnd(conn->pg, NULL) == 1, err));
    TRY(pg_next_result(conn, &end, err));
    if (PQresultStatus(end) != PGRES_COMMAND_OK)
        return refuse(conn, end, culprit, err);
    TRY(pg_finish(conn, NULL, err));

    const uint64_t taken = strtoull(PQcmdTuples(end), NULL, 10);
    if (taken != rows->rows)
        return error_input(
            err, "the server took %" PRIu64 " of %" PRIu64 " rows; look for a trigger that drops some", taken,
            rows->rows);
    return PARTREAD_OK;
}

static partread_status load(partread_conn *conn, const partread_load *rows, uint64_t *culprit,
                            partread_error *err)
{
    g_auto(byte_buffer) binary = {0};
    partread_load packed = *rows;

    if (rows->is_packed || !rows->has_exact_types || rows->size > LARGEST_PACKED || !pg_pack(rows, &binary))
        return copy_in(conn, rows, culprit, err);
    packed.data = (const char *)binary.data;
    packed.size = binary.size;
    packed.is_packed = true;
    return copy_in(conn, &packed, culprit, err);
}

const partread_loader pg_loader = {.become_target = become_target,
                                   .begin = begin,
                                   .execute = execute,
                                   .load = load,
                                   .can_pack = pg_can_pack,
                                   .watch = pg_watch};
