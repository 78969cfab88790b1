#include "rows/steps/exec/keys.h"

key_reader keys_start(lane *home, const GArray *keys)
{
    return (key_reader){keys, lane_evaluator(home), g_new(cell, (size_t)keys->len * BATCH_ROWS)};
}

void keys_clear(key_reader *reader)
{
    evaluator_clear(&reader->values);
    g_free(reader->cells);
}

bool keys_read(key_reader *reader, const row_batch *rows)
{
    evaluator_start(&reader->values, rows);
    for (guint n = 0; n < reader->keys->len; n++) {
        if (!evaluate(&reader->values, STEP_ITEM(reader->keys, n)->value, keys_at(reader, n, 0)))
            return false;
    }
    return true;
}

void keys_append(const key_reader *reader, size_t row, byte_buffer *to)
{
    for (guint n = 0; n < reader->keys->len; n++) {
        const step_item *key = STEP_ITEM(reader->keys, n);
        sort_key_append(to, &key->value->type, keys_at(reader, n, row), key->is_descending, key->nulls_last);
    }
}
