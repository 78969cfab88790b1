#include "sink/watermark/level.h"
#include "sink/watermark/loaded.h"
#include "suites.h"

/* Texts in one row are equal, and the rows ascend. */
static const char *const levels[][3] = {
    {NULL, "0000-00-00", "infinity"},
    {"-1e30", "-1000000000000000000000000000000", "-1.0e30"},
    {"-9.5", "-9.50", "-95e-1"},
    {"0", "-0", "0.00"},
    {"0.001", "1e-3", ".0010"},
    {"9", "9.0", "+9"},
    {"10", "1e1", "10.0"},
    {"10.01", "1001e-2", "10.010"},
    {"12345678901234567890123", "1.2345678901234567890123e22", "12345678901234567890123.0"},
    {"12345678901234567890124", "1.2345678901234567890124e22", "12345678901234567890124.0"},
    {"2024-01-01", "2024-01-01T00:00Z", "2023-12-31 19:00:00-05"},
    {"2024-01-01 00:00:00.5", "2024-01-01T00:00:00.500Z", "2024-01-01 05:30:00.5+05:30"},
};

START_TEST(levels_compare_and_hash_by_their_value)
{
    for (int row = 0; row < (int)G_N_ELEMENTS(levels); row++) {
        for (size_t n = 0; n < 9; n++) {
            const level a = level_of_text(levels[_i][n / 3]), b = level_of_text(levels[row][n % 3]);
            ck_assert_int_eq(level_compare(&a, &b), (_i > row) - (_i < row));
            ck_assert((level_hash(&a) == level_hash(&b)) == (_i == row));
        }
    }
}
END_TEST

static const struct {
    const char *text;
    int64_t seconds;
    const char *earlier;
} moves[] = {
    {"2024-03-01", 1, "2024-02-29"},
    {"2024-03-01 00:00:01.9+05:30", 2, "2024-02-29 23:59:59+05:30"},
    {"2024-03-01T10:00Z", 0, "2024-03-01 10:00:00Z"},
    {"0001-06-01 00:00:00", 100000000, "0001-01-02 00:00:00"},
};

START_TEST(a_moment_moves_back_in_its_own_zone)
{
    g_autofree char *earlier = level_move_back(moves[_i].text, moves[_i].seconds);

    ck_assert_str_eq(earlier, moves[_i].earlier);
}
END_TEST

/* Each letter is a row. All are in one group, or have a key. */
static const struct {
    uint64_t group;
    const char *before, *now, *passed;
    loaded_verdict verdict;
} overlaps[] = {
    {0, "abc", "cbd", "d", LOADED_SURE},   {0, "ab", "abb", "b", LOADED_UNSURE},
    {7, "aab", "aaab", "a", LOADED_SURE},  {7, "abc", "ab", "", LOADED_SURE},
    {7, "ab", "xy", "", LOADED_SURE},      {7, "ab", "ax", "", LOADED_UNSURE},
    {7, "ab", "axy", "xy", LOADED_UNSURE}, {7, "abc", "x", "x", LOADED_UNSURE},
};

static loaded_rows *load(uint64_t group, const char *rows, bool gives_up)
{
    print_set set = {0};

    for (; *rows != '\0'; rows++)
        prints_add(&set, (row_print){group, (uint64_t)*rows});
    if (gives_up)
        prints_give_up(&set);
    json_auto_t *saved = prints_to_json(&set);
    prints_clear(&set);
    return loaded_new(saved);
}

static char *pass(loaded_rows *loaded, uint64_t group, const char *rows, bool keeps)
{
    GString *passed = g_string_new(NULL);
    loaded_matches matches = {0};

    for (; *rows != '\0'; rows++) {
        if (!loaded_match(loaded, (row_print){group, (uint64_t)*rows}, &matches))
            g_string_append_c(passed, *rows);
    }
    loaded_settle(loaded, &matches, keeps);
    return g_string_free(passed, FALSE);
}

START_TEST(only_new_rows_pass_also_in_a_slice_that_is_read_again)
{
    const uint64_t group = overlaps[_i].group;
    loaded_rows *loaded = load(group, overlaps[_i].before, false);

    for (size_t n = 0; n < strlen(overlaps[_i].now); n++)
        loaded_count(loaded, group);
    g_free(pass(loaded, group, overlaps[_i].now, false));
    g_autofree char *passed = pass(loaded, group, overlaps[_i].now, true);
    ck_assert_str_eq(passed, overlaps[_i].passed);
    ck_assert_int_eq(loaded_judge(loaded), overlaps[_i].verdict);
    loaded_free(loaded);
}
END_TEST

START_TEST(a_row_that_comes_after_the_count_outdates_it)
{
    loaded_rows *loaded = load(7, "a", false);

    loaded_count(loaded, 7);
    g_free(pass(loaded, 7, "ab", true));
    ck_assert_int_eq(loaded_judge(loaded), LOADED_OUTDATED);
    loaded_free(loaded);
}
END_TEST

START_TEST(counts_alone_show_that_a_row_has_come)
{
    loaded_rows *loaded = load(0, "abc", true);

    g_free(pass(loaded, 0, "ab", true));
    ck_assert_int_eq(loaded_judge(loaded), LOADED_SURE);
    g_free(pass(loaded, 0, "d", true));
    ck_assert_int_eq(loaded_judge(loaded), LOADED_UNSURE);
    loaded_free(loaded);
}
END_TEST

static const char *const damaged[] = {"{}", "{\"rows\": \"AAAA\"}", "{\"rows\": \"AAAAAAAAAAA=\"}",
                                      "{\"counts\": \"AAAAAAAAAAA=\"}",
                                      "{\"rows\": \"AAAAAAAAAAD//////////w==\"}"};

START_TEST(damaged_prints_are_refused)
{
    json_auto_t *saved = json_loads(damaged[_i], 0, NULL);

    ck_assert_ptr_null(loaded_new(saved));
}
END_TEST

Suite *watermark_suite(void)
{
    Suite *suite = suite_create("watermark");
    TCase *tcase = suite_add_case(suite, "watermark");

    ADD_CASES(tcase, levels_compare_and_hash_by_their_value, levels);
    ADD_CASES(tcase, a_moment_moves_back_in_its_own_zone, moves);
    ADD_CASES(tcase, only_new_rows_pass_also_in_a_slice_that_is_read_again, overlaps);
    tcase_add_test(tcase, a_row_that_comes_after_the_count_outdates_it);
    tcase_add_test(tcase, counts_alone_show_that_a_row_has_come);
    ADD_CASES(tcase, damaged_prints_are_refused, damaged);
    return suite;
}
