#include "rows/route/calendar.h"

#include "base/value/moment.h"

#include <inttypes.h>
#include <string.h>

enum {
    DAY_SECONDS = 24 * 3600,
    EPOCH_DAY = 719163, /* 1970-01-01, where 0001-01-01 is day 1 */
    LAST_DAY = 3652059  /* 9999-12-31 */
};

static int32_t period_of_day(period_unit unit, int64_t day)
{
    int64_t year = 0;
    int32_t month = 0, ignored = 0;

    day = CLAMP(day, 1, LAST_DAY);
    if (unit == PERIOD_DAY)
        return (int32_t)day;
    moment_date(day - EPOCH_DAY, &year, &month, &ignored);
    return (int32_t)(unit == PERIOD_YEAR ? year : year * 12 + month - 1);
}

/* In days since 1970. */
static int64_t start_of(period_unit unit, int32_t period)
{
    return unit == PERIOD_DAY    ? period - EPOCH_DAY
           : unit == PERIOD_YEAR ? moment_days(period, 1, 1)
                                 : moment_days(period / 12, period % 12 + 1, 1);
}

static int64_t local_day(GTimeZone *zone, int64_t instant)
{
    const int64_t local =
        instant +
        g_time_zone_get_offset(zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, instant));

    return (local + (int64_t)EPOCH_DAY * DAY_SECONDS) / DAY_SECONDS;
}

date_outcome calendar_read(const calendar *cal, const char *text, size_t size, bool is_utc, int32_t *period)
{
    moment read;
    const moment_form form = moment_read(text, size, &read);

    if (form == MOMENT_INFINITE || form == MOMENT_ZERO)
        return DATE_ABSENT;
    if (form != MOMENT_FINITE || read.days < FIRST_COMMON_DAY || read.days > LAST_COMMON_DAY)
        return DATE_MALFORMED;
    *period = period_of_day(cal->unit,
                            is_utc || read.has_offset
                                ? local_day(cal->zone, read.days * DAY_SECONDS + read.micros / SECOND_MICROS)
                                : read.days + EPOCH_DAY);
    return DATE_READ;
}

bool calendar_read_limit(const calendar *cal, const char *text, bool is_last, int32_t *period)
{
    g_autofree char *date = g_strdup_printf("%s%s", text, &"-01-01"[CLAMP(strlen(text), 4, 10) - 4]);
    const period_unit given = strlen(text) == 4 ? PERIOD_YEAR : strlen(text) == 7 ? PERIOD_MONTH : PERIOD_DAY;
    moment first;

    if (!g_regex_match_simple("^\\d{4}(-\\d\\d){0,2}\\z", text, G_REGEX_RAW, 0) ||
        moment_read(date, strlen(date), &first) != MOMENT_FINITE)
        return false;

    const int64_t next = start_of(given, period_of_day(given, first.days + EPOCH_DAY) + 1);
    *period = period_of_day(cal->unit, (is_last ? next - 1 : first.days) + EPOCH_DAY);
    return true;
}

int32_t calendar_today(const calendar *cal)
{
    return period_of_day(cal->unit, local_day(cal->zone, g_get_real_time() / G_USEC_PER_SEC));
}

int32_t calendar_last(const calendar *cal)
{
    return period_of_day(cal->unit, LAST_DAY) - 1;
}

static char *spell(int64_t days, period_unit unit, const char *separator)
{
    GString *text = g_string_new(NULL);
    int64_t year = 0;
    int32_t month = 0, day = 0;

    moment_date(days, &year, &month, &day);
    g_string_printf(text, "%04" PRId64, year);
    if (unit != PERIOD_YEAR)
        g_string_append_printf(text, "%s%02d", separator, month);
    if (unit == PERIOD_DAY)
        g_string_append_printf(text, "%s%02d", separator, day);
    return g_string_free(text, FALSE);
}

char *calendar_name(const calendar *cal, int32_t period, const char *separator)
{
    return spell(start_of(cal->unit, period), cal->unit, separator);
}

bool calendar_is_name(period_unit unit, const char *text)
{
    static const size_t digits[] = {[PERIOD_DAY] = 8, [PERIOD_MONTH] = 6, [PERIOD_YEAR] = 4};

    return strlen(text) == digits[unit] && strspn(text, G_CSET_DIGITS) == digits[unit];
}

bool calendar_read_name(const calendar *cal, const char *text, int32_t *period)
{
    g_autoptr(GString) date = g_string_new(text);

    for (gssize at = 4; at < (gssize)date->len; at += 3)
        g_string_insert_c(date, at, '-');
    return calendar_is_name(cal->unit, text) && calendar_read_limit(cal, date->str, false, period);
}

char *calendar_first_day(const calendar *cal, int32_t period)
{
    return spell(start_of(cal->unit, period), PERIOD_DAY, "-");
}

/* A search, because a zone's midnight can be missing or come twice. */
char *calendar_first_instant(const calendar *cal, int32_t period)
{
    const int64_t day = start_of(cal->unit, period) + EPOCH_DAY;
    int64_t before = (day - EPOCH_DAY - 1) * DAY_SECONDS, within = before + 2 * DAY_SECONDS;

    while (within - before > 1) {
        const int64_t middle = before + (within - before) / 2;
        *(local_day(cal->zone, middle) >= day ? &within : &before) = middle;
    }
    const int64_t seconds = MAX(within + (int64_t)EPOCH_DAY * DAY_SECONDS, DAY_SECONDS);
    const int time = (int)(seconds % DAY_SECONDS);
    g_autofree char *text = spell(start_of(PERIOD_DAY, (int32_t)(seconds / DAY_SECONDS)), PERIOD_DAY, "-");
    return g_strdup_printf("%s %02d:%02d:%02d", text, time / 3600, time / 60 % 60, time % 60);
}
