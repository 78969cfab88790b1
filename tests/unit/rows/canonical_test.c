/* canonical_test.c - which values of two columns count as equal. */
#include "rows/compare/canonical.h"
#include "suites.h"

#define T(name) PARTREAD_TYPE_##name

static const struct {
    partread_type_id left_type, right_type;
    const char *left, *right;
    bool are_equal;
} pairs[] = {
    {T(DECIMAL), T(NUMERIC), "1.50", "15e-1", true},
    {T(INT64), T(DECIMAL), "0", "-0.00", true},
    {T(INT64), T(TEXT), "100", "+1e2", true},
    {T(NUMERIC), T(NUMERIC), "1.000000000000000000000000000000000000000001", "1", false},
    {T(INT64), T(TEXT), "1", "1 apple", false},
    {T(FLOAT64), T(FLOAT64), "0.1", "0.10000000000000001", true},
    {T(FLOAT64), T(FLOAT64), "0.1", "0.10000000000000002", false},
    {T(FLOAT32), T(FLOAT64), "0.1", "0.10000000149011612", true},
    {T(INT64), T(FLOAT64), "9007199254740993", "9007199254740992", false},
    {T(FLOAT64), T(NUMERIC), "-Inf", "-Infinity", true},
    {T(FLOAT64), T(NUMERIC), "nan", "NaN", true},
    {T(BOOLEAN), T(INT8), "t", "1", true},
    {T(BOOLEAN), T(INT8), "true", "2", false},
    {T(BITS), T(INT32), "0101", "5", true},
    {T(BITS), T(TEXT), "0001", "1", true},
    {T(DATE), T(TIMESTAMP), "2024-02-29", "2024-02-29 00:00:00.000", true},
    {T(INSTANT), T(TIMESTAMP), "2024-03-01 00:30:00+01", "2024-02-29T23:30:00", true},
    {T(TIMESTAMP), T(TEXT), "2024-01-01 00:00:00.123456", "2024-01-01 00:00:00.1234561", false},
    {T(DATE), T(TIMESTAMP), "0000-00-00", "0000-00-00 00:00:00", true},
    {T(DATE), T(TIMESTAMP), "0044-03-15 BC", "0044-03-15 00:00:00 BC", true},
    {T(DATE), T(DATE), "0044-03-15 BC", "0044-03-15", false},
    {T(DATE), T(DATE), "infinity", "-infinity", false},
    {T(TIME), T(TIME), "10:00:00.500", "10:00:00.5", true},
    {T(TIME), T(TIME), "-00:00:00.0000001", "00:00:00.0000001", false},
    {T(INTERVAL), T(TEXT), "1 year 2 mons", "14 mons", true},
    {T(INTERVAL), T(INTERVAL), "1 day", "24:00:00", false},
    {T(UUID), T(TEXT), "123e4567-e89b-12d3-a456-426614174000", "123E4567E89B12D3A456426614174000", true},
    {T(JSON), T(TEXT), "{\"b\": [1.0, null], \"a\": {\"y\": true, \"x\": 1e1}}",
     "{\"a\":{\"x\":10,\"y\":true},\"b\":[1,null]}", true},
    {T(JSON), T(JSON), "\"\\u00e9\\/\\ud83d\\ude00\\n\"", "\"é/😀\\u000a\"", true},
    {T(JSON), T(JSON), "[1, 2]", "[2, 1]", false},
    {T(JSON), T(JSON), "[\"1\"]", "[1]", false},
    {T(JSON), T(JSON), "[\"a\\\",\\\"b\"]", "[\"a\",\"b\"]", false},
    {T(JSON), T(TEXT), "[1, ", "[1,", false},
    {T(TEXT), T(TEXT), "1.0", "1", false},
    {T(TEXT), T(TEXT), "a ", "a", false},
    {T(TEXT), T(TEXT), "a", "A", false},
};

static char *spell(partread_type_id own, partread_type_id other, const char *text)
{
    const partread_column columns[] = {{.type = "", .value_type.id = own},
                                       {.type = "", .value_type.id = other}};
    const canonical_form rule = canonical_choose((compared_column){.column = &columns[0]},
                                                 (compared_column){.column = &columns[1]}, false);
    partread_field value = {text, strlen(text), PARTREAD_FIELD_TEXT};
    canonical_room room = {0};

    ck_assert_ptr_null(canonical_apply(&rule, &value, &room));
    char *spelling = g_strndup(value.data, value.size);
    buffer_clear(&room.text);
    return spelling;
}

START_TEST(values_are_equal_by_their_meaning)
{
    g_autofree char *left = spell(pairs[_i].left_type, pairs[_i].right_type, pairs[_i].left);
    g_autofree char *right = spell(pairs[_i].right_type, pairs[_i].left_type, pairs[_i].right);

    ck_assert_msg(g_str_equal(left, right) == pairs[_i].are_equal, "%s is spelled %s, and %s is %s",
                  pairs[_i].left, left, pairs[_i].right, right);
}
END_TEST

static char *hundredths(int32_t count)
{
    return g_strdup_printf("%s%d.%02d", count < 0 ? "-" : "", ABS(count) / 100, ABS(count) % 100);
}

START_TEST(a_tolerance_is_exact)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 2000; round++) {
        const int32_t a = g_rand_int_range(random, -1100, 1100), b = a + g_rand_int_range(random, -12, 13);
        g_autofree char *left = hundredths(a), *right = g_strdup_printf("%de-2", b);
        const bool is_near =
            canonical_is_near(&(partread_field){left, strlen(left), PARTREAD_FIELD_NUMBER},
                              &(partread_field){right, strlen(right), PARTREAD_FIELD_NUMBER}, "0.1");
        ck_assert_msg(is_near == (ABS(a - b) <= 10), "%s and %s", left, right);
    }
}
END_TEST

Suite *canonical_suite(void)
{
    Suite *suite = suite_create("canonical");
    TCase *tcase = suite_add_case(suite, "canonical");

    ADD_CASES(tcase, values_are_equal_by_their_meaning, pairs);
    tcase_add_test(tcase, a_tolerance_is_exact);
    return suite;
}
