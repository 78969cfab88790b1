/* stream.c - read a statement's rows as the server sends them.
 *
 * The text protocol gives each value as the server's own client prints it, but rounds a FLOAT to six
 * digits. A result that has one is read with the binary protocol, where the library makes the text. */
#include "../kit/instants.h"
#include "../kit/pacer.h"
#include "../kit/warnings.h"
#include "mysql_driver.h"

enum {
    FIRST_BUFFER = 512, /* holds the text of any number or date */
    LARGEST_KEPT_BUFFER = 1024 * 1024
};

typedef struct {
    partread_conn *conn;
    partread_receiver *receiver;
    MYSQL_FIELD *columns;
    size_t width;
    partread_field_form *forms;
    partread_field *fields;
    char *room; /* MY_VALUE_ROOM for each column */
    bool has_bits;
    pacer pace;
    bool is_stopping; /* the receiver wants no more, and what still comes is dropped */
} reader;

static void reader_init(reader *read, MYSQL_RES *shape)
{
    read->columns = mysql_fetch_fields(shape);
    read->width = mysql_num_fields(shape);
    read->forms = g_new(partread_field_form, read->width);
    read->fields = g_new(partread_field, read->width);
    read->room = g_malloc_n(read->width, MY_VALUE_ROOM);
    read->pace = pacer_start(read->conn->fd);
    for (size_t i = 0; i < read->width; i++) {
        read->forms[i] = my_form(&read->columns[i]);
        read->has_bits = read->has_bits || read->columns[i].type == MYSQL_TYPE_BIT;
    }
}

static void reader_clear(reader *read)
{
    g_free(read->forms);
    g_free(read->fields);
    g_free(read->room);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reader, reader_clear)

/* Passes the fields on. False once the connection has been cancelled. */
static inline bool take_row(reader *read, size_t bytes)
{
    partread_conn *conn = read->conn;

    for (size_t i = 0; read->has_bits && i < read->width; i++) {
        if (read->columns[i].type == MYSQL_TYPE_BIT && read->fields[i].form != PARTREAD_FIELD_NULL)
            my_write_bits(&read->columns[i], read->room + i * MY_VALUE_ROOM, &read->fields[i]);
    }
    if (!read->is_stopping && !read->receiver->row(read->receiver, read->fields, read->width)) {
        read->is_stopping = true;
        my_start_kill(conn);
    }
    pacer_spend(&read->pace, bytes + read->width + 4);
    if (pacer_is_spent(&read->pace))
        pacer_pause(&read->pace);
    if (conn->base.settings->timeout > 0)
        conn->heard_at = clock_now();
    return !base_is_cancelled(&conn->base);
}

/* The end of the rows and an error look alike until the error number is asked for. */
static partread_status finish(reader *read, MYSQL_STMT *statement, bool has_failed, partread_error *err)
{
    partread_conn *conn = read->conn;
    partread_status status = PARTREAD_OK;

    if (has_failed || base_is_cancelled(&conn->base))
        status = my_error(conn, statement, err);
    else
        conn->is_busy = false;
    return read->is_stopping && !conn->is_lost ? error_cancelled(err) : status;
}

static partread_status read_text(partread_conn *conn, const char *sql, partread_receiver *receiver,
                                 partread_error *err)
{
    g_auto(reader) read = {.conn = conn, .receiver = receiver};
    g_autoptr(MYSQL_RES) result = NULL;

    TRY(my_send(conn, sql, err));
    if (!mysql_read_query_result(conn->mysql))
        result = mysql_use_result(conn->mysql);
    if (result == NULL)
        return my_error(conn, NULL, err);

    reader_init(&read, result);
    for (MYSQL_ROW row; (row = mysql_fetch_row(result)) != NULL;) {
        const unsigned long *sizes = mysql_fetch_lengths(result);
        size_t bytes = 0;
        for (size_t i = 0; i < read.width; i++) {
            read.fields[i] =
                (partread_field){row[i], sizes[i], row[i] != NULL ? read.forms[i] : PARTREAD_FIELD_NULL};
            bytes += sizes[i];
        }
        if (!take_row(&read, bytes))
            break;
    }
    return finish(&read, NULL, mysql_errno(conn->mysql) != 0, err);
}

