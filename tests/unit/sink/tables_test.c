/* tables_test.c - a folder with a folder for each of several tables. */
#include "suites.h"
#include "support/command.h"
#include "support/oracle.h"
#include "support/scratch.h"

#include <unistd.h>

#define BOTH "read shop.db --table orders --add-table other --slices 2 --output out/ "

static void add_table(void)
{
    oracle_execute("shop.db",
                   "CREATE TABLE Other (id INTEGER PRIMARY KEY); INSERT INTO Other VALUES (1), (2)");
}

START_TEST(each_table_has_a_folder_with_the_catalogs_name)
{
    command_do(BOTH);
    command_do(BOTH);
    g_autofree char *orders = scratch_rows("out/orders"), *other = scratch_rows("out/Other");

    assert_rows_of("orders", orders, "shop.db", "SELECT * FROM orders");
    ck_assert_str_eq(other, "1\n2\n");
}
END_TEST

/* What is removed first, or NULL; what is then added; and how the message names it. */
static const struct {
    const char *removed, *added, *words;
} strangers[] = {
    {NULL, "out/notes.txt", "holds notes.txt,"},
    {NULL, "out/.partread-notes", "holds .partread-notes,"},
    {NULL, "out/mine/part-00000.csv", "holds mine/,"},
    {NULL, "out/orders/part-00009.csv", "holds orders/part-00009.csv,"},
    {NULL, "out/orders/deeper/mine.csv", "holds orders/deeper/,"},
    {"out/orders", "out/orders", "holds orders,"},
    {"out/orders", "out/orders/part-00000.csv", "holds orders/part-00000.csv,"},
    {"out/orders/part-00000.csv", "out/orders/part-00000.csv/mine", "holds orders/part-00000.csv/,"},
    {NULL, "out/orders/_manifest.json", "not from a partread output"},
    {NULL, "out/_manifest.json", "not from a partread output"},
};

START_TEST(what_partread_did_not_write_is_never_replaced)
{
    command_do(BOTH);
    if (strangers[_i].removed != NULL)
        scratch_remove(strangers[_i].removed);
    scratch_write(strangers[_i].added, "mine\n");
    g_autofree char *before = scratch_fingerprint("out");

    command_refused(strangers[_i].words, BOTH);
    g_autofree char *after = scratch_fingerprint("out");
    assert_lines(strangers[_i].added, after, before);
}
END_TEST

START_TEST(a_link_in_place_of_a_tables_folder_is_refused)
{
    command_do(BOTH);
    ck_assert(rename("out/orders", "moved") == 0 && symlink("../moved", "out/orders") == 0);
    command_refused("holds orders,", BOTH);
}
END_TEST

START_TEST(what_a_killed_read_of_one_table_left_is_replaced)
{
    command_do(BOTH);
    g_autofree char *before = scratch_list("out");

    scratch_write("out/.partread-staging-0123456789ab/slice-0", "id\n");
    command_do(BOTH);
    g_autofree char *after = scratch_list("out");
    ck_assert_str_eq(after, before);
}
END_TEST

Suite *tables_suite(void)
{
    Suite *suite = suite_create("tables");
    TCase *tcase = suite_add_scratch_case(suite, "tables");

    tcase_add_checked_fixture(tcase, add_table, NULL);
    tcase_add_test(tcase, each_table_has_a_folder_with_the_catalogs_name);
    ADD_CASES(tcase, what_partread_did_not_write_is_never_replaced, strangers);
    tcase_add_test(tcase, a_link_in_place_of_a_tables_folder_is_refused);
    tcase_add_test(tcase, what_a_killed_read_of_one_table_left_is_replaced);
    return suite;
}
