#include "csv/header.h"

#include "base/error.h"
#include "base/limits.h"
#include "value/moment.h"
#include "value/numeral.h"
#include "value/utf8.h"

#include <inttypes.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum { SAMPLE_ROWS = 100, MOST_TITLES = 20 };

typedef struct {
    GStrv cells;
    size_t width, filled; /* cells, and those with text */
    size_t start, end;
} sample_row;

#define ROW_AT(rows, n) (&g_array_index(rows, sample_row, n))

/* The start of the file as one delimiter would have it. */
typedef struct {
    char delimiter;
    GArray *rows;
    guint header;   /* the row after any titles */
    guint agreeing; /* rows of its width; 0 where the delimiter does not fit */
} reading;

uint64_t count_bytes(const char *text, size_t size, char wanted)
{
    uint64_t count = 0;

    for (const char *const end = text + size;
         text < end && (text = memchr(text, wanted, (size_t)(end - text))) != NULL; text++)
        count++;
    return count;
}

char header_newline(const char *text, size_t size)
{
    bool is_quoted = false;

    for (size_t n = 0; n < size && text[n] != '\n'; n++) {
        is_quoted = is_quoted != (text[n] == '"');
        if (text[n] == '\r' && !is_quoted)
            return n + 1 < size && text[n + 1] == '\n' ? '\n' : '\r';
    }
    return '\n';
}

bool header_is_within(const partread_request *request, const char *text, size_t size)
{
    return count_bytes(text, size, header_newline(text, size)) > (uint64_t)request->in_skip + 2;
}

static void clear_row(void *row)
{
    g_strfreev(((sample_row *)row)->cells);
}

static void clear_reading(reading *found)
{
    g_clear_pointer(&found->rows, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reading, clear_reading)

static char *cell_of(const char *text, size_t size)
{
    char *cell = g_strndup(text, size - (size > 0 && text[size - 1] == '\r'));

    size = strlen(cell);
    if (size >= 2 && cell[0] == '"') {
        const char *inside = scan_unquote(cell, &size);
        ((char *)memmove(cell, inside, size))[size] = '\0';
    }
    return g_strstrip(cell);
}

/* Rows with no text are left out. */
static GArray *split_rows(csv_form form, const char *text, size_t size, bool keeps_empty)
{
    g_autofree uint32_t *room = g_new(uint32_t, 2 * size + 1);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(sample_row));
    csv_scan scan = {.ends = room, .row_ends = room + size};

    g_array_set_clear_func(rows, clear_row);
    scan_rows(scan_best_method(), form, text, size, &scan);
    for (size_t r = 0, field = 0, at = 0; r < scan.rows && rows->len < SAMPLE_ROWS; r++) {
        sample_row row = {.width = scan.row_ends[r] - field, .start = at};
        row.cells = g_new0(char *, MIN(row.width, LIMIT_COLUMNS) + 1);
        for (size_t n = 0; n < row.width; n++, at = scan.ends[field++] + 1) {
            if (n < LIMIT_COLUMNS)
                row.filled += (row.cells[n] = cell_of(text + at, scan.ends[field] - at))[0] != '\0';
        }
        row.end = at;
        if (row.filled > 0 || keeps_empty)
            g_array_append_val(rows, row);
        else
            clear_row(&row);
    }
    return rows;
}

static bool holds_values(const sample_row *row)
{
    numeral number;
    moment date;

    for (char **cell = row->cells; *cell != NULL; cell++) {
        if (numeral_read(*cell, strlen(*cell), &number) == NUMERAL_FINITE ||
            moment_read(*cell, strlen(*cell), &date) == MOMENT_FINITE)
            return true;
    }
    return false;
}

static guint count_agreeing(const GArray *rows, guint first)
{
    guint count = 0;

    for (guint n = first; n < rows->len; n++)
        count += ROW_AT(rows, n)->width == ROW_AT(rows, first)->width;
    return count;
}

