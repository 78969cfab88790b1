/* load_test.c - copies into SQLite: the target gets all of the rows as they are, or none. */
#include "suites.h"
#include "support/command.h"
#include "support/oracle.h"
#include "support/scratch.h"

static const struct {
    const char *options, *source, *target;
} copies[] = {
    {"--table orders --slices 4 --verify", "SELECT * FROM orders", "SELECT * FROM orders"},
    {"--table lines --into l --mode upsert", "SELECT * FROM lines", "SELECT * FROM l"},
    {"--table mixed --slices 3 --verify", "SELECT k, typeof(k) FROM mixed", "SELECT k, typeof(k) FROM mixed"},
    {"--table orders --where 0", "SELECT 0", "SELECT count(*) FROM orders"},
    {"--table orders --into n --then aggregate count(*) as n by status",
     "SELECT status, count(*) FROM orders GROUP BY 1", "SELECT * FROM n"},
    {"--table orders --by placed --per month --verify", "SELECT * FROM orders WHERE placed LIKE '2024-02%'",
     "SELECT * FROM orders_202402"},
    {"--table orders --by placed --per year", "SELECT * FROM orders WHERE placed IS NULL",
     "SELECT * FROM orders_default"},
    {"--table customers --by region --drop-by", "SELECT id, name FROM customers WHERE region = 'süd'",
     "SELECT * FROM customers_süd"},
    {"--table orders --into-field status --where status > ''", "SELECT * FROM orders WHERE status = 'sent'",
     "SELECT * FROM sent"},
};

START_TEST(new_tables_get_the_sources_rows)
{
    g_autoptr(outcome) copy = command_run("copy shop.db mart.db %s", copies[_i].options);
    g_autofree char *loaded = oracle_rows("mart.db", copies[_i].target);

    assert_rows_of(copy->line, loaded, "shop.db", copies[_i].source);
}
END_TEST

#define NEW_ROWS "id,day,v\n2,2024-02-01,new\n3,2024-02-02,new\n"
#define PLAIN "CREATE TABLE t (id INTEGER, day DATE, v TEXT);"
#define KEYED "CREATE TABLE t (id INTEGER PRIMARY KEY, day DATE, v TEXT);"
#define OLD_ROWS "INSERT INTO t VALUES (1, NULL, 'old'), (2, NULL, 'old');"
#define MONTHS                                                                                               \
    "CREATE TABLE t_202401 (id INTEGER PRIMARY KEY, day DATE, v TEXT);"                                      \
    "CREATE TABLE t_202402 (id INTEGER PRIMARY KEY, day DATE, v TEXT);"                                      \
    "INSERT INTO t_202401 VALUES (1, '2024-01-01', 'old'); INSERT INTO t_202402 VALUES (9, '2024-02-09', "   \
    "'old');"
#define LOADED "2,2024-02-01,new\n3,2024-02-02,new\n"

