/* sample.h - the first rows of a file as one delimiter would have them, and which of them is the header. */
#ifndef PARTREAD_SOURCE_CSV_SAMPLE_H
#define PARTREAD_SOURCE_CSV_SAMPLE_H
#include "base/options/spec.h"
#include "source/csv/scan.h"

typedef struct {
    GStrv cells;
    size_t width, filled; /* cells, and those with text */
    size_t start, end;
} sample_row;

#define ROW_AT(rows, n) (&g_array_index(rows, sample_row, n))

typedef struct {
    csv_form form;
    GArray *rows;
    guint header;   /* the row after any titles */
    size_t width;   /* of the rows under it */
    guint agreeing; /* rows that fit it; 0 where the delimiter does not */
} csv_sample;

csv_sample sample_take(const csv_spec *spec, csv_form form, const char *text, size_t size);
void sample_clear(csv_sample *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(csv_sample, sample_clear)

/* Whether the header or a row under it has text in that column. */
bool sample_has_text_in(const csv_sample *found, size_t column);
/* Whether a space follows each of the header's delimiters. */
bool sample_is_spaced(const csv_sample *found, const char *text);
/* Whether the titles could as well be the header and the first rows, of a file with one column or one name.
 */
bool sample_has_doubtful_titles(const csv_sample *found, char usual, const char *text);

#endif
