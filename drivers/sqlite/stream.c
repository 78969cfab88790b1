/* stream.c - run statements, and turn their values into text. */
#include "sqlite.h"

/* A row that cannot be typed costs what this many typed ones gain. Where such rows are common, all go as
 * text. */
#define MISFIT_COST INT64_C(8)

static char *write_integer(int64_t value, char *end)
{
    char *start = number_write_unsigned(value < 0 ? -(uint64_t)value : (uint64_t)value, end);

    if (value < 0)
        *--start = '-';
    return start;
}

bool lite_field(sqlite3_value *value, char room[NUMBER_ROOM], partread_field *field)
{
    char *const end = room + NUMBER_ROOM;

    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
        field->data = write_integer(sqlite3_value_int64(value), end);
        break;
    case SQLITE_FLOAT:
        field->data = number_write_real(sqlite3_value_double(value), end);
        break;
    case SQLITE_TEXT:
        field->form = PARTREAD_FIELD_TEXT;
        field->data = (const char *)sqlite3_value_text(value);
        field->size = (size_t)sqlite3_value_bytes(value);
        return field->data != NULL;
    case SQLITE_BLOB:
        field->form = PARTREAD_FIELD_BINARY;
        field->size = (size_t)sqlite3_value_bytes(value);
        field->data = field->size > 0 ? sqlite3_value_blob(value) : "";
        return field->data != NULL;
    default:
        *field = (partread_field){"", 0, PARTREAD_FIELD_NULL};
        return true;
    }
    field->form = PARTREAD_FIELD_NUMBER;
    field->size = (size_t)(end - field->data);
    return true;
}

static partread_status start(partread_conn *conn, partread_error *err)
{
    conn->has_news = true;
    conn->timed_out = false;
    return base_is_cancelled(&conn->base) ? error_cancelled(err) : PARTREAD_OK;
}

partread_status lite_execute(partread_conn *conn, const char *sql, partread_error *err)
{
    TRY(start(conn, err));
    return sqlite3_exec(conn->db, sql, NULL, NULL, NULL) == SQLITE_OK ? PARTREAD_OK : lite_error(conn, err);
}

static partread_status prepare(partread_conn *conn, const char *sql, sqlite3_stmt **out, const char **rest,
                               partread_error *err)
{
    TRY(start(conn, err));
    return sqlite3_prepare_v2(conn->db, sql, -1, out, rest) == SQLITE_OK ? PARTREAD_OK
                                                                         : lite_error(conn, err);
}

partread_status lite_prepare(partread_conn *conn, const char *sql, sqlite3_stmt **out, partread_error *err)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    g_autoptr(sqlite3_stmt) second = NULL;
    const char *rest = NULL;

    TRY(prepare(conn, sql, &statement, &rest, err));
    if (statement == NULL || !sqlite3_stmt_readonly(statement) || sqlite3_column_count(statement) == 0)
        return error_input(err, "the statement is not a SELECT; partread only reads");
    if (*rest != '\0' && (prepare(conn, rest, &second, NULL, err) != PARTREAD_OK || second != NULL))
        return error_input(err, "the SQL has more than one statement; give one SELECT");
    *out = g_steal_pointer(&statement);
    return PARTREAD_OK;
}

partread_status lite_step(partread_conn *conn, sqlite3_stmt *statement, bool *has_row, partread_error *err)
{
    conn->has_news = true;

    const int code = sqlite3_step(statement);
    *has_row = code == SQLITE_ROW;
    return *has_row || code == SQLITE_DONE ? PARTREAD_OK : lite_error(conn, err);
}

/* One call for each value, where sqlite3_column_* would take three, each with its checks. The value is
 * unprotected, which matters only if threads share a connection. */
static inline bool read_fields(sqlite3_stmt *statement, int width, char *room, partread_field *fields)
{
    for (int i = 0; i < width; i++) {
        if (!lite_field(sqlite3_column_value(statement, i), room + i * NUMBER_ROOM, &fields[i]))
            return false;
    }
    return true;
}

partread_status lite_read(partread_conn *conn, const char *sql, partread_receiver *receiver,
                          partread_error *err)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    bool has_row = false;

    /* The first step prepares the statement again if the schema has changed. */
    TRY(lite_prepare(conn, sql, &statement, err));
    TRY(lite_step(conn, statement, &has_row, err));
    TRY(lite_check_header(conn, sql, statement, err));

    const int width = sqlite3_column_count(statement);
    g_autofree partread_field *fields = g_new(partread_field, (size_t)width);
    g_autofree char *room = g_malloc_n((size_t)width, NUMBER_ROOM);
    g_autoptr(lite_batch) typed = lite_batch_new(statement, receiver);
    for (int64_t credit = MISFIT_COST * PARTREAD_BLOCK_ROWS; has_row;) {
        const bool tries_typed = typed != NULL && credit > 0;
        const bool is_typed = tries_typed && lite_batch_add(typed, statement);
        credit += is_typed ? 1 : -MISFIT_COST;
        if (tries_typed && (!is_typed || lite_batch_is_full(typed)) && !lite_batch_send(typed))
            return error_cancelled(err);
        if (!is_typed && !read_fields(statement, width, room, fields))
            return error_system(err, PARTREAD_CAUSE_OTHER, "out of memory");
        if ((!is_typed && !receiver->row(receiver, fields, (size_t)width)) || base_is_cancelled(&conn->base))
            return error_cancelled(err);
        TRY(lite_step(conn, statement, &has_row, err));
    }
    return typed == NULL || lite_batch_send(typed) ? PARTREAD_OK : error_cancelled(err);
}

partread_status lite_query(partread_conn *conn, rowset *rows, partread_error *err, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    if (sql == NULL)
        return error_system(err, PARTREAD_CAUSE_OTHER, "out of memory");

    rowset_clear(rows);
    const partread_status status = lite_read(conn, sql, &rows->receiver, err);
    sqlite3_free(sql);
    return status;
}
