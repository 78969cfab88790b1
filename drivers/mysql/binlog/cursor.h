/* cursor.h - read bytes that may be malformed. A read past the end gives nothing and is remembered, so that
 * many need one check. */
#ifndef PARTREAD_MYSQL_BINLOG_CURSOR_H
#define PARTREAD_MYSQL_BINLOG_CURSOR_H
#include "base/bytes.h"

typedef struct {
    const uint8_t *at;
    size_t left;
    bool is_bad;
} cursor;

INLINE cursor take(cursor *from, uint64_t size)
{
    const bool fits = size <= from->left;
    const cursor part = {from->at, fits ? (size_t)size : 0, !fits};

    from->at += part.left;
    from->left = fits ? from->left - part.left : 0;
    from->is_bad = from->is_bad || !fits;
    return part;
}

/* Up to 8 bytes, the lowest first. */
INLINE uint64_t take_le(cursor *from, size_t size)
{
    const cursor part = take(from, size);
    uint64_t number = 0;

    for (size_t i = part.left; i > 0; i--)
        number = number << 8 | part.at[i - 1];
    return number;
}

INLINE uint64_t take_be(cursor *from, size_t size)
{
    const cursor part = take(from, size);
    uint64_t number = 0;

    for (size_t i = 0; i < part.left; i++)
        number = number << 8 | part.at[i];
    return number;
}

/* Of 1 to 8 bytes. */
INLINE int64_t take_signed(cursor *from, size_t size)
{
    const uint64_t sign = UINT64_C(1) << (size * 8 - 1) % 64;

    return (int64_t)((take_le(from, size) ^ sign) - sign);
}

/* The protocol's integer of 1, 3, 4 or 9 bytes. */
INLINE uint64_t take_packed(cursor *from)
{
    const uint64_t first = take_le(from, 1);

    return first < 252 ? first : take_le(from, first == 252 ? 2 : first == 253 ? 3 : 8);
}

INLINE bool bit_is_set(cursor bitmap, size_t bit)
{
    return bit / 8 < bitmap.left && (bitmap.at[bit / 8] >> bit % 8 & 1) != 0;
}

INLINE bool cursor_is(cursor bytes, const char *text)
{
    return bytes.left == strlen(text) && memcmp(bytes.at, text, bytes.left) == 0;
}

INLINE bool skip_prefix(cursor *from, const char *prefix)
{
    const size_t size = strlen(prefix);

    return from->left >= size && memcmp(from->at, prefix, size) == 0 && !take(from, size).is_bad;
}

#endif