/* FLOAT(M,D) is stored as it is printed. */
static bool is_rounded_as_text(const MYSQL_FIELD *column)
{
    return column->type == MYSQL_TYPE_FLOAT && column->decimals >= MY_UNFIXED_DECIMALS;
}

typedef struct {
    unsigned long size;
    my_flag is_null;
    my_flag is_cut;
    size_t filled_width; /* that zeros are still to fill it up to */
} arrival;

typedef struct {
    size_t width;
    MYSQL_BIND *binds;
    arrival *arrivals;
    bool has_moved; /* a buffer has, since the library was told of them */
} buffers;

static void resize(buffers *all, size_t column, size_t size)
{
    g_free(all->binds[column].buffer);
    all->binds[column].buffer = g_malloc(size);
    all->binds[column].buffer_length = size;
    all->has_moved = true;
}

/* MariaDB's library gives no text for a floating-point ZEROFILL that is wider than its column. */
static size_t take_zero_fill(MYSQL_FIELD *column)
{
    if ((column->flags & ZEROFILL_FLAG) == 0 ||
        (column->type != MYSQL_TYPE_DOUBLE && column->type != MYSQL_TYPE_FLOAT))
        return 0;
    column->flags &= ~(unsigned int)ZEROFILL_FLAG;
    return MIN(column->length, FIRST_BUFFER);
}

static void buffers_init(buffers *all, const reader *read)
{
    all->width = read->width;
    all->binds = g_new0(MYSQL_BIND, all->width);
    all->arrivals = g_new0(arrival, all->width);
    for (size_t i = 0; i < all->width; i++) {
        all->binds[i].buffer_type =
            is_rounded_as_text(&read->columns[i]) ? MYSQL_TYPE_FLOAT : MYSQL_TYPE_STRING;
        all->binds[i].length = &all->arrivals[i].size;
        all->binds[i].is_null = &all->arrivals[i].is_null;
        all->binds[i].error = &all->arrivals[i].is_cut;
        all->arrivals[i].filled_width = take_zero_fill(&read->columns[i]);
        resize(all, i, FIRST_BUFFER);
    }
}

