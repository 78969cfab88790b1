#include "source/csv/sample.h"

#include "base/limits.h"
#include "base/value/moment.h"
#include "base/value/numeral.h"
#include "source/csv/escape.h"

enum { SAMPLE_ROWS = 100, MOST_TITLES = 20 };

static void clear_row(void *row)
{
    g_strfreev(((sample_row *)row)->cells);
}

void sample_clear(csv_sample *found)
{
    g_clear_pointer(&found->rows, g_array_unref);
}

static char *cell_of(escape_style style, csv_form form, const char *text, size_t size)
{
    char *cell = g_strndup(text, size - (size > 0 && text[size - 1] == '\r'));

    size = strlen(cell);
    if (form.has_escapes) {
        size = escape_is_null(cell, size) ? 0 : size;
        escape_read(style, form.quote, cell, &size);
    } else if (size >= 2 && cell[0] == form.quote) {
        const char *inside = scan_unquote(cell, &size);
        memmove(cell, inside, size);
    }
    cell[size] = '\0';
    return g_strstrip(cell);
}

/* Rows with no text are left out, unless the first of them could be data. */
static GArray *split_rows(const csv_spec *spec, csv_form form, const char *text, size_t size)
{
    const bool keeps_empty = spec->in_no_header && (spec->keeps_empty_rows || form.has_escapes);
    g_autofree uint32_t *room = g_new(uint32_t, 2 * size + 1);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(sample_row));
    csv_scan scan = {.ends = room, .row_ends = room + size};

    g_array_set_clear_func(rows, clear_row);
    scan_rows(scan_best_method(), form, text, size, &scan);
    for (size_t r = 0, field = 0, at = 0; r < scan.rows && rows->len < SAMPLE_ROWS; r++) {
        sample_row row = {.width = scan.row_ends[r] - field, .start = at};
        row.cells = g_new0(char *, MIN(row.width, LIMIT_COLUMNS) + 1);
        for (size_t n = 0; n < row.width; n++, at = scan.ends[field++] + 1) {
            if (n >= LIMIT_COLUMNS)
                continue;
            row.cells[n] = cell_of(spec->in_escape, form, text + at, scan.ends[field] - at);
            row.filled += row.cells[n][0] != '\0';
        }
        row.end = at;
        const size_t length = at - 1 - row.start - (at - row.start > 1 && text[at - 2] == '\r');
        if ((row.filled > 0 || keeps_empty) &&
            !(form.has_escapes && escape_is_end(spec->in_escape, text + row.start, length)))
            g_array_append_val(rows, row);
        else
            clear_row(&row);
    }
    return rows;
}

static const char *cell_at(const sample_row *row, size_t column)
{
    return column < MIN(row->width, LIMIT_COLUMNS) ? row->cells[column] : "";
}

static bool is_value(const char *cell)
{
    numeral number;
    moment date;

    return numeral_read(cell, strlen(cell), &number) == NUMERAL_FINITE ||
           moment_read(cell, strlen(cell), &date) == MOMENT_FINITE;
}

static bool holds_values(const sample_row *row)
{
    for (char **cell = row->cells; *cell != NULL; cell++) {
        if (is_value(*cell))
            return true;
    }
    return false;
}

static bool is_empty_from(const sample_row *row, size_t column)
{
    while (column < row->width && cell_at(row, column)[0] == '\0')
        column++;
    return column >= row->width;
}

/* A closing delimiter may be on the header alone, or on all rows but the header. One on only some rows is
 * more likely a delimiter in a value, which has pushed an empty last field on. */
static size_t width_under(const GArray *rows, guint header)
{
    const size_t named = ROW_AT(rows, header)->width,
                 width = ROW_AT(rows, MIN(header + 1, rows->len - 1))->width;

    for (guint n = header; n < rows->len; n++) {
        if ((n > header && ROW_AT(rows, n)->width != width) ||
            !is_empty_from(ROW_AT(rows, n), MIN(named, width)))
            return named;
    }
    return width;
}

static guint count_agreeing(const GArray *rows, guint header, size_t width)
{
    guint count = 1;

    for (guint n = header + 1; n < rows->len; n++)
        count += ROW_AT(rows, n)->width == width;
    return count;
}

/* Years or dates can head columns, but a row that starts with one is data, as under a header with one name.
 */
static bool may_be_header(const GArray *rows, guint n)
{
    const sample_row *row = ROW_AT(rows, n);

    return row->filled > 1 &&
           (!holds_values(row) || (ROW_AT(rows, 0)->width == 1 && !is_value(row->cells[0])));
}

/* A title is one cell. It counts only above a row of names with which all later rows agree. */
static guint count_titles(const GArray *rows)
{
    guint count = 0;

    while (count < MIN(rows->len, MOST_TITLES) && ROW_AT(rows, count)->filled == 1 &&
           ROW_AT(rows, count)->cells[0][0] != '\0')
        count++;
    return count < rows->len && may_be_header(rows, count) &&
                   count_agreeing(rows, count, width_under(rows, count)) == rows->len - count
               ? count
               : 0;
}

