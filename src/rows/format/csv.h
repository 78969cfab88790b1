/* csv.h - one row as a line of CSV, byte for byte as PostgreSQL's COPY writes it. */
#ifndef PARTREAD_ROWS_FORMAT_CSV_H
#define PARTREAD_ROWS_FORMAT_CSV_H
#include "include/partread_driver.h"
#include "rows/format/format.h"

typedef struct {
    char delimiter;
    const char *null_text;
    size_t null_size;
    bool guards_formulas;
    bool numbers_are_plain; /* the delimiter cannot occur in one */
} csv_style;

csv_style csv_style_of(const output_format *format);

/* No row takes more room than this. */
size_t csv_row_bound(const csv_style *style, const partread_field *fields, size_t count);
/* Returns the end of the line. */
char *csv_put_row(const csv_style *style, char *to, const partread_field *fields, size_t count);

#endif
