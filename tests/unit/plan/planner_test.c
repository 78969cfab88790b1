/* planner_test.c - however a query is cut, its slices add up to the unsplit query's rows. */
#include "suites.h"
#include "support/command.h"
#include "support/oracle.h"
#include "support/pick.h"
#include "support/scratch.h"

#include <stdbool.h>
#include <sys/stat.h>

/* Each slice's SQL, run in turn by SQLite itself. */
static char *rows_of_slices(const outcome *plan)
{
    GString *rows = g_string_new(NULL);

    for (size_t n = 0; n < outcome_length(plan, "slices"); n++) {
        const json_t *slice = json_array_get(json_object_get(plan->json, "slices"), n);
        g_autofree char *part = oracle_rows("shop.db", json_string_value(json_object_get(slice, "sql")));
        g_string_append(rows, part);
    }
    return g_string_free(rows, FALSE);
}

static char *key_of(const outcome *plan)
{
    GString *key = g_string_new(NULL);

    for (size_t n = 0; n < outcome_length(plan, "key"); n++)
        g_string_append_printf(key, "%s%s", n > 0 ? "," : "",
                               json_string_value(json_array_get(json_object_get(plan->json, "key"), n)));
    return g_string_free(key, FALSE);
}

#define ORDERS "SELECT * FROM orders"

static const struct {
    const char *options, *unsplit, *method, *key;
    size_t slices;
} tables[] = {
    {"--table orders --slices 4", ORDERS, "physical", "", 4},
    {"--table orders --slices 4 --snapshot off", ORDERS, "range", "id", 4},
    {"--table orders --split none", ORDERS, "none", "", 1},
    {"--table customers", "SELECT * FROM customers", "none", "", 1},
    {"--table main.\"Orders\" --slices 3 --columns note,id", "SELECT note, id FROM orders", "physical", "",
     3},
    {"--table orders --slices 3 --where total > 9 OR tag IS NULL --exclude status = 'paid'",
     ORDERS " WHERE (total > 9 OR tag IS NULL) AND status IS NOT 'paid'", "physical", "", 3},
    {"--table orders --slices 3 --where status = [[param:s]] --param s=paid", ORDERS " WHERE status = 'paid'",
     "physical", "", 3},
    {"--table orders --slices 5 --key customer", ORDERS, "range", "customer", 5},
    {"--table orders --slices 5 --key total", ORDERS, "range", "total", 5},
    {"--table orders --slices 5 --key note", ORDERS, "range", "note", 5},
    {"--table orders --slices 5 --key tag", ORDERS, "range", "tag", 5},
    {"--table orders --slices 7 --key placed,status", ORDERS, "range", "placed,status", 7},
    {"--table orders --slices 9 --key status", ORDERS, "range", "status", 9},
    {"--table orders --slices 3 --key customer --columns id", "SELECT id FROM orders", "range", "customer",
     3},
    {"--table customers --slices 6 --key name", "SELECT * FROM customers", "range", "name", 6},
    {"--table lines --slices 4 --key order_id,line", "SELECT * FROM lines", "range", "order_id,line", 4},
    {"--table mixed --slices 8 --key k", "SELECT * FROM mixed", "range", "k", 8},
    {"--table paid --slices 3", "SELECT * FROM paid", "range", "id", 3},
    {"--table orders --slices 4 --split modulus", ORDERS, "modulus", "id", 4},
    {"--table orders --slices 3 --split modulus --key customer", ORDERS, "modulus", "customer", 3},
    {"--table orders --slices 4 --split hash --key note", ORDERS, "hash", "note", 4},
    {"--table orders --slices 4 --split hash --key placed,total", ORDERS, "hash", "placed,total", 4},
    {"--table mixed --slices 5 --split hash --key k", "SELECT * FROM mixed", "hash", "k", 5},
    {"--table orders --split value --key status", ORDERS, "value", "status", 4},
    {"--table orders --split value --key placed --slices 6", ORDERS, "value", "placed", 6},
    {"--table customers --split value --key name --slices 4", "SELECT * FROM customers", "value", "name", 4},
    {"--table orders --key status --values open,NULL", ORDERS " WHERE status = 'open' OR status IS NULL",
     "value", "status", 2},
    {"--table orders --key note --values \"a,b\",\"\"", ORDERS " WHERE note IN ('a,b', '')", "value", "note",
     2},
    {"--table orders --key id --slices 4 --lower 100 --upper 200", ORDERS, "range", "id", 4},
    {"--table orders --key total --slices 4 --lower -0.5 --upper 1e2", ORDERS, "range", "total", 4},
    {"--table orders --key placed --slices 3 --lower 2024-01-15 --upper 2024-02-15", ORDERS, "range",
     "placed", 3},
    {"--table orders --key changed --slices 3 --lower 2024-04-01 01:00:00 --upper 2024-04-01 02:00:00",
     ORDERS, "range", "changed", 3},
    {"--table orders --key status --slices 4 --lower a --upper z", ORDERS, "range", "status", 4},
    {"--table orders --key tag --slices 4 --lower \\x00 --upper \\x60", ORDERS, "range", "tag", 4},
    {"--table orders --key customer --slices 4 --bounds-table customers --bounds-column id", ORDERS, "range",
     "customer", 4},
    {"--query " ORDERS " WHERE [[range-part-expr]] AND total > 0 --key customer --slices 4",
     ORDERS " WHERE total > 0", "range", "customer", 4},
    {"--query SELECT note FROM orders WHERE [[mod-part-expr]] --key id --slices 3", "SELECT note FROM orders",
     "modulus", "id", 3},
    {"--query SELECT id FROM orders WHERE status = [[part-value]]", "SELECT id FROM orders", "value",
     "status", 4},
    {"--query SELECT id FROM orders WHERE abs(id % [[node-count]]) = [[node-number]] --slices 5",
     "SELECT id FROM orders", "modulus", "", 5},
    {"--query SELECT customer, count(*) FROM orders WHERE [[range-part-expr]] GROUP BY 1 --key customer "
     "--slices 3",
     "SELECT customer, count(*) FROM orders GROUP BY 1", "range", "customer", 3},
    {"--query SELECT count(*) FROM orders WHERE [[range-part-expr]] --key id --slices 3",
     "SELECT count(*) FROM orders", "none", "", 1},
    {"--query SELECT id FROM orders WHERE id = 3 OR [[mod-part-expr]] --key id --slices 3",
     "SELECT id FROM orders", "none", "", 1},
};

