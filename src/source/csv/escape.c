#include "source/csv/escape.h"

#include "base/value/utf8.h"

/* What a character means after a backslash. Each of the two has letters that the other leaves plain. */
static char unescape(escape_style style, char c)
{
    switch (c) {
    case 'b':
        return '\b';
    case 'n':
        return '\n';
    case 'r':
        return '\r';
    case 't':
        return '\t';
    case '0':
        return '\0';
    case 'f':
        return style == ESCAPES_MYSQL ? 'f' : '\f';
    case 'v':
        return style == ESCAPES_MYSQL ? 'v' : '\v';
    case 'Z':
        return style == ESCAPES_POSTGRESQL ? 'Z' : '\032';
    default:
        return c;
    }
}

/* COPY's bytes by number: up to three octal digits, or x and up to two hex digits. Returns how many
 * characters that took, which is 0 if the text starts with neither. */
static size_t read_number(const char *text, size_t size, char *byte)
{
    const bool is_hex = *text == 'x';
    const int base = is_hex ? 16 : 8;
    size_t used = is_hex;
    int value = 0;

    for (int digit; used < MIN(size, 3) && (digit = g_ascii_xdigit_value(text[used])) >= 0 && digit < base;
         used++)
        value = value * base + digit;
    *byte = (char)value;
    return used > is_hex ? used : 0;
}

const char *escape_read(escape_style style, char quote, char *field, size_t *size)
{
    const bool is_quoted = quote != '\0' && *size >= 2 && *field == quote;
    const char *from = field + is_quoted, *const end = field + *size - is_quoted;
    char *to = field;
    bool has_numbers = false;

    for (; from < end; to++) {
        if (*from != '\\' || from + 1 == end) {
            *to = *from;
            from += is_quoted && *from == quote ? 2 : 1;
            continue;
        }
        const size_t used = style != ESCAPES_MYSQL ? read_number(from + 1, (size_t)(end - from - 1), to) : 0;
        if (used > 1 && from[1] == '0' && style == ESCAPES_EITHER)
            return "has \\0 before a digit, which is an octal number to COPY and a zero byte to MySQL; give "
                   "--in-escape postgresql or --in-escape mysql";
        if (used == 0)
            *to = unescape(style, from[1]);
        has_numbers = has_numbers || used > 0;
        from += 1 + MAX(used, 1);
    }
    *size = (size_t)(to - field);
    return has_numbers && !utf8_is_valid(field, *size) ? "has escaped bytes that are not text in UTF-8"
                                                       : NULL;
}
