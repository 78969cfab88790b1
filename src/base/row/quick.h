/* quick.h - read the usual text of numbers and dates a word at a time.
 *
 * False means only that the text is not of the usual kind, and has to be read the long way. */
#ifndef PARTREAD_BASE_ROW_QUICK_H
#define PARTREAD_BASE_ROW_QUICK_H
#include "base/bytes.h"
#include "include/partread_driver.h"

#define ZERO_DIGITS UINT64_C(0x3030303030303030)

enum { QUICK_PLACES = 6, DATE_BYTES = 10, TIMESTAMP_BYTES = 19 };

/* The values of 1 to 8 digits, with the last in the highest byte. */
INLINE uint64_t quick_load(const char *text, size_t size)
{
    const uint8_t *at = (const uint8_t *)text;
    const uint64_t word = size >= 4 ? load_le32(at) | (uint64_t)load_le32(at + size - 4) << 8 * (size - 4)
                                    : at[0] | (uint64_t)at[size / 2] << 8 * (size / 2) |
                                          (uint64_t)at[size - 1] << 8 * (size - 1);

    return (word ^ ZERO_DIGITS) << 8 * (8 - size);
}

INLINE bool quick_has_only_digits(uint64_t word)
{
    return ((word | (word + UINT64_C(0x7676767676767676))) & UINT64_C(0x8080808080808080)) == 0;
}

/* Each byte gets the number that its digit and the next one make. */
INLINE uint64_t quick_pairs(uint64_t word)
{
    return word * 10 + (word >> 8);
}

INLINE int64_t quick_value(uint64_t word)
{
    word = quick_pairs(word) & UINT64_C(0x00FF00FF00FF00FF);
    word = (word * 100 + (word >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
    return (uint32_t)(word * 10000 + (word >> 32));
}

/* Up to 16 characters after any minus sign, with exactly that many places, which are at most
 * QUICK_PLACES. *digits gets the magnitude without its point. */
INLINE bool quick_number(const partread_field *field, size_t places, int64_t *digits, bool *is_negative)
{
    *is_negative = field->size > 0 && field->data[0] == '-';
    const char *const text = field->data + *is_negative;
    const size_t size = field->size - *is_negative, tail = size < 8 ? size : 8;

    if (size > 16 || size < (places > 0 ? places + 2 : 1))
        return false;
    uint64_t low = quick_load(text + size - tail, tail);
    if (places > 0) {
        const uint64_t fraction = UINT64_MAX << 8 * (8 - places);
        if (text[size - 1 - places] != '.')
            return false;
        low = (low & fraction) | (low << 8 & ~fraction);
    }
    *digits = quick_value(low);
    if (size <= 8)
        return quick_has_only_digits(low);
    const uint64_t high = (load_le64(text) ^ ZERO_DIGITS) << 8 * (16 - size);
    *digits += quick_value(high) * (places > 0 ? 10000000 : 100000000);
    return quick_has_only_digits(low) && quick_has_only_digits(high);
}

/* Eight characters such as 24-01-31 or 23:59:59, with their numbers in the bytes 0, 3 and 6. */
INLINE bool quick_triple(const char *text, const char pattern[8], uint64_t *pairs)
{
    const uint64_t word = load_le64(text) ^ load_le64(pattern);

    *pairs = quick_pairs(word);
    return quick_has_only_digits(word) && (word & UINT64_C(0x0000FF0000FF0000)) == 0;
}

/* The text's first DATE_BYTES, but for 29 February and the first century. */
INLINE bool quick_date(const char *text, int32_t *days)
{
    enum { DAYS_TO_1970 = 719468 }; /* from 1 March of the year 0 */
    static const uint8_t lengths[] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    static const uint16_t from_march[] = {0, 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275};
    const uint32_t millennium = (uint8_t)(text[0] - '0'), century = (uint8_t)(text[1] - '0');
    uint64_t pairs = 0;

    if (!quick_triple(text + 2, "00-00-00", &pairs) || millennium > 9 || century > 9)
        return false;
    const uint32_t month = (uint8_t)(pairs >> 24), day = (uint8_t)(pairs >> 48);
    const uint32_t year = millennium * 1000 + century * 100 + (uint8_t)pairs - (month <= 2);
    if (month > 12 || day - 1 >= lengths[month] || millennium + century == 0)
        return false;
    *days = (int32_t)(year * 365 + year / 4 - year / 100 + year / 400 + from_march[month] + day - 1) -
            DAYS_TO_1970;
    return true;
}

/* With no offset, and no fraction or one of up to six digits. */
INLINE bool quick_timestamp(const partread_field *field, int64_t *micros)
{
    const char *const text = field->data;
    const size_t places = field->size - TIMESTAMP_BYTES - 1;
    uint64_t pairs = 0, fraction = 0;
    int32_t days = 0;

    if (places - 1 < QUICK_PLACES && text[TIMESTAMP_BYTES] == '.')
        fraction = quick_load(text + TIMESTAMP_BYTES + 1, places) >> 8 * (QUICK_PLACES - places);
    else if (field->size != TIMESTAMP_BYTES)
        return false;
    if (!quick_date(text, &days) || text[DATE_BYTES] != ' ' ||
        !quick_triple(text + DATE_BYTES + 1, "00:00:00", &pairs) || !quick_has_only_digits(fraction))
        return false;
    const int64_t hour = (uint8_t)pairs, minute = (uint8_t)(pairs >> 24), second = (uint8_t)(pairs >> 48);
    *micros = (((days * INT64_C(24) + hour) * 60 + minute) * 60 + second) * 1000000 + quick_value(fraction);
    return hour < 24 && minute < 60 && second < 60;
}

#endif