START_TEST(each_method_gives_every_row_once)
{
    g_autoptr(outcome) plan = command_run("plan shop.db %s", tables[_i].options);
    g_autoptr(outcome) read = command_run("read shop.db %s", tables[_i].options);
    g_autofree char *planned = rows_of_slices(plan), *key = key_of(plan);

    assert_rows_of(plan->line, planned, "shop.db", tables[_i].unsplit);
    assert_rows_of(read->line, read->rows, "shop.db", tables[_i].unsplit);
    assert_lines(plan->line, outcome_text(plan, "split"), tables[_i].method);
    assert_lines(plan->line, key, tables[_i].key);
    ck_assert_msg(outcome_length(plan, "slices") == tables[_i].slices, "%s: %zu slices", plan->line,
                  outcome_length(plan, "slices"));
}
END_TEST

static const struct {
    const char *sql, *options;
} split[] = {
    {"SELECT o.id, c.name FROM orders o JOIN customers c ON c.id = o.customer", ""},
    {"SELECT c.name, o.total FROM customers c LEFT JOIN orders o ON c.id = o.customer AND o.total > 340", ""},
    {"SELECT o.id, c.id FROM orders o, customers c WHERE c.id = o.customer;", ""},
    {"SELECT note FROM orders", ""},
    {"SELECT sku, qty FROM lines", ""},
    {"SELECT sku FROM lines JOIN paid ON id = order_id", "--key order_id"},
    {"SELECT customer, count(*), max(total) FROM orders GROUP BY customer HAVING count(*) > 1", ""},
    {"SELECT sku, sum(qty) FROM lines GROUP BY sku", ""},
    {"SELECT DISTINCT placed, status FROM orders", ""},
    {"SELECT DISTINCT upper(sku) AS s FROM lines", "--key s"},
    {"SELECT id / customer AS ratio FROM orders WHERE customer > 0", "--key ratio"},
    {"SELECT id FROM orders UNION SELECT id FROM customers", ""},
    {"SELECT id, status FROM orders UNION ALL SELECT id, region FROM customers", ""},
    {"SELECT customer FROM orders EXCEPT SELECT id FROM customers WHERE region = 'east'", ""},
    {"SELECT customer FROM orders INTERSECT SELECT qty FROM lines", "--split hash"},
    {"WITH big (k, t) AS (SELECT id, total FROM orders WHERE total > 99) SELECT t, k FROM big", ""},
    {"SELECT * FROM (SELECT * FROM paid) p WHERE customer IN (SELECT id FROM customers WHERE id % 2)", ""},
    {"SELECT id, (SELECT sum(qty) FROM lines WHERE order_id = o.id) FROM orders o", ""},
    {"SELECT id, CASE WHEN total < 0 THEN 'owed' ELSE CAST(total AS TEXT) END FROM orders", ""},
    {"SELECT id, count(*) OVER (PARTITION BY status) FROM orders", "--key id"},
    {"SELECT customer, row_number() OVER (PARTITION BY customer ORDER BY id) FROM orders", "--key customer"},
    {"SELECT id, placed < date('now'), CURRENT_DATE > placed FROM orders", ""},
    {"SELECT id AS \"a\"\"b\", '[[node-count]]' /* [[node-number]] */ FROM orders", ""},
    {"WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 700) SELECT n FROM r", ""},
    {"SELECT * FROM orders ORDER BY id DESC", ""},
    {"SELECT total, id FROM orders ORDER BY total DESC NULLS FIRST, 2", ""},
    {"SELECT status, id FROM orders ORDER BY status NULLS LAST, id", ""},
    {"SELECT note FROM orders ORDER BY placed, id", ""},
    {"SELECT name, id FROM customers ORDER BY name, id", ""},
    {"SELECT name, id FROM customers ORDER BY name COLLATE BINARY, id", ""},
    {"SELECT id FROM orders ORDER BY abs(id), id", ""},
    {"SELECT k, n FROM mixed ORDER BY k, n", ""},
    {"SELECT sku, count(*) AS n FROM lines GROUP BY sku ORDER BY n DESC, sku", ""},
    {"SELECT id FROM orders UNION SELECT id FROM customers ORDER BY 1", ""},
    {"SELECT status, id FROM orders ORDER BY status, id", "--split value --key status"},
    {"SELECT id, note FROM orders ORDER BY id", "--split hash --key note"},
    {"SELECT * FROM orders ORDER BY id", "--memory 1K"},
};

