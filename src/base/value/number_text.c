#include "base/value/number_text.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

char *number_write_unsigned(uint64_t value, char *end)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324252627282930313233"
                                "34353637383940414243444546474849505152535455565758596061626364656667"
                                "6869707172737475767778798081828384858687888990919293949596979899";

    for (; value >= 100; value /= 100) {
        end -= 2;
        memcpy(end, pairs + value % 100 * 2, 2);
    }
    if (value >= 10) {
        end -= 2;
        memcpy(end, pairs + value * 2, 2);
    } else {
        *--end = (char)('0' + value);
    }
    return end;
}

static decimal trimmed(uint64_t digits, int exponent)
{
    if (digits == 0)
        return (decimal){0, 0};
    for (; digits % 10000 == 0; digits /= 10000)
        exponent += 4;
    for (; digits % 10 == 0; digits /= 10)
        exponent++;
    return (decimal){digits, exponent};
}

/* The slow way, for very large and very small values: print, and read back. */
static decimal by_printing(double value, bool is_float)
{
    static const char *const formats[2][4] = {{"%.14e", "%.15e", "%.16e", "%.16e"},
                                              {"%.5e", "%.6e", "%.7e", "%.8e"}};
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    for (size_t i = 0; i < G_N_ELEMENTS(formats[0]); i++) {
        const double back =
            g_ascii_strtod(g_ascii_formatd(text, sizeof text, formats[is_float][i], value), NULL);
        if (is_float ? back <= FLT_MAX && (float)back == (float)value : back == value)
            break;
    }

    uint64_t digits = (uint64_t)(text[0] - '0');
    int exponent = 0;
    const char *c = text + 2;
    for (; *c != 'e'; c++, exponent--)
        digits = digits * 10 + (uint64_t)(*c - '0');
    return trimmed(digits, exponent + (int)strtol(c + 1, NULL, 10));
}

#ifdef __SIZEOF_INT128__
__extension__ typedef unsigned __int128 uint128;

static uint64_t power_of_five(int exponent)
{
    uint64_t power = 1;

    for (uint64_t factor = 5; exponent > 0; exponent /= 2, factor *= factor)
        power *= exponent % 2 == 1 ? factor : 1;
    return power;
}

/* For 1e-10 <= value < 1e15. The value is m / 2^n, so value * 10^k is m * 5^k / 2^(n - k), which 128
 * bits hold exactly. With k chosen to give 17 digits, a rounding of them reads back to the value if
 * it is nearer than half the gap to the next double, and that gap is 5^k in the same units. */
static decimal by_integers(double value)
{
    const uint64_t hidden_bit = UINT64_C(1) << 52;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t mantissa = (bits & (hidden_bit - 1)) | hidden_bit;
    const int halvings = 1075 - (int)(bits >> 52);

    /* log10(2) gives the magnitude, or one less. */
    int scale = 16 - (int)floor((52 - halvings) * 0.30102999566398120);
    if ((uint128)mantissa * power_of_five(scale) >> (halvings - scale) >= UINT64_C(100000000000000000))
        scale--;
    const int shift = halvings - scale;
    const uint64_t gap = power_of_five(scale);
    const uint128 exact = (uint128)mantissa * gap;
    const uint64_t whole = (uint64_t)(exact >> shift);

    for (uint64_t unit = 100;; unit /= 10) {
        const uint64_t down = whole - whole % unit;
        const uint128 below = exact - ((uint128)down << shift);
        const uint128 above = ((uint128)unit << shift) - below;
        const bool rounds_up = above < below || (above == below && down / unit % 2 == 1);
        /* The gap below a power of two is half as wide. Being odd, it allows no tie. */
        const uint128 error = rounds_up ? 2 * above : (mantissa == hidden_bit ? 4 : 2) * below;
        if (error < gap || unit == 1)
            return trimmed(rounds_up ? down + unit : down, -scale);
    }
}
#endif

decimal decimal_of_double(double value)
{
    value = fabs(value);

    /* Most stored values are whole, or money. Division rounds as reading the text would. */
    if (value < 1e13) {
        const int64_t cents = (int64_t)rint(value * 100);
        if ((double)cents / 100 == value)
            return trimmed((uint64_t)cents, -2);
    }
#ifdef __SIZEOF_INT128__
    if (value >= 1e-10 && value < 1e15)
        return by_integers(value);
#endif
    return by_printing(value, false);
}

decimal decimal_of_float(float value)
{
    static const double powers[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13};
    const float magnitude = fabsf(value);

    if (magnitude == 0 || (magnitude >= 1e-5F && magnitude < 1e7F)) {
        for (int places = 0; places < (int)G_N_ELEMENTS(powers); places++) {
            const double digits = rint((double)magnitude * powers[places]);
            if ((float)(digits / powers[places]) == magnitude)
                return trimmed((uint64_t)digits, -places);
        }
    }
    return by_printing(magnitude, true);
}

int decimal_magnitude(decimal number)
{
    int magnitude = number.exponent;

    for (uint64_t limit = 10; number.digits >= limit; limit *= 10)
        magnitude++;
    return magnitude;
}

char *decimal_write(decimal number, char *end)
{
    for (int zeros = number.exponent; zeros > 0; zeros--)
        *--end = '0';
    if (number.exponent < 0) {
        for (int places = -number.exponent; places > 0; places--, number.digits /= 10)
            *--end = (char)('0' + number.digits % 10);
        *--end = '.';
    }
    return number_write_unsigned(number.digits, end);
}

char *decimal_write_short(decimal number, bool is_negative, bool needs_exponent, char *end)
{
    const int magnitude = decimal_magnitude(number);

    if (needs_exponent || magnitude < -15 || magnitude >= 15) {
        end = number_write_unsigned((uint64_t)ABS(magnitude), end);
        if (magnitude < 0)
            *--end = '-';
        *--end = 'e';
        number.exponent -= magnitude;
    }
    end = decimal_write(number, end);
    if (is_negative)
        *--end = '-';
    return end;
}

static char *write_with_point(decimal number, char *end)
{
    if (number.exponent >= 0) {
        *--end = '0';
        *--end = '.';
    }
    return decimal_write(number, end);
}

char *number_write_real(double value, char *end)
{
    const double size = fabs(value);

    if (size == 0 || (size >= 1e-4 && size < 1e15)) {
        end = write_with_point(decimal_of_double(size), end);
    } else if (isinf(size)) {
        *--end = 'f';
        *--end = 'n';
        *--end = 'I';
    } else {
        decimal number = decimal_of_double(size);
        const int magnitude = decimal_magnitude(number);
        end = number_write_unsigned((uint64_t)ABS(magnitude), end);
        if (ABS(magnitude) < 10)
            *--end = '0';
        *--end = magnitude < 0 ? '-' : '+';
        *--end = 'e';
        number.exponent -= magnitude;
        end = write_with_point(number, end);
    }
    if (signbit(value))
        *--end = '-';
    return end;
}
