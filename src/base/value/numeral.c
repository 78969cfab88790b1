#include "base/value/numeral.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <string.h>

enum { LARGEST_EXPONENT = 1000000000, UINT64_DIGITS = 20, SAFE_FLOAT_POWER = 37, SAFE_DOUBLE_POWER = 307 };

const int64_t powers_of_ten[SHORT_DIGITS + 1] = {1,
                                                 10,
                                                 100,
                                                 1000,
                                                 10000,
                                                 100000,
                                                 1000000,
                                                 10000000,
                                                 100000000,
                                                 1000000000,
                                                 10000000000,
                                                 100000000000,
                                                 1000000000000,
                                                 10000000000000,
                                                 100000000000000,
                                                 1000000000000000,
                                                 10000000000000000,
                                                 100000000000000000,
                                                 1000000000000000000};

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool spells(const char *at, const char *end, const char *word)
{
    return (size_t)(end - at) == strlen(word) && g_ascii_strncasecmp(at, word, strlen(word)) == 0;
}

static bool read_exponent(const char *at, const char *end, int64_t *exponent)
{
    const bool is_negative = at < end && *at == '-';

    at += at < end && (*at == '-' || *at == '+');
    if (at == end)
        return false;
    for (; at < end && is_digit(*at); at++)
        *exponent = MIN(*exponent * 10 + (*at - '0'), LARGEST_EXPONENT);
    *exponent = is_negative ? -*exponent : *exponent;
    return at == end;
}

numeral_form numeral_read(const char *text, size_t size, numeral *out)
{
    const char *at = text, *const end = text + size, *point = NULL, *last = NULL;
    int64_t exponent = 0;

    *out = (numeral){.is_negative = size > 0 && *at == '-'};
    at += size > 0 && (*at == '-' || *at == '+');
    const char *const start = at;
    for (; at < end && (is_digit(*at) || (*at == '.' && point == NULL)); at++) {
        if (*at == '.') {
            point = at;
        } else if (*at != '0') {
            out->first = out->first != NULL ? out->first : at;
            last = at;
        }
    }
    if (at - start == (point != NULL)) {
        if (spells(start, end, "inf") || spells(start, end, "infinity"))
            return NUMERAL_INFINITE;
        return spells(start, end, "nan") ? NUMERAL_NAN : NUMERAL_MALFORMED;
    }
    if (at < end && ((*at != 'e' && *at != 'E') || !read_exponent(at + 1, end, &exponent)))
        return NUMERAL_MALFORMED;
    if (last == NULL)
        return NUMERAL_FINITE;
    point = point != NULL ? point : at;
    out->digits = (size_t)(last - out->first) + 1 - (out->first < point && point < last);
    out->exponent = exponent + (point - last) - (last < point);
    return NUMERAL_FINITE;
}

bool numeral_magnitude(const numeral *number, uint64_t *magnitude)
{
    const int64_t count = numeral_whole_digits(number);
    const char *at = number->first;

    if (number->exponent < 0 || count > UINT64_DIGITS)
        return false;
    *magnitude = 0;
    for (size_t i = 0; i < (size_t)count; i++) {
        const uint64_t digit = i < number->digits ? (uint64_t)(numeral_next_digit(&at) - '0') : 0;
        if (__builtin_mul_overflow(*magnitude, 10, magnitude) ||
            __builtin_add_overflow(*magnitude, digit, magnitude))
            return false;
    }
    return true;
}

char *numeral_write(const numeral *number, char *to)
{
    const int64_t highest = (int64_t)number->digits + number->exponent - 1;
    const char *at = number->first;

    if (number->is_negative && number->digits > 0)
        *to++ = '-';
    for (int64_t place = MAX(highest, 0); place >= MIN(number->exponent, 0); place--) {
        if (place == -1)
            *to++ = '.';
        *to++ = (char)(place <= highest && place >= number->exponent ? numeral_next_digit(&at) : '0');
    }
    return to;
}

double numeral_double(const char *text, size_t size)
{
    char copy[G_ASCII_DTOSTR_BUF_SIZE] = "";
    g_autofree char *long_copy = size >= sizeof copy ? g_strndup(text, size) : NULL;

    return g_ascii_strtod(long_copy != NULL ? long_copy : memcpy(copy, text, size), NULL);
}

bool numeral_survives_float(const char *text, size_t size, const numeral *number, bool is_single)
{
    const int64_t power = (int64_t)number->digits + number->exponent;
    char format[16], printed[2 * G_ASCII_DTOSTR_BUF_SIZE];
    numeral back;

    if (number->digits <= (is_single ? FLT_DIG : DBL_DIG) &&
        ABS(power) < (is_single ? SAFE_FLOAT_POWER : SAFE_DOUBLE_POWER))
        return true;
    if (number->digits > G_ASCII_DTOSTR_BUF_SIZE)
        return false;

    const double wide = numeral_double(text, size);
    g_snprintf(format, sizeof format, "%%.%zue", number->digits - 1);
    g_ascii_formatd(printed, sizeof printed, format, is_single ? (double)(float)wide : wide);
    /* The gap below a power of two is half as wide, so its shortest digits need not be the nearest. */
    if (!is_single && numeral_double(printed, strlen(printed)) != wide)
        return true;
    if (numeral_read(printed, strlen(printed), &back) != NUMERAL_FINITE || back.digits != number->digits ||
        back.exponent != number->exponent)
        return false;
    const char *given = number->first;
    for (size_t i = 0; i < back.digits; i++) {
        if (numeral_next_digit(&given) != numeral_next_digit(&back.first))
            return false;
    }
    return true;
}
