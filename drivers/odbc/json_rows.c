/* json_rows.c - take apart rows that come as JSON arrays, as SQLite writes them.
 *
 * A value is null, a number, a text, or a SQL literal in an array of its own: ["X'00ff'"], ["1.0e+300"]. */
#include "base/bytes.h"
#include "base/row/row_text.h"
#include "base/value/number_text.h"
#include "odbc.h"

/* A real of so many characters has at most 15 digits, and so is in its shortest form. */
enum { SHORT_REAL = 16 };

typedef struct {
    const char *at, *end;
    char *spare; /* for the values that do not stand in the array as they are */
} scanner;

static bool take(scanner *scan, char c)
{
    const bool is_next = scan->at < scan->end && *scan->at == c;

    scan->at += is_next;
    return is_next;
}

/* Only control characters are written with \u. */
static bool unescape(scanner *scan)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";

    if (scan->end - scan->at >= 5 && memcmp(scan->at, "u00", 3) == 0) {
        *scan->spare++ = (char)hex_byte(scan->at + 3);
        scan->at += 5;
        return true;
    }
    const char *letter = scan->at < scan->end ? memchr(letters, *scan->at++, sizeof letters - 1) : NULL;
    if (letter != NULL)
        *scan->spare++ = meanings[letter - letters];
    return letter != NULL;
}

/* After the opening quote. */
static bool read_text(scanner *scan, partread_field *field)
{
    const char *const start = scan->spare;

    while (scan->at < scan->end && *scan->at != '"') {
        const char c = *scan->at++;
        if (c != '\\')
            *scan->spare++ = c;
        else if (!unescape(scan))
            return false;
    }
    *field = (partread_field){start, (size_t)(scan->spare - start), PARTREAD_FIELD_TEXT};
    return take(scan, '"');
}

/* The text is followed by a character that is no part of a number. */
static partread_field respell_real(scanner *scan, const char *text)
{
    const double value = g_ascii_strtod(text, NULL);

    scan->spare += NUMBER_ROOM;
    const char *digits = number_write_real(value, scan->spare);
    return (partread_field){digits, (size_t)(scan->spare - digits), PARTREAD_FIELD_NUMBER};
}

/* After the opening bracket. */
static bool read_literal(scanner *scan, partread_field *field)
{
    const char *const text = scan->at + 1;
    char *const bytes = scan->spare;

    if (!take(scan, '"') || !read_text(scan, field) || !take(scan, ']'))
        return false;
    if (field->size < strlen("X''") || text[0] != 'X') {
        *field = respell_real(scan, text);
        return true;
    }
    *field = (partread_field){bytes, (field->size - strlen("X''")) / 2, PARTREAD_FIELD_BINARY};
    for (size_t i = 0; i < field->size; i++)
        bytes[i] = (char)hex_byte(text + 2 + 2 * i);
    return true;
}

static bool read_value(scanner *scan, partread_field *field)
{
    const char *const start = scan->at;
    bool is_real = false, has_exponent = false;

    if (take(scan, '"'))
        return read_text(scan, field);
    if (take(scan, '['))
        return read_literal(scan, field);
    for (; scan->at < scan->end && *scan->at != ',' && *scan->at != ']'; scan->at++) {
        is_real = is_real || *scan->at == '.';
        has_exponent = has_exponent || *scan->at == 'e';
    }
    if (scan->at == start || scan->at == scan->end)
        return false;
    *field = (partread_field){start, (size_t)(scan->at - start), PARTREAD_FIELD_NUMBER};
    if (*start == 'n')
        *field = (partread_field){"", 0, PARTREAD_FIELD_NULL};
    else if (has_exponent || (is_real && field->size > SHORT_REAL))
        *field = respell_real(scan, start);
    return true;
}

bool json_rows_unpack(record_reader *reader, const partread_field *arrays, size_t count)
{
    size_t room = reader->width * NUMBER_ROOM, found = 0;

    for (size_t i = 0; i < count; i++)
        room += arrays[i].size;
    scanner scan = {.spare = row_text_room(reader->scratch, room)};
    for (size_t i = 0; i < count; i++) {
        scan.at = arrays[i].data;
        scan.end = scan.at + arrays[i].size;
        for (char before = '['; take(&scan, before); before = ',')
            if (found == reader->width || !read_value(&scan, &reader->fields[found++]))
                return false;
        if (!take(&scan, ']') || scan.at != scan.end)
            return false;
    }
    return found == reader->width;
}

char *json_rows_outputs(const char *item, size_t width)
{
    enum { MOST_ARGUMENTS = 100 };
    GString *list = g_string_new("json_array(");

    for (size_t i = 0; i < width; i++) {
        g_autofree char *name = g_strdup_printf("c%zu", i + 1);
        g_autofree char *filled = profile_fill(item, FIELDS("value", name));
        g_string_append(list, i == 0 ? "" : i % MOST_ARGUMENTS == 0 ? "), json_array(" : ", ");
        g_string_append(list, filled);
    }
    return g_string_free(g_string_append_c(list, ')'), FALSE);
}
