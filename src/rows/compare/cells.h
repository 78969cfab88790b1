/* cells.h - a row as bytes: each value is its size and then its text, so that equal rows are equal bytes.
 *
 * The size comes first and ascends with it, which sorts NULL first and plain whole numbers by their value. */
#ifndef PARTREAD_ROWS_COMPARE_CELLS_H
#define PARTREAD_ROWS_COMPARE_CELLS_H
#include "base/buffer.h"
#include "base/bytes.h"
#include "include/partread_driver.h"

enum { CELL_LONG = 255, CELL_LONG_HEADER = 5 };

INLINE void cells_append(byte_buffer *to, const partread_field *value)
{
    const size_t size = value->form != PARTREAD_FIELD_NULL ? value->size : 0;
    uint8_t *at = buffer_room(to, size + CELL_LONG_HEADER);

    if (G_UNLIKELY(at == NULL))
        return;
    if (G_LIKELY(size < CELL_LONG - 1)) {
        *at++ = (uint8_t)(size + (value->form != PARTREAD_FIELD_NULL));
    } else {
        *at = CELL_LONG;
        store_be32(at + 1, (uint32_t)size);
        at += CELL_LONG_HEADER;
    }
    copy_bytes(at, value->data, size);
    to->size = (size_t)(at - to->data) + size;
}

/* Steps over one value. It comes back as text, whatever it was. */
static inline partread_field cells_next(const uint8_t **at)
{
    const uint8_t header = **at;
    const size_t size = header == CELL_LONG ? load_be32(*at + 1) : (size_t)header - (header > 0);

    *at += (header == CELL_LONG ? CELL_LONG_HEADER : 1) + size;
    return (partread_field){(const char *)*at - size, size,
                            header > 0 ? PARTREAD_FIELD_TEXT : PARTREAD_FIELD_NULL};
}

static inline const uint8_t *cells_skip(const uint8_t *at, size_t count)
{
    while (count-- > 0)
        cells_next(&at);
    return at;
}

#endif
