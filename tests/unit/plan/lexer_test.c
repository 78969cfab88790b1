#include "base/limits.h"
#include "plan/sql/names.h"
#include "suites.h"
#include "support/sql.h"

/* One letter for each token: word, name, quoted, string, digits, other symbol, code mark, placeholder. */
static char *token_letters(const sql_text *text)
{
    GString *letters = g_string_new(NULL);

    for (uint32_t i = 0; i < text->count; i++)
        g_string_append_c(letters, "?wnqsdocppppppp"[token_at(text, i)->type]);
    return g_string_free(letters, FALSE);
}

static const struct {
    const char *dialect, *sql, *letters;
} lexed[] = {
    {"postgresql", "'a\\' x", "sw"},
    {"postgresql", "E'a\\' x' y", "sw"},
    {"postgresql", "E'a'\n'b\\' x' y", "sw"},
    {"postgresql", "$t$ ' $$ $t$ a$b$", "sw"},
    {"postgresql", "/* /* */ x */ y", "w"},
    {"postgresql", "1--1\r2", "dd"},
    {"postgresql", "a # b ? c", "wowow"},
    {"postgresql", "ARRAY[[node-count]]", "woowowoo"},
    {"postgresql", "a[[[node-number]]]", "wopo"},
    {"postgresql", "t.limit AS offset", "wonwn"},
    {"postgresql", "'[[part-value]]' \"[[part-value]]\" [[part-value]]", "sqp"},
    {"mysql", "'a\\' x' \"b\" `c``d`", "ssq"},
    {"mysql", "1--1", "dood"},
    {"mysql", "1-- 1\n# 2\n3", "dd"},
    {"mysql", "/* /* */ x", "w"},
    {"mysql", "/*!50000 limit */ /*+ hint */", "cwc"},
    {"sqlite", "[a b] `c` \"d\" [[range-part-expr]] [[param:x y]]", "qqqpp"},
    {"sqlite", "'a\\' x", "sw"},
};

START_TEST(each_dialect_has_its_own_tokens)
{
    g_autoptr(sql_dialect) dialect = test_dialect(lexed[_i].dialect);
    g_autoptr(sql_text) text = test_lex(dialect, lexed[_i].sql);
    g_autofree char *letters = token_letters(text);

    ck_assert_msg(g_str_equal(letters, lexed[_i].letters), "%s: got %s", lexed[_i].sql, letters);
}
END_TEST

static const struct {
    const char *sql, *problem;
} refused[] = {
    {"SELECT 'a", "line 1 of the SQL has a quote"},
    {"SELECT\n$$a", "line 2 of the SQL has a quote"},
    {"SELECT /* /* */", "a comment"},
    {"SELECT (1", "a bracket that is never closed"},
    {"SELECT 1) OR (1", "a closing bracket"},
    {"SELECT (1]", "a closing bracket"},
    {"WHERE [[range-part]]", "unknown placeholder"},
};

static void assert_refused(const char *sql, const char *problem)
{
    g_autoptr(sql_dialect) dialect = test_dialect("postgresql");
    sql_text *text = NULL;
    partread_error err;

    ck_assert_int_eq(sql_lex(dialect, sql, &text, &err), PARTREAD_ERR_INPUT);
    ck_assert_msg(strstr(err.message, problem) != NULL, "got: %s", err.message);
}

START_TEST(broken_text_is_refused)
{
    assert_refused(refused[_i].sql, refused[_i].problem);
}
END_TEST

START_TEST(the_limits_hold)
{
    g_autofree char *deep = g_strnfill(LIMIT_SQL_NESTING + 1, '(');
    g_autofree char *long_text = g_strnfill(LIMIT_SQL_BYTES + 1, ' ');

    assert_refused(deep, "deeper than the limit");
    assert_refused(long_text, "longer than the limit");
}
END_TEST

START_TEST(an_edit_stays_apart_from_its_neighbours)
{
    g_autoptr(sql_dialect) dialect = test_dialect("postgresql");
    g_autoptr(sql_text) text = test_lex(dialect, "a -- why\n-[[param:n]]AND b -- tail");

    sql_edit(text, (sql_span){2, 3}, "-1");
    g_autofree char *sql = sql_render(text, (sql_span){0, text->count});
    ck_assert_str_eq(sql, "a -- why\n- -1 AND b");
}
END_TEST

static const struct {
    const char *dialect, *typed, *sql;
} names[] = {
    {"postgresql", "Shop.Orders", "\"shop\".\"orders\""},
    {"postgresql", "\"Front Desk\".\"a \"\"b\"\"\"", "\"Front Desk\".\"a \"\"b\"\"\""},
    {"postgresql", " Room No , order", "\"Room No\"|\"order\""},
    {"postgresql", "x\"; DROP TABLE y", "\"x\"\"; DROP TABLE y\""},
    {"postgresql", "\"a,b\",Žluť", "\"a,b\"|\"Žluť\""},
    {"mysql", "\"a\",`b``c`,D", "`a`|`b``c`|`D`"},
    {"sqlite", "[a b],it's", "`a b`|`it's`"},
};

START_TEST(names_stay_names)
{
    g_autoptr(sql_dialect) dialect = test_dialect(names[_i].dialect);
    g_autoptr(GPtrArray) list = name_parse_list(dialect, names[_i].typed);
    g_autoptr(GString) all = g_string_new(NULL);

    for (guint i = 0; i < list->len; i++) {
        g_autofree char *sql = name_to_sql(dialect, list->pdata[i]);
        g_string_append_printf(all, "%s%s", i > 0 ? "|" : "", sql);
    }
    ck_assert_str_eq(all->str, names[_i].sql);
}
END_TEST

START_TEST(a_template_is_filled_once)
{
    g_autofree char *filled = template_fill("{a} {b} {c} {", "a", "{b}", "b", "2", NULL);
    ck_assert_str_eq(filled, "{b} 2 {c} {");
}
END_TEST

Suite *lexer_suite(void)
{
    Suite *suite = suite_create("lexer");
    TCase *tcase = suite_add_case(suite, "lexer");

    ADD_CASES(tcase, each_dialect_has_its_own_tokens, lexed);
    ADD_CASES(tcase, broken_text_is_refused, refused);
    ADD_CASES(tcase, names_stay_names, names);
    tcase_add_test(tcase, the_limits_hold);
    tcase_add_test(tcase, an_edit_stays_apart_from_its_neighbours);
    tcase_add_test(tcase, a_template_is_filled_once);
    return suite;
}
