#include "plan/split/cuts.h"
#include "plan/split/interpolate.h"
#include "suites.h"
#include "support/sql.h"

#include <stdlib.h>

static const struct {
    partread_kind kind;
    const char *low, *high;
    size_t parts;
    const char *cuts; /* NULL if it is refused */
} spans[] = {
    {PARTREAD_KIND_INTEGER, "0", "99", 4, "25|50|75"},
    {PARTREAD_KIND_INTEGER, "-7", "-7", 3, "-7|-7"},
    {PARTREAD_KIND_INTEGER, "-9223372036854775808", "9223372036854775807", 2, "0"},
    {PARTREAD_KIND_INTEGER, "0", "18446744073709551615", 2, "9223372036854775808"},
    {PARTREAD_KIND_INTEGER, "9", "1", 2, NULL},
    {PARTREAD_KIND_INTEGER, "1", "2; x", 2, NULL},
    {PARTREAD_KIND_DECIMAL, "-1", "0", 4, "-0.75|-0.5|-0.25"},
    {PARTREAD_KIND_DECIMAL, "73000000000000000000.1", "73000000000000000000.3", 2, "73000000000000000000.2"},
    {PARTREAD_KIND_FLOAT, "-1e308", "1e308", 2, "0"},
    {PARTREAD_KIND_FLOAT, "0", "NaN", 2, NULL},
    {PARTREAD_KIND_DATE, "2024-02-27", "2024-03-01", 2, "2024-02-29"},
    {PARTREAD_KIND_DATE, "2023-02-29", "2024-03-01", 2, NULL},
    {PARTREAD_KIND_DATE, "01/02/2024", "03/04/2024", 2, NULL},
    {PARTREAD_KIND_TIMESTAMP, "2024-01-01", "2024-01-02", 2, "2024-01-01 12:00:00"},
    {PARTREAD_KIND_TIMESTAMP, "2024-01-01 00:00-03:30", "2024-01-01 05:30Z", 2, "2024-01-01 01:00:00-03:30"},
    {PARTREAD_KIND_TIME, "10:00:00", "10:00:01", 2, "10:00:00.500000"},
    {PARTREAD_KIND_UUID, "00000000-0000-0000-0000-000000000000", "FFFFFFFF-ffff-ffff-ffff-ffffffffffff", 2,
     "80000000-0000-0000-0000-000000000000"},
    {PARTREAD_KIND_BINARY, "\\xab00", "\\xab80", 2, "\\xab40000000000000"},
    {PARTREAD_KIND_TEXT, "key-a", "key-e", 2, "key-c       "},
    {PARTREAD_KIND_TEXT, "é", "ë", 2, "ê"},
    {PARTREAD_KIND_ANY, "2021-01-01", "2021-01-04", 2, "2021-01-03"},
};

START_TEST(bounds_are_cut_at_equal_widths)
{
    char *cuts[4] = {NULL};
    const bool is_cut = interpolate(spans[_i].kind, spans[_i].low, spans[_i].high, spans[_i].parts, cuts);
    g_autofree char *joined = is_cut ? g_strjoinv("|", cuts) : NULL;

    ck_assert_pstr_eq(joined, spans[_i].cuts);
    for (size_t i = 0; cuts[i] != NULL; i++)
        free(cuts[i]);
}
END_TEST

START_TEST(a_heavy_point_stands_alone)
{
    const double weights[] = {1, 1, 1, 1, 90, 1, 1, 1, 1};
    size_t starts[5];

    ck_assert_uint_eq(cuts_deal(weights, G_N_ELEMENTS(weights), NULL, 5, starts), 5);
    ck_assert_mem_eq(starts, ((size_t[]){0, 2, 4, 5, 7}), sizeof starts);
}
END_TEST

START_TEST(no_run_passes_its_share_by_more_than_a_point)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    const size_t count = (size_t)g_rand_int_range(random, 1, 300),
                 parts = (size_t)g_rand_int_range(random, 1, 40);
    double weights[300] = {0}, total = 0;
    size_t starts[40] = {0};

    for (size_t i = 0; i < count; i++)
        total += weights[i] = g_rand_int_range(random, 0, 10) == 0 ? 100 : g_rand_double(random);
    const size_t runs = cuts_deal(weights, count, NULL, parts, starts);
    ck_assert(runs >= 1 && runs <= parts && starts[0] == 0);
    for (size_t run = 0; run < runs; run++) {
        const size_t end = run + 1 < runs ? starts[run + 1] : count;
        double held = 0;
        ck_assert_uint_lt(starts[run], end);
        for (size_t i = starts[run]; i < end; i++)
            held += weights[i];
        ck_assert_double_le(held, total / (double)parts + 100.001);
    }
}
END_TEST

static const struct {
    const char *cuts; /* | between cuts, a comma between columns */
    bool is_descending, nulls_last, is_uncertain;
    size_t index;
    const char *predicate;
} ranges[] = {
    {"", false, false, false, 0, "1=1"},
    {"1|2", false, false, false, 0, "(a < 1 OR a IS NULL)"},
    {"1|2", false, false, false, 1, "a >= 1 AND a < 2"},
    {"1|2", false, false, false, 2, "a >= 2"},
    {"2|1", true, true, false, 0, "a > 2"},
    {"2|1", true, true, false, 2, "(a <= 1 OR a IS NULL)"},
    {"1,5|1,9|2,3", false, false, false, 1, "a = 1 AND b >= 5 AND b < 9"},
    {"1,5|1,9|2,3", false, false, false, 2,
     "a >= 1 AND (a > 1 OR b >= 9) AND a <= 2 AND (a < 2 OR (b < 3 OR b IS NULL))"},
    {"1|2|3", false, false, true, 0, "(a < 1 OR a IS NULL) AND (a < 2 OR a IS NULL)"},
    {"1|2|3", false, false, true, 3, "a >= 3 AND a >= 2"},
};

START_TEST(ranges_are_half_open_and_one_has_the_nulls)
{
    g_autoptr(sql_dialect) dialect = test_dialect("postgresql");
    g_auto(GStrv) given = g_strsplit(ranges[_i].cuts, "|", -1);
    g_autoptr(GPtrArray) cuts = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    const split_key keys[] = {
        {.sql = "a", .is_descending = ranges[_i].is_descending, .nulls_last = ranges[_i].nulls_last},
        {.sql = "b"}};

    for (char **cut = given; *cut != NULL; cut++)
        g_ptr_array_add(cuts, g_strsplit(*cut, ",", -1));
    g_autofree char *predicate =
        range_predicate(&(range_set){dialect, keys, cuts, ranges[_i].is_uncertain}, ranges[_i].index);
    ck_assert_str_eq(predicate, ranges[_i].predicate);
}
END_TEST

Suite *cuts_suite(void)
{
    Suite *suite = suite_create("cuts");
    TCase *tcase = suite_add_case(suite, "cuts");

    ADD_CASES(tcase, bounds_are_cut_at_equal_widths, spans);
    ADD_CASES(tcase, ranges_are_half_open_and_one_has_the_nulls, ranges);
    tcase_add_test(tcase, a_heavy_point_stands_alone);
    tcase_add_loop_test(tcase, no_run_passes_its_share_by_more_than_a_point, 0, 30);
    return suite;
}
