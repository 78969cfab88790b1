#include "source/csv/doubt.h"

#include "base/error.h"
#include "source/csv/escape.h"

typedef enum { NO_SIGN, ONLY_ESCAPES, OTHER_BACKSLASH } backslash_use;

static bool is_octal(char c)
{
    return c >= '0' && c <= '7';
}

/* What the text after a backslash shows. MySQL escapes real line breaks, and the quote that it was given. */
static backslash_use use_of_backslash(const char *next, size_t size)
{
    if (strchr("\\bfnrtv0Z\"'\t\r\n", *next) != NULL)
        return ONLY_ESCAPES;
    if (size >= 3 && is_octal(next[0]) && next[0] <= '3' && is_octal(next[1]) && is_octal(next[2]))
        return ONLY_ESCAPES;
    /* \x41 is a byte to COPY, but also how a binary value starts in a file with no escapes. */
    return size >= 2 && *next == 'x' && g_ascii_isxdigit(next[1]) ? NO_SIGN : OTHER_BACKSLASH;
}

/* Whether each backslash is an escape of COPY or MySQL. The last of a field may stand before a real tab or
 * line break. */
static backslash_use use_of_backslashes(const char *field, size_t size)
{
    const char *at = memchr(field, '\\', size), *const end = field + size;
    backslash_use use = NO_SIGN;

    if (escape_is_null(field, size) || escape_is_end(ESCAPES_EITHER, field, size))
        return ONLY_ESCAPES;
    for (; at != NULL && at + 1 < end; at = memchr(at + 2, '\\', (size_t)(end - at - 2))) {
        const backslash_use next = use_of_backslash(at + 1, (size_t)(end - at - 1));
        use = MAX(use, next);
    }
    return at != NULL ? MAX(use, ONLY_ESCAPES) : use;
}

/* MySQL can enclose a field too, but it puts a backslash before each quote and line break inside. */
static bool is_quoted_without_escapes(csv_form form, const char *field, size_t size)
{
    if (size < 2 || form.quote == '\0' || *field != form.quote)
        return false;
    for (size_t n = 1; n + 1 < size; n += field[n] == '\\' ? 2 : 1) {
        if (field[n] == form.quote || field[n] == form.newline)
            return true;
    }
    return false;
}

/* Whether each line of a row, read without quotes, is blank or has all the fields. */
static bool fits_without_quotes(csv_form form, const char *row, size_t size, size_t width)
{
    for (size_t at = 0, length; at < size; at += length + 1) {
        const char *end = memchr(row + at, form.newline, size - at);
        length = end != NULL ? (size_t)(end - row) - at : size - at;
        if (length > (row[at] == '\r') && count_bytes(row + at, length, form.delimiter) + 1 != width)
            return false;
    }
    return true;
}

static bool has_doubled_quote(csv_form form, const char *field, size_t size)
{
    return size > 2 && *field == '"' && count_bytes(field, size, '"') > 2 &&
           memchr(field, form.newline, size) == NULL;
}

/* Drops the doubts that this row settles. */
static void weigh_row(csv_doubts *doubts, csv_form form, const char *text, const uint32_t *ends, size_t width)
{
    const uint32_t start = ends[-1] + 1;
    bool has_needed_quotes = !fits_without_quotes(form, text + start, ends[width - 1] - start, width);

    for (const uint32_t *end = ends; end < ends + width; end++) {
        const char *field = text + (end[-1] + 1);
        size_t size = *end - (end[-1] + 1);
        size -= size > 0 && field[size - 1] == '\r';
        has_needed_quotes = has_needed_quotes || (form.quote != '\0' && has_doubled_quote(form, field, size));
        if (use_of_backslashes(field, size) == OTHER_BACKSLASH ||
            (has_needed_quotes && is_quoted_without_escapes(form, field, size)))
            doubts->may_have_nulls = doubts->may_have_escapes = false;
    }
    if (has_needed_quotes)
        doubts->quotes_may_be_text = false;
}