/* A title is one cell. It counts only above a row of names with which all later rows agree. */
static reading try_delimiter(const partread_request *request, csv_form form, const char *text, size_t size)
{
    const bool keeps_empty = request->in_no_header && request->keeps_empty_rows;
    reading found = {form.delimiter, split_rows(form, text, size, keeps_empty), 0, 0};
    const GArray *rows = found.rows;
    guint first = 0;

    while (!request->has_in_skip && !request->in_no_header && first < MIN(rows->len, MOST_TITLES) &&
           ROW_AT(rows, first)->filled == 1 && ROW_AT(rows, first)->cells[0][0] != '\0')
        first++;
    if (first < rows->len && ROW_AT(rows, first)->filled > 1 && !holds_values(ROW_AT(rows, first)) &&
        count_agreeing(rows, first) == rows->len - first)
        found.header = first;
    if (rows->len > 0 && ROW_AT(rows, found.header)->width > 1)
        found.agreeing = count_agreeing(rows, found.header);
    return found;
}

static const char *delimiter_name(char delimiter)
{
    return delimiter == ','    ? "commas"
           : delimiter == ';'  ? "semicolons"
           : delimiter == '\t' ? "tabs"
                               : "bars";
}

/* One word above lines that each have a semicolon may as well be the name of the only column. */
static bool could_be_one_column(const reading *found, char usual)
{
    const sample_row *first = ROW_AT(found->rows, 0);

    return found->header == 1 && found->delimiter != usual && first->width == 1 &&
           strchr(first->cells[0], ' ') == NULL && first->end == first[1].start;
}

static partread_status choose_delimiter(const partread_request *request, csv_form usual, const char *others,
                                        const char *text, size_t size, reading *best, partread_error *err)
{
    char rival = '\0';

    *best = try_delimiter(request, usual, text, size);
    for (; *others != '\0'; others++) {
        if (*others == usual.delimiter || memchr(text, *others, size) == NULL)
            continue;
        g_auto(reading) other = try_delimiter(request, (csv_form){*others, usual.newline}, text, size);
        if (other.agreeing > best->agreeing) {
            clear_reading(best);
            *best = other;
            other.rows = NULL;
            rival = '\0';
        } else if (other.agreeing == best->agreeing && other.agreeing > 0 && best->delimiter != '\t') {
            rival = *others;
        }
    }
    if (rival != '\0')
        return error_input(err, "its fields could be parted by %s or by %s; say which with --in-delimiter",
                           delimiter_name(best->delimiter), delimiter_name(rival));
    if (best->agreeing > 0 && could_be_one_column(best, usual.delimiter))
        return error_input(err,
                           "its first line could be a title above fields parted by %s, or the name of its "
                           "only column; give --in-skip 1 for a title, or else --in-skip 0",
                           delimiter_name(best->delimiter));
    return PARTREAD_OK;
}

static bool has_values_in(const reading *found, size_t column)
{
    for (guint n = found->header; n < found->rows->len; n++) {
        if (column < ROW_AT(found->rows, n)->width && ROW_AT(found->rows, n)->cells[column][0] != '\0')
            return true;
    }
    return false;
}

/* Spreadsheets save columns that were once used, with no name and no value. */
static partread_status take_names(const partread_request *request, const reading *found, csv_header *out,
                                  partread_error *err)
{
    const sample_row *row = ROW_AT(found->rows, found->header);
    size_t count = out->width = row->width;

    if (count > LIMIT_COLUMNS)
        return error_input(err, "it has more columns than the limit of %d", LIMIT_COLUMNS);
    while (!request->in_no_header && count > 1 && !has_values_in(found, count - 1))
        count--;
    if (!request->in_no_header && !request->has_in_skip && count >= row->filled + 2)
        return error_input(err, "its first row names only some of the columns; give --in-skip with the "
                                "number of lines above the header, which may be 0");
    for (size_t n = 0; n < count; n++)
        g_ptr_array_add(out->names, !request->in_no_header && row->cells[n][0] != '\0'
                                        ? g_strdup(row->cells[n])
                                        : g_strdup_printf("column%zu", n + 1));
    return PARTREAD_OK;
}

