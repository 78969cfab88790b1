/* row_bytes.h - a lane's rows as bytes: each is its origin, if the lane has those, and then its values. */
#ifndef PARTREAD_ROWS_STEPS_EXEC_ROW_BYTES_H
#define PARTREAD_ROWS_STEPS_EXEC_ROW_BYTES_H
#include "base/row/field_bytes.h"
#include "rows/steps/exec/worker.h"

/* Appends a row's values at these places, or all of them if places is NULL. */
void row_bytes_append(byte_buffer *to, const lane *home, const row_batch *rows, size_t row,
                      const GArray *places);
/* Pushes such rows of that width to a worker. */
bool row_bytes_push(worker *to, const chunk *rows, size_t width);

#endif
