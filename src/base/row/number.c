/* number.c - each type has a quick way for the short, plain text that nearly all values have. */
#include "base/row/number.h"

#include "base/host.h"
#include "base/value/numeral.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

enum { DECIMAL_LIMBS = 8, EXACT_FLOAT_POWER = 10 };

typedef struct {
    int64_t digits;
    size_t places; /* how many of them follow the point */
    bool is_negative;
} short_number;

static inline const char *take_digits(const char *at, const char *end, int64_t *digits)
{
    for (; at < end && (uint8_t)(*at - '0') < 10; at++)
        *digits = *digits * 10 + (*at - '0');
    return at;
}

static inline bool read_short(const partread_field *text, short_number *out)
{
    if (text->size - 1 >= SHORT_DIGITS)
        return false;
    *out = (short_number){.is_negative = text->data[0] == '-'};
    const char *const start = text->data + out->is_negative, *const end = text->data + text->size;
    const char *const point = take_digits(start, end, &out->digits);
    if (point == end || point == start)
        return point != start;
    out->places = (size_t)(end - point) - 1;
    return *point == '.' && take_digits(point + 1, end, &out->digits) == end;
}

bool number_put_integer(const partread_field *text, bool is_signed, void *slot, size_t width)
{
    short_number quick;
    numeral any;
    uint64_t magnitude = 0;

    if (G_LIKELY(read_short(text, &quick) && quick.places == 0)) {
        magnitude = (uint64_t)quick.digits;
    } else {
        if (numeral_read(text->data, text->size, &any) != NUMERAL_FINITE ||
            !numeral_magnitude(&any, &magnitude))
            return false;
        quick.is_negative = any.is_negative;
    }
    const uint64_t value = quick.is_negative ? -magnitude : magnitude;
    if (width == sizeof(uint64_t))
        *(uint64_t *)slot = value;
    else if (width == sizeof(uint32_t))
        *(uint32_t *)slot = (uint32_t)value;
    else if (width == sizeof(uint16_t))
        *(uint16_t *)slot = (uint16_t)value;
    else
        *(uint8_t *)slot = (uint8_t)value;

    const uint64_t most = UINT64_MAX >> (64 - 8 * width + is_signed);
    return magnitude <= (!quick.is_negative ? most : is_signed ? most + 1 : 0);
}

/* By way of a double, a few values would be rounded twice and end one step away. */
static float read_single(const partread_field *text)
{
    const locale_t plain_locale = host_plain_locale();
    char copy[64] = "";

    if (text->size >= sizeof copy || plain_locale == NULL)
        return (float)numeral_double(text->data, text->size);
    return strtof_l(memcpy(copy, text->data, text->size), NULL, plain_locale);
}

bool number_put_float(const partread_field *text, void *slot, size_t width)
{
    const bool is_single = width == sizeof(float);
    short_number quick;
    numeral any;

    /* Where both numbers are exact in the type, their quotient is rounded rightly. */
    if (read_short(text, &quick) && quick.digits <= INT64_C(1) << (is_single ? 24 : 53) &&
        (!is_single || quick.places <= EXACT_FLOAT_POWER)) {
        const double digits = quick.is_negative ? -(double)quick.digits : (double)quick.digits;
        if (is_single)
            *(float *)slot = (float)digits / (float)powers_of_ten[quick.places];
        else
            *(double *)slot = digits / (double)powers_of_ten[quick.places];
        return true;
    }

    const numeral_form form = numeral_read(text->data, text->size, &any);
    if (form == NUMERAL_MALFORMED)
        return false;
    const double value = is_single ? (*(float *)slot = read_single(text))
                                   : (*(double *)slot = numeral_double(text->data, text->size));
    return form != NUMERAL_FINITE || isfinite(value);
}

static void multiply_add(uint32_t limbs[DECIMAL_LIMBS], uint32_t factor, uint64_t carry)
{
    for (size_t n = 0; n < DECIMAL_LIMBS; n++, carry >>= 32) {
        carry += (uint64_t)limbs[n] * factor;
        limbs[n] = (uint32_t)carry;
    }
}

static bool put_any_decimal(const partread_field *text, const partread_type *type, void *slot, size_t width)
{
    uint32_t limbs[DECIMAL_LIMBS] = {0};
    numeral number;

    if (numeral_read(text->data, text->size, &number) != NUMERAL_FINITE ||
        numeral_fraction_digits(&number) > type->scale ||
        numeral_whole_digits(&number) > type->precision - type->scale)
        return false;
    const char *at = number.first;
    for (size_t n = 0; n < number.digits; n++)
        multiply_add(limbs, 10, (uint64_t)(numeral_next_digit(&at) - '0'));
    for (int64_t zeros = number.exponent + type->scale; zeros > 0; zeros -= 9)
        multiply_add(limbs, (uint32_t)powers_of_ten[MIN(zeros, 9)], 0);
    if (number.is_negative) {
        for (size_t n = 0; n < DECIMAL_LIMBS; n++)
            limbs[n] = ~limbs[n];
        multiply_add(limbs, 1, 1);
    }
    memcpy(slot, limbs, width);
    return true;
}

bool number_put_decimal(const partread_field *text, const partread_type *type, void *slot, size_t width)
{
    short_number quick;
    int64_t scaled = 0;

    if (G_LIKELY(read_short(text, &quick) && type->scale - quick.places <= SHORT_DIGITS &&
                 !__builtin_mul_overflow(quick.digits, powers_of_ten[type->scale - quick.places], &scaled)))
        return number_put_scaled(scaled, quick.is_negative, type, slot, width);
    return put_any_decimal(text, type, slot, width);
}
