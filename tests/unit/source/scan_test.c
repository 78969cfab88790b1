/* scan_test.c - every way to scan CSV finds the same fields. */
#include "source/csv/scan.h"
#include "suites.h"

#include <string.h>

enum { ROOM = 1024, TEXTS = 20000 };

static const struct {
    const char *text;
    size_t fields, rows;
    quote_state state;
} texts[] = {
    {"a,b\n1,2\n", 4, 2, AT_START},         {"\"a,\n\"\"b\",c\r\n", 2, 1, AT_START},
    {"5\" disk,\"x\"\r\n", 2, 1, AT_START}, {"a,\"b\nc", 1, 0, IN_QUOTES},
    {"a\n\"b\"c,d\n", 1, 1, BROKEN},        {"\"b\"\rc\n", 0, 0, BROKEN},
};

START_TEST(the_portable_scanner_follows_the_grammar)
{
    uint32_t ends[ROOM], row_ends[ROOM];
    csv_scan scan = {.ends = ends, .row_ends = row_ends};

    scan_rows(SCAN_PORTABLE, (csv_form){',', '\n', '"', false}, texts[_i].text, strlen(texts[_i].text),
              &scan);
    ck_assert_uint_eq(scan.fields, texts[_i].fields);
    ck_assert_uint_eq(scan.rows, texts[_i].rows);
    ck_assert_int_eq(scan.state, texts[_i].state);
}
END_TEST

static const struct {
    const char *text;
    char quote;
    uint8_t fields, rows;
    quote_state state;
} escaped_texts[] = {
    {"a\\,b,c\\\nd\n", '\0', 2, 1, AT_START}, {"a\\\\\n\"b\n", '\0', 2, 2, AT_START},
    {"\"a\\\",\",b\n", '"', 2, 1, AT_START},  {"\\\"a,b\\", '"', 1, 0, ESCAPED_IN_BARE},
    {"'a,\\", '\'', 0, 0, ESCAPED_IN_QUOTES}, {"\"a\"\\n\n", '"', 0, 0, BROKEN},
};

START_TEST(an_escaped_character_is_plain_text)
{
    const char *const text = escaped_texts[_i].text;
    uint32_t ends[ROOM], row_ends[ROOM];
    csv_scan scan = {.ends = ends, .row_ends = row_ends};

    scan_rows(SCAN_PORTABLE, (csv_form){',', '\n', escaped_texts[_i].quote, true}, text, strlen(text), &scan);
    ck_assert_uint_eq(scan.fields, escaped_texts[_i].fields);
    ck_assert_uint_eq(scan.rows, escaped_texts[_i].rows);
    ck_assert_int_eq(scan.state, escaped_texts[_i].state);
}
END_TEST

/* Mostly sound, so that the scanners get past the first block. */
static void add_random_field(GString *text, GRand *random, char newline)
{
    static const char *const fields[] = {
        "",          "a",   "12345", "5\" x",    "\"\"",     "\"a,b\"",  "\"\"\"\n\"\"\"",
        "\"\r\n,\"", "x\r", "\\N",   "a\\,\\\n", "\\\\\\\\", "\"\\\\\"", "\\\"x"};
    const int32_t choice = g_rand_int_range(random, 0, 300);

    g_string_append(text, choice == 0   ? "\""
                          : choice == 1 ? "\"a\"\r"
                                        : fields[(size_t)choice % G_N_ELEMENTS(fields)]);
    if (choice % 5 == 0 && newline == '\n')
        g_string_append_c(text, '\r');
    g_string_append_c(text, choice % 5 < 2 ? newline : ',');
}

START_TEST(each_method_gives_the_portable_result)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    uint32_t room[4][ROOM];
    size_t whole = 0;

    for (int n = 0; n < TEXTS; n++) {
        const csv_form form = {',', n % 8 == 0 ? '\r' : '\n', n % 5 == 0 ? '\0' : '"', n % 3 == 0};
        g_autoptr(GString) text = g_string_new(NULL);
        csv_scan expected = {.ends = room[0], .row_ends = room[1]},
                 got = {.ends = room[2], .row_ends = room[3]};
        for (const size_t size = (size_t)g_rand_int_range(random, 0, ROOM / 2); text->len < size;)
            add_random_field(text, random, form.newline);
        scan_rows(SCAN_PORTABLE, form, text->str, text->len, &expected);
        whole += expected.state != BROKEN;
        bool is_same =
            expected.state == BROKEN || scan_quotes(form, AT_START, text->str, text->len) == expected.state;
        for (scan_method method = SCAN_SSE2; is_same && method <= scan_best_method(); method++) {
            scan_rows(method, form, text->str, text->len, &got);
            is_same = got.state == expected.state && got.fields == expected.fields &&
                      got.rows == expected.rows &&
                      memcmp(got.ends, expected.ends, got.fields * sizeof(uint32_t)) == 0 &&
                      memcmp(got.row_ends, expected.row_ends, got.rows * sizeof(uint32_t)) == 0;
        }
        if (!is_same)
            ck_abort_msg("text %d is scanned in two ways", n);
    }
    ck_assert_uint_gt(whole, TEXTS / 3);
}
END_TEST

Suite *scan_suite(void)
{
    Suite *suite = suite_create("scan");
    TCase *tcase = suite_add_case(suite, "scan");

    ADD_CASES(tcase, the_portable_scanner_follows_the_grammar, texts);
    ADD_CASES(tcase, an_escaped_character_is_plain_text, escaped_texts);
    tcase_add_test(tcase, each_method_gives_the_portable_result);
    return suite;
}