static const struct {
    const char *before, *file, *options, *after;
} modes[] = {
    {PLAIN OLD_ROWS, NEW_ROWS, "--verify", "t:\n1,,old\n2,,old\n" LOADED},
    {KEYED OLD_ROWS, NEW_ROWS, "--mode replace --verify", "t:\n" LOADED},
    {KEYED OLD_ROWS, NEW_ROWS, "--mode upsert --verify", "t:\n1,,old\n" LOADED},
    {PLAIN OLD_ROWS OLD_ROWS, NEW_ROWS, "--mode upsert --match-key id", "t:\n1,,old\n1,,old\n" LOADED},
    {KEYED OLD_ROWS, "id,day,v\n", "--mode replace --allow-empty", "t:\n"},
    {KEYED OLD_ROWS, NEW_ROWS, "--mode mirror --verify", "t:\n" LOADED},
    {PLAIN OLD_ROWS, NEW_ROWS, "--mode mirror --verify", "t:\n" LOADED},
    {PLAIN OLD_ROWS OLD_ROWS, NEW_ROWS, "--mode mirror --match-key id", "t:\n" LOADED},
    {KEYED OLD_ROWS, NEW_ROWS, "--mode mirror --dry-run", "t:\n1,,old\n2,,old\n"},
    {MONTHS, NEW_ROWS, "--by day --per month --mode mirror", "t_202401:\nt_202402:\n" LOADED},
    {MONTHS, "id,day,v\n1,2024-01-05,a\n2,9000-01-05,b\n", "--by day --per month --keep 2",
     "t_900001:\n2,9000-01-05,b\n"},
    {"CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT NOT NULL UNIQUE); INSERT INTO t VALUES (1, 'a'), (2, "
     "'b')",
     "id,v\n1,b\n2,a\n", "--mode mirror", "t:\n1,b\n2,a\n"},
    {KEYED OLD_ROWS, "id,w\n1,x\n", "--mode upsert --evolve", "t:\n1,,old,x\n2,,old,\n"},
    {KEYED OLD_ROWS, NEW_ROWS, "--mode replace --dry-run", "t:\n1,,old\n2,,old\n"},
    {MONTHS, NEW_ROWS, "--by day --per month --mode replace",
     "t_202401:\n1,2024-01-01,old\nt_202402:\n" LOADED},
    {MONTHS, NEW_ROWS "4,2024-03-01,x\n", "--by day --per month --mode replace --from 2024-01 --to 2024-02",
     "t_202401:\nt_202402:\n" LOADED},
    {"CREATE TABLE t (V TEXT, other DEFAULT 5, ID INTEGER, twice AS (id * 2))", "id,v\n+07,007\n", "",
     "t:\n007,5,7,14\n"},
    {KEYED, "id,day,v\n1,31.01.2024,a\n2,0000-00-00,b\n", "--zero-dates null", "t:\n1,2024-01-31,a\n2,,b\n"},
    {"CREATE TABLE t (id INTEGER PRIMARY KEY, boss INTEGER REFERENCES t)", "id,boss\n1,2\n2,\n",
     "--target-setup PRAGMA foreign_keys = ON", "t:\n1,2\n2,\n"},
};

START_TEST(each_mode_leaves_the_rows_that_it_promises)
{
    oracle_execute("mart.db", modes[_i].before);
    scratch_write("t.csv", modes[_i].file);
    g_autoptr(outcome) copy = command_run("copy t.csv mart.db %s", modes[_i].options);
    g_autofree char *after = oracle_dump("mart.db");

    assert_lines(copy->line, after, modes[_i].after);
}
END_TEST

static const struct {
    const char *before, *file, *options, *words;
} refused[] = {
    {KEYED OLD_ROWS, NEW_ROWS, "", "UNIQUE"},
    {KEYED OLD_ROWS, "id,day,v\n", "--mode replace", "--allow-empty"},
    {KEYED OLD_ROWS, "id,other\n5,x\n", "", "other"},
    {KEYED OLD_ROWS, "id,v\n5,x\n1.5,x\n", "--mode replace", "fraction"},
    {KEYED OLD_ROWS, "id,v\n,x\n", "", "NULL"},
    {KEYED OLD_ROWS, "id,day\n5,soon\n", "", "not a date"},
    {KEYED OLD_ROWS, "id,v\n5,x\n5,y\n", "--mode upsert", "5"},
    {PLAIN OLD_ROWS, NEW_ROWS, "--mode upsert", "--match-key"},
    {PLAIN OLD_ROWS, "id,v\n,x\n", "--mode upsert --match-key id", "NULL"},
    {PLAIN, NEW_ROWS, "--into u --no-create", "--no-create"},
    {PLAIN "CREATE VIEW u AS SELECT * FROM t", NEW_ROWS, "--into u", "view"},
    {"CREATE TABLE t (id INTEGER CHECK (id < 3), day, v)", NEW_ROWS, "", "CHECK"},
    {PLAIN "CREATE TRIGGER drops BEFORE INSERT ON t WHEN new.id = 3 BEGIN SELECT raise(IGNORE); END",
     NEW_ROWS, "", "trigger"},
    {PLAIN OLD_ROWS "CREATE TRIGGER keeps BEFORE DELETE ON t BEGIN SELECT raise(IGNORE); END", NEW_ROWS,
     "--mode replace", "trigger"},
    {KEYED OLD_ROWS "CREATE TABLE u (id REFERENCES t ON DELETE CASCADE); INSERT INTO u VALUES (1)", NEW_ROWS,
     "--mode replace --target-setup PRAGMA foreign_keys = ON", "foreign key"},
    {"CREATE TABLE t (k TEXT COLLATE NOCASE PRIMARY KEY, v); INSERT INTO t VALUES ('bolt', 1)",
     "k,v\nBolt,x\n", "--mode upsert", "Bolt"},
    {MONTHS, NEW_ROWS, "--by day --per month --mode replace --where id > 2", "--allow-filter"},
    {MONTHS, "id,day,v\n1,2024-02-01,x\n", "--by day --per month --mode upsert --match-key id",
     "--match-key"},
    {MONTHS, "id,day,v\n5,2024-03-01,x\n9,2024-02-01,x\n", "--by day --per month", "UNIQUE"},
};

