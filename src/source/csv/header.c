#include "source/csv/header.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/value/utf8.h"
#include "source/csv/sample.h"

#include <inttypes.h>
#include <string.h>

/* COPY's text has tabs and no quotes, and so has MySQL's unless it is told otherwise. */
static csv_form form_with(const csv_spec *spec, char delimiter, char newline)
{
    csv_form form = {delimiter, newline, '"', spec->in_escape >= ESCAPES_EITHER};

    if (spec->has_in_quote || (form.has_escapes && delimiter == '\t'))
        form.quote = spec->in_quote;
    return form;
}

char header_newline(const csv_spec *spec, const char *text, size_t size)
{
    const csv_form form = form_with(spec, ',', '\n');
    bool is_quoted = false;

    /* MySQL leaves a return in a value as it is. */
    if (form.has_escapes)
        return '\n';
    for (size_t n = 0; n < size && text[n] != '\n'; n++) {
        is_quoted = is_quoted != (text[n] == form.quote);
        if (text[n] == '\r' && !is_quoted)
            return n + 1 < size && text[n + 1] == '\n' ? '\n' : '\r';
    }
    return '\n';
}

bool header_is_within(const csv_spec *spec, const char *text, size_t size)
{
    return count_bytes(text, size, header_newline(spec, text, size)) > (uint64_t)spec->in_skip + 2;
}

static const char *delimiter_name(char delimiter)
{
    return delimiter == ','    ? "commas"
           : delimiter == ';'  ? "semicolons"
           : delimiter == '\t' ? "tabs"
                               : "bars";
}

/* The flag that keeps each line whole, if the usual delimiter would not. The caller frees it. */
static char *advise_one_column(char usual, const char *text, size_t size)
{
    if (memchr(text, usual, size) == NULL)
        return g_strdup("");
    for (const char *spare = ";|~^"; *spare != '\0'; spare++) {
        if (memchr(text, *spare, size) == NULL)
            return g_strdup_printf(" --in-delimiter '%c'", *spare);
    }
    return g_strdup(" and an --in-delimiter that no value holds");
}

/* skipped is the number of lines before the text, which --in-skip counts too. */
static partread_status refuse_titles(const csv_sample *found, char usual, uint64_t skipped, const char *text,
                                     size_t size, partread_error *err)
{
    const uint64_t lines =
        skipped + count_bytes(text, ROW_AT(found->rows, found->header)->start, found->form.newline);
    const bool is_filled_up = ROW_AT(found->rows, 0)->width > 1;
    g_autofree char *more = is_filled_up ? g_strdup("") : advise_one_column(usual, text, size);

    return error_input(err,
                       "its first line could be a title above fields separated by %s, or %s; give "
                       "--in-skip %" PRIu64 " for a title, or else --in-skip 0%s",
                       delimiter_name(found->form.delimiter),
                       is_filled_up ? "a header that names only the first" : "the name of its only column",
                       lines, more);
}

static partread_status choose_delimiter(const csv_spec *spec, csv_form usual, const char *others,
                                        const char *text, size_t size, csv_sample *best, partread_error *err)
{
    char rival = '\0';

    *best = sample_take(spec, usual, text, size);
    for (; *others != '\0'; others++) {
        if (*others == usual.delimiter || *others == spec->in_quote || memchr(text, *others, size) == NULL)
            continue;
        g_auto(csv_sample) other = sample_take(spec, form_with(spec, *others, usual.newline), text, size);
        if (other.agreeing > best->agreeing) {
            sample_clear(best);
            *best = other;
            other.rows = NULL;
            rival = '\0';
        } else if (other.agreeing == best->agreeing && other.agreeing > 0 && best->form.delimiter != '\t') {
            rival = *others;
        }
    }
    if (rival != '\0')
        return error_input(err, "its fields could be separated by %s or by %s; say which with --in-delimiter",
                           delimiter_name(best->form.delimiter), delimiter_name(rival));
    return PARTREAD_OK;
}

static bool claim(GHashTable *taken, const char *folded, guint number)
{
    g_autofree char *name = g_strdup_printf("%s_%u", folded, number);

    return !g_hash_table_contains(taken, name) && g_hash_table_insert(taken, g_steal_pointer(&name), NULL);
}

/* A heading that an earlier one has, in any letter case, gets the first number that gives a name of its own.
 */
