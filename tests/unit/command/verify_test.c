/* verify_test.c - verify names each row that differs, and no other. */
#include "suites.h"
#include "support/command.h"
#include "support/oracle.h"
#include "support/scratch.h"

/* The lines have ' for ". */
static void assert_finds(outcome *found, const char *lines)
{
    ck_assert_msg(found->status == (lines[0] != '\0' ? PARTREAD_DIFFERENT : PARTREAD_OK), "%s: status %d: %s",
                  found->line, found->status, found->error.message);
    assert_lines_in_any_order(found->line, g_strdelimit(found->text, "\"", '\''), lines);
}

static const struct {
    const char *damage, *options, *lines;
} damaged[] = {
    {"", "--table orders --slices 3", ""},
    {"", "--table mixed", ""},
    {"DELETE FROM orders WHERE id = 3; INSERT INTO orders (id) VALUES (4)", "--table orders",
     "{'kind': 'missing', 'key': {'id': '3'}, 'columns': []}\n{'kind': 'extra', 'key': {'id': '4'}, "
     "'columns': []}\n"},
    {"UPDATE orders SET note = NULL, tag = x'' WHERE id = -294", "--table orders",
     "{'kind': 'changed', 'key': {'id': '-294'}, 'columns': ['note', 'tag']}\n"},
    {"UPDATE lines SET qty = 9 WHERE order_id = 0 AND line = 2", "--table lines --show-values",
     "{'kind': 'changed', 'key': {'order_id': '0', 'line': '2'}, 'columns': ['qty'], "
     "'source': {'qty': '-1'}, 'target': {'qty': '9'}}\n"},
    {"UPDATE customers SET name = upper(name) WHERE id = 1", "--table customers",
     "{'kind': 'changed', 'key': {'id': '1'}, 'columns': ['name']}\n"},
    {"UPDATE mixed SET k = '6' WHERE n = 6", "--table mixed --match-key n",
     "{'kind': 'changed', 'key': {'n': '6'}, 'columns': ['k']}\n"},
    {"UPDATE mixed SET k = 6.0 WHERE n = 6", "--table mixed", ""},
    {"INSERT INTO mixed VALUES (6, 6)", "--table mixed",
     "{'kind': 'extra', 'key': {'k': '6', 'n': '6'}, 'columns': []}\n"},
    {"UPDATE orders SET changed = replace(changed, ' ', 'T') || 'Z'", "--table orders", ""},
    {"UPDATE orders SET total = total + 0.25; UPDATE orders SET total = total + 0.25 WHERE id = 3",
     "--table orders --tolerance 0.25", "{'kind': 'changed', 'key': {'id': '3'}, 'columns': ['total']}\n"},
    {"UPDATE orders SET note = 'x'", "--table orders --ignore-columns note", ""},
    {"UPDATE orders SET note = 'x'", "--table orders --columns total", ""},
    {"DELETE FROM orders WHERE id < 0", "--table orders --where id >= 0", ""},
    {"DELETE FROM orders WHERE status = 'open'", "--table orders --key status --values paid,NULL", ""},
    {"ALTER TABLE lines RENAME TO l", "--table lines --target-table l", ""},
    {"",
     "--query SELECT id FROM paid --target-query SELECT id FROM orders WHERE status = 'paid' OR id = -291",
     "{'kind': 'extra', 'key': {'id': '-291'}, 'columns': []}\n"},
};

START_TEST(each_difference_is_named)
{
    scratch_copy("shop.db", "mart.db");
    oracle_execute("mart.db", damaged[_i].damage);
    g_autoptr(outcome) found = command_try("verify shop.db mart.db %s", damaged[_i].options);

    assert_finds(found, damaged[_i].lines);
}
END_TEST

START_TEST(all_differences_are_counted_also_past_the_memory)
{
    oracle_execute("shop.db",
                   "CREATE TABLE many (id INTEGER PRIMARY KEY, v TEXT);"
                   "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 20000)"
                   "  INSERT INTO many SELECT n, printf('%060d', n) FROM r");
    scratch_copy("shop.db", "mart.db");
    oracle_execute("mart.db", "DELETE FROM many WHERE id % 10 = 0; UPDATE many SET v = 'x' WHERE id % 2 = 1;"
                              "INSERT INTO many VALUES (0, 'x')");
    g_autoptr(outcome) found =
        command_try("verify shop.db mart.db --table many --memory 64K --max-differences 1");

    ck_assert_int_eq(found->status, PARTREAD_DIFFERENT);
    ck_assert_int_eq(outcome_number(found, "missing"), 2000);
    ck_assert_int_eq(outcome_number(found, "changed"), 10000);
    ck_assert_int_eq(outcome_number(found, "extra"), 1);
    ck_assert_str_eq(found->rows, "");
}
END_TEST

