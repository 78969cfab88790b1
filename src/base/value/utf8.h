/* utf8.h - check text, quickly where it is ASCII. A NUL is a character like any other. */
#ifndef PARTREAD_BASE_VALUE_UTF8_H
#define PARTREAD_BASE_VALUE_UTF8_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

bool utf8_is_ascii(const void *text, size_t size);
/* The size of the character of two bytes or more that starts the text, or 0 if none does. */
size_t utf8_wide_size(const uint8_t *text, size_t size);
bool utf8_is_valid(const void *text, size_t size);
/* Counts each byte that can start a character. */
size_t utf8_length(const char *text, size_t size);

#endif