static void number_repeats(csv_header *out)
{
    /* From each name to the last number that was tried with it, which is 0 until its first column. */
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    char **const names = (char **)out->names->pdata;

    for (guint n = 0; n < out->names->len; n++)
        g_hash_table_insert(taken, g_utf8_casefold(names[n], -1), NULL);
    for (guint n = 0; n < out->names->len; n++) {
        char *const folded = g_utf8_casefold(names[n], -1);
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(taken, folded)) + 1;
        while (number > 1 && !claim(taken, folded, number))
            number++;
        g_hash_table_insert(taken, folded, GUINT_TO_POINTER(number));
        if (number == 1)
            continue;
        g_autofree char *heading = names[n];
        names[n] = g_strdup_printf("%s_%u", heading, number);
        if (out->renaming == NULL)
            out->renaming = g_strdup_printf("the heading %s is repeated, so column %u is called %s", heading,
                                            n + 1, names[n]);
    }
}

/* Spreadsheets save columns that were once used, with no name and no value. */
static partread_status take_names(const csv_spec *spec, const csv_sample *found, csv_header *out,
                                  partread_error *err)
{
    const sample_row *row = ROW_AT(found->rows, found->header);
    size_t count = MIN(row->width, found->width);

    if (MAX(row->width, found->width) > LIMIT_COLUMNS)
        return error_input(err, "it has more columns than the limit of %d", LIMIT_COLUMNS);
    while (!spec->in_no_header && count > 1 && !sample_has_text_in(found, count - 1))
        count--;
    if (!spec->in_no_header && !spec->has_in_skip && count >= row->filled + 2)
        return error_input(err, "its first row names only some of the columns; give --in-skip with the "
                                "number of lines above the header, which may be 0");
    for (size_t n = 0; n < count; n++)
        g_ptr_array_add(out->names, !spec->in_no_header && row->cells[n][0] != '\0'
                                        ? g_utf8_make_valid(row->cells[n], -1)
                                        : g_strdup_printf("column%zu", n + 1));
    number_repeats(out);
    return PARTREAD_OK;
}

/* Past a byte order mark, --in-skip, and the line in which Excel names the delimiter. */
static size_t skip_preamble(const csv_spec *spec, bool is_own, const char *text, size_t size, csv_form *form)
{
    size_t at = size >= strlen(BYTE_ORDER_MARK) && memcmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0
                    ? strlen(BYTE_ORDER_MARK)
                    : 0;

    for (uint32_t n = 0; n < spec->in_skip && at < size; n++) {
        const char *end = memchr(text + at, form->newline, size - at);
        at = end != NULL ? (size_t)(end + 1 - text) : size;
    }
    const size_t length = strlen("sep=;");
    if (!is_own && size - at > length && g_ascii_strncasecmp(text + at, "sep=", length - 1) == 0 &&
        (text[at + length] == '\r' || text[at + length] == '\n') &&
        (text[at + length - 1] == '\t' ||
         (g_ascii_ispunct(text[at + length - 1]) && text[at + length - 1] != '"'))) {
        if (form->delimiter == '\0')
            form->delimiter = text[at + length - 1];
        at += length + 1;
    }
    return at;
}

static partread_status check_text(const char *text, size_t size, partread_error *err)
{
    if (utf8_is_valid(text, size) && memchr(text, '\0', size) == NULL)
        return PARTREAD_OK;
    return error_input(err, "it is not text in UTF-8; give its character set, as in --in-encoding %s",
                       memchr(text, '\0', size) != NULL ? "utf-16" : "windows-1252");
}

/* The last line may lack its return, since the line break that ends the text can be an added one. */
static bool is_crlf(const csv_sample *found, const char *text, size_t size)
{
    for (guint n = 0; n < found->rows->len; n++) {
        const size_t end = ROW_AT(found->rows, n)->end;
        if ((end < 2 || text[end - 2] != '\r') && (n == 0 || end < size))
            return false;
    }
    return true;
}

/* The rows are checked as they are read, but a quote in the header can take in rows too. */
static partread_status check_header(const csv_header *header, const char *text, size_t size,
                                    partread_error *err)
{
    g_autofree uint32_t *room = g_new(uint32_t, 2 * size + 1);
    csv_scan scan = {.ends = room + 1, .row_ends = room + 1 + size};
    const csv_doubts doubts = {header->doubts.quotes_may_be_text, header->doubts.text_may_be_quoted, false,
                               false};

    room[0] = UINT32_MAX;
    scan_rows(SCAN_PORTABLE, header->form, text, size, &scan);
    return doubts_check(doubts, header->form, NULL, text, scan.ends, scan.fields, err);
}

