/* records.c - take apart rows that come as one value each, written as PostgreSQL writes a record.
 *
 * That is (1,"a, ""b""",) for 1, a text and NULL. It spares the ODBC driver all but one value in a row, and
 * keeps it from rewriting any. */
#include "base/bytes.h"
#include "base/row/row_text.h"
#include "odbc.h"

/* Returns what follows the value, or NULL. */
static const char *read_quoted(const char *at, const char *end, char **to)
{
    for (at++; at < end; at++) {
        if (*at == '"' && (at + 1 == end || at[1] != '"'))
            return at + 1;
        at += (*at == '"' || *at == '\\') && at + 1 < end;
        *(*to)++ = *at;
    }
    return NULL;
}

static bool decode_hex(partread_field *field, char *value)
{
    if (field->size < 2 || field->size % 2 != 0 || value[0] != '\\' || value[1] != 'x')
        return false;
    field->size = field->size / 2 - 1;
    for (size_t i = 0; i < field->size; i++)
        value[i] = (char)hex_byte(value + 2 + 2 * i);
    return true;
}

static bool unpack(record_reader *reader, const partread_field *record)
{
    if (record->size < 2 || record->data[0] != '(')
        return false;
    const char *at = record->data + 1, *const end = record->data + record->size - 1;
    char *spare = row_text_room(reader->scratch, record->size);

    for (size_t i = 0; i < reader->width; i++, at++) {
        partread_field *field = &reader->fields[i];
        const char *start = at;
        if (at > end)
            return false;
        if (*at == '"') {
            char *value = spare;
            if ((at = read_quoted(at, end, &spare)) == NULL)
                return false;
            *field = (partread_field){value, (size_t)(spare - value), PARTREAD_FIELD_TEXT};
            if (reader->modes[i] == FETCH_BINARY && !decode_hex(field, value))
                return false;
        } else {
            while (at < end && *at != ',')
                at++;
            *field = (partread_field){start, (size_t)(at - start),
                                      at > start ? PARTREAD_FIELD_TEXT : PARTREAD_FIELD_NULL};
        }
        if (field->form != PARTREAD_FIELD_NULL && reader->modes[i] != FETCH_TEXT)
            field->form = reader->modes[i] == FETCH_BINARY ? PARTREAD_FIELD_BINARY : PARTREAD_FIELD_NUMBER;
    }
    return at == end + 1;
}

static bool take_record(partread_receiver *self, const partread_field *fields, size_t count)
{
    record_reader *reader = (record_reader *)self;

    reader->is_damaged =
        reader->is_json ? !json_rows_unpack(reader, fields, count) : count != 1 || !unpack(reader, fields);
    return !reader->is_damaged && reader->next->row(reader->next, reader->fields, reader->width);
}

void record_reader_init(record_reader *reader, partread_conn *conn, partread_receiver *next)
{
    const size_t width = conn->link->columns->len;

    *reader = (record_reader){.receiver.row = take_record,
                              .next = next,
                              .width = width,
                              .is_json = conn->tags_values,
                              .modes = g_new(fetch_mode, width),
                              .fields = g_new(partread_field, width),
                              .scratch = g_string_new(NULL)};
    for (size_t i = 0; i < width; i++) {
        const fetch_mode mode = odbc_fetch_mode(conn, LINK_COLUMN(conn->link, i));
        reader->modes[i] = mode == FETCH_BINARY || mode == FETCH_NUMBER ? mode : FETCH_TEXT;
    }
}

void record_reader_clear(record_reader *reader)
{
    g_free(reader->modes);
    g_free(reader->fields);
    if (reader->scratch != NULL)
        g_string_free(reader->scratch, TRUE);
}
