/* sort_key.h - values as bytes that memcmp puts in their order, and that are equal just when they are. */
#ifndef PARTREAD_BASE_VALUE_SORT_KEY_H
#define PARTREAD_BASE_VALUE_SORT_KEY_H
#include "base/buffer.h"
#include "base/value/cell.h"

/* No value's bytes start another's, so several can follow each other. */
void sort_key_append(byte_buffer *key, const value_type *type, const cell *value, bool is_descending,
                     bool nulls_last);

static inline int sort_key_compare(const void *a, size_t a_size, const void *b, size_t b_size)
{
    const int order = memcmp(a, b, MIN(a_size, b_size));

    return order != 0 ? order : (a_size > b_size) - (a_size < b_size);
}

#endif
