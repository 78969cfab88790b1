/* names_test.c - globs, and the styles of --names. */
#include "base/glob.h"
#include "base/spelling.h"
#include "suites.h"

static const struct {
    const char *name, *lower, *snake;
} spellings[] = {
    {"InvoiceLine", "invoiceline", "invoice_line"},
    {"AlbumID", "albumid", "album_id"},
    {"HTTPServer", "httpserver", "http_server"},
    {"Unit  Price", "unit  price", "unit_price"},
    {"ship-to", "ship-to", "ship_to"},
    {"Order_Line", "order_line", "order_line"},
    {"address2Line", "address2line", "address2_line"},
    {"ORDER_ID", "order_id", "order_id"},
    {"GrößeÄnderung", "größeänderung", "größe_änderung"},
    {"A\xff", "A\xff", "A\xff"},
};

START_TEST(a_name_is_spelled_once)
{
    g_autofree char *kept = name_spell(NAMES_KEEP, spellings[_i].name),
                    *lower = name_spell(NAMES_LOWER, spellings[_i].name);
    g_autofree char *snake = name_spell(NAMES_SNAKE, spellings[_i].name),
                    *again = name_spell(NAMES_SNAKE, snake);

    ck_assert_str_eq(kept, spellings[_i].name);
    ck_assert_str_eq(lower, spellings[_i].lower);
    ck_assert_str_eq(snake, spellings[_i].snake);
    ck_assert_str_eq(again, snake);
}
END_TEST

static const struct {
    const char *glob, *matched, *missed;
} globs[] = {
    {"orders", "orders", "Orders"},
    {"orders", "orders", "orders\n"},
    {"dim_*", "dim_", "a_dim_b"},
    {"*_log", "a_log_log", "a_log_"},
    {"a*b*c", "abbcbc", "acb"},
    {"t?", "tü", "t"},
    {"log_202[34]", "log_2024", "log_2025"},
    {"[!a-c]*", "d", "b"},
    {"[]x]", "]", "["},
    {"[a-]", "-", "b"},
    {"a[b", "a[b", "ab"},
    {"a\\*", "a*", "ab"},
    {"a.b+(c)$\\", "a.b+(c)$\\", "aXbb(c)$\\"},
    {"*a*a*a*a*a*a*a*a*a*a*a*a*b", "aaaaaaaaaaaab",
     "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab_"},
};

START_TEST(a_glob_matches_whole_names)
{
    g_autoptr(GRegex) glob = glob_compile(globs[_i].glob);

    ck_assert(g_regex_match(glob, globs[_i].matched, 0, NULL));
    ck_assert(!g_regex_match(glob, globs[_i].missed, 0, NULL));
}
END_TEST

Suite *names_suite(void)
{
    Suite *suite = suite_create("names");
    TCase *all = suite_add_case(suite, "all");

    ADD_CASES(all, a_name_is_spelled_once, spellings);
    ADD_CASES(all, a_glob_matches_whole_names, globs);
    return suite;
}
