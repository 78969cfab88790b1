/* exact.h - arithmetic on cells of up to EXACT_DIGITS digits. False means that the result has more. */
#ifndef PARTREAD_BASE_VALUE_EXACT_H
#define PARTREAD_BASE_VALUE_EXACT_H
#include "base/value/cell.h"

/* For 0 to EXACT_DIGITS. */
wide exact_power(int32_t exponent);
bool exact_fits(wide digits, int32_t precision);
bool exact_fits_integer(wide digits, partread_type_id id);

/* Rounds half away from zero. */
bool exact_rescale(cell *value, int32_t scale);
/* Drops closing zeros, but no more than down to that scale. */
void exact_trim(cell *value, int32_t least_scale);
int exact_compare(const cell *a, const cell *b);
/* The nearest double, to a cell that is exact or real. */
double cell_double(const cell *value);

/* Each puts its result in a. The divisor is not zero. */
bool exact_add(cell *a, cell b);
bool exact_multiply(cell *a, cell b);
/* To 16 digits or more, rounded. */
bool exact_divide(cell *a, cell b);
bool exact_remainder(cell *a, cell b);

/* Takes what numeral_read takes as finite. */
bool exact_read(const char *text, size_t size, cell *out);
enum { EXACT_ROOM = 48 };
/* Writes backwards, so that the text ends at end, and returns its start. */
char *exact_write(const cell *value, char *end);

static inline unsigned_wide exact_magnitude(wide digits)
{
    return digits < 0 ? -(unsigned_wide)digits : (unsigned_wide)digits;
}

#endif
