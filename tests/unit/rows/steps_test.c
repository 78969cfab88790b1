/* steps_test.c - chains of steps against the same SQL in SQLite, their plans, and their partitions. */
#include "suites.h"
#include "support/command.h"
#include "support/oracle.h"
#include "support/scratch.h"

#define ORDERS "--table orders --slices 3 --then "

static const struct {
    const char *options, *sql;
} chains[] = {
    {ORDERS "select *, id + 1 as next", "SELECT *, id + 1 FROM orders"},
    {ORDERS "select id * 2 as twice, note --then filter twice > 99 --then select note",
     "SELECT note FROM orders WHERE id * 2 > 99"},
    {ORDERS "filter 1 = 2", "SELECT * FROM orders WHERE 0"},
    {ORDERS "filter 1 = 2 --then aggregate count(*) as n, sum(id) as s", "SELECT 0, NULL"},
    {ORDERS "aggregate count(*) as n, count(total) as t, sum(id) as s, min(note) as lo, max(placed) as hi",
     "SELECT count(*), count(total), sum(id), min(note), max(placed) FROM orders"},
    {ORDERS "aggregate count(*) as n, max(total) as t, min(tag) as b by status, id % 2 as odd",
     "SELECT status, id % 2, count(*), max(total), min(tag) FROM orders GROUP BY 1, 2"},
    {ORDERS "aggregate sum(total) as s, avg(total) as a by id", "SELECT id, total, total FROM orders"},
    {ORDERS "aggregate count(*) as n by note --then filter n > 1 --then aggregate sum(n) as s",
     "SELECT sum(n) FROM (SELECT count(*) AS n FROM orders GROUP BY note) WHERE n > 1"},
    {ORDERS "aggregate count(*) as n by customer --then filter customer > 9 --then sort by n desc, 1",
     "SELECT customer, count(*) FROM orders WHERE customer > 9 GROUP BY 1 ORDER BY 2 DESC, 1"},
    {ORDERS "aggregate count(*) as n by customer --key customer",
     "SELECT customer, count(*) FROM orders GROUP BY 1"},
    {ORDERS "repartition 3 by status using remainder --then aggregate sum(id) as s by status",
     "SELECT status, sum(id) FROM orders GROUP BY 1"},
    {ORDERS "repartition 5 --then repartition 4 by placed, total, tag --then coalesce 2",
     "SELECT * FROM orders"},
    {ORDERS "coalesce 1 --then sort by total desc nulls first, id",
     "SELECT * FROM orders ORDER BY total DESC NULLS FIRST, id"},
    {ORDERS "repartition 4 by range note, id --then sort by note, id",
     "SELECT * FROM orders ORDER BY note, id"},
    {ORDERS "repartition 3 by range placed desc --then sort by placed desc, tag nulls last, -id",
     "SELECT * FROM orders ORDER BY placed DESC, tag NULLS LAST, -id"},
    {"--query SELECT id, status FROM orders ORDER BY id DESC --slices 3 --then coalesce 1 --then sort by "
     "status",
     "SELECT id, status FROM orders ORDER BY status, id DESC"},
    {"--query SELECT /*+ COALESCE(1) */ id FROM orders SORT BY total, id --slices 3",
     "SELECT id FROM orders ORDER BY total, id"},
    {"--query SELECT /*+ REPARTITION_BY_RANGE(3, id) */ id, note FROM orders SORT BY id --slices 2",
     "SELECT id, note FROM orders ORDER BY id"},
    {"--query SELECT /*+ REPARTITION(3) */ id FROM orders ORDER BY id DESC --slices 2",
     "SELECT id FROM orders ORDER BY id DESC"},
    {"--query SELECT id FROM orders DISTRIBUTE BY status", "SELECT id FROM orders"},
    {"--query SELECT DISTINCT status FROM orders CLUSTER BY status", "SELECT DISTINCT status FROM orders"},
};

START_TEST(a_chain_gives_what_its_sql_gives)
{
    for (int optimizes = 0; optimizes < 2; optimizes++) {
        g_autoptr(outcome) read =
            command_run("read shop.db %s %s", chains[_i].options, optimizes ? "" : "--no-optimize");
        assert_rows_of(read->line, read->rows, "shop.db", chains[_i].sql);
    }
}
END_TEST

static const struct {
    const char *steps, *sql;
} spilled[] = {
    {"coalesce 1 --then sort by word desc, n", "SELECT * FROM many ORDER BY word DESC, n"},
    {"aggregate count(*) as c, max(n) as m by word", "SELECT word, count(*), max(n) FROM many GROUP BY 1"},
};

START_TEST(rows_past_the_memory_spill_and_come_back)
{
    oracle_execute("shop.db",
                   "CREATE TABLE many (n INTEGER, word TEXT);"
                   "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 30000)"
                   "  INSERT INTO many SELECT n, printf('%080d', n * 7919 % 20011) FROM r");
    g_autoptr(outcome) read =
        command_run("read shop.db --table many --slices 3 --memory 64K --then %s", spilled[_i].steps);

    assert_rows_of(read->line, read->rows, "shop.db", spilled[_i].sql);
    command_refused("nowhere", "read shop.db --table many --memory 64K --temp-dir nowhere --then %s",
                    spilled[_i].steps);
}
END_TEST

