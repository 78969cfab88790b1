/* number.h - numbers from their text into slots. False where the type cannot hold the value. */
#ifndef PARTREAD_BASE_ROW_NUMBER_H
#define PARTREAD_BASE_ROW_NUMBER_H
#include "base/value/numeral.h"
#include "include/partread_driver.h"

#include <string.h>

bool number_put_integer(const partread_field *text, bool is_signed, void *slot, size_t width);
/* Rounds to the nearest, but never to infinity. */
bool number_put_float(const partread_field *text, void *slot, size_t width);
bool number_put_decimal(const partread_field *text, const partread_type *type, void *slot, size_t width);

/* The decimal whose digits, with the point left out, are the magnitude's. */
static inline bool number_put_scaled(int64_t magnitude, bool is_negative, const partread_type *type,
                                     void *slot, size_t width)
{
    const int64_t value = is_negative ? -magnitude : magnitude, sign = value < 0 ? -1 : 0;
    int64_t *words = slot;

    words[0] = value;
    words[1] = sign;
    if (width > 2 * sizeof(int64_t))
        words[2] = words[3] = sign;
    return type->precision > SHORT_DIGITS || magnitude < powers_of_ten[type->precision];
}

#endif
