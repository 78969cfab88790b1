/* numeral.h - read a number's text exactly, whatever its size and the locale. */
#ifndef PARTREAD_BASE_VALUE_NUMERAL_H
#define PARTREAD_BASE_VALUE_NUMERAL_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SHORT_DIGITS = 18 }; /* always fit an int64_t */

extern const int64_t powers_of_ten[SHORT_DIGITS + 1];

typedef enum { NUMERAL_MALFORMED, NUMERAL_FINITE, NUMERAL_NAN, NUMERAL_INFINITE } numeral_form;

/* digits * 10^exponent. It points into the text, and zero has no digits. */
typedef struct {
    const char *first; /* the first digit that is not 0; a point may lie among those that follow */
    size_t digits;     /* from there to the last that is not 0 */
    int64_t exponent;
    bool is_negative;
} numeral;

/* Takes 12, -0.50, +.5, 1e-7, NaN, Inf and Infinity. */
numeral_form numeral_read(const char *text, size_t size, numeral *out);

/* How many digits it needs before the point, and after it. */
static inline int64_t numeral_whole_digits(const numeral *number)
{
    const int64_t count = (int64_t)number->digits + number->exponent;

    return count > 0 ? count : 0;
}

static inline int64_t numeral_fraction_digits(const numeral *number)
{
    return number->exponent < 0 ? -number->exponent : 0;
}

/* Takes the digit at *at, or the one after a point there. */
static inline char numeral_next_digit(const char **at)
{
    *at += **at == '.';
    return *(*at)++;
}

/* False if it has a fraction, or its magnitude needs more than 64 bits. */
bool numeral_magnitude(const numeral *number, uint64_t *magnitude);
/* Writes it with no exponent, and returns the end. It takes its digits on both sides, and 3 more bytes. */
char *numeral_write(const numeral *number, char *to);

/* The nearest double to text that numeral_read takes. */
double numeral_double(const char *text, size_t size);
/* Whether the nearest float, of 4 bytes or 8, prints as the same number with as many digits. */
bool numeral_survives_float(const char *text, size_t size, const numeral *number, bool is_single);

#endif
