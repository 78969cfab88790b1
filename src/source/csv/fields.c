/* fields.c - from scanned text to batches of values, and what is wrong with a row. */
#include "base/bytes.h"
#include "base/value/utf8.h"
#include "source/csv/escape.h"
#include "source/csv/reader.h"

partread_status reader_blame(const csv_reader *self, uint64_t origin)
{
    g_autofree char *place = rows_locate(self->table, origin, self->is_cancelled);

    return error_prefix(self->err, "%s", place);
}

/* For the error that has just been set, about a row of the batch. PARTREAD_OK if the read goes on. */
static partread_status reject(const csv_reader *self, size_t row, const char *column)
{
    return self->rejects != NULL &&
                   rejects_add_text(self->rejects, self->origins[row], column,
                                    (const char *)self->original.data + self->spans[row].start,
                                    self->spans[row].end - self->spans[row].start, self->err) == PARTREAD_OK
               ? PARTREAD_OK
               : reader_blame(self, self->origins[row]);
}

/* Marks the rows that it rejects. */
static partread_status convert_column(csv_reader *self, guint n, bool *is_rejected)
{
    const partread_column *column = &self->table->columns.at[ID_AT(self->ids, n)];
    const writing_style style = self->table->spec->types.style;

    for (size_t row = 0; row < self->count && column->value_type.id != PARTREAD_TYPE_TEXT; row++) {
        partread_field *field = &self->fields[row * self->ids->len + n];
        const char *why = field->form != PARTREAD_FIELD_NULL
                              ? columns_convert(&column->value_type, style, field, &self->converted)
                              : NULL;
        if (G_UNLIKELY(why != NULL)) {
            g_autofree char *shown = expression_show_value(field);
            error_input(self->err, "%s (%s) has %s, which %s", column->name, column->type, shown, why);
            if (g_regex_match_simple("^'(null|none|nil|na|#?n/a|\\\\+n|[-?.])'$", shown, G_REGEX_CASELESS, 0))
                error_hint(self->err, "if that stands for a missing value, give it to --in-null");
            TRY(reject(self, row, column->name));
            is_rejected[row] = true;
        }
    }
    return PARTREAD_OK;
}

static partread_status push_rows(csv_reader *self)
{
    row_batch rows = {self->fields, self->origins, self->count, self->ids->len};
    bool is_rejected[BATCH_ROWS] = {false};

    arena_empty(&self->converted);
    for (guint n = 0; n < self->ids->len; n++)
        TRY(convert_column(self, n, is_rejected));
    for (size_t row = 0, kept = 0; self->rejects != NULL && row < self->count; row++) {
        if (kept < row) {
            memcpy(self->fields + kept * rows.width, self->fields + row * rows.width,
                   rows.width * sizeof *self->fields);
            self->origins[kept] = self->origins[row];
        }
        rows.count = kept += !is_rejected[row];
    }
    self->count = 0;
    return rows.count == 0 || self->first == NULL || self->first->push(self->first, &rows)
               ? PARTREAD_OK
               : error_cancelled(self->err);
}

static __attribute__((noinline)) partread_field bare_field(const csv_reader *self, const char *data,
                                                           size_t size, bool follows_delimiter)
{
    const bool has_space = self->file->header.is_spaced && follows_delimiter && size > 0 && *data == ' ';

    data += has_space;
    size -= has_space;
    const bool is_null = size == 0 || text_is_null(self->table->spec->csv.in_nulls, data, size);
    return (partread_field){data, size, is_null ? PARTREAD_FIELD_NULL : PARTREAD_FIELD_TEXT};
}

/* ends[-1] is before the row, and the last of ends has been moved before any return. */
INLINE void take_fields(csv_reader *self, char *text, const uint32_t *ends)
{
    const size_t width = self->ids->len;
    const uint32_t *const places = self->places;
    partread_field *const to = self->fields + self->count++ * width;
    const int quote = self->file->header.form.quote != '\0' ? self->file->header.form.quote : INT_MAX;

    for (size_t n = 0; n < width; n++) {
        const uint32_t *end = ends + places[n], start = end[-1] + 1;
        char *data = text + start;
        size_t size = *end - start;
        if (G_UNLIKELY(self->has_own_marks) && *data != quote) {
            to[n] = bare_field(self, data, size, places[n] > 0);
            continue;
        }
        const partread_field_form form = size > 0 ? PARTREAD_FIELD_TEXT : PARTREAD_FIELD_NULL;
        if (*data == quote) {
            size_t inside = size;
            data = scan_unquote(data, &inside);
            size = inside;
        }
        to[n] = (partread_field){data, size, form};
    }
}

