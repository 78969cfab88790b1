/* number_text.h - numbers as exact text, fast and in any locale. Nothing here writes a terminator. */
#ifndef PARTREAD_BASE_VALUE_NUMBER_TEXT_H
#define PARTREAD_BASE_VALUE_NUMBER_TEXT_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Room for any number that these functions write, with its sign and a terminator. */
enum { NUMBER_ROOM = 48 };

/* digits * 10^exponent, with no zero at the end of digits unless it is 0. */
typedef struct {
    uint64_t digits;
    int exponent;
} decimal;

/* Writes backwards, so that the text ends at end, and returns its start. */
char *number_write_unsigned(uint64_t value, char *end);

/* The magnitude of a finite value, in the first of 15, 16 or 17 digits that reads back to it. */
decimal decimal_of_double(double value);
/* The same in 6 to 9 digits. */
decimal decimal_of_float(float value);
/* The power of ten of the first digit. */
int decimal_magnitude(decimal number);
/* Writes backwards with no exponent, as 1200, 1.2 or 0.0012. The magnitude must be within 20 of 0. */
char *decimal_write(decimal number, char *end);
/* Backwards as MySQL does: 1200, 0.0012, 1.2e20, 1e-20. */
char *decimal_write_short(decimal number, bool is_negative, bool needs_exponent, char *end);
/* Backwards as SQLite does, 17.0, 0.04 or 1.0e+20, but with as many digits as read back to the same value. */
char *number_write_real(double value, char *end);

#endif