/* Past a byte order mark, --in-skip, and the line in which Excel names the delimiter. */
static size_t skip_preamble(const partread_request *request, const char *text, size_t size, csv_form *form)
{
    size_t at = size >= strlen(BYTE_ORDER_MARK) && memcmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0
                    ? strlen(BYTE_ORDER_MARK)
                    : 0;

    for (uint32_t n = 0; n < request->in_skip && at < size; n++) {
        const char *end = memchr(text + at, form->newline, size - at);
        at = end != NULL ? (size_t)(end + 1 - text) : size;
    }
    const size_t length = strlen("sep=;");
    if (size - at > length && g_ascii_strncasecmp(text + at, "sep=", length - 1) == 0 &&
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

static bool has_spaces(const char *row, size_t size, char delimiter)
{
    bool has_any = false;

    for (size_t n = 0; n + 1 < size && delimiter != ' '; n++) {
        if (row[n] == delimiter && row[n + 1] != ' ')
            return false;
        has_any = has_any || row[n] == delimiter;
    }
    return has_any;
}

static partread_status read_rows(const partread_request *request, bool is_tsv, const char *text, size_t size,
                                 csv_header *out, partread_error *err)
{
    const bool is_given = out->form.delimiter != '\0';
    const char *const first_end = memchr(text, out->form.newline, size);
    g_auto(reading) found = {0};

    if (first_end != NULL)
        TRY(check_text(text, (size_t)(first_end - text), err));
    if (!is_given)
        out->form.delimiter = is_tsv ? '\t' : ',';
    TRY(choose_delimiter(request, out->form, is_given ? "" : "\t,;|", text, size, &found, err));
    out->form.delimiter = found.delimiter;
    if (found.rows->len == 0)
        return memchr(text, '"', size) == NULL
                   ? PARTREAD_OK
                   : error_input(err, "its first row has a quote that is not closed at the end of its field; "
                                      "see --in-skip and --in-delimiter");

    const sample_row *header = ROW_AT(found.rows, found.header);
    TRY(check_text(text, header->end, err));
    TRY(take_names(request, &found, out, err));
    out->is_spaced = !request->in_no_header &&
                     has_spaces(text + header->start, header->end - header->start, found.delimiter);
    out->titles = found.header > 0 ? count_bytes(text, header[-1].end, out->form.newline) : 0;
    out->body = request->in_no_header ? header->start : header->end;
    for (guint n = found.header + !request->in_no_header; n < found.rows->len; n++) {
        if (ROW_AT(found.rows, n)->width == out->width)
            g_ptr_array_add(out->sample, g_steal_pointer(&ROW_AT(found.rows, n)->cells));
    }
    out->row_bytes =
        (double)(ROW_AT(found.rows, found.rows->len - 1)->end - out->body + 1) / MAX(out->sample->len, 1);
    return PARTREAD_OK;
}

partread_status header_read(const partread_request *request, const char *label, bool is_tsv, const char *text,
                            size_t size, csv_header *out, partread_error *err)
{
    *out = (csv_header){.form = {request->in_delimiter, header_newline(text, size)},
                        .names = g_ptr_array_new_with_free_func(g_free),
                        .sample = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev)};
    const size_t start = skip_preamble(request, text, size, &out->form);
    const uint64_t skipped = count_bytes(text, start, out->form.newline);

    if (read_rows(request, is_tsv, text + start, size - start, out, err) != PARTREAD_OK)
        return error_prefix(err, "%s, line %" PRIu64, label, skipped + 1);
    out->body += start;
    out->titles += out->titles > 0 ? skipped : 0;
    out->line = count_bytes(text, out->body, out->form.newline) + 1;
    return PARTREAD_OK;
}

void header_clear(csv_header *header)
{
    g_clear_pointer(&header->names, g_ptr_array_unref);
    g_clear_pointer(&header->sample, g_ptr_array_unref);
}