static const struct {
    const char *steps, *stage, *lines;
} plans[] = {
    {"aggregate count(*) as n by status", "physical",
     "aggregate count(*) as n by status (partial)\nexchange groups 2 by status\n"
     "aggregate count(*) as n by status (final)\n"},
    {"repartition 4 by status using remainder --then aggregate count(*) as n by status", "physical",
     "exchange remainder 4 by status\naggregate count(*) as n by status\n"},
    {"repartition 9 --then repartition 4 by id", "optimized", "repartition 4 by id\n"},
    {"repartition 4 --then coalesce 8", "optimized", "repartition 4\n"},
    {"repartition 4 --then coalesce 2", "optimized", "repartition 4\ncoalesce 2\n"},
    {"sort by id --then filter length(note) > 1 + 1", "optimized", "filter length(note) > 2\nsort by id\n"},
    {"filter (id + 1) * 2 > 3 - (id - 1) AND NOT (note LIKE 'a''%' OR status IN ('a', 'b'))", "parsed",
     "filter (id + 1) * 2 > 3 - (id - 1) AND NOT (note LIKE 'a''%' OR status IN ('a', 'b'))\n"},
};

START_TEST(a_plan_shows_the_steps_as_they_will_run)
{
    g_autoptr(outcome) plan = command_run("plan shop.db --jobs 2 " ORDERS "%s", plans[_i].steps);
    const json_t *lines = json_object_get(json_object_get(plan->json, "steps"), plans[_i].stage);
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t n = 0; n < json_array_size(lines); n++)
        g_string_append_printf(text, "%s\n", json_string_value(json_array_get(lines, n)));
    assert_lines(plan->line, text->str, plans[_i].lines);
}
END_TEST

START_TEST(the_source_reads_only_what_the_steps_need)
{
    g_autoptr(outcome) plan = command_run(
        "plan shop.db --table orders --split none --then filter customer IS NULL --then select total");
    const json_t *slice = json_array_get(json_object_get(plan->json, "slices"), 0);
    const char *sql = json_string_value(json_object_get(slice, "sql"));
    g_autofree char *rows = oracle_rows("shop.db", sql);

    assert_rows_of(sql, rows, "shop.db", "SELECT total FROM orders WHERE customer IS NULL");
}
END_TEST

START_TEST(each_named_partition_gets_its_remainders)
{
    command_do("read shop.db " ORDERS "filter id >= 0 --then repartition (a, b, c, d) by id using remainder"
               " --output out/");
    g_autofree char *files = scratch_list("out"), *second = scratch_rows("out/b.csv");

    ck_assert_str_eq(files, "_manifest.json a.csv b.csv c.csv d.csv");
    assert_rows_of("b", second, "shop.db", "SELECT * FROM orders WHERE id % 4 = 1 AND id >= 0");
}
END_TEST

static const char *const keys[] = {"customer", "status", "placed", "changed", "total", "tag"};
static const char *const partitioners[] = {"spark", "remainder"};

/* Had a key been in two partitions, the aggregate that trusts them would give it twice. */
START_TEST(equal_keys_meet_in_one_partition)
{
    g_autofree char *sql = g_strdup_printf("SELECT %s, count(*) FROM orders GROUP BY 1", keys[_i]);

    for (size_t n = 0; n < G_N_ELEMENTS(partitioners); n++) {
        g_autoptr(outcome) read = command_run(
            "read shop.db " ORDERS "repartition 5 by %s using %s --then aggregate count(*) as n by %s",
            keys[_i], partitioners[n], keys[_i]);
        assert_rows_of(read->line, read->rows, "shop.db", sql);
    }
}
END_TEST

static const struct {
    const char *steps, *words;
} refused[] = {
    {"explode id", "explode"},
    {"filter id", "filter"},
    {"sort id", "by"},
    {"sort by 99", "99"},
    {"coalesce 0", "1"},
    {"aggregate id by status", "count"},
    {"aggregate count(*) as n by 1", "1"},
    {"aggregate sum(tag) as n", "sum"},
    {"select id as a --then filter id > 0", "id"},
    {"repartition 2 by id using nothing", "nothing"},
    {"aggregate count(*) as n by status --split modulus --key id --slice 0", "--slice"},
};

START_TEST(a_wrong_step_is_refused)
{
    command_refused(refused[_i].words, "read shop.db " ORDERS "%s", refused[_i].steps);
}
END_TEST

Suite *steps_suite(void)
{
    Suite *suite = suite_create("steps");
    TCase *tcase = suite_add_scratch_case(suite, "steps");

    ADD_CASES(tcase, a_chain_gives_what_its_sql_gives, chains);
    ADD_CASES(tcase, rows_past_the_memory_spill_and_come_back, spilled);
    ADD_CASES(tcase, a_plan_shows_the_steps_as_they_will_run, plans);
    tcase_add_test(tcase, the_source_reads_only_what_the_steps_need);
    tcase_add_test(tcase, each_named_partition_gets_its_remainders);
    ADD_CASES(tcase, equal_keys_meet_in_one_partition, keys);
    ADD_CASES(tcase, a_wrong_step_is_refused, refused);
    return suite;
}