START_TEST(a_query_is_split_and_keeps_its_rows)
{
    g_autoptr(outcome) read =
        command_run("read shop.db --query %s --slices 4 --jobs 3 %s", split[_i].sql, split[_i].options);

    assert_rows_of(read->line, read->rows, "shop.db", split[_i].sql);
    ck_assert_msg(outcome_length(read, "slices") == 4, "%s: %s", read->line, read->warnings->str);
    ck_assert_str_eq(outcome_text(read, "snapshot"), "shared");
}
END_TEST

static const struct {
    const char *sql, *options, *reason;
} unsplit[] = {
    {"SELECT id FROM orders ORDER BY id LIMIT 700", "", "LIMIT"},
    {"SELECT id FROM orders WHERE id IN (SELECT id FROM customers ORDER BY id LIMIT 9)", "", "LIMIT"},
    {"SELECT * FROM first_ten", "", "LIMIT"},
    {"SELECT id FROM orders WHERE random() IS NOT NULL", "", "random"},
    {"SELECT * FROM until_today", "", "clock"},
    {"SELECT id, row_number() OVER (ORDER BY id) FROM orders", "", "window"},
    {"SELECT group_concat(DISTINCT status) AS s FROM orders GROUP BY id", "--key s", "value of s"},
    {"SELECT sum(total) AS s FROM orders GROUP BY customer", "--key s", "value of s"},
    {"SELECT id, note FROM orders GROUP BY id + 0", "--key note", "note"},
    {"SELECT * FROM (SELECT id FROM orders ORDER BY id DESC)", "", "sort"},
    {"SELECT o.id, c.id FROM orders o FULL JOIN customers c ON c.id = o.customer", "", "FULL"},
    {"SELECT total FROM orders UNION ALL SELECT id FROM customers", "", "REAL"},
};

