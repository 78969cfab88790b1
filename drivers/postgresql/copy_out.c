/* copy_out.c - run COPY TO STDOUT, and hand its rows over in blocks. */
#include "../kit/pacer.h"
#include "base/bytes.h"
#include "postgresql.h"

enum {
    BLOCK_TARGET = 256 * 1024,
    BLOCK_ROOM = BLOCK_TARGET + 64 * 1024,
    BLOCK_ROWS = 8192,
    MESSAGE_OVERHEAD = 5, /* a type and a length */
    BINARY_HEADER = 19
};

/* A slow query's rows are passed on after this long, although they do not fill a block. */
static const double HOLD_SECONDS = 0.2;

typedef struct {
    partread_conn *conn;
    const pg_copy *copy;
    size_t size; /* bytes in the connection's block; those past the last row are part of the next */
    size_t rows;
    size_t starts[BLOCK_ROWS + 1];
    double since;
    bool awaits_header;
} block_reader;

static bool is_whole_csv(const char *line, size_t size)
{
    size_t quotes = 0;

    for (size_t i = 0; i < size; i++)
        quotes += line[i] == '"';
    return quotes % 2 == 0 && line[size - 1] == '\n';
}

static bool is_whole_binary(const char *row, size_t size)
{
    size_t at = sizeof(int16_t);

    if (size < at)
        return false;
    for (int16_t left = (int16_t)load_be16(row); left > 0; left--) {
        if (at + sizeof(int32_t) > size)
            return false;
        at += sizeof(int32_t) + (size_t)MAX((int32_t)load_be32(row + at), 0);
    }
    return at <= size;
}

/* libpq does not say whether a row that filled the buffer goes on. */
static bool is_whole(pg_copy_format format, const char *row, size_t size)
{
    return format == PG_COPY_BINARY ? is_whole_binary(row, size)
           : format == PG_COPY_CSV  ? is_whole_csv(row, size)
                                    : row[size - 1] == '\n';
}

static void resize_block(partread_conn *conn, size_t size)
{
    if (conn->block_size != size)
        conn->block = g_realloc(conn->block, size + PG_BLOCK_PADDING);
    conn->block_size = size;
}

static bool deliver(block_reader *block)
{
    const pg_block rows = {block->conn->block, block->starts, block->rows};

    memset(rows.data + block->size, 0, PG_BLOCK_PADDING);
    const bool wants_more = rows.count == 0 || block->copy->take(block->copy->context, &rows);
    block->size = block->rows = block->starts[0] = 0;
    block->since = clock_now();
    resize_block(block->conn, BLOCK_ROOM);
    return wants_more;
}

/* Counts the row that the latest bytes end, if they end one. */
static inline void take_bytes(block_reader *block, size_t size, bool may_go_on)
{
    partread_conn *conn = block->conn;
    const pg_copy_format format = block->copy->format;

    block->size += size;
    if (G_UNLIKELY(block->awaits_header)) {
        block->starts[0] = MIN(size, BINARY_HEADER);
        block->awaits_header = false;
    }
    const char *row = conn->block + block->starts[block->rows];
    const size_t row_size = block->size - block->starts[block->rows];
    if (G_UNLIKELY(may_go_on) && !is_whole(format, row, row_size))
        resize_block(conn, conn->block_size * 2);
    else if (format == PG_COPY_BINARY && (row_size < sizeof(int16_t) || (int16_t)load_be16(row) < 0))
        block->size -= row_size; /* the trailer */
    else
        block->starts[++block->rows] = block->size;
}

static bool is_full(const block_reader *block)
{
    return block->size == block->starts[block->rows] &&
           (block->size >= BLOCK_TARGET || block->rows == BLOCK_ROWS);
}

static partread_status pass_rows(block_reader *block, partread_error *err)
{
    partread_conn *conn = block->conn;
    pacer pace = pacer_start(PQsocket(conn->pg));
    bool is_dry = false; /* the last read completed no row */

    resize_block(conn, BLOCK_ROOM);
    for (;;) {
        /* Unlike PQgetCopyData, this allocates nothing for each row. */
        const size_t room = MIN(conn->block_size - block->size, (size_t)G_MAXINT);
        const int size = PQgetlineAsync(conn->pg, conn->block + block->size, (int)room);
        if (size < 0)
            break;

        if (size == 0) {
            if (!is_dry && pacer_is_spent(&pace))
                is_dry = !pacer_pause(&pace);
            if (is_dry && clock_now() - block->since > HOLD_SECONDS && !deliver(block))
                return pg_stop(conn, err);
            TRY(pg_receive(conn, is_dry, err));
            is_dry = true;
            continue;
        }

        is_dry = false;
        pacer_spend(&pace, (size_t)size + MESSAGE_OVERHEAD);
        take_bytes(block, (size_t)size, (size_t)size == room);
        if (is_full(block) && !deliver(block))
            return pg_stop(conn, err);
    }

    /* An error ends the rows just as success does. */
    TRY(pg_finish(conn, NULL, err));
    return deliver(block) ? PARTREAD_OK : error_cancelled(err);
}

partread_status pg_copy_out(partread_conn *conn, const char *sql, const pg_copy *copy, partread_error *err)
{
    static const char *const formats[] = {
        [PG_COPY_TEXT] = "text", [PG_COPY_CSV] = "csv", [PG_COPY_BINARY] = "binary"};
    g_autofree char *statement = g_strdup_printf("COPY (%s\n) TO STDOUT (FORMAT %s%s)", sql,
                                                 formats[copy->format], copy->options ? copy->options : "");
    g_autoptr(PGresult) start = NULL;

    TRY(pg_check_usable(conn, err));
    /* The extended protocol refuses a second statement. */
    TRY(pg_flush(conn, PQsendQueryParams(conn->pg, statement, 0, NULL, NULL, NULL, NULL, 0), err));
    TRY(pg_next_result(conn, &start, err));
    if (PQresultStatus(start) != PGRES_COPY_OUT)
        return pg_fail(conn, start, err);

    g_autofree block_reader *block = g_new0(block_reader, 1);
    block->conn = conn;
    block->copy = copy;
    block->since = clock_now();
    block->awaits_header = copy->format == PG_COPY_BINARY;
    return pass_rows(block, err);
}