csv_doubts doubts_find(const csv_spec *spec, csv_form form, bool is_crlf, const char *text, size_t size)
{
    if (form.has_escapes)
        return (csv_doubts){.text_may_be_quoted = !spec->has_in_quote && form.quote == '\0'};

    /* Commas and semicolons always come with quotes, and CRLF comes from a spreadsheet. */
    const bool may_be_dump = form.delimiter == '\t' && spec->in_escape == ESCAPES_UNSTATED;
    csv_doubts doubts = {.quotes_may_be_text = !spec->has_in_quote && strchr(",;", form.delimiter) == NULL,
                         .may_have_nulls = may_be_dump,
                         .may_have_escapes = may_be_dump && !is_crlf};
    if (!doubts_touch(doubts, text, size))
        return doubts;

    g_autofree uint32_t *room = g_new(uint32_t, 2 * size + 1);
    csv_scan scan = {.ends = room + 1, .row_ends = room + 1 + size};
    room[0] = UINT32_MAX;
    scan_rows(scan_best_method(), form, text, size, &scan);
    for (size_t r = 0, field = 0; r < scan.rows; field = scan.row_ends[r++])
        weigh_row(&doubts, form, text, scan.ends + field, scan.row_ends[r] - field);
    return doubts;
}

bool doubts_touch(csv_doubts doubts, const char *text, size_t size)
{
    return ((doubts.quotes_may_be_text || doubts.text_may_be_quoted) && memchr(text, '"', size) != NULL) ||
           (doubts.may_have_nulls && memchr(text, '\\', size) != NULL);
}

static partread_status check_backslashes(csv_doubts doubts, csv_form form, const GPtrArray *nulls,
                                         const char *text, const uint32_t *ends, size_t width,
                                         partread_error *err)
{
    bool has_escapes = false;

    for (const uint32_t *end = ends; end < ends + width; end++) {
        const char *field = text + (end[-1] + 1);
        const size_t size = *end - (end[-1] + 1);
        const backslash_use use = use_of_backslashes(field, size);
        if (use == OTHER_BACKSLASH)
            return PARTREAD_OK;
        if (use == ONLY_ESCAPES && !is_quoted_without_escapes(form, field, size) &&
            !text_is_null(nulls, field, size))
            has_escapes = has_escapes || doubts.may_have_escapes || escape_is_null(field, size);
    }
    return has_escapes
               ? error_input(err, "the row's backslashes could be escapes, such as \\N for NULL; give "
                                  "--in-escape backslash for a file from COPY or MySQL, or else "
                                  "--in-escape none")
               : PARTREAD_OK;
}

/* A field such as "Hush" and more cannot be one in quotes. */
static bool has_quoted_field(csv_form form, const char *text, const uint32_t *ends, size_t width)
{
    form.quote = '"';
    for (const uint32_t *end = ends; end < ends + width; end++) {
        const uint32_t start = end[-1] + 1;
        if (text[start] == '"' && scan_quotes(form, AT_START, text + start, *end - start) != BROKEN)
            return true;
    }
    return false;
}

partread_status doubts_check(csv_doubts doubts, csv_form form, const GPtrArray *nulls, const char *text,
                             const uint32_t *ends, size_t width, partread_error *err)
{
    const uint32_t start = ends[-1] + 1, size = ends[width - 1] - start;

    if (doubts.text_may_be_quoted && has_quoted_field(form, text, ends, width))
        return error_input(err,
                           "a field starts with a quote, which could enclose it or be a part of it; give "
                           "--in-quote none for a file from COPY, or else --in-quote '\"'");
    if (doubts.quotes_may_be_text && memchr(text + start, form.newline, size) != NULL &&
        fits_without_quotes(form, text + start, size, width))
        return error_input(err,
                           "a quote here encloses lines that could be rows of their own; give --in-quote "
                           "none if they are, or else --in-quote '\"'");
    return doubts.may_have_nulls && memchr(text + start, '\\', size) != NULL
               ? check_backslashes(doubts, form, nulls, text, ends, width, err)
               : PARTREAD_OK;
}
