/* arrow_rows.h - an Arrow stream of bigints and text as CSV with no header. */
#ifndef PARTREAD_TESTS_ARROW_ROWS_H
#define PARTREAD_TESTS_ARROW_ROWS_H
#include "include/partread_arrow.h"

/* Reads the stream to its end, and releases it. The caller frees the rows. */
char *arrow_rows(struct ArrowArrayStream *stream);

#endif