START_TEST(a_query_that_slices_would_change_is_read_whole)
{
    oracle_execute("shop.db", "CREATE VIEW first_ten AS SELECT id FROM orders ORDER BY id LIMIT 10;"
                              "CREATE VIEW until_today AS SELECT id FROM orders WHERE placed < date('now')");
    g_autoptr(outcome) read =
        command_run("read shop.db --query %s --slices 4 %s", unsplit[_i].sql, unsplit[_i].options);

    assert_rows_of(read->line, read->rows, "shop.db", unsplit[_i].sql);
    assert_lines(read->line, outcome_text(read, "split"), "none");
    assert_contains(read->line, read->warnings->str, unsplit[_i].reason);
}
END_TEST

static const struct {
    const char *options, *words;
} refused[] = {
    {"--table nowhere", "nowhere"},
    {"--query SELECT nothing FROM orders", "nothing"},
    {"--query DELETE FROM orders", "SELECT"},
    {"--query SELECT 1; DROP TABLE orders", "one"},
    {"--query SELECT 'open", "never closed"},
    {"--query SELECT * FROM orders WHERE id = [[param:id]]", "--param"},

    {"--table orders --key nothing", "nothing"},
    {"--table orders --key note --split modulus", "integer"},
    {"--table orders --key id --lower 1", "--upper"},
    {"--table orders --key id --lower a --upper b", "--lower"},
    {"--table orders --key id --lower 9 --upper 1", "--lower"},
    {"--table orders --key id --slices 3 --slice 1 --split range", "--slice"},
};

START_TEST(a_mistake_is_named_and_changes_nothing)
{
    command_refused(refused[_i].words, "read shop.db %s --output out.csv", refused[_i].options);
    ck_assert(!g_file_test("out.csv", G_FILE_TEST_EXISTS));
    assert_answer("shop.db", "SELECT count(*) FROM orders", "900\n");
}
END_TEST

/* Too many rows to count, so the key is sampled. Its values crowd at the low end. */
static void make_events(void)
{
    oracle_execute("shop.db",
                   "CREATE TABLE events (id INTEGER PRIMARY KEY, indexed INTEGER, plain INTEGER);"
                   "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 60000)"
                   "  INSERT INTO events SELECT n * n, n * n / 7, n * n / 9 FROM r;"
                   "CREATE INDEX events_by_key ON events (indexed)");
}

static const char *const skewed[] = {"--table events", "--table events --key indexed",
                                     "--table events --key plain",
                                     "--query SELECT id FROM events ORDER BY id"};

START_TEST(cuts_follow_a_skewed_key)
{
    make_events();
    g_autoptr(outcome) read = command_run("read shop.db %s --slices 4", skewed[_i]);

    ck_assert_int_eq(outcome_number(read, "rows"), 60000);
    for (size_t n = 0; n < 4; n++) {
        const json_t *slice = json_array_get(json_object_get(read->json, "slices"), n);
        const json_int_t rows = json_integer_value(json_object_get(slice, "rows"));
        ck_assert_msg(rows > 11000 && rows < 19000, "%s: slice %zu has %lld rows", read->line, n, rows);
    }
}
END_TEST

static const struct {
    const char *sql;
    bool is_split;
} weighed[] = {
    {"SELECT id, plain FROM events WHERE plain % 2 = 0", true},
    {"SELECT a.id, b.plain FROM events a JOIN events b ON b.id = a.plain", true},
    {"SELECT plain FROM events WHERE id = 49", false},
    {"SELECT plain FROM events ORDER BY plain", false},
    {"SELECT plain % 7, count(*) FROM events GROUP BY 1", false},
};

