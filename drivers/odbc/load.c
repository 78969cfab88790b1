/* load.c - an ODBC target: one INSERT with arrays of parameters for each run of rows. */
#include "base/bytes.h"
#include "base/row/row_text.h"
#include "base/value/numeral.h"
#include "odbc.h"

enum { MOST_ROWS = 2000, MOST_BYTES = 4 << 20, ALIGNMENT = 8 };

/* Rows that can share arrays: each column has one C type, and a width that holds its longest value. */
typedef struct {
    partread_conn *conn;
    const partread_load *load;
    rowset *rows;
    odbc_parameter *columns; /* c_type is 0 while there have been only NULLs */
    bool sends_wide;
} run;

static partread_status become_target(partread_conn *conn, partread_server *server, partread_error *err)
{
    *server = conn->server;
    if (profile_entry(conn, "insert", NULL) == NULL)
        return error_input(err,
                           "the dialect %s only reads; load a PostgreSQL, MySQL or SQLite database, or give "
                           "it insert and [load] with --templates",
                           conn->server.dialect);
    return PARTREAD_OK;
}

/* Not at the commit itself, whose success nothing may hide. */
static partread_status leave_transaction(partread_conn *conn, partread_error *err)
{
    if (!conn->has_ended_transaction)
        return PARTREAD_OK;
    conn->has_ended_transaction = false;
    return odbc_run(conn, "write.end", NULL, NULL, err);
}

static partread_status begin(partread_conn *conn, partread_error *err)
{
    conn->has_ended_transaction = false;
    if (!conn->is_in_transaction)
        TRY(odbc_run(conn, "write.begin", NULL, NULL, err));
    conn->is_in_transaction = true;
    return PARTREAD_OK;
}

static partread_status execute(partread_conn *conn, const char *sql, partread_receiver *receiver,
                               partread_error *err)
{
    TRY(leave_transaction(conn, err));
    TRY(receiver != NULL && conn->tags_values ? odbc_read(conn, sql, receiver, err)
                                              : odbc_execute(conn, sql, receiver, err));
    if (strcmp(sql, "COMMIT") == 0 || strcmp(sql, "ROLLBACK") == 0) {
        conn->has_ended_transaction = conn->is_in_transaction;
        conn->is_in_transaction = false;
    }
    return PARTREAD_OK;
}

static bool read_integer(const partread_field *value, int64_t *out)
{
    numeral number;
    uint64_t magnitude = 0;

    if (numeral_read(value->data, value->size, &number) != NUMERAL_FINITE ||
        memchr(value->data, '.', value->size) != NULL || !numeral_magnitude(&number, &magnitude) ||
        magnitude > (uint64_t)INT64_MAX + number.is_negative)
        return false;
    *out = (int64_t)(number.is_negative ? -magnitude : magnitude);
    return true;
}

/* Numbers have a form of their own only where the values are tagged. Elsewhere the server reads their text.
 */
static odbc_parameter shape_of(const run *r, const partread_field *value)
{
    const size_t room = (value->size / ALIGNMENT + 1) * ALIGNMENT;
    int64_t unused = 0;

    switch (value->form) {
    case PARTREAD_FIELD_NULL:
        return (odbc_parameter){.width = ALIGNMENT};
    case PARTREAD_FIELD_NUMBER:
        return read_integer(value, &unused) ? (odbc_parameter){.c_type = SQL_C_SBIGINT,
                                                               .sql_type = SQL_BIGINT,
                                                               .width = sizeof(int64_t)}
                                            : (odbc_parameter){.c_type = SQL_C_DOUBLE,
                                                               .sql_type = SQL_DOUBLE,
                                                               .width = sizeof(double)};
    case PARTREAD_FIELD_BINARY:
        return (odbc_parameter){.c_type = SQL_C_BINARY, .sql_type = SQL_VARBINARY, .width = room};
    default:
        return r->sends_wide ? (odbc_parameter){.c_type = SQL_C_WCHAR,
                                                .sql_type = SQL_WVARCHAR,
                                                .width = room * sizeof(SQLWCHAR)}
                             : (odbc_parameter){.c_type = SQL_C_CHAR, .sql_type = SQL_VARCHAR, .width = room};
    }
}

static bool fits(const run *r, const partread_field *fields)
{
    size_t row_width = 0;

    for (size_t i = 0; i < r->load->width; i++) {
        const odbc_parameter shape = shape_of(r, &fields[i]);
        if (shape.c_type != 0 && r->columns[i].c_type != 0 && shape.c_type != r->columns[i].c_type)
            return false;
        row_width += MAX(shape.width, r->columns[i].width);
    }
    return r->rows->count < MOST_ROWS && row_width * (r->rows->count + 1) <= MOST_BYTES;
}

static void add_row(run *r, const partread_field *fields)
{
    for (size_t i = 0; i < r->load->width; i++) {
        const odbc_parameter shape = shape_of(r, &fields[i]);
        const size_t width = MAX(shape.width, r->columns[i].width);
        if (shape.c_type != 0)
            r->columns[i] = shape;
        r->columns[i].width = width;
    }
    r->rows->receiver.row(&r->rows->receiver, fields, r->load->width);
}