static void buffers_clear(buffers *all)
{
    for (size_t i = 0; i < all->width; i++)
        g_free(all->binds[i].buffer);
    g_free(all->binds);
    g_free(all->arrivals);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(buffers, buffers_clear)

/* Fills the reader's fields from the row just fetched, and fetches again what did not fit. */
static bool gather(reader *read, MYSQL_STMT *statement, buffers *all, size_t *bytes)
{
    for (size_t i = 0; i < read->width; i++) {
        MYSQL_BIND *bind = &all->binds[i];
        const size_t size = all->arrivals[i].size;

        if (all->arrivals[i].is_null) {
            read->fields[i] = (partread_field){"", 0, PARTREAD_FIELD_NULL};
            continue;
        }
        *bytes += size;
        if (bind->buffer_type == MYSQL_TYPE_FLOAT) {
            my_write_float(*(const float *)bind->buffer, read->room + i * MY_VALUE_ROOM, &read->fields[i]);
            continue;
        }
        if (size > bind->buffer_length) {
            resize(all, i, size + MIN(size, LARGEST_KEPT_BUFFER / 2));
            if (mysql_stmt_fetch_column(statement, bind, (unsigned int)i, 0) != 0)
                return false;
        }
        const size_t width = MAX(size, all->arrivals[i].filled_width);
        if (width > size) {
            char *text = bind->buffer;
            memmove(text + width - size, text, size);
            memset(text, '0', width - size);
        }
        read->fields[i] = (partread_field){bind->buffer, width, read->forms[i]};
    }
    return true;
}

/* A library that is older than VECTOR cannot fetch one, although it travels as any bytes do. The fields of a
 * shape are the statement's own. */
static void take_vectors_for_bytes(MYSQL_RES *shape)
{
    for (unsigned int i = 0; i < mysql_num_fields(shape); i++) {
        MYSQL_FIELD *column = mysql_fetch_field_direct(shape, i);
        if ((int)column->type == MY_TYPE_VECTOR)
            column->type = MYSQL_TYPE_BLOB;
    }
}

static partread_status read_binary(partread_conn *conn, MYSQL_STMT *statement, partread_receiver *receiver,
                                   partread_error *err)
{
    g_auto(reader) read = {.conn = conn, .receiver = receiver};
    g_auto(buffers) all = {0};
    g_autoptr(MYSQL_RES) shape = NULL;

    TRY(my_start(conn, err));
    if (mysql_stmt_execute(statement) == 0)
        shape = mysql_stmt_result_metadata(statement);
    if (shape == NULL)
        return my_error(conn, statement, err);

    take_vectors_for_bytes(shape);
    reader_init(&read, shape);
    buffers_init(&all, &read);
    for (;;) {
        size_t bytes = 0;
        const int code =
            all.has_moved && mysql_stmt_bind_result(statement, all.binds) ? 1 : mysql_stmt_fetch(statement);

        all.has_moved = false;
        if (code != 0 && code != MYSQL_DATA_TRUNCATED)
            return finish(&read, statement, code != MYSQL_NO_DATA, err);
        if (!gather(&read, statement, &all, &bytes) || !take_row(&read, bytes))
            return finish(&read, statement, true, err);
        for (size_t i = 0; bytes > LARGEST_KEPT_BUFFER / 2 && i < all.width; i++) {
            if (all.binds[i].buffer_length > LARGEST_KEPT_BUFFER)
                resize(&all, i, FIRST_BUFFER);
        }
    }
}

static bool needs_binary(MYSQL_RES *shape)
{
    for (unsigned int i = 0; i < mysql_num_fields(shape); i++) {
        if (is_rounded_as_text(mysql_fetch_field_direct(shape, i)))
            return true;
    }
    return false;
}

static partread_status read_prepared(partread_conn *conn, const char *sql, MYSQL_STMT *statement,
                                     MYSQL_RES *shape, partread_receiver *receiver, partread_error *err)
{
    const bool is_binary = needs_binary(shape);
    inquiry server;

    TRY(is_binary ? read_binary(conn, statement, receiver, err) : read_text(conn, sql, receiver, err));
    /* After binary rows, MariaDB's library does not know the count. */
    if (!is_binary && mysql_warning_count(conn->mysql) == 0)
        return PARTREAD_OK;
    TRY(my_inquiry(conn, &server, err));
    return warnings_judge(&server, sql, err);
}

static partread_status read_instants(partread_conn *conn, const char *sql, instant_reader *instants,
                                     partread_error *err)
{
    g_autoptr(MYSQL_STMT) statement = NULL;
    g_autoptr(MYSQL_RES) shape = NULL;
    inquiry server;

    TRY(my_inquiry(conn, &server, err));
    TRY(instant_reader_start(instants, &server, sql, err));
    TRY(my_prepare(conn, instants->sql, &statement, &shape, err));
    return read_prepared(conn, instants->sql, statement, shape, &instants->receiver, err);
}

/* *instants is set if the rows need one. */
static partread_status read_rows(partread_conn *conn, const char *sql, partread_receiver *receiver,
                                 instant_reader **instants, partread_error *err)
{
    g_autoptr(MYSQL_STMT) statement = NULL;
    g_autoptr(MYSQL_RES) shape = NULL;

    TRY(my_prepare(conn, sql, &statement, &shape, err));
    TRY(my_check_header(conn, sql, shape, err));
    for (unsigned int i = 0; !zone_is_utc(&conn->zone) && i < mysql_num_fields(shape); i++) {
        const MYSQL_FIELD *column = mysql_fetch_field_direct(shape, i);
        if (column->type != MYSQL_TYPE_TIMESTAMP)
            continue;
        if (*instants == NULL)
            *instants = instant_reader_new(&conn->zone, mysql_num_fields(shape), receiver);
        instant_reader_add(*instants, i, column->name);
    }
    return *instants != NULL ? read_instants(conn, sql, *instants, err)
                             : read_prepared(conn, sql, statement, shape, receiver, err);
}

partread_status my_read(partread_conn *conn, const char *sql, partread_receiver *receiver,
                        partread_error *err)
{
    g_autoptr(instant_reader) instants = NULL;
    /* MySQL does not describe this one when it is prepared. */
    partread_status status = g_str_has_prefix(sql, "SHOW CREATE TABLE ")
                                 ? my_execute(conn, sql, receiver, err)
                                 : read_rows(conn, sql, receiver, &instants, err);

    if (conn->killer != NULL && !conn->is_lost) {
        TRY(my_finish_kill(conn, err));
        status = error_cancelled(err);
    }
    return instants != NULL ? instant_reader_end(instants, status, err) : status;
}
