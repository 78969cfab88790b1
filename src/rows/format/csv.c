/* csv.c - the inner loop for every source that does not send CSV itself.
 *
 * A field is copied and scanned in one pass, 16 bytes at a time, and written again only if it needs
 * quotes. Loads overlap instead of running past the field's end. The vector type becomes SSE2 or
 * NEON, or plain words where there is neither. */
#include "rows/format/csv.h"

#include "base/bytes.h"

typedef int8_t block __attribute__((vector_size(16)));
typedef uint64_t words __attribute__((vector_size(16)));

/* Two quotes, the delimiter, and either \x or the mark that disarms a formula. */
enum { FIELD_OVERHEAD = 5 };

csv_style csv_style_of(const output_format *format)
{
    return (csv_style){
        .delimiter = format->delimiter,
        .null_text = format->null_text,
        .null_size = strlen(format->null_text),
        .guards_formulas = format->for_spreadsheet,
        .numbers_are_plain = !g_ascii_isalnum(format->delimiter) && strchr("+-.", format->delimiter) == NULL,
    };
}

size_t csv_row_bound(const csv_style *style, const partread_field *fields, size_t count)
{
    size_t size = 0;

    for (size_t n = 0; n < count; n++)
        size += fields[n].form != PARTREAD_FIELD_NULL ? fields[n].size : 0;
    return 2 * size + count * (FIELD_OVERHEAD + style->null_size) + 1;
}

INLINE block find_special(block bytes, block delimiters)
{
    return (block)((bytes == delimiters) | (bytes == '"') | (bytes == '\n') | (bytes == '\r'));
}

/* Copies 1 to 15 bytes, and returns a block in which each occurs. Any other byte of it is zero. */
INLINE block copy_short(char *to, const char *from, size_t size)
{
    if (size >= 8) {
        uint64_t head, tail;
        memcpy(&head, from, 8);
        memcpy(&tail, from + size - 8, 8);
        memcpy(to, &head, 8);
        memcpy(to + size - 8, &tail, 8);
        return (block)(words){head, tail};
    }
    if (size >= 4) {
        uint32_t head, tail;
        memcpy(&head, from, 4);
        memcpy(&tail, from + size - 4, 4);
        memcpy(to, &head, 4);
        memcpy(to + size - 4, &tail, 4);
        return (block)(words){head | (uint64_t)tail << 32, 0};
    }
    const char first = from[0], middle = from[size / 2], last = from[size - 1];
    to[0] = first;
    to[size / 2] = middle;
    to[size - 1] = last;
    return (block)(words){(uint8_t)first | (uint64_t)(uint8_t)middle << 8 | (uint64_t)(uint8_t)last << 16, 0};
}

/* True if the bytes need quotes. */
INLINE bool copy_and_scan(char *to, const char *from, size_t size, block delimiters)
{
    block found = {0};

    if (size >= sizeof(block)) {
        const size_t last = size - sizeof(block);
        block bytes;
        for (size_t at = 0; at < last; at += sizeof bytes) {
            memcpy(&bytes, from + at, sizeof bytes);
            memcpy(to + at, &bytes, sizeof bytes);
            found |= find_special(bytes, delimiters);
        }
        memcpy(&bytes, from + last, sizeof bytes);
        memcpy(to + last, &bytes, sizeof bytes);
        found |= find_special(bytes, delimiters);
    } else if (size > 0) {
        found = find_special(copy_short(to, from, size), delimiters);
    }
    return (((words)found)[0] | ((words)found)[1]) != 0;
}

/* Writes what follows the opening quote. */
static char *put_quoted(char *to, const char *from, size_t size)
{
    for (const char *quote; size > 0 && (quote = memchr(from, '"', size)) != NULL;) {
        const size_t run = (size_t)(quote - from) + 1;
        to = mempcpy(to, from, run);
        *to++ = '"';
        from += run;
        size -= run;
    }
    if (size > 0)
        to = mempcpy(to, from, size);
    *to++ = '"';
    return to;
}

/* Unquoted, the text would read back as NULL, or as the line that ends a COPY. */
INLINE bool is_reserved(const csv_style *style, const char *text, size_t size, bool is_alone)
{
    return (size == style->null_size && memcmp(text, style->null_text, size) == 0) ||
           (is_alone && size == 2 && text[0] == '\\' && text[1] == '.');
}

static char *put_binary(const csv_style *style, char *to, const partread_field *field)
{
    const size_t size = (size_t)(hex_encode(to, field->data, field->size) - to);

    if (memchr(to, style->delimiter, size) == NULL && !is_reserved(style, to, size, false))
        return to + size;
    memmove(to + 1, to, size);
    to[0] = to[size + 1] = '"';
    return to + size + 2;
}

static bool is_formula(const partread_field *field)
{
    return field->form == PARTREAD_FIELD_TEXT && field->size > 0 && field->data[0] != '\0' &&
           strchr("=+-@\t\r\n", field->data[0]) != NULL;
}

INLINE char *put_field(const csv_style *style, char *to, const partread_field *field, block delimiters,
                       bool is_alone)
{
    const char *from = field->data;
    const size_t size = field->size;
    bool needs_quotes = false;

    if (field->form == PARTREAD_FIELD_NUMBER && size - 1 < sizeof(block) - 1 && style->numbers_are_plain) {
        copy_short(to, from, size);
    } else if (field->form == PARTREAD_FIELD_NULL) {
        return style->null_size == 0 ? to : mempcpy(to, style->null_text, style->null_size);
    } else if (field->form == PARTREAD_FIELD_BINARY) {
        return put_binary(style, to, field);
    } else if (G_UNLIKELY(style->guards_formulas) && is_formula(field)) {
        to[0] = '"';
        to[1] = '\'';
        return put_quoted(to + 2, from, size);
    } else {
        needs_quotes = copy_and_scan(to, from, size, delimiters);
    }
    if (G_LIKELY(!needs_quotes && !is_reserved(style, to, size, is_alone)))
        return to + size;
    *to = '"';
    return put_quoted(to + 1, from, size);
}

char *csv_put_row(const csv_style *style, char *to, const partread_field *fields, size_t count)
{
    /* A copy, because a store through a char pointer could change the original. */
    const csv_style own = *style;
    const block delimiters = (block){0} + (int8_t)own.delimiter;

    for (size_t n = 0; n < count; n++) {
        to = put_field(&own, to, &fields[n], delimiters, count == 1);
        *to++ = own.delimiter;
    }
    if (count > 0)
        to--;
    *to = '\n';
    return to + 1;
}
