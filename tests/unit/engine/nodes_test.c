/* nodes_test.c - runs that each read a part: nodes with and without a plan, and a read that is resumed. */
#include "suites.h"
#include "support/command.h"
#include "support/oracle.h"
#include "support/scratch.h"

#include <stdbool.h>

enum { NODES = 3 };

/* Saves plan.json. The snapshot lasts until the run is freed. */
static partread_run *hold(const char *source, const char *options)
{
    partread_run *run = command_new_run("%s %s --slices %d", source, options, NODES);
    partread_error err = {0};
    char *plan = NULL;
    size_t count = 0;

    ck_assert_msg(partread_run_hold(run, &plan, &count, NULL, &err) == PARTREAD_OK, "%s", err.message);
    scratch_write("plan.json", plan);
    partread_free(plan);
    return run;
}

static bool is_complete(void)
{
    json_t *manifest = json_load_file("out/_manifest.json", 0, NULL);
    const bool says_so = json_is_true(json_object_get(manifest, "complete"));

    json_decref(manifest);
    return says_so;
}

static const struct {
    const char *source, *held, *node, *sql;
} shared[] = {
    {"shop.db", "--table orders --snapshot off", "--plan plan.json", "SELECT * FROM orders"},
    {"shop.db", "--table orders", "--plan plan.json", "SELECT * FROM orders"},
    {"shop.db", "--query SELECT id FROM orders ORDER BY id DESC --snapshot off", "--plan plan.json",
     "SELECT id FROM orders ORDER BY id DESC"},
    {"shop.db", "--table lines --key sku --snapshot off --then aggregate count(*) as n by sku",
     "--plan plan.json", "SELECT sku, count(*) FROM lines GROUP BY 1"},
    {"shop.db", "--table orders --snapshot off", "--plan plan.json --by placed --per month --mode append",
     "SELECT * FROM orders"},
    {"in.csv", "--in-types qty:int32 --where qty > 0", "--plan plan.json",
     "SELECT * FROM lines WHERE qty > 0"},
    {"shop.db", NULL, "--table orders --slices 3", "SELECT * FROM orders"},
    {"shop.db", NULL, "--table orders --slices 3 --key total --lower 0 --upper 300", "SELECT * FROM orders"},
    {"shop.db", NULL, "--query SELECT id FROM orders LIMIT 999 --slices 3", "SELECT id FROM orders"},
    {"in.csv", NULL, "--slices 3", "SELECT * FROM lines"},
};

START_TEST(nodes_add_up_also_when_one_runs_twice)
{
    static const int turns[] = {2, 0, 2, 1};

    command_do("read shop.db --table lines --output in.csv");
    g_autoptr(partread_run) holder =
        shared[_i].held != NULL ? hold(shared[_i].source, shared[_i].held) : NULL;
    for (size_t n = 0; n < G_N_ELEMENTS(turns); n++) {
        ck_assert(!is_complete());
        command_do("read %s %s --slice %d --output out/", shared[_i].source, shared[_i].node, turns[n]);
    }
    g_autofree char *rows = scratch_rows("out");
    ck_assert(is_complete());
    assert_rows_of(shared[_i].node, rows, "shop.db", shared[_i].sql);
}
END_TEST

START_TEST(a_node_loads_its_slice_only_once)
{
    g_autoptr(partread_run) holder = hold("shop.db", "--table orders --snapshot off");

    for (int turn = 0; turn < 2 * NODES; turn++)
        command_do("copy shop.db mart.db --plan plan.json --slice %d --into t", turn % NODES);
    g_autofree char *rows = oracle_rows("mart.db", "SELECT * FROM t");
    assert_rows_of("copy", rows, "shop.db", "SELECT * FROM orders");
}
END_TEST

START_TEST(an_edited_plan_and_another_plans_folder_are_refused)
{
    const char *node = "read shop.db --plan plan.json --slice 1 --output out/";
    g_autoptr(partread_run) first = hold("shop.db", "--table orders --snapshot off");

    command_do("%s", node);
    g_autoptr(partread_run) second = hold("shop.db", "--table orders --snapshot off");
    command_refused("new folder", "%s", node);

    g_autofree char *plan = scratch_read("plan.json");
    scratch_write("plan.json", g_strdelimit(plan, "<", '>'));
    command_refused("checksum", "%s", node);
}
END_TEST

/* The last slice fails for as long as the table gate is empty. */
#define RESUMED                                                                                              \
    "read shop.db --query SELECT id, note FROM orders WHERE id < 2000 OR abs(-9223372036854775807 - "        \
    "(NOT EXISTS (SELECT 1 FROM gate WHERE id))) --key id --slices 4 --lower 0 --upper 2400 --jobs 1 "       \
    "--resume "                                                                                              \
    "--output out/"

START_TEST(a_resumed_read_takes_up_the_finished_slices)
{
    oracle_execute("shop.db", "CREATE TABLE gate (open)");
    command_refused("overflow", RESUMED);
    ck_assert(!g_file_test("out", G_FILE_TEST_EXISTS));
    command_refused("--resume", RESUMED " --format jsonl");

    oracle_execute("shop.db", "INSERT INTO gate VALUES (1)");
    g_autoptr(outcome) read = command_run(RESUMED);
    g_autofree char *rows = scratch_rows("out");
    assert_rows_of("resumed", rows, "shop.db", "SELECT id, note FROM orders");
    ck_assert_str_eq(outcome_text(read, "snapshot"), "none");
    for (size_t n = 0; n < 4; n++) {
        const json_t *slice = json_array_get(json_object_get(read->json, "slices"), n);
        ck_assert_int_eq(json_is_true(json_object_get(slice, "resumed")), n < 3);
    }
}
END_TEST

START_TEST(a_cancelled_run_writes_nothing)
{
    g_autoptr(partread_run) run = command_new_run("shop.db --table orders --output out.csv");
    partread_error err = {0};

    partread_run_cancel(run);
    ck_assert_int_eq(partread_run_read(run, &err), PARTREAD_ERR_CANCELLED);
    ck_assert(!g_file_test("out.csv", G_FILE_TEST_EXISTS));
}
END_TEST

Suite *nodes_suite(void)
{
    Suite *suite = suite_create("nodes");
    TCase *tcase = suite_add_scratch_case(suite, "nodes");

    ADD_CASES(tcase, nodes_add_up_also_when_one_runs_twice, shared);
    tcase_add_test(tcase, a_node_loads_its_slice_only_once);
    tcase_add_test(tcase, an_edited_plan_and_another_plans_folder_are_refused);
    tcase_add_test(tcase, a_resumed_read_takes_up_the_finished_slices);
    tcase_add_test(tcase, a_cancelled_run_writes_nothing);
    return suite;
}