/* False for text that is not UTF-8. */
static bool put_value(const odbc_parameter *column, size_t row, const partread_field *value)
{
    void *to = column->values + row * column->width;

    column->lengths[row] = (SQLLEN)value->size;
    if (value->form == PARTREAD_FIELD_NULL) {
        column->lengths[row] = SQL_NULL_DATA;
    } else if (column->c_type == SQL_C_SBIGINT) {
        column->lengths[row] = sizeof(int64_t);
        read_integer(value, to);
    } else if (column->c_type == SQL_C_DOUBLE) {
        column->lengths[row] = sizeof(double);
        *(double *)to = numeral_double(value->data, value->size);
    } else if (column->c_type == SQL_C_WCHAR) {
        column->lengths[row] = wide_from_utf8(value->data, value->size, to) * (SQLLEN)sizeof(SQLWCHAR);
        return column->lengths[row] >= 0;
    } else {
        memcpy(to, value->data, value->size);
    }
    return true;
}

/* *culprit counts from the run's first row. */
static partread_status send_run(run *r, const char *sql, uint64_t *culprit, partread_error *err)
{
    odbc_link *link = r->conn->link;
    const size_t count = r->rows->count;

    TRY(odbc_check(r->conn, err));
    g_array_set_size(link->parameters, 0);
    link->parameter_rows = count;
    for (size_t i = 0; i < r->load->width; i++) {
        odbc_parameter column = r->columns[i];
        if (column.c_type == 0)
            column = r->load->columns[i].value_type.id == PARTREAD_TYPE_BINARY
                         ? shape_of(r, &(partread_field){.form = PARTREAD_FIELD_BINARY})
                         : shape_of(r, &(partread_field){.form = PARTREAD_FIELD_TEXT});
        column.values = g_malloc0_n(count, column.width);
        column.lengths = g_new(SQLLEN, count);
        g_array_append_val(link->parameters, column);
        for (*culprit = 1; *culprit <= count; ++*culprit)
            if (!put_value(&column, *culprit - 1, &rowset_row(r->rows, *culprit - 1)[i]))
                return error_input(err, "a value of %s has bytes that are not valid UTF8",
                                   r->load->columns[i].name);
        r->columns[i] = (odbc_parameter){0};
    }
    rowset_clear(r->rows);
    const partread_status status = odbc_call(r->conn, step_insert, sql, err);
    *culprit = status == PARTREAD_ERR_INPUT ? link->culprit : 0;
    if (status == PARTREAD_OK && link->inserted >= 0 && (size_t)link->inserted < count)
        return error_input(err, "%zu rows were not taken; look for a trigger that drops some",
                           count - (size_t)link->inserted);
    return status;
}

static char *insert_sql(partread_conn *conn, const partread_load *rows)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);

    for (size_t i = 0; i < rows->width; i++) {
        const char *parameter = profile_entry(conn, "parameter", rows->columns[i].type);
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "", rows->names[i]);
        g_string_append_printf(values, "%s%s", i > 0 ? ", " : "", parameter != NULL ? parameter : "?");
    }
    return profile_fill(profile_entry(conn, "insert", NULL),
                        FIELDS("table", rows->table, "names", names->str, "values", values->str));
}

/* Without tags, only its column tells that a value is bytes, and it is then still \x and hex digits. */
static void decode_bytes(const partread_load *rows, partread_field *fields, GString *bytes)
{
    size_t size = 0;

    for (size_t i = 0; i < rows->width; i++)
        size += fields[i].size;
    char *to = row_text_room(bytes, size);
    for (size_t i = 0; i < rows->width; i++) {
        const partread_type *type = &rows->columns[i].value_type;
        if (type->id != PARTREAD_TYPE_BINARY || type->is_array || fields[i].form == PARTREAD_FIELD_NULL)
            continue;
        const partread_field hex = fields[i];
        fields[i] = (partread_field){to, hex.size / 2 - 1, PARTREAD_FIELD_BINARY};
        for (size_t at = strlen("\\x"); at < hex.size; at += 2)
            *to++ = (char)hex_byte(hex.data + at);
    }
}

static partread_status load(partread_conn *conn, const partread_load *rows, uint64_t *culprit,
                            partread_error *err)
{
    g_autofree char *sql = insert_sql(conn, rows);
    g_autofree partread_field *fields = g_new(partread_field, rows->width);
    g_autofree odbc_parameter *columns = g_new0(odbc_parameter, rows->width);
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autoptr(rowset) held = rowset_new();
    const char *at = rows->data;

    TRY(odbc_check(conn, err));
    run r = {conn, rows, held, columns, conn->link->is_wide};
    for (uint64_t row = 0, first = 0; row <= rows->rows; row++) {
        if (row < rows->rows)
            row_text_read(&at, rows->data + rows->size, conn->tags_values, fields, rows->width, scratch);
        if (row < rows->rows && !conn->tags_values)
            decode_bytes(rows, fields, bytes);
        if (held->count > 0 && (row == rows->rows || !fits(&r, fields))) {
            const partread_status status = send_run(&r, sql, culprit, err);
            *culprit += *culprit > 0 ? first : 0;
            TRY(status);
            first = row;
        }
        if (row < rows->rows)
            add_row(&r, fields);
    }
    return PARTREAD_OK;
}

const partread_loader odbc_loader = {
    .become_target = become_target, .begin = begin, .execute = execute, .load = load};
