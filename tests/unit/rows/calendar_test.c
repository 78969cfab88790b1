/* calendar_test.c - the period of a date or instant, and where a period starts. */
#include "rows/route/calendar.h"
#include "suites.h"

/* Rules as TZ has them, so that no zone database is needed. In the second, a midnight is skipped. */
#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"
#define HAVANA "CST5CDT,M3.2.0/0,M11.1.0/1"

static const struct {
    period_unit unit;
    const char *zone, *text, *name, *start;
} placed[] = {
    {PERIOD_DAY, "UTC", "2024-02-29 23:59:59.999999", "2024-02-29", "2024-02-29 00:00:00"},
    {PERIOD_MONTH, "UTC", "2024-03-01 00:30:00+01", "2024-02", "2024-02-01 00:00:00"},
    {PERIOD_YEAR, "UTC", "1969-12-31 23:59:59Z", "1969", "1969-01-01 00:00:00"},
    {PERIOD_DAY, "UTC", "0001-01-01", "0001-01-01", "0001-01-01 00:00:00"},
    {PERIOD_MONTH, "UTC", "9999-12-31", "9999-12", "9999-12-01 00:00:00"},
    {PERIOD_YEAR, BERLIN, "2023-12-31 23:00:00Z", "2024", "2023-12-31 23:00:00"},
    {PERIOD_YEAR, BERLIN, "2023-12-31 23:00:00", "2023", "2022-12-31 23:00:00"},
    {PERIOD_MONTH, BERLIN, "2024-03-31 22:00:00Z", "2024-04", "2024-03-31 22:00:00"},
    {PERIOD_DAY, HAVANA, "2024-03-10 05:00:00Z", "2024-03-10", "2024-03-10 05:00:00"},
    {PERIOD_DAY, HAVANA, "2024-11-03 05:30:00Z", "2024-11-03", "2024-11-03 04:00:00"},
};

START_TEST(a_moment_falls_into_its_period)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(placed[_i].zone);
    const calendar cal = {placed[_i].unit, zone};
    int32_t period = 0;

    ck_assert_int_eq(calendar_read(&cal, placed[_i].text, strlen(placed[_i].text), false, &period),
                     DATE_READ);
    g_autofree char *name = calendar_name(&cal, period, "-"), *start = calendar_first_instant(&cal, period);
    ck_assert_str_eq(name, placed[_i].name);
    ck_assert_str_eq(start, placed[_i].start);
}
END_TEST

static const struct {
    const char *text;
    date_outcome reading;
} unplaced[] = {
    {"-infinity", DATE_ABSENT},     {"2024-00-00", DATE_ABSENT},       {"2023-02-29", DATE_MALFORMED},
    {"31.01.2024", DATE_MALFORMED}, {"0001-12-31 BC", DATE_MALFORMED}, {"", DATE_MALFORMED},
};

START_TEST(other_text_has_no_period)
{
    const calendar cal = {.unit = PERIOD_DAY};
    int32_t period = 0;

    ck_assert_int_eq(calendar_read(&cal, unplaced[_i].text, strlen(unplaced[_i].text), false, &period),
                     unplaced[_i].reading);
}
END_TEST

static const struct {
    const char *text, *first, *last;
} limits[] = {
    {"2024", "2024-01-01", "2024-12-31"},
    {"2024-02", "2024-02-01", "2024-02-29"},
    {"1900-02", "1900-02-01", "1900-02-28"},
    {"2024-02-03", "2024-02-03", "2024-02-03"},
    {"2024-13", NULL, NULL},
    {"2024-2", NULL, NULL},
    {"0000", NULL, NULL},
};

START_TEST(a_limit_names_whole_periods)
{
    const calendar cal = {.unit = PERIOD_DAY};

    for (int is_last = 0; is_last < 2; is_last++) {
        int32_t period = 0;
        g_autofree char *day = calendar_read_limit(&cal, limits[_i].text, is_last, &period)
                                   ? calendar_first_day(&cal, period)
                                   : NULL;
        ck_assert_pstr_eq(day, is_last ? limits[_i].last : limits[_i].first);
    }
}
END_TEST

START_TEST(a_random_instant_has_the_day_that_glib_gives_it)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(HAVANA);
    const calendar cal = {PERIOD_DAY, zone};

    for (int round = 0; round < 1000; round++) {
        g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc((int32_t)g_rand_int(random));
        g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
        g_autofree char *text = g_date_time_format(utc, "%F %T"), *wanted = g_date_time_format(local, "%F");
        int32_t period = 0;
        ck_assert_int_eq(calendar_read(&cal, text, strlen(text), true, &period), DATE_READ);
        g_autofree char *day = calendar_name(&cal, period, "-"),
                        *next = calendar_first_instant(&cal, period + 1);
        ck_assert_str_eq(day, wanted);
        ck_assert_str_lt(text, next);
    }
}
END_TEST

Suite *calendar_suite(void)
{
    Suite *suite = suite_create("calendar");
    TCase *tcase = suite_add_case(suite, "calendar");

    ADD_CASES(tcase, a_moment_falls_into_its_period, placed);
    ADD_CASES(tcase, other_text_has_no_period, unplaced);
    ADD_CASES(tcase, a_limit_names_whole_periods, limits);
    tcase_add_test(tcase, a_random_instant_has_the_day_that_glib_gives_it);
    return suite;
}
