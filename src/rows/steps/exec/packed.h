/* packed.h - rows as bytes, for as long as they wait in this process or its temporary files.
 *
 * A row is its origin, if the lane has those, and then each value: its size and form in one byte, or after
 * a mark in eight, and its bytes. */
#ifndef PARTREAD_ROWS_STEPS_EXEC_PACKED_H
#define PARTREAD_ROWS_STEPS_EXEC_PACKED_H
#include "base/bytes.h"
#include "rows/steps/exec/worker.h"

enum { PACKED_LONG = 0xFF, PACKED_HEAD_ROOM = 9 };

INLINE uint8_t *packed_put(uint8_t *to, const partread_field *field)
{
    const size_t size = field->form != PARTREAD_FIELD_NULL ? field->size : 0;
    const uint64_t head = (uint64_t)size << 2 | field->form;

    *to++ = (uint8_t)MIN(head, PACKED_LONG);
    if (G_UNLIKELY(head >= PACKED_LONG)) {
        store_le64(to, head);
        to += sizeof head;
    }
    copy_bytes(to, field->data, size);
    return to + size;
}

INLINE const uint8_t *packed_get(const uint8_t *at, partread_field *field)
{
    uint64_t head = *at++;

    if (G_UNLIKELY(head == PACKED_LONG)) {
        head = load_le64(at);
        at += sizeof head;
    }
    *field = (partread_field){(const char *)at, head >> 2, (partread_field_form)(head & 3)};
    return at + field->size;
}

/* Appends a row's values at these places, or all of them if places is NULL. */
void packed_append(byte_buffer *to, const lane *home, const row_batch *rows, size_t row,
                   const GArray *places);
/* Pushes packed rows of that width to a worker. */
bool packed_push(worker *to, const chunk *rows, size_t width);

#endif
