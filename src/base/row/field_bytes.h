/* field_bytes.h - values as bytes, for as long as they wait in this process or its temporary files.
 *
 * A value is its size and form in one byte, or after a mark in eight, and then its bytes. That head ascends
 * with the size, which sorts NULL first and plain whole numbers by their value. */
#ifndef PARTREAD_BASE_ROW_FIELD_BYTES_H
#define PARTREAD_BASE_ROW_FIELD_BYTES_H
#include "base/buffer.h"
#include "base/bytes.h"
#include "include/partread_driver.h"

enum { FIELD_LONG = 0xFF, FIELD_HEAD_ROOM = 9 };

INLINE uint8_t *field_put(uint8_t *to, const partread_field *field)
{
    const size_t size = field->form != PARTREAD_FIELD_NULL ? field->size : 0;
    const uint64_t head = (uint64_t)size << 2 | field->form;

    *to++ = (uint8_t)MIN(head, FIELD_LONG);
    if (G_UNLIKELY(head >= FIELD_LONG)) {
        store_be64(to, head);
        to += sizeof head;
    }
    copy_bytes(to, field->data, size);
    return to + size;
}

INLINE void field_append(byte_buffer *to, const partread_field *field)
{
    uint8_t *at = buffer_room(to, (field->form != PARTREAD_FIELD_NULL ? field->size : 0) + FIELD_HEAD_ROOM);

    if (G_LIKELY(at != NULL))
        to->size = (size_t)(field_put(at, field) - to->data);
}

/* Steps over one value. */
INLINE partread_field field_next(const uint8_t **at)
{
    uint64_t head = *(*at)++;

    if (G_UNLIKELY(head == FIELD_LONG)) {
        head = load_be64(*at);
        *at += sizeof head;
    }
    *at += head >> 2;
    return (partread_field){(const char *)*at - (head >> 2), head >> 2, (partread_field_form)(head & 3)};
}

#endif
