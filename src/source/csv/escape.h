/* escape.h - the backslashes of COPY's text format and of MySQL's INTO OUTFILE. */
#ifndef PARTREAD_SOURCE_CSV_ESCAPE_H
#define PARTREAD_SOURCE_CSV_ESCAPE_H
#include "base/options/spec.h"

#include <string.h>

static inline bool escape_is_null(const char *field, size_t size)
{
    return size == 2 && memcmp(field, "\\N", 2) == 0;
}

/* The line with which COPY ends its data. */
static inline bool escape_is_end(escape_style style, const char *row, size_t size)
{
    return size == 2 && style != ESCAPES_MYSQL && memcmp(row, "\\.", 2) == 0;
}

/* Reads a field in place, and takes off its quotes if it starts with one. Changes *size, and returns NULL
 * or what is wrong with the field. */
const char *escape_read(escape_style style, char quote, char *field, size_t *size);

#endif
