/* load.c - MySQL as a target: LOAD DATA from memory where the server allows it, and else INSERT.
 *
 * LOAD DATA turns errors into warnings and goes on, so any warning fails the load. */
#include "mysql_driver.h"

#include <inttypes.h>

#define FILE_NAME "partread-rows"

enum {
    INSERT_BYTES = 1024 * 1024,
    PACKET_SLACK = 1024,
    HEX_MARK = 3,
    UNSAFE_FOR_BINARY_LOG = 1592 /* says nothing about the rows */
};

static partread_status become_target(partread_conn *conn, partread_server *server, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    /* Only the server's stand on zero dates is kept. Without NO_AUTO_VALUE_ON_ZERO, a key of 0 would change.
     * None of these may need a privilege, as max_error_count does. */
    TRY(my_query(
        conn, NULL, err,
        "SET SESSION time_zone = '+00:00', sql_notes = 1, sql_safe_updates = 0,"
        " sql_mode = CONCAT_WS(',', 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION',"
        " IF(FIND_IN_SET('NO_ZERO_DATE', @@sql_mode), 'NO_ZERO_DATE', NULL),"
        " IF(FIND_IN_SET('NO_ZERO_IN_DATE', @@sql_mode), 'NO_ZERO_IN_DATE', NULL))"));
    const double patience = ceil(conn->base.settings->lock_timeout);
    if (patience > 0)
        TRY(my_query(conn, NULL, err, "SET SESSION lock_wait_timeout = %.0f, innodb_lock_wait_timeout = %.0f",
                     patience, patience));
    TRY(my_query(conn, rows, err, "SELECT @@local_infile, @@max_allowed_packet"));
    conn->syntax = PARTREAD_SYNTAX_BACKSLASH_ESCAPES | PARTREAD_SYNTAX_DOUBLE_QUOTED_STRINGS;
    conn->takes_files = rowset_number(rows, 0, 0) != 0;
    conn->largest_statement = (size_t)rowset_number(rows, 0, 1) - PACKET_SLACK;
    *server = (partread_server){.dialect = "mysql", .syntax = conn->syntax};
    return PARTREAD_OK;
}

static partread_status begin(partread_conn *conn, partread_error *err)
{
    if ((conn->mysql->server_status & SERVER_STATUS_IN_TRANS) != 0)
        return PARTREAD_OK;
    return my_query(conn, NULL, err, "START TRANSACTION");
}

static void find_culprit(const partread_error *err, uint64_t before, uint64_t *culprit)
{
    const char *mention = g_strrstr(err->message, " at row ");

    if (mention != NULL)
        *culprit = before + strtoull(mention + strlen(" at row "), NULL, 10);
}

/* The server refused a value, such as bad JSON, and took the statement back, but did not say in which row. */
static bool hides_culprit(const partread_error *err, uint64_t culprit)
{
    return culprit == 0 && err->status == PARTREAD_ERR_INPUT && g_str_has_prefix(err->sqlstate, "22");
}

static partread_status run_rows(partread_conn *conn, const char *sql, uint64_t count, partread_error *err)
{
    enum { LEVEL, CODE, MESSAGE };
    g_autoptr(rowset) warnings = rowset_new();

    TRY(my_send(conn, sql, err));
    if (mysql_read_query_result(conn->mysql))
        return my_error(conn, NULL, err);
    conn->is_busy = false;

    const uint64_t taken = mysql_affected_rows(conn->mysql);
    const unsigned int raised = mysql_warning_count(conn->mysql);
    if (raised > 0)
        TRY(my_query(conn, warnings, err, "SHOW WARNINGS"));
    for (size_t i = 0; i < warnings->count; i++) {
        if (rowset_number(warnings, i, CODE) != UNSAFE_FOR_BINARY_LOG)
            return error_input(err, "%s", rowset_text(warnings, i, MESSAGE));
    }
    if (warnings->count < raised)
        return error_input(
            err,
            "the server warned of a row, but did not keep the warning's text; raise its max_error_count");
    if (taken != count)
        return error_input(err, "the server took %" PRIu64 " of %" PRIu64 " rows", taken, count);
    return PARTREAD_OK;
}

typedef struct {
    const char *at, *end;
} offer;

/* Whatever name the server asks for, it gets these rows or nothing. */
static int open_offer(void **context, const char *name, void *rows)
{
    *context = rows;
    return strcmp(name, FILE_NAME) != 0;
}

static int read_offer(void *context, char *buffer, unsigned int room)
{
    offer *rest = context;
    const size_t size = MIN(room, (size_t)(rest->end - rest->at));

    memcpy(buffer, rest->at, size);
    rest->at += size;
    return (int)size;
}

static bool is_type(const partread_load *rows, size_t column, partread_type_id id)
{
    return rows->columns[column].value_type.id == id;
}

