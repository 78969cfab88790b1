/* interval.h - read a span of time, such as "1 year -2 mons +3 days 04:05:06.7" or "-838:59:59". */
#ifndef PARTREAD_BASE_VALUE_INTERVAL_H
#define PARTREAD_BASE_VALUE_INTERVAL_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Laid out as Arrow's month-day-nano interval. */
typedef struct {
    int32_t months;
    int32_t days;
    int64_t nanos;
} interval;

/* False also where a part is too large. */
bool interval_read(const char *text, size_t size, interval *out);

#endif
