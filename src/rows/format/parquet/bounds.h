/* bounds.h - the least and the greatest of a column's values, by which readers skip row groups. */
#ifndef PARTREAD_ROWS_FORMAT_PARQUET_BOUNDS_H
#define PARTREAD_ROWS_FORMAT_PARQUET_BOUNDS_H
#include "rows/format/parquet/plain.h"

enum { BOUND_BYTES = 64 };

typedef enum {
    BOUNDS_EMPTY,
    BOUNDS_KNOWN,
    BOUNDS_UNKNOWN /* one is too long to keep; or there is a NaN, which readers order differently */
} bounds_state;

typedef struct {
    size_t size;
    uint8_t data[BOUND_BYTES];
} bound;

typedef struct {
    bounds_state state;
    bound least, most;
} value_bounds;

void bounds_widen(value_bounds *bounds, const physical_type *type, const plain_values *values);

#endif