/* As take_fields. Here an empty field is the empty string. */
static partread_status take_escaped_fields(csv_reader *self, char *text, const uint32_t *ends)
{
    const escape_style style = self->table->spec->csv.in_escape;
    const char quote = self->file->header.form.quote;
    partread_field *const to = self->fields + self->count * self->ids->len;

    for (size_t n = 0; n < self->ids->len; n++) {
        const uint32_t *end = ends + self->places[n], start = end[-1] + 1;
        char *const data = text + start;
        size_t size = *end - start;
        const bool is_quoted = quote != '\0' && *data == quote;
        const char *why = NULL;
        if (escape_is_null(data, size) ||
            (!is_quoted && text_is_null(self->table->spec->csv.in_nulls, data, size))) {
            to[n] = (partread_field){data, 0, PARTREAD_FIELD_NULL};
            continue;
        }
        size -= is_quoted && data[size - 1] == '\r';
        if ((is_quoted || memchr(data, '\\', size) != NULL) &&
            (why = escape_read(style, quote, data, &size)) != NULL) {
            const char *column = self->table->columns.at[ID_AT(self->ids, n)].name;
            error_input(self->err, "%s %s", column, why);
            return reject(self, self->count, column);
        }
        to[n] = (partread_field){data, size, PARTREAD_FIELD_TEXT};
    }
    self->count++;
    return PARTREAD_OK;
}

static bool has_only(const char *text, size_t size, char delimiter)
{
    while (size > 0 && (text[size - 1] == delimiter || text[size - 1] == ' ' || text[size - 1] == '\t'))
        size--;
    return size == 0;
}

/* For a row that has no value, or not the header's fields. *is_kept says whether it is a row at all. */
static partread_status check_odd_row(csv_reader *self, const char *row, size_t size, size_t width,
                                     bool *is_kept)
{
    const csv_header *header = &self->file->header;
    const partread_settings *settings = self->table->settings;
    const driver_spec *spec = self->table->spec;

    *is_kept = width == header->width &&
               (spec->csv.has_empty_rows ? spec->csv.keeps_empty_rows : header->form.has_escapes);
    if (width != header->width && !has_only(row, size, header->form.delimiter))
        return error_input(
            self->err,
            "the row has %zu field%s, where %zu %s expected; correct it, or see --in-delimiter, %s%s"
            "and --in-skip for lines above the header",
            width, width == 1 ? "" : "s", header->width, header->width == 1 ? "is" : "are",
            memchr(row, '"', size) != NULL ? "--in-quote, " : "",
            header->form.delimiter == '\t' || memchr(row, '\\', size) != NULL ? "--in-escape, " : "");
    if (width == header->width && !*is_kept && !self->has_warned && !spec->csv.has_empty_rows) {
        settings->warn(settings,
                       "rows with no value were skipped; --in-empty-rows keep reads them as rows of NULL");
        self->has_warned = true;
    }
    return PARTREAD_OK;
}

static partread_status check_row(csv_reader *self, const char *text, const uint32_t *ends, size_t width,
                                 bool checks_text, bool *is_kept)
{
    const csv_header *header = &self->file->header;
    const size_t start = ends[-1] + 1, size = ends[width - 1] - start, named = self->table->columns.count;
    const char quote = header->form.quote;

    if (checks_text && !utf8_is_valid(text + start, size))
        return error_input(
            self->err,
            "the row is not text in UTF-8; give the file's character set, as in --in-encoding windows-1252");
    if (width != header->width || size == width - 1)
        return check_odd_row(self, text + start, size, width, is_kept);
    for (size_t n = named; n < width; n++) {
        if (ends[n] - ends[n - 1] > 1 &&
            (ends[n] - ends[n - 1] != 3 || text[ends[n] - 1] != quote || text[ends[n] - 2] != quote))
            return error_input(self->err, "field %zu has a value, but no name in the header; name it there",
                               n + 1);
    }
    return PARTREAD_OK;
}