static partread_status load_data(partread_conn *conn, const partread_load *rows, uint64_t *culprit,
                                 partread_error *err)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_autoptr(GString) sets = g_string_new(NULL);
    offer rest = {rows->data, rows->data + rows->size};

    g_string_printf(sql, "LOAD DATA LOCAL INFILE '" FILE_NAME "' INTO TABLE %s CHARACTER SET utf8mb4 (",
                    rows->table);
    for (size_t i = 0; i < rows->width; i++) {
        g_string_append(sql, i > 0 ? ", " : "");
        if (!is_type(rows, i, PARTREAD_TYPE_BINARY) && !is_type(rows, i, PARTREAD_TYPE_BITS)) {
            g_string_append(sql, rows->names[i]);
            continue;
        }
        g_string_append_printf(sql, "@v%zu", i);
        g_string_append_printf(sets, "%s %s = ", sets->len > 0 ? "," : " SET", rows->names[i]);
        if (is_type(rows, i, PARTREAD_TYPE_BITS))
            g_string_append_printf(sets, "CAST(CONV(@v%zu, 2, 10) AS UNSIGNED)", i);
        else
            g_string_append_printf(sets, "UNHEX(SUBSTRING(@v%zu, 3))", i);
    }
    /* After a SET, MariaDB takes a 0 for a request to count, unless that column is among those set. */
    for (size_t i = 0; sets->len > 0 && i < rows->width; i++) {
        const partread_type *type = &rows->columns[i].value_type;
        if (type->is_not_null && type->id >= PARTREAD_TYPE_INT8 && type->id <= PARTREAD_TYPE_FLOAT64)
            g_string_append_printf(sets, ", %s = %s", rows->names[i], rows->names[i]);
    }
    g_string_append_printf(sql, ")%s", sets->str);

    my_serve_file(conn->mysql, open_offer, read_offer, &rest);
    const partread_status status = run_rows(conn, sql->str, rows->rows, err);
    my_serve_file(conn->mysql, NULL, NULL, NULL);
    if (status != PARTREAD_OK)
        find_culprit(err, 0, culprit);
    return status;
}

/* A line's escapes are those of a string too. Returns the next line. */
static const char *append_values(GString *sql, const partread_load *rows, const char *at)
{
    for (size_t i = 0; i < rows->width; i++) {
        const char *end =
            memchr(at, i + 1 < rows->width ? '\t' : '\n', (size_t)(rows->data + rows->size - at));
        g_string_append_c(sql, i > 0 ? ',' : '(');
        if (at[0] == '\\' && at[1] == 'N') {
            g_string_append(sql, "NULL");
        } else {
            const bool is_hex = is_type(rows, i, PARTREAD_TYPE_BINARY);
            g_string_append(sql, is_hex ? "X'" : is_type(rows, i, PARTREAD_TYPE_BITS) ? "b'" : "'");
            at += is_hex ? HEX_MARK : 0;
            for (const char *quote; (quote = memchr(at, '\'', (size_t)(end - at))) != NULL; at = quote + 1)
                g_string_append(g_string_append_len(sql, at, quote - at), "''");
            g_string_append_c(g_string_append_len(sql, at, end - at), '\'');
        }
        at = end + 1;
    }
    g_string_append(sql, "),");
    return at;
}

static partread_status insert(partread_conn *conn, const partread_load *rows, uint64_t *culprit,
                              partread_error *err)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    const char *at = rows->data;

    g_string_printf(sql, "INSERT INTO %s (", rows->table);
    for (size_t i = 0; i < rows->width; i++)
        g_string_append_printf(sql, "%s%s", rows->names[i], i + 1 < rows->width ? ", " : ") VALUES ");
    const size_t head = sql->len;

    for (uint64_t done = 0, count = 0, most = rows->rows; done < rows->rows; done += count) {
        const char *start = at;
        g_string_truncate(sql, head);
        for (count = 0; count < MIN(most, rows->rows - done) && sql->len < INSERT_BYTES; count++) {
            const size_t before = sql->len;
            const char *next = append_values(sql, rows, at);
            if (sql->len > conn->largest_statement) {
                g_string_truncate(sql, before);
                break;
            }
            at = next;
        }
        if (count == 0) {
            *culprit = done + 1;
            return error_input(err, "the row is larger than the server's max_allowed_packet; raise that, or "
                                    "turn local_infile on");
        }
        if (run_rows(conn, g_string_truncate(sql, sql->len - 1)->str, count, err) == PARTREAD_OK)
            continue;
        find_culprit(err, done, culprit);
        if (hides_culprit(err, *culprit) && count == 1)
            *culprit = done + 1;
        if (!hides_culprit(err, *culprit))
            return err->status;
        /* Ever smaller statements close in on it. */
        most = count / 2;
        count = 0;
        at = start;
    }
    return PARTREAD_OK;
}

static partread_status load(partread_conn *conn, const partread_load *rows, uint64_t *culprit,
                            partread_error *err)
{
    if (conn->takes_files) {
        const partread_status status = load_data(conn, rows, culprit, err);
        if (status == PARTREAD_OK || !hides_culprit(err, *culprit))
            return status;
    }
    return insert(conn, rows, culprit, err);
}

const partread_loader my_loader = {
    .become_target = become_target, .begin = begin, .execute = my_execute, .load = load};