START_TEST(a_refused_load_changes_nothing)
{
    oracle_execute("mart.db", refused[_i].before);
    scratch_write("t.csv", refused[_i].file);
    g_autofree char *before = oracle_dump("mart.db");

    command_refused(refused[_i].words, "copy t.csv mart.db %s", refused[_i].options);
    g_autofree char *after = oracle_dump("mart.db");
    assert_lines(refused[_i].words, after, before);
}
END_TEST

START_TEST(a_table_is_not_copied_onto_itself)
{
    command_refused("reads", "copy shop.db shop.db --table paid --into orders");
    assert_answer("shop.db", "SELECT count(*) FROM orders", "900\n");
}
END_TEST

START_TEST(verify_finds_a_trigger_that_changes_a_row)
{
    oracle_execute("mart.db", PLAIN "CREATE TRIGGER edits AFTER INSERT ON t BEGIN"
                                    "  UPDATE t SET v = 'edited' WHERE id = 3; END");
    scratch_write("t.csv", NEW_ROWS);
    g_autoptr(outcome) copy = command_try("copy t.csv mart.db --verify");

    ck_assert_int_eq(copy->status, PARTREAD_DIFFERENT);
    assert_answer("mart.db", "SELECT count(*) FROM t", "0\n");
}
END_TEST

static const struct {
    const char *options, *from, *to;
} moves[] = {
    {"--by placed --per month --mode upsert", "orders_202401", "orders_202402"},
    {"--by status --mode upsert", "orders_paid", "orders_open"},
    {"--by placed --per month --mode replace --match-key id --from 2024 --to 2024", "orders_202401",
     "orders_202402"},
};

START_TEST(a_row_moves_with_its_period_or_value)
{
    g_autofree char *places =
        g_strdup_printf("SELECT 'from' FROM %s WHERE id = -297 UNION ALL SELECT 'to' FROM %s WHERE id = -297",
                        moves[_i].from, moves[_i].to);

    command_do("copy shop.db mart.db --table orders %s", moves[_i].options);
    assert_answer("mart.db", places, "from\n");
    oracle_execute("shop.db", "UPDATE orders SET placed = '2024-02-02', status = 'open' WHERE id = -297");
    command_do("copy shop.db mart.db --table orders %s --where id = -297 %s", moves[_i].options,
               strstr(moves[_i].options, "replace") != NULL ? "--allow-filter" : "");
    assert_answer("mart.db", places, "to\n");
}
END_TEST

Suite *load_suite(void)
{
    Suite *suite = suite_create("load");
    TCase *tcase = suite_add_scratch_case(suite, "load");

    ADD_CASES(tcase, new_tables_get_the_sources_rows, copies);
    ADD_CASES(tcase, each_mode_leaves_the_rows_that_it_promises, modes);
    ADD_CASES(tcase, a_refused_load_changes_nothing, refused);
    tcase_add_test(tcase, a_table_is_not_copied_onto_itself);
    tcase_add_test(tcase, verify_finds_a_trigger_that_changes_a_row);
    ADD_CASES(tcase, a_row_moves_with_its_period_or_value, moves);
    return suite;
}