csv_sample sample_take(const csv_spec *spec, csv_form form, const char *text, size_t size)
{
    csv_sample found = {form, .rows = split_rows(spec, form, text, size)};

    if (found.rows->len == 0)
        return found;
    if (!spec->has_in_skip && !spec->in_no_header && !form.has_escapes)
        found.header = count_titles(found.rows);
    found.width = spec->in_no_header ? ROW_AT(found.rows, 0)->width : width_under(found.rows, found.header);
    if (ROW_AT(found.rows, found.header)->width > 1)
        found.agreeing = count_agreeing(found.rows, found.header, found.width);
    return found;
}

bool sample_has_text_in(const csv_sample *found, size_t column)
{
    for (guint n = found->header; n < found->rows->len; n++) {
        if (cell_at(ROW_AT(found->rows, n), column)[0] != '\0')
            return true;
    }
    return false;
}

bool sample_is_spaced(const csv_sample *found, const char *text)
{
    const sample_row *header = ROW_AT(found->rows, found->header);
    const char delimiter = found->form.delimiter;
    bool has_any = false;

    for (size_t n = header->start; n + 1 < header->end && delimiter != ' '; n++) {
        if (text[n] == delimiter && text[n + 1] != ' ')
            return false;
        has_any = has_any || text[n] == delimiter;
    }
    return has_any;
}

/* Also as people write them, such as 1.234,50 or 31/01/2024. */
static bool is_figure(const char *cell)
{
    bool has_letter = false;

    for (const char *at = cell; *at != '\0'; at++)
        has_letter = has_letter || g_ascii_isalpha(*at) || (guchar)*at > 127;
    return has_letter ? is_value(cell) : strpbrk(cell, "0123456789") != NULL;
}

static bool has_figures_under_a_word(const csv_sample *found)
{
    for (size_t column = 0; column < MIN(found->width, LIMIT_COLUMNS); column++) {
        const char *heading = cell_at(ROW_AT(found->rows, found->header), column);
        guint figures = 0, filled = 0;
        for (guint n = found->header + 1; n < found->rows->len; n++) {
            const char *cell = cell_at(ROW_AT(found->rows, n), column);
            filled += cell[0] != '\0';
            figures += is_figure(cell);
        }
        if (2 * figures > filled && heading[0] != '\0' && !is_figure(heading))
            return true;
    }
    return false;
}

/* Goes by the last word, as in "full name", order_id or UnitPrice. A longer phrase is no such heading. */
static bool is_common_heading(const char *cell)
{
    static const char *const words[] = {
        "address",     "age",    "amount", "category", "city",     "code",    "comment",
        "company",     "cost",   "count",  "country",  "customer", "date",    "department",
        "description", "email",  "field",  "id",       "item",     "label",   "month",
        "name",        "note",   "number", "phone",    "price",    "product", "qty",
        "quantity",    "region", "score",  "sku",      "status",   "time",    "timestamp",
        "title",       "total",  "type",   "url",      "value",    "year"};
    const char *word = cell;

    for (const char *at = cell; *at != '\0'; at++) {
        if (strchr(" _-", *at) != NULL || (g_ascii_islower(*at) && g_ascii_isupper(at[1])))
            word = at + 1;
    }
    for (size_t n = 0; n < G_N_ELEMENTS(words); n++) {
        if (g_ascii_strcasecmp(word, words[n]) == 0)
            return strchr(cell, ' ') == strrchr(cell, ' ');
    }
    return false;
}

/* One alone could be a value, as in Boise,ID. */
static bool has_common_headings(const sample_row *row)
{
    guint count = 0;

    for (char **cell = row->cells; *cell != NULL; cell++)
        count += is_common_heading(*cell);
    return count >= 2;
}

/* Whether the delimiters are hard to explain if the first line is the header. */
static bool has_telling_delimiters(const csv_sample *found, char usual, bool is_apart, const char *text)
{
    const char delimiter = found->form.delimiter;

    /* A spreadsheet fills a title's line up, but a header can lack one name too. */
    if (ROW_AT(found->rows, 0)->width > 1)
        return ROW_AT(found->rows, 0)->width > 2 || is_apart;
    /* A value of the only column would have had quotes around the whole, unless it was typed by hand. */
    return text[ROW_AT(found->rows, found->header)->start] == found->form.quote ||
           ((delimiter == usual || delimiter == '\t') && !sample_is_spaced(found, text));
}

/* Each sign alone is also seen in files with no title, whose first rows would be lost. */
bool sample_has_doubtful_titles(const csv_sample *found, char usual, const char *text)
{
    if (found->header == 0)
        return false;
    const sample_row *header = ROW_AT(found->rows, found->header);
    const bool is_apart = header[-1].end != header->start;
    const bool is_comment = g_str_has_prefix(header[-1].cells[0], "# ");
    const bool is_unlike_titles = found->header > 2 || is_common_heading(ROW_AT(found->rows, 0)->cells[0]);
    const int signs = (is_apart || is_comment) + has_figures_under_a_word(found) +
                      has_telling_delimiters(found, usual, is_apart, text) + 2 * has_common_headings(header);

    return holds_values(header) || signs < (is_unlike_titles ? 3 : 2);
}
