#include "rows/steps/exec/row_bytes.h"

void row_bytes_append(byte_buffer *to, const lane *home, const row_batch *rows, size_t row,
                      const GArray *places)
{
    const partread_field *const fields = rows->fields + row * rows->width;
    const uint32_t *const chosen =
        places != NULL && places->len != rows->width ? (const void *)places->data : NULL;
    const size_t count = places != NULL ? places->len : rows->width;
    size_t size = sizeof(uint64_t) + count * FIELD_HEAD_ROOM;

    for (size_t n = 0; n < count; n++) {
        const partread_field *field = &fields[chosen != NULL ? chosen[n] : n];
        size += field->form != PARTREAD_FIELD_NULL ? field->size : 0;
    }
    uint8_t *const start = buffer_room(to, size), *at = start;
    if (start == NULL)
        return;
    if (home->has_origins) {
        store_le64(at, rows->origins != NULL ? rows->origins[row] : 0);
        at += sizeof(uint64_t);
    }
    for (size_t n = 0; n < count; n++)
        at = field_put(at, &fields[chosen != NULL ? chosen[n] : n]);
    to->size += (size_t)(at - start);
}

bool row_bytes_push(worker *to, const chunk *rows, size_t width)
{
    g_autofree partread_field *fields = g_new(partread_field, MIN(rows->rows, BATCH_ROWS) * width + 1);
    uint64_t origins[BATCH_ROWS];
    row_batch made = {fields, to->home->has_origins ? origins : NULL, 0, width};
    const uint8_t *at = rows->data;

    for (uint64_t left = rows->rows; left > 0; left -= made.count) {
        made.count = MIN(left, BATCH_ROWS);
        for (size_t row = 0; row < made.count; row++) {
            if (made.origins != NULL) {
                origins[row] = load_le64(at);
                at += sizeof(uint64_t);
            }
            for (size_t n = 0; n < width; n++)
                fields[row * width + n] = field_next(&at);
        }
        if (!lane_goes_on(to->home) || !to->push(to, &made))
            return false;
    }
    return true;
}
