/* load.c - SQLite as a target: a prepared INSERT, inside one transaction. */
#include "base/row/row_text.h"
#include "base/value/numeral.h"
#include "sqlite.h"

static partread_status become_target(G_GNUC_UNUSED partread_conn *conn, partread_server *server,
                                     G_GNUC_UNUSED partread_error *err)
{
    *server = (partread_server){.dialect = "sqlite", .capabilities = PARTREAD_SERVER_TAGS_VALUES};
    return PARTREAD_OK;
}

/* Without a write-ahead log, a lesser lock would have to wait for readers again and again. */
static partread_status begin(partread_conn *conn, partread_error *err)
{
    return sqlite3_get_autocommit(conn->db) ? lite_execute(conn, "BEGIN EXCLUSIVE", err) : PARTREAD_OK;
}

static partread_status execute(partread_conn *conn, const char *sql, partread_receiver *receiver,
                               partread_error *err)
{
    return receiver != NULL ? lite_read(conn, sql, receiver, err) : lite_execute(conn, sql, err);
}

/* SQLite's own reading of a long fraction can be off by one place. */
static int bind_number(sqlite3_stmt *statement, int place, const partread_field *value)
{
    numeral number;
    uint64_t magnitude = 0;
    const bool is_whole = numeral_read(value->data, value->size, &number) == NUMERAL_FINITE &&
                          memchr(value->data, '.', value->size) == NULL &&
                          numeral_magnitude(&number, &magnitude);

    if (is_whole && magnitude <= (uint64_t)INT64_MAX + number.is_negative)
        return sqlite3_bind_int64(statement, place, (int64_t)(number.is_negative ? -magnitude : magnitude));
    return sqlite3_bind_double(statement, place, numeral_double(value->data, value->size));
}

static int bind(sqlite3_stmt *statement, int place, const partread_field *value)
{
    switch (value->form) {
    case PARTREAD_FIELD_NUMBER:
        return bind_number(statement, place, value);
    case PARTREAD_FIELD_TEXT:
        return sqlite3_bind_text64(statement, place, value->data, value->size, SQLITE_STATIC, SQLITE_UTF8);
    case PARTREAD_FIELD_BINARY:
        return sqlite3_bind_blob64(statement, place, value->data, value->size, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, place);
    }
}

static partread_status load(partread_conn *conn, const partread_load *rows, uint64_t *culprit,
                            partread_error *err)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autofree partread_field *fields = g_new(partread_field, rows->width);
    g_autoptr(sqlite3_stmt) statement = NULL;
    const char *at = rows->data;
    bool has_row = false;

    /* A table's own ON CONFLICT clause would drop rows unseen. */
    g_string_printf(sql, "INSERT OR ABORT INTO %s (", rows->table);
    for (size_t i = 0; i < rows->width; i++)
        g_string_append_printf(sql, "%s%s", rows->names[i], i + 1 < rows->width ? ", " : ") VALUES (");
    for (size_t i = 0; i < rows->width; i++)
        g_string_append(sql, i + 1 < rows->width ? "?, " : "?)");
    if (sqlite3_prepare_v2(conn->db, sql->str, -1, &statement, NULL) != SQLITE_OK)
        return lite_error(conn, err);

    for (*culprit = 1; *culprit <= rows->rows; ++*culprit) {
        row_text_read(&at, rows->data + rows->size, true, fields, rows->width, scratch);
        for (size_t i = 0; i < rows->width; i++) {
            if (bind(statement, (int)i + 1, &fields[i]) != SQLITE_OK)
                return lite_error(conn, err);
        }
        TRY(lite_step(conn, statement, &has_row, err));
        sqlite3_reset(statement);
        if (sqlite3_changes(conn->db) == 0)
            return error_input(err, "the row was not taken; look for a trigger that drops some");
    }
    return PARTREAD_OK;
}

const partread_loader lite_loader = {
    .become_target = become_target, .begin = begin, .execute = execute, .load = load};
