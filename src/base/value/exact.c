#include "base/value/exact.h"

#include "base/value/numeral.h"

#include <string.h>

enum { QUOTIENT_DIGITS = 16, DOUBLE_POWER = 22 };

wide exact_power(int32_t exponent)
{
    wide power = 1;

    for (; exponent > SHORT_DIGITS; exponent -= SHORT_DIGITS)
        power *= powers_of_ten[SHORT_DIGITS];
    return power * powers_of_ten[MAX(exponent, 0)];
}

bool exact_fits(wide digits, int32_t precision)
{
    return exact_magnitude(digits) < (unsigned_wide)exact_power(MIN(precision, EXACT_DIGITS));
}

bool exact_fits_integer(wide digits, partread_type_id id)
{
    const bool is_signed = id <= PARTREAD_TYPE_INT64;
    const wide count = (wide)1 << (8U << (id - (is_signed ? PARTREAD_TYPE_INT8 : PARTREAD_TYPE_UINT8)));

    return is_signed ? digits >= -count / 2 && digits < count / 2 : digits >= 0 && digits < count;
}

bool exact_rescale(cell *value, int32_t scale)
{
    const int32_t change = scale - value->scale;

    if (scale > EXACT_DIGITS || -change > EXACT_DIGITS)
        return false;
    value->scale = scale;
    if (change >= 0)
        return !__builtin_mul_overflow(value->digits, exact_power(change), &value->digits) &&
               exact_fits(value->digits, EXACT_DIGITS);
    const wide unit = exact_power(-change);
    const bool rounds_away = exact_magnitude(value->digits % unit) >= (unsigned_wide)unit / 2;
    value->digits = value->digits / unit + (rounds_away ? (value->digits < 0 ? -1 : 1) : 0);
    return true;
}

void exact_trim(cell *value, int32_t least_scale)
{
    for (; value->scale > least_scale && value->digits % 10 == 0; value->scale--)
        value->digits /= 10;
}

int exact_compare(const cell *a, const cell *b)
{
    cell first = *a, second = *b;

    /* One that outgrows its digits on the way to the other's scale is the further from zero. */
    if (a->scale < b->scale && !exact_rescale(&first, b->scale))
        return a->digits < 0 ? -1 : 1;
    if (a->scale > b->scale && !exact_rescale(&second, a->scale))
        return b->digits < 0 ? 1 : -1;
    return (first.digits > second.digits) - (first.digits < second.digits);
}

double cell_double(const cell *value)
{
    char room[EXACT_ROOM];

    if (value->form == CELL_REAL)
        return value->real;
    /* Both are doubles exactly, so the division rounds once. */
    if (exact_magnitude(value->digits) < UINT64_C(1) << 53 && value->scale <= DOUBLE_POWER)
        return (double)(int64_t)value->digits / (double)exact_power(value->scale);
    const char *text = exact_write(value, room + sizeof room);
    return numeral_double(text, (size_t)(room + sizeof room - text));
}

static bool align(cell *a, cell *b)
{
    return a->scale == b->scale ||
           (a->scale < b->scale ? exact_rescale(a, b->scale) : exact_rescale(b, a->scale));
}

bool exact_add(cell *a, cell b)
{
    return align(a, &b) && !__builtin_add_overflow(a->digits, b.digits, &a->digits) &&
           exact_fits(a->digits, EXACT_DIGITS);
}

bool exact_multiply(cell *a, cell b)
{
    a->scale += b.scale;
    return a->scale <= EXACT_DIGITS && !__builtin_mul_overflow(a->digits, b.digits, &a->digits) &&
           exact_fits(a->digits, EXACT_DIGITS);
}

/* The next digit of rest / divisor. Ten times the rest may not fit, so it is added up. */
static unsigned next_digit(unsigned_wide *rest, unsigned_wide divisor)
{
    const unsigned_wide part = *rest;
    unsigned digit = 0;

    *rest = 0;
    for (int n = 0; n < 10; n++) {
        *rest += part;
        digit += *rest >= divisor;
        *rest -= *rest >= divisor ? divisor : 0;
    }
    return digit;
}

bool exact_divide(cell *a, cell b)
{
    const unsigned_wide divisor = exact_magnitude(b.digits),
                        full = (unsigned_wide)exact_power(EXACT_DIGITS - 1);
    unsigned_wide quotient = exact_magnitude(a->digits) / divisor,
                  rest = exact_magnitude(a->digits) % divisor;
    int32_t scale = a->scale - b.scale;

    for (; scale < a->scale || (rest != 0 && quotient < (unsigned_wide)exact_power(QUOTIENT_DIGITS));
         scale++) {
        if (quotient >= full || scale == EXACT_DIGITS)
            break;
        quotient = quotient * 10 + next_digit(&rest, divisor);
    }
    quotient += next_digit(&rest, divisor) >= 5;
    *a = cell_exact((a->digits < 0) != (b.digits < 0) ? -(wide)quotient : (wide)quotient, scale);
    return scale >= 0 && exact_fits(a->digits, EXACT_DIGITS);
}

bool exact_remainder(cell *a, cell b)
{
    if (!align(a, &b))
        return false;
    a->digits %= b.digits;
    return true;
}

/* Up to 18 digits with at most one point among them, which is nearly every number. */
static bool read_short(const char *text, size_t size, cell *out)
{
    const char *const end = text + size, *point = NULL;
    const bool is_negative = size > 0 && *text == '-';
    int64_t digits = 0;

    text += is_negative;
    if (size > 18 || text == end || end[-1] == '.')
        return false;
    for (; text < end; text++) {
        if ((uint8_t)(*text - '0') <= 9)
            digits = digits * 10 + (*text - '0');
        else if (*text == '.' && point == NULL)
            point = text;
        else
            return false;
    }
    *out = cell_exact(is_negative ? -digits : digits, point != NULL ? (int32_t)(end - point - 1) : 0);
    return true;
}

bool exact_read(const char *text, size_t size, cell *out)
{
    numeral number;

    if (G_LIKELY(read_short(text, size, out)))
        return true;
    if (numeral_read(text, size, &number) != NUMERAL_FINITE ||
        numeral_whole_digits(&number) + numeral_fraction_digits(&number) > EXACT_DIGITS)
        return false;
    *out = cell_exact(0, (int32_t)numeral_fraction_digits(&number));
    for (size_t n = 0; n < number.digits; n++) {
        number.first += *number.first == '.';
        out->digits = out->digits * 10 + (*number.first++ - '0');
    }
    out->digits *= exact_power((int32_t)MAX(number.exponent, 0)) * (number.is_negative ? -1 : 1);

    /* Closing zeros are kept where they fit. */
    const char *point = memchr(text, '.', size);
    cell padded = *out;
    if (point != NULL && memchr(text, 'e', size) == NULL && memchr(text, 'E', size) == NULL &&
        exact_rescale(&padded, (int32_t)MIN(text + size - point - 1, EXACT_DIGITS + 1)))
        *out = padded;
    return true;
}

char *exact_write(const cell *value, char *end)
{
    unsigned_wide rest = exact_magnitude(value->digits);

    for (int32_t place = -value->scale; place <= 0 || rest > 0; place++) {
        if (place == 0 && value->scale > 0)
            *--end = '.';
        const unsigned_wide tens = rest <= UINT64_MAX ? (uint64_t)rest / 10 : rest / 10;
        *--end = (char)('0' + (int)(rest - tens * 10));
        rest = tens;
    }
    if (value->digits < 0)
        *--end = '-';
    return end;
}
