/* calendar.h - days, months and years as consecutive numbers, in the years 1 to 9999. */
#ifndef PARTREAD_ROWS_ROUTE_CALENDAR_H
#define PARTREAD_ROWS_ROUTE_CALENDAR_H
#include "base/options/spec.h"

typedef struct {
    period_unit unit;
    GTimeZone *zone; /* in which an instant's period is taken */
} calendar;

typedef enum {
    DATE_READ,
    DATE_ABSENT, /* an infinite or a zero date */
    DATE_MALFORMED
} date_outcome;

/* An ISO date, with or without a time. It is an instant if it has an offset, or if is_utc is set. */
date_outcome calendar_read(const calendar *cal, const char *text, size_t size, bool is_utc, int32_t *period);
/* The first or the last period of 2024-01-31, 2024-01 or 2024. */
bool calendar_read_limit(const calendar *cal, const char *text, bool is_last, int32_t *period);
int32_t calendar_today(const calendar *cal);
/* The last period whose end can be written as a date. */
int32_t calendar_last(const calendar *cal);

/* 2024-01-31, 2024-01 or 2024, with this between the parts. */
char *calendar_name(const calendar *cal, int32_t period, const char *separator);
/* Whether the text is such a name with no separator. */
bool calendar_is_name(period_unit unit, const char *text);
/* The period of such a name. */
bool calendar_read_name(const calendar *cal, const char *text, int32_t *period);
char *calendar_first_day(const calendar *cal, int32_t period);
/* When the period starts in the zone, written in UTC as 2023-12-31 23:00:00. */
char *calendar_first_instant(const calendar *cal, int32_t period);

#endif
