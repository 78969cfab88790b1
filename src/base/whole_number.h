/* whole_number.h - GLib's reader of these trusts errno, which its first call can set when threads race. */
#ifndef PARTREAD_BASE_WHOLE_NUMBER_H
#define PARTREAD_BASE_WHOLE_NUMBER_H
#include <stdbool.h>
#include <stdint.h>

/* Takes digits and nothing else. */
static inline bool whole_number(const char *text, uint32_t least, uint32_t most, uint32_t *out)
{
    uint64_t number = 0;
    const char *c = text;

    for (; *c >= '0' && *c <= '9' && number <= most; c++)
        number = number * 10 + (uint64_t)(*c - '0');
    if (c == text || *c != '\0' || number < least || number > most)
        return false;
    *out = (uint32_t)number;
    return true;
}

/* The seconds of the unit in an amount such as 30m; 0 for any other letter. */
static inline uint32_t unit_seconds(char letter)
{
    return letter == 's' ? 1 : letter == 'm' ? 60 : letter == 'h' ? 3600 : letter == 'd' ? 86400 : 0;
}

#endif
