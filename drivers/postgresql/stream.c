/* stream.c - read a statement's rows: as the server's own CSV or binary rows where the receiver takes
 * them, or else as fields cut from COPY's text. */
#include "base/bytes.h"
#include "oids.h"
#include "postgresql.h"

typedef struct {
    partread_receiver *receiver;
    size_t width;
    partread_field_form *forms;
    partread_field *fields;
} splitter;

static bool pass_csv(void *context, const pg_block *rows)
{
    partread_receiver *receiver = context;

    return receiver->csv(receiver, rows->data, rows->starts[rows->count], rows->count);
}

static partread_status read_csv(partread_conn *conn, const char *sql, partread_receiver *receiver,
                                partread_error *err)
{
    g_autofree char *delimiter = pg_quote((const char[]){receiver->csv_delimiter, '\0'});
    g_autofree char *null = pg_quote(receiver->csv_null != NULL ? receiver->csv_null : "");
    g_autofree char *options = g_strdup_printf(", DELIMITER %s, NULL %s", delimiter, null);

    return pg_copy_out(conn, sql, &(pg_copy){PG_COPY_CSV, options, pass_csv, receiver}, err);
}

static bool pass_binary(void *context, const pg_block *rows)
{
    partread_receiver *receiver = context;

    return receiver->binary(receiver, rows->data, rows->starts, rows->count);
}

/* The first tab or backslash, or else the line's end. Reads a word at a time, and so past it. */
static inline char *find_mark(char *at, char *end)
{
    const uint64_t ones = UINT64_MAX / 255;

    for (; at < end; at += sizeof(uint64_t)) {
        const uint64_t word = load_le64(at), tabs = word ^ ones * '\t', escapes = word ^ ones * '\\';
        const uint64_t found = (((tabs - ones) & ~tabs) | ((escapes - ones) & ~escapes)) & ones << 7;
        if (found != 0)
            return MIN(at + __builtin_ctzll(found) / 8, end);
    }
    return end;
}

/* Undoes the escapes from *at on, in place. Leaves *at on the field's end, and returns the text's. */
static char *unescape(char **at, const char *end)
{
    static const char letters[] = "bfnrtv", controls[] = "\b\f\n\r\t\v";
    char *from = *at, *to = from;

    for (; from < end && *from != '\t'; from++) {
        const char *letter = *from == '\\' ? memchr(letters, *++from, sizeof letters - 1) : NULL;
        *to++ = *(letter != NULL ? controls + (letter - letters) : from);
    }
    *at = from;
    return to;
}

static void split_line(const splitter *split, char *at, char *end)
{
    for (size_t i = 0; i < split->width; i++, at++) {
        char *const text = MIN(at, end);
        char *text_end = at = find_mark(text, end);
        partread_field_form form = split->forms[i];

        if (G_UNLIKELY(*at == '\\')) {
            if (at[1] == 'N')
                form = PARTREAD_FIELD_NULL;
            text_end = unescape(&at, end);
        }
        size_t size = (size_t)(text_end - text);
        if (G_UNLIKELY(form == PARTREAD_FIELD_BINARY || form == PARTREAD_FIELD_NULL))
            size = hex_decode(text, size);
        split->fields[i] = (partread_field){text, size, form};
    }
}

static bool pass_fields(void *context, const pg_block *rows)
{
    const splitter *split = context;

    for (size_t n = 0; n < rows->count; n++) {
        split_line(split, rows->data + rows->starts[n], rows->data + rows->starts[n + 1] - 1);
        if (!split->receiver->row(split->receiver, split->fields, split->width))
            return false;
    }
    return true;
}

/* Binary values do not show their types, so this statement's must be the ones that are expected. */
static bool is_expected(const PGresult *shape, const partread_receiver *receiver)
{
    if (receiver->binary == NULL || receiver->binary_count != (size_t)PQnfields(shape))
        return false;
    for (int i = 0; i < PQnfields(shape); i++) {
        const Oid type = PQftype(shape, i);
        /* Of the types that are not built in, only an enum is ever described as text. */
        const partread_type_id found =
            type < OID_FIRST_NOT_BUILT_IN ? pg_value_type(type, PQfmod(shape, i)).id : PARTREAD_TYPE_TEXT;
        if (found !=
            (receiver->binary_types[i].is_array ? PARTREAD_TYPE_OTHER : receiver->binary_types[i].id))
            return false;
    }
    return true;
}

partread_status pg_read(partread_conn *conn, const char *sql, partread_receiver *receiver,
                        partread_error *err)
{
    g_autoptr(PGresult) shape = NULL;

    TRY(pg_drop_locks(conn, err));
    if (receiver->csv != NULL)
        return read_csv(conn, sql, receiver, err);
    TRY(pg_shape(conn, sql, &shape, err));
    if (is_expected(shape, receiver))
        return pg_copy_out(conn, sql, &(pg_copy){PG_COPY_BINARY, NULL, pass_binary, receiver}, err);

    const size_t width = (size_t)PQnfields(shape);
    g_autofree partread_field_form *forms = g_new(partread_field_form, width + 1);
    g_autofree partread_field *fields = g_new(partread_field, width + 1);
    for (size_t i = 0; i < width; i++)
        forms[i] = pg_form(PQftype(shape, (int)i));
    splitter split = {receiver, width, forms, fields};
    return pg_copy_out(conn, sql, &(pg_copy){PG_COPY_TEXT, NULL, pass_fields, &split}, err);
}
