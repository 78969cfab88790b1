#include "base/value/utf8.h"

#include "base/bytes.h"

#define HIGH_BITS UINT64_C(0x8080808080808080)

bool utf8_is_ascii(const void *text, size_t size)
{
    const uint8_t *bytes = text;
    uint64_t seen = 0;
    size_t at = 0;

    for (; at + 16 <= size; at += 16)
        seen |= load_le64(bytes + at) | load_le64(bytes + at + 8);
    for (; at < size; at++)
        seen |= bytes[at];
    return (seen & HIGH_BITS) == 0;
}

size_t utf8_wide_size(const uint8_t *text, size_t size)
{
    const uint8_t first = text[0];
    const size_t length = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : 2;
    /* The second byte rules out long forms, surrogates and what lies past U+10FFFF. */
    const uint8_t least = first == 0xE0 ? 0xA0 : first == 0xF0 ? 0x90 : 0x80;
    const uint8_t most = first == 0xED ? 0x9F : first == 0xF4 ? 0x8F : 0xBF;

    if (first < 0xC2 || first > 0xF4 || size < length || text[1] < least || text[1] > most)
        return 0;
    for (size_t n = 2; n < length; n++) {
        if ((text[n] & 0xC0) != 0x80)
            return 0;
    }
    return length;
}

bool utf8_is_valid(const void *text, size_t size)
{
    const uint8_t *bytes = text;

    for (size_t at = 0, step = 0; at < size; at += step) {
        if (size - at >= 8 && (load_le64(bytes + at) & HIGH_BITS) == 0)
            step = 8;
        else if ((step = bytes[at] < 0x80 ? 1 : utf8_wide_size(bytes + at, size - at)) == 0)
            return false;
    }
    return true;
}

size_t utf8_length(const char *text, size_t size)
{
    size_t count = 0;

    for (size_t n = 0; n < size; n++)
        count += (text[n] & 0xC0) != 0x80;
    return count;
}