static partread_status take_sample(const csv_spec *spec, const csv_sample *found, const char *text,
                                   size_t size, csv_header *out, partread_error *err)
{
    const sample_row *header = ROW_AT(found->rows, found->header);
    const bool has_crlf = is_crlf(found, text, size);

    TRY(check_text(text, header->end, err));
    TRY(take_names(spec, found, out, err));
    out->width = found->width;
    out->doubts = doubts_find(spec, out->form, has_crlf, text + header->start, size - header->start);
    out->keeps_returns = out->form.has_escapes && !has_crlf;
    out->is_spaced = !spec->in_no_header && !out->form.has_escapes && sample_is_spaced(found, text);
    out->titles = found->header > 0 ? count_bytes(text, header[-1].end, out->form.newline) : 0;
    out->body = spec->in_no_header ? header->start : header->end;
    for (guint n = found->header + !spec->in_no_header; n < found->rows->len; n++) {
        if (ROW_AT(found->rows, n)->width == out->width)
            g_ptr_array_add(out->sample, g_steal_pointer(&ROW_AT(found->rows, n)->cells));
    }
    out->row_bytes =
        (double)(ROW_AT(found->rows, found->rows->len - 1)->end - out->body + 1) / MAX(out->sample->len, 1);
    return check_header(out, text + header->start, header->end - header->start, err);
}

static partread_status read_rows(const csv_spec *spec, bool is_tsv, uint64_t skipped, const char *text,
                                 size_t size, csv_header *out, partread_error *err)
{
    /* A database leaves the commas in a tab-separated value as they are, also where it is the only one. */
    const bool is_known = out->form.delimiter != '\0' || (is_tsv && spec->in_escape >= ESCAPES_EITHER);
    const char *const first_end = memchr(text, out->form.newline, size);
    g_auto(csv_sample) found = {0};

    if (first_end != NULL)
        TRY(check_text(text, (size_t)(first_end - text), err));
    if (!spec->has_in_skip && size >= strlen("```") && memcmp(text, "```", strlen("```")) == 0)
        return error_input(err, "it starts with a Markdown fence; remove the lines with ``` around the rows, "
                                "or give --in-skip 0 if that is its first row");
    if (out->form.delimiter == '\0')
        out->form.delimiter = is_tsv ? '\t' : ',';
    TRY(choose_delimiter(spec, form_with(spec, out->form.delimiter, out->form.newline),
                         is_known ? "" : "\t,;|", text, size, &found, err));
    if (sample_has_doubtful_titles(&found, out->form.delimiter, text))
        return refuse_titles(&found, out->form.delimiter, skipped, text, size, err);
    out->form = found.form;
    if (out->form.delimiter == out->form.quote)
        return error_input(
            err,
            "--in-quote is the same as its delimiter; give another --in-quote, or another --in-delimiter");
    if (found.rows->len > 0)
        return take_sample(spec, &found, text, size, out, err);
    return out->form.quote == '\0' || memchr(text, out->form.quote, size) == NULL
               ? PARTREAD_OK
               : error_input(err, "its first row has a quote that is not closed at the end of its field; "
                                  "see --in-skip, --in-delimiter, --in-quote and --in-escape");
}

partread_status header_read(const csv_spec *spec, const char *label, bool is_tsv, bool is_own,
                            const char *text, size_t size, csv_header *out, partread_error *err)
{
    *out =
        (csv_header){.form = {.delimiter = spec->in_delimiter, .newline = header_newline(spec, text, size)},
                     .names = g_ptr_array_new_with_free_func(g_free),
                     .sample = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev)};
    const size_t start = skip_preamble(spec, is_own, text, size, &out->form);
    const uint64_t skipped = count_bytes(text, start, out->form.newline);

    if (read_rows(spec, is_tsv, skipped, text + start, size - start, out, err) != PARTREAD_OK)
        return error_prefix(err, "%s, line %" PRIu64, label, skipped + 1);
    if (is_own) {
        out->doubts = (csv_doubts){0};
        out->is_spaced = false;
    }
    out->body += start;
    out->titles += out->titles > 0 ? skipped : 0;
    out->line = count_bytes(text, out->body, out->form.newline) + 1;
    return PARTREAD_OK;
}

void header_clear(csv_header *header)
{
    g_clear_pointer(&header->names, g_ptr_array_unref);
    g_clear_pointer(&header->renaming, g_free);
    g_clear_pointer(&header->sample, g_ptr_array_unref);
}
