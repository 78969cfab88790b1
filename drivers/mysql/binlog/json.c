/* json.c - MySQL's binary JSON, as the server prints it. */
#include "values.h"

enum {
    SMALL_OBJECT,
    LARGE_OBJECT,
    SMALL_ARRAY,
    LARGE_ARRAY,
    LITERAL,
    INT16,
    UINT16,
    INT32,
    UINT32,
    INT64,
    UINT64,
    DOUBLE,
    STRING,
    OPAQUE = 15
};
enum { MOST_DEPTH = 150, MOST_GROWTH = 16, BASE64_LINE_BYTES = 57, BASE64_LINE_ROOM = 96 };

typedef struct {
    byte_buffer *to;
    size_t limit; /* of its size, since members that overlap could make it grow without end */
    size_t depth;
    const char *line_break;
} printer;

static bool print_value(printer *out, uint64_t type, cursor value);

static cursor take_counted(cursor *from)
{
    uint64_t size = 0;

    for (uint32_t shift = 0; shift < 35; shift += 7) {
        const uint64_t byte = take_le(from, 1);
        size |= (byte & 0x7F) << shift;
        if (byte < 0x80)
            break;
    }
    return take(from, from->is_bad ? UINT64_MAX : size);
}

static bool print_string(byte_buffer *to, cursor text)
{
    static const char escaped[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    size_t plain = 0;

    buffer_append_byte(to, '"');
    for (size_t i = 0; i < text.left; i++) {
        const uint8_t byte = text.at[i];
        if (byte >= ' ' && byte != '"' && byte != '\\')
            continue;
        const char *known = memchr(escaped, byte, sizeof escaped - 1);
        char escape[] = "\\u0000";
        hex_digits(escape + 4, &byte, 1);
        if (known != NULL)
            escape[1] = letters[known - escaped];
        buffer_append(to, text.at + plain, i - plain);
        buffer_append(to, escape, known != NULL ? 2 : sizeof escape - 1);
        plain = i + 1;
    }
    buffer_append(to, text.at + plain, text.left - plain);
    buffer_append_byte(to, '"');
    return !text.is_bad;
}

static void print_base64(byte_buffer *to, uint64_t type, cursor bytes, const char *line_break)
{
    write_text(to, "base64:type");
    write_digits(to, type, 0);
    buffer_append_byte(to, ':');
    while (bytes.left > 0) {
        const cursor line = take(&bytes, MIN(bytes.left, BASE64_LINE_BYTES));
        char room[BASE64_LINE_ROOM];
        int state = 0, saved = 0;
        const size_t size = g_base64_encode_step(line.at, line.left, FALSE, room, &state, &saved);
        buffer_append(to, room, size + g_base64_encode_close(FALSE, room + size, &state, &saved));
        write_text(to, bytes.left > 0 ? line_break : "");
    }
}

/* A value of one of SQL's types. */
static bool print_opaque(byte_buffer *to, cursor value, const char *line_break)
{
    const uint64_t type = take_le(&value, 1);
    cursor bytes = take_counted(&value);

    if (type == STORED_DECIMAL) {
        const uint32_t precision = (uint32_t)take_le(&bytes, 1), scale = (uint32_t)take_le(&bytes, 1);
        return write_decimal(to, bytes, precision, scale);
    }
    buffer_append_byte(to, '"');
    if (type == STORED_OLD_TIMESTAMP || (type >= STORED_DATE && type <= STORED_OLD_DATETIME))
        write_packed_temporal(to, (stored_type)type, take_signed(&bytes, sizeof(int64_t)));
    else
        print_base64(to, type, bytes, line_break);
    buffer_append_byte(to, '"');
    return !bytes.is_bad;
}

static bool print_double(byte_buffer *to, uint64_t bits)
{
    const size_t start = to->size;
    double number = 0;

    memcpy(&number, &bits, sizeof number);
    if (!write_double(to, number) || to->has_failed)
        return false;
    if (memchr(to->data + start, '.', to->size - start) == NULL &&
        memchr(to->data + start, 'e', to->size - start) == NULL)
        write_text(to, ".0");
    return true;
}

static cursor at_offset(cursor whole, uint64_t offset)
{
    take(&whole, offset);
    return whole;
}

/* A count and a size, an entry for each key and each value, and then what those point to. */
static bool print_members(printer *out, cursor whole, bool is_object, size_t width)
{
    cursor values = whole;
    const uint64_t count = take_le(&values, width);

    take(&values, width);
    cursor keys = take(&values, is_object ? count * (width + 2) : 0);
    if (values.is_bad || ++out->depth > MOST_DEPTH)
        return false;
    buffer_append_byte(out->to, is_object ? '{' : '[');
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t type = take_le(&values, 1);
        const bool is_inline = type >= LITERAL && type <= (width == 2 ? UINT16 : UINT32);
        cursor entry = take(&values, width);

        write_text(out->to, i > 0 ? ", " : "");
        if (is_object) {
            cursor key = at_offset(whole, take_le(&keys, width));
            if (!print_string(out->to, take(&key, take_le(&keys, 2))))
                return false;
            write_text(out->to, ": ");
        }
        if (values.is_bad || out->to->size > out->limit || out->to->has_failed ||
            !print_value(out, type, is_inline ? entry : at_offset(whole, take_le(&entry, width))))
            return false;
    }
    buffer_append_byte(out->to, is_object ? '}' : ']');
    out->depth--;
    return true;
}

static bool print_value(printer *out, uint64_t type, cursor value)
{
    if (type <= LARGE_ARRAY)
        return print_members(out, value, type <= LARGE_OBJECT, type % 2 == 0 ? 2 : 4);
    if (type == STRING)
        return print_string(out->to, take_counted(&value));
    if (type == OPAQUE)
        return print_opaque(out->to, value, out->line_break);
    if (type == DOUBLE)
        return print_double(out->to, take_le(&value, sizeof(double))) && !value.is_bad;
    if (type > DOUBLE)
        return false;
    if (type == LITERAL) {
        const uint64_t which = take_le(&value, 1);
        write_text(out->to, which == 0 ? "null" : which == 1 ? "true" : "false");
    } else if ((type - INT16) % 2 == 0) {
        write_signed(out->to, take_signed(&value, (size_t)2 << (type - INT16) / 2));
    } else {
        write_digits(out->to, take_le(&value, (size_t)2 << (type - INT16) / 2), 0);
    }
    return !value.is_bad;
}

bool write_json(byte_buffer *to, cursor value, const binlog_column *column)
{
    printer out = {to, to->size + value.left * MOST_GROWTH, 0, column->breaks_lines ? "\n" : "\\n"};

    /* INSERT IGNORE leaves this for a NULL that is not allowed. */
    if (value.left == 0) {
        write_text(to, "null");
        return true;
    }
    const uint64_t type = take_le(&value, 1);
    return print_value(&out, type, value);
}