START_TEST(only_a_column_that_the_target_lacks_is_a_difference)
{
    scratch_copy("shop.db", "mart.db");
    oracle_execute("mart.db", "ALTER TABLE customers DROP COLUMN region");
    g_autoptr(outcome) lacking = command_try("verify shop.db mart.db --table customers");
    g_autoptr(outcome) surplus = command_run("verify mart.db shop.db --table customers");

    ck_assert_int_eq(lacking->status, PARTREAD_DIFFERENT);
    ck_assert_uint_eq(outcome_length(lacking, "source_only_columns"), 1);
    assert_contains(surplus->line, surplus->warnings->str, "region");
}
END_TEST

START_TEST(a_files_text_means_what_a_copy_would_load)
{
    const char *line = "verify t.csv mart.db --match-key id --in-decimal comma";

    oracle_execute("mart.db", "CREATE TABLE t (id INTEGER, day DATE, n REAL, b BLOB, s TEXT);"
                              "INSERT INTO t VALUES (7, '2024-01-31', 1234.5, x'00ff', '7')");
    scratch_write("t.csv", "id;day;n;b;s\n007;31.01.2024;1.234,50;\\x00ff;7\n");
    g_autoptr(outcome) same = command_try("%s", line);
    assert_finds(same, "");
    scratch_write("t.csv", "id;day;n;b;s\n007;31.01.2024;1.234,51;\\x00ff;007\n");
    g_autoptr(outcome) other = command_try("%s", line);
    assert_finds(other, "{'kind': 'changed', 'key': {'id': '7'}, 'columns': ['n', 's']}\n");
}
END_TEST

static const struct {
    const char *options, *right, *wrong;
} routings[] = {
    {"--by placed --per month", "orders_202401", "orders_202403"},
    {"--by status", "orders_paid", "orders_default"},
    {"--by status --drop-by", "orders_paid", "orders_open"},
    {"--into-field status --where status > ''", "paid", "sent"},
};

START_TEST(a_row_in_the_wrong_table_is_missing_here_and_extra_there)
{
    g_autofree char *move =
        g_strdup_printf("INSERT INTO %s SELECT * FROM %s WHERE id = -297; DELETE FROM %s WHERE id = -297",
                        routings[_i].wrong, routings[_i].right, routings[_i].right);
    g_autofree char *lines =
        g_strdup_printf("{'kind': 'missing', 'key': {'id': '-297'}, 'columns': [], 'table': '%s'}\n"
                        "{'kind': 'extra', 'key': {'id': '-297'}, 'columns': [], 'table': '%s'}\n",
                        routings[_i].right, routings[_i].wrong);

    command_do("copy shop.db mart.db --table orders %s", routings[_i].options);
    command_do("verify shop.db mart.db --table orders %s", routings[_i].options);
    oracle_execute("mart.db", move);
    g_autoptr(outcome) found = command_try("verify shop.db mart.db --table orders %s", routings[_i].options);
    assert_finds(found, lines);
}
END_TEST

static const struct {
    const char *options, *words;
} refused[] = {
    {"--table orders --target-table nowhere", "nowhere"},
    {"--table orders --match-key nothing", "nothing"},
    {"--table orders --ignore-columns nothing", "nothing"},
    {"--table mixed --tolerance 1", "--match-key"},
    {"--query SELECT 1 AS n", "--target-table"},
};

START_TEST(a_mistake_is_no_difference)
{
    command_refused(refused[_i].words, "verify shop.db shop.db %s", refused[_i].options);
}
END_TEST

Suite *verify_suite(void)
{
    Suite *suite = suite_create("verify");
    TCase *tcase = suite_add_scratch_case(suite, "verify");

    ADD_CASES(tcase, each_difference_is_named, damaged);
    tcase_add_test(tcase, all_differences_are_counted_also_past_the_memory);
    tcase_add_test(tcase, only_a_column_that_the_target_lacks_is_a_difference);
    tcase_add_test(tcase, a_files_text_means_what_a_copy_would_load);
    ADD_CASES(tcase, a_row_in_the_wrong_table_is_missing_here_and_extra_there, routings);
    ADD_CASES(tcase, a_mistake_is_no_difference, refused);
    return suite;
}
