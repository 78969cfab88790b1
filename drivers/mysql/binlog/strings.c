/* strings.c - text in any character set as UTF-8, and MariaDB's UUID, INET4 and INET6. */
#include "values.h"

enum { ADDRESS_BYTES = 16, ADDRESS_WORDS = 8, LONGEST_CHARACTER = 6 };

static binlog_character take_character(cursor *from, const binlog_character *map)
{
    const uint8_t *at = from->at;
    binlog_character found = map[at[0]];
    size_t size = 1;

    if (found.size == 0 && from->left >= 2 && at[0] >= 0x80)
        found = map[load_be16(at)], size = 2;
    if (found.size == 0 && from->left >= 3 && at[0] == BINLOG_EUC_SHIFT)
        found = map[0x10000 + load_be16(at + 1)], size = 3;
    take(from, found.size > 0 ? size : 1);
    return found.size > 0 ? found : (binlog_character){{'?'}, 1};
}

static void write_mapped(byte_buffer *to, cursor value, const binlog_character *map)
{
    uint8_t *end = buffer_room(to, value.left * 3 + sizeof *map);

    if (end == NULL)
        return;
    while (value.left > 0) {
        const binlog_character character = take_character(&value, map);
        memcpy(end, &character, sizeof character);
        end += character.size;
    }
    to->size = (size_t)(end - to->data);
}

static gunichar take_unit(cursor *from, binlog_encoding encoding)
{
    return (gunichar)(encoding == BINLOG_UTF16LE ? take_le(from, 2)
                                                 : take_be(from, encoding == BINLOG_UTF32 ? 4 : 2));
}

/* The server passes a lone surrogate on, which a library's converter would refuse. */
static bool write_wide(byte_buffer *to, cursor value, binlog_encoding encoding)
{
    const bool has_pairs = encoding == BINLOG_UTF16 || encoding == BINLOG_UTF16LE;
    char room[LONGEST_CHARACTER];

    while (value.left > 0) {
        gunichar code = take_unit(&value, encoding);
        if (has_pairs && (code & 0xFC00) == 0xD800)
            code = 0x10000 + ((code & 0x3FF) << 10 | (take_unit(&value, encoding) & 0x3FF));
        buffer_append(to, room, (size_t)g_unichar_to_utf8(code, room));
    }
    return !value.is_bad;
}

bool write_string(byte_buffer *to, cursor value, const binlog_column *column)
{
    if (column->encoding <= BINLOG_UTF8)
        buffer_append(to, value.at, value.left);
    else if (column->encoding == BINLOG_MAPPED)
        write_mapped(to, value, column->map);
    else
        return column->encoding <= BINLOG_UTF32 && write_wide(to, value, column->encoding);
    return true;
}

static void write_uuid(byte_buffer *to, const uint8_t *bytes)
{
    char room[2];

    for (size_t i = 0; i < ADDRESS_BYTES; i++) {
        buffer_append(to, "-", i == 4 || i == 6 || i == 8 || i == 10);
        hex_digits(room, bytes + i, 1);
        buffer_append(to, room, sizeof room);
    }
}

static void write_inet4(byte_buffer *to, const uint8_t *bytes)
{
    for (size_t i = 0; i < 4; i++) {
        buffer_append(to, ".", i > 0);
        write_digits(to, bytes[i], 0);
    }
}

/* Unlike inet_ntop, MariaDB shortens even a single word of zeros. */
static void write_inet6(byte_buffer *to, const uint8_t *bytes)
{
    size_t gap = ADDRESS_WORDS, gap_size = 0;
    char room[sizeof "ffff:"];

    for (size_t i = 0, run = 0; i < ADDRESS_WORDS; i++) {
        run = load_be16(bytes + 2 * i) == 0 ? run + 1 : 0;
        if (run > gap_size)
            gap = i + 1 - run, gap_size = run;
    }
    const bool ends_in_inet4 =
        gap == 0 && (gap_size == 6 || (gap_size == 5 && load_be16(bytes + 10) == 0xFFFF));
    for (size_t i = 0; i < (ends_in_inet4 ? 6 : ADDRESS_WORDS); i += i == gap ? gap_size : 1) {
        g_snprintf(room, sizeof room, "%x%s", load_be16(bytes + 2 * i), i + 1 < ADDRESS_WORDS ? ":" : "");
        write_text(to, i != gap ? room : i == 0 ? "::" : ":");
    }
    if (ends_in_inet4)
        write_inet4(to, bytes + 12);
}

static void pad_with_spaces(byte_buffer *to, size_t start, size_t width)
{
    size_t characters = 0;

    while (to->size > start && to->data[to->size - 1] == ' ')
        to->size--;
    for (size_t i = start; width > 0 && i < to->size; i++)
        characters += (to->data[i] & 0xC0) != 0x80;
    if (characters < width)
        buffer_fill(to, ' ', width - characters);
}

/* The log leaves out closing zeros. */
bool write_padded(byte_buffer *to, cursor value, const binlog_column *column, size_t size)
{
    const size_t start = to->size;
    uint8_t bytes[ADDRESS_BYTES] = {0};

    if (value.left > size)
        return false;
    if (column->encoding < BINLOG_UUID) {
        if (!write_string(to, value, column))
            return false;
        if (column->encoding == BINLOG_BYTES)
            buffer_fill(to, 0, size - value.left);
        else
            pad_with_spaces(to, start, column->width);
        return true;
    }
    memcpy(bytes, value.at, MIN(value.left, sizeof bytes));
    (column->encoding == BINLOG_UUID    ? write_uuid
     : column->encoding == BINLOG_INET4 ? write_inet4
                                        : write_inet6)(to, bytes);
    return size <= sizeof bytes;
}
