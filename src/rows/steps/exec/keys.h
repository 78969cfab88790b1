/* keys.h - the values of a step's keys for a batch of rows, and each row's as one sort key. */
#ifndef PARTREAD_ROWS_STEPS_EXEC_KEYS_H
#define PARTREAD_ROWS_STEPS_EXEC_KEYS_H
#include "base/value/sort_key.h"
#include "rows/steps/exec/worker.h"

typedef struct {
    const GArray *keys;
    evaluator values;
    cell *cells; /* BATCH_ROWS for each key */
} key_reader;

key_reader keys_start(lane *home, const GArray *keys);
void keys_clear(key_reader *reader);
bool keys_read(key_reader *reader, const row_batch *rows);
void keys_append(const key_reader *reader, size_t row, byte_buffer *to);

static inline cell *keys_at(const key_reader *reader, size_t key, size_t row)
{
    return &reader->cells[key * BATCH_ROWS + row];
}

#endif
