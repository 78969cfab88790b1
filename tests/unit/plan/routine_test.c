#include "plan/sql/groups.h"
#include "plan/sql/parser.h"
#include "plan/sql/routine.h"
#include "suites.h"
#include "support/sql.h"

/* One letter for each query's use: Result, First row, Only row, Expressions. NULL if it cannot be read. */
static const struct {
    const char *dialect, *body, *uses, *holds;
} bodies[] = {
    {"postgresql", "SELECT a FROM t LIMIT 1", "RE", "SELECT a FROM t LIMIT 1"},
    {"postgresql", "RETURN k + now()", "E", "now()"},
    {"postgresql", "BEGIN IF k > f(1) THEN RETURN 1; ELSE RETURN g(2); END IF; END", "E", "g(2)"},
    {"postgresql", "DECLARE n integer := random(); BEGIN RETURN n; END", "E", "random()"},
    {"postgresql", "BEGIN SELECT a, b INTO x, y FROM t; RETURN x; END", "FE", "SELECT a, b FROM t"},
    {"postgresql", "BEGIN SELECT a INTO STRICT x FROM t; RETURN x; END", "OE", "SELECT a FROM t"},
    {"postgresql", "BEGIN RETURN QUERY SELECT * FROM t; END", "RE", "SELECT * FROM t"},
    {"postgresql", "BEGIN FOR i IN 1..h(3) LOOP n := n + i; END LOOP; RETURN n; END", "E", "h(3)"},
    {"postgresql", "BEGIN RETURN (SELECT max(a) FROM t); END", "E", "(SELECT max(a) FROM t)"},
    {"postgresql", "BEGIN RETURN QUERY EXECUTE 'SELECT 1'; END", NULL, NULL},
    {"postgresql", "BEGIN FOR r IN SELECT a FROM t LOOP RETURN r.a; END LOOP; END", NULL, NULL},
    {"postgresql", "BEGIN FOR r IN (SELECT a FROM t) LOOP RETURN r.a; END LOOP; END", NULL, NULL},
    {"postgresql", "BEGIN n := a FROM t; RETURN n; END", NULL, NULL},
    {"postgresql", "DECLARE c CURSOR FOR SELECT 1; BEGIN RETURN 1; END", NULL, NULL},
    {"postgresql", "BEGIN PERFORM f(); RETURN 1; END", NULL, NULL},
    {"mysql", "BEGIN DECLARE n int; SET n = f(2); RETURN n; END", "E", "f(2)"},
    {"mysql", "BEGIN DECLARE n int; SELECT a INTO n FROM t; RETURN n; END", "FE", "SELECT a FROM t"},
    {"mysql", "BEGIN DECLARE n int; CALL p(n); RETURN n; END", NULL, NULL},
    {"mysql", "BEGIN SET @n = @n + 1; RETURN @n; END", NULL, NULL},
};

START_TEST(a_body_becomes_queries_or_is_refused)
{
    g_autoptr(sql_dialect) dialect = test_dialect(bodies[_i].dialect);
    g_autoptr(sql_text) text = test_lex(dialect, bodies[_i].body);
    g_autoptr(GArray) queries = routine_queries(text);
    g_autoptr(GString) uses = g_string_new(NULL);
    g_autoptr(GString) all = g_string_new(NULL);

    for (guint i = 0; queries != NULL && i < queries->len; i++) {
        const routine_query *query = &g_array_index(queries, routine_query, i);
        g_string_append_c(uses, "ERFO"[query->use]);
        g_string_append(all, query->sql);
    }
    ck_assert_pstr_eq(queries != NULL ? uses->str : NULL, bodies[_i].uses);
    ck_assert_msg(queries == NULL || strstr(all->str, bodies[_i].holds) != NULL, "%s", all->str);
}
END_TEST

static const struct {
    const char *sql;
    bool is_arbitrary;
} grouped[] = {
    {"SELECT a, max(b) FROM t GROUP BY a", false},
    {"SELECT a + 1 AS k, max(b) FROM t GROUP BY k", false},
    {"SELECT a + 1, max(b) FROM t GROUP BY 1", false},
    {"SELECT t.a * max(b) FROM t GROUP BY a", false},
    {"SELECT a, b FROM t GROUP BY a", true},
    {"SELECT a, b + max(c) FROM t GROUP BY a", true},
    {"SELECT * FROM t GROUP BY a", true},
    {"SELECT a, group_concat(b) FROM t GROUP BY a", true},
    {"SELECT a FROM t GROUP BY a HAVING group_concat(b) > 'm'", true},
};

START_TEST(a_value_that_its_group_does_not_decide_is_found)
{
    g_autoptr(sql_dialect) dialect = test_dialect("mysql");
    g_autoptr(sql_text) text = test_lex(dialect, grouped[_i].sql);
    g_autoptr(sql_tree) tree = sql_parse(text, (sql_span){0, text->count});

    for (uint32_t i = 0; i < text->count; i++) {
        text->tokens[i].is_aggregate = token_is(text, i, "max group_concat");
        text->tokens[i].is_arbitrary = token_is(text, i, "group_concat");
    }
    ck_assert_int_eq(block_has_arbitrary_value(text, query_first_block(tree->root)),
                     grouped[_i].is_arbitrary);
}
END_TEST

Suite *routine_suite(void)
{
    Suite *suite = suite_create("routine");
    TCase *tcase = suite_add_case(suite, "routine");

    ADD_CASES(tcase, a_body_becomes_queries_or_is_refused, bodies);
    ADD_CASES(tcase, a_value_that_its_group_does_not_decide_is_found, grouped);
    return suite;
}