START_TEST(left_free_it_splits_only_where_no_work_is_repeated)
{
    make_events();
    g_autoptr(outcome) plan = command_run("plan shop.db --query %s --jobs 4", weighed[_i].sql);

    ck_assert_msg((outcome_length(plan, "slices") > 1) == weighed[_i].is_split, "%s: %s", plan->line,
                  outcome_text(plan, "reason"));
}
END_TEST

/* The loop's index is the seed. */
START_TEST(a_random_query_keeps_its_rows)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);

    for (int round = 0; round < 8; round++) {
        const char *first = PICK(random, "o.id", "o.customer", "o.placed", "o.total", "o.tag", "o.id % 7");
        const char *second = PICK(random, "o.status", "c.region", "length(o.note)", "c.id", "o.changed");
        const char *join = PICK(random, "JOIN", "LEFT JOIN");
        const char *filter =
            PICK(random, "1", "o.total > 100", "c.region IS NULL OR o.id < 0", "o.id > 9999");
        const char *ending = PICK(random, "", "GROUP BY 1, 2", "UNION SELECT 1, NULL", "ORDER BY a DESC, b",
                                  "GROUP BY 1, 2 ORDER BY b NULLS LAST, a");
        const char *options =
            PICK(random, "", "--key a", "--key b,a", "--split hash", "--split value --key b");
        g_autofree char *sql = g_strdup_printf(
            "SELECT %s AS a, %s AS b FROM orders o %s customers c ON c.id = o.customer WHERE %s %s", first,
            second, join, filter, ending);
        g_autoptr(outcome) read = command_run("read shop.db --query %s --slices %d %s", sql,
                                              g_rand_int_range(random, 2, 9), options);
        assert_rows_of(read->line, read->rows, "shop.db", sql);
    }
}
END_TEST

/* Slice 0 gets paid and NULL, and the other these keys. */
static void write_program(const char *keys)
{
    g_autofree char *script =
        g_strdup_printf("#!/bin/sh\nif grep -q 'PartitionID\": *0'; then echo '%s'; else echo '%s'; fi\n",
                        "[{\"status\": \"paid\"}, {\"status\": null}]", keys);

    scratch_remove("keys.sh");
    scratch_write("keys.sh", script);
    ck_assert_int_eq(chmod("keys.sh", 0700), 0);
}

START_TEST(a_programs_buckets_must_hold_each_row_once)
{
    const char *options = "--table orders --key status --slices 2 --split custom --split-with ./keys.sh";

    write_program("{\"bucketRows\": [{\"status\": \"open\"}, {\"status\": \"sent\"}]}");
    g_autoptr(outcome) read = command_run("read shop.db %s", options);
    assert_rows_of(read->line, read->rows, "shop.db", ORDERS);
    write_program("[{\"status\": \"open\"}]");
    command_refused("no bucket", "read shop.db %s", options);
    write_program("[{\"status\": \"open\"}, {\"status\": \"sent\"}, {\"status\": \"paid\"}]");
    command_refused("bucket", "read shop.db %s", options);
}
END_TEST

Suite *planner_suite(void)
{
    Suite *suite = suite_create("planner");
    TCase *tcase = suite_add_scratch_case(suite, "planner");

    ADD_CASES(tcase, each_method_gives_every_row_once, tables);
    ADD_CASES(tcase, a_query_is_split_and_keeps_its_rows, split);
    ADD_CASES(tcase, a_query_that_slices_would_change_is_read_whole, unsplit);
    ADD_CASES(tcase, a_mistake_is_named_and_changes_nothing, refused);
    ADD_CASES(tcase, cuts_follow_a_skewed_key, skewed);
    ADD_CASES(tcase, left_free_it_splits_only_where_no_work_is_repeated, weighed);
    tcase_add_loop_test(tcase, a_random_query_keeps_its_rows, 0, 10);
    tcase_add_test(tcase, a_programs_buckets_must_hold_each_row_once);
    return suite;
}
