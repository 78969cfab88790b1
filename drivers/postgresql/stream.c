/* stream.c - read a statement's rows: as the server's own CSV where the receiver takes it, or else
 * as fields. */
#include "../common/pacer.h"
#include "postgresql.h"

enum {
    BLOCK_TARGET = 256 * 1024,
    BLOCK_ROOM = BLOCK_TARGET + 64 * 1024,
    MESSAGE_OVERHEAD = 5 /* a type and a length */
};

/* A slow query's rows are passed on after this long, although they do not fill a block. */
static const double HOLD_SECONDS = 0.2;

typedef struct {
    size_t size;  /* bytes in the connection's block */
    size_t whole; /* how many of them are whole lines */
    uint64_t rows;
    double since;
} filling;

/* libpq does not say whether a line that filled the buffer goes on. */
static bool is_whole_line(const char *line, size_t size)
{
    size_t quotes = 0;

    for (size_t i = 0; i < size; i++)
        quotes += line[i] == '"';
    return quotes % 2 == 0 && line[size - 1] == '\n';
}

static void resize_block(partread_conn *conn, size_t size)
{
    if (conn->block_size != size)
        conn->block = g_realloc(conn->block, size);
    conn->block_size = size;
}

static bool deliver(partread_conn *conn, filling *block, partread_receiver *receiver)
{
    const bool wants_more =
        block->rows == 0 || receiver->csv(receiver, conn->block, block->size, block->rows);

    *block = (filling){.since = clock_now()};
    resize_block(conn, BLOCK_ROOM);
    return wants_more;
}

static partread_status pass_lines(partread_conn *conn, partread_receiver *receiver, partread_error *err)
{
    pacer pace = pacer_start(PQsocket(conn->pg));
    filling block = {.since = clock_now()};
    bool is_dry = false; /* the last read completed no line */

    resize_block(conn, BLOCK_ROOM);
    for (;;) {
        /* Unlike PQgetCopyData, this allocates nothing for each row. */
        const size_t room = MIN(conn->block_size - block.size, (size_t)G_MAXINT);
        const int size = PQgetlineAsync(conn->pg, conn->block + block.size, (int)room);
        if (size < 0)
            break;

        if (size == 0) {
            if (!is_dry && pacer_is_spent(&pace))
                is_dry = !pacer_pause(&pace);
            if (is_dry && clock_now() - block.since > HOLD_SECONDS && !deliver(conn, &block, receiver))
                return pg_stop(conn, err);
            TRY(pg_receive(conn, is_dry, err));
            is_dry = true;
            continue;
        }

        is_dry = false;
        pacer_spend(&pace, (size_t)size + MESSAGE_OVERHEAD);
        block.size += (size_t)size;
        if ((size_t)size == room && !is_whole_line(conn->block + block.whole, block.size - block.whole)) {
            resize_block(conn, conn->block_size * 2);
            continue;
        }
        block.whole = block.size;
        block.rows++;
        if (block.size >= BLOCK_TARGET && !deliver(conn, &block, receiver))
            return pg_stop(conn, err);
    }

    /* An error ends the lines just as success does. */
    TRY(pg_finish(conn, NULL, err));
    return deliver(conn, &block, receiver) ? PARTREAD_OK : error_cancelled(err);
}

static partread_status read_csv(partread_conn *conn, const char *sql, partread_receiver *receiver,
                                partread_error *err)
{
    g_autofree char *delimiter = pg_quote((const char[]){receiver->csv_delimiter, '\0'});
    g_autofree char *null = pg_quote(receiver->csv_null != NULL ? receiver->csv_null : "");
    g_autofree char *copy =
        g_strdup_printf("COPY (%s\n) TO STDOUT (FORMAT csv, DELIMITER %s, NULL %s)", sql, delimiter, null);
    g_autoptr(PGresult) start = NULL;

    /* The extended protocol refuses a second statement. */
    TRY(pg_flush(conn, PQsendQueryParams(conn->pg, copy, 0, NULL, NULL, NULL, NULL, 0), err));
    TRY(pg_next_result(conn, &start, err));
    if (PQresultStatus(start) != PGRES_COPY_OUT)
        return pg_fail(conn, start, err);
    return pass_lines(conn, receiver, err);
}

/* Decodes \x and hex digits in place. */
static size_t decode_bytea(char *text, size_t size)
{
    size_t bytes = 0;

    for (size_t i = 2; i + 1 < size; i += 2)
        text[bytes++] = (char)(g_ascii_xdigit_value(text[i]) * 16 + g_ascii_xdigit_value(text[i + 1]));
    return bytes;
}

static bool pass_row(const PGresult *row, partread_field *fields, partread_receiver *receiver)
{
    const int width = PQnfields(row);

    for (int i = 0; i < width; i++) {
        char *text = PQgetvalue(row, 0, i);
        const size_t size = (size_t)PQgetlength(row, 0, i);
        const partread_field_form form =
            PQgetisnull(row, 0, i) ? PARTREAD_FIELD_NULL : pg_form(PQftype(row, i));
        fields[i] =
            (partread_field){text, form == PARTREAD_FIELD_BINARY ? decode_bytea(text, size) : size, form};
    }
    return receiver->row(receiver, fields, (size_t)width);
}

static partread_status read_fields(partread_conn *conn, const char *sql, partread_receiver *receiver,
                                   partread_error *err)
{
    g_autofree partread_field *fields = NULL;
    const int queued = PQsendQueryParams(conn->pg, sql, 0, NULL, NULL, NULL, NULL, 0);

    TRY(pg_flush(conn, queued && PQsetSingleRowMode(conn->pg), err));
    for (;;) {
        g_autoptr(PGresult) result = NULL;
        TRY(pg_next_result(conn, &result, err));

        const ExecStatusType status = PQresultStatus(result);
        if (status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE)
            return pg_fail(conn, result, err);
        if (status != PGRES_SINGLE_TUPLE)
            return pg_finish(conn, NULL, err);
        if (fields == NULL)
            fields = g_new(partread_field, (size_t)PQnfields(result) + 1);
        if (!pass_row(result, fields, receiver))
            return pg_stop(conn, err);
    }
}

partread_status pg_read(partread_conn *conn, const char *sql, partread_receiver *receiver,
                        partread_error *err)
{
    TRY(pg_check_usable(conn, err));
    return receiver->csv != NULL ? read_csv(conn, sql, receiver, err) : read_fields(conn, sql, receiver, err);
}