/* No slice can know that an earlier one has met COPY's last line, so it must be the file's last too. */
static partread_status check_end(csv_reader *self, const char *row, size_t size, uint32_t end, bool *is_kept)
{
    const bool is_late = self->has_ended;

    self->has_ended = escape_is_end(self->table->spec->csv.in_escape, row, size);
    *is_kept = !self->has_ended;
    if (is_late ||
        (self->has_ended && self->file->is_cuttable && self->offset + end + 1 < self->file->listed->size))
        return error_input(self->err, "the file goes on after the line \\., with which COPY ends its data; "
                                      "remove that line, or what follows it");
    return PARTREAD_OK;
}

/* What must be looked at in each row of a block. */
typedef struct {
    bool text, doubts;
} block_checks;

/* For any row but a plain one of the usual width. end is its line break. */
static __attribute__((noinline)) partread_status take_odd_row(csv_reader *self, char *text,
                                                              const uint32_t *ends, size_t width,
                                                              uint32_t end, block_checks checks)
{
    const csv_header *header = &self->file->header;
    const uint32_t start = ends[-1] + 1;
    bool is_kept = true;

    /* These are about how the whole file is to be read, so no rejects can take them. */
    if ((header->form.has_escapes &&
         check_end(self, text + start, ends[width - 1] - start, end, &is_kept) != PARTREAD_OK) ||
        (checks.doubts && doubts_check(header->doubts, header->form, self->table->spec->csv.in_nulls, text,
                                       ends, width, self->err) != PARTREAD_OK))
        return reader_blame(self, self->origins[self->count]);
    if (is_kept && check_row(self, text, ends, width, checks.text, &is_kept) != PARTREAD_OK)
        return reject(self, self->count, NULL);
    if (is_kept && header->form.has_escapes)
        return take_escaped_fields(self, text, ends);
    if (is_kept)
        take_fields(self, text, ends);
    return PARTREAD_OK;
}

partread_status reader_take_rows(csv_reader *self, const csv_scan *scan, size_t *used)
{
    char *const text = (char *)self->text.data;
    const csv_header *header = &self->file->header;
    const size_t width = header->width,
                 size = scan->rows > 0 ? scan->ends[scan->row_ends[scan->rows - 1] - 1] : 0;
    const block_checks checks = {!utf8_is_valid(text, size), doubts_touch(header->doubts, text, size)};
    const bool is_usual =
        !checks.text && !checks.doubts && !header->form.has_escapes && width == self->table->columns.count;
    const bool drops_returns = !header->keeps_returns;
    uint32_t *ends = scan->ends;

    self->original.size = 0;
    if (self->rejects != NULL)
        buffer_append(&self->original, text, size);
    if (self->original.has_failed)
        return buffer_error(self->err);
    ends[-1] = UINT32_MAX;
    for (size_t r = 0; r < scan->rows; r++) {
        const size_t count = (size_t)(scan->ends + scan->row_ends[r] - ends);
        const uint32_t start = ends[-1] + 1, end = ends[count - 1];

        self->origins[self->count] = origin_at(self, start);
        if (!self->file->is_cuttable)
            self->line += 1 + count_bytes(text + start, end - start, header->form.newline);
        ends[count - 1] -= end > start && text[end - 1] == '\r' && drops_returns;
        self->spans[self->count].start = start;
        self->spans[self->count].end = ends[count - 1];
        if (G_LIKELY(is_usual && count == width && ends[count - 1] - start != width - 1))
            take_fields(self, text, ends);
        else
            TRY(take_odd_row(self, text, ends, count, end, checks));
        if (self->count == BATCH_ROWS)
            TRY(push_rows(self));
        ends += count;
        ends[-1] = end;
    }
    *used = ends[-1] + 1;
    return push_rows(self);
}
