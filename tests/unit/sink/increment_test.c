/* increment_test.c - after each run with a watermark, the target equals the source. */
#include "suites.h"
#include "support/command.h"
#include "support/oracle.h"
#include "support/pick.h"
#include "support/scratch.h"

#define COPY "copy shop.db mart.db --table orders --state state.json "
#define ORDERS "SELECT * FROM orders"

/* Rows with the highest value so far, with a later one, and with none. */
static void add_rows(GRand *random)
{
    for (gint32 left = g_rand_int_range(random, 0, 4); left > 0; left--) {
        g_autofree char *sql = g_strdup_printf(
            "INSERT INTO orders (placed, changed) SELECT %s, datetime(max(changed), %s) FROM orders",
            PICK(random, "max(placed)", "date(max(placed), '9 days')", "NULL"),
            PICK(random, "'0 seconds'", "'1 second'", "NULL"));
        oracle_execute("shop.db", sql);
    }
}

static const struct {
    const char *line, *target; /* a query, or NULL for the folder */
    gboolean follows_updates;
} nightly[] = {
    {COPY "--watermark id", ORDERS, FALSE},
    {COPY "--watermark placed --slices 3", ORDERS, FALSE},
    {COPY "--watermark changed --verify", ORDERS, FALSE},
    {COPY "--watermark changed --mode upsert", ORDERS, TRUE},
    {COPY "--watermark changed --mode upsert --lookback 2h", ORDERS, TRUE},
    {COPY "--watermark changed --mode upsert --by placed --per year",
     "SELECT * FROM orders_2024 UNION ALL SELECT * FROM orders_default", TRUE},
    {"copy shop.db mart.db --query SELECT * FROM (" ORDERS " UNION ALL " ORDERS " WHERE 0) --into orders"
     " --state state.json --watermark changed",
     ORDERS, FALSE},
    {"read shop.db --table orders --by placed --per month --mode append --output out/"
     " --state state.json --watermark changed",
     NULL, FALSE},
};

START_TEST(the_target_follows_the_source_night_after_night)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);

    for (int night = 0; night < 6; night++) {
        command_do("%s", nightly[_i].line);
        g_autofree char *rows =
            nightly[_i].target != NULL ? oracle_rows("mart.db", nightly[_i].target) : scratch_rows("out");
        assert_rows_of(nightly[_i].line, rows, "shop.db", ORDERS);
        add_rows(random);
        if (nightly[_i].follows_updates)
            oracle_execute("shop.db",
                           "UPDATE orders SET total = coalesce(total, 0) + 1, placed = nullif(placed, "
                           "'2024-01-14'), changed = (SELECT max(changed) FROM orders) WHERE id < -290");
    }
}
END_TEST

typedef enum { LOSE_STATE, RESTORE_STATE, RESTORE_TARGET, EMPTY_TARGET, LOSE_NEWEST_ROW } mishap;

static const struct {
    mishap what;
    const char *options, *refusal;
} mishaps[] = {
    {LOSE_STATE, "", NULL},          {LOSE_STATE, "--mode upsert", NULL},
    {RESTORE_STATE, "", NULL},       {RESTORE_TARGET, "", NULL},
    {EMPTY_TARGET, "", NULL},        {LOSE_NEWEST_ROW, "--mode upsert", NULL},
    {LOSE_NEWEST_ROW, "", "upsert"},
};

START_TEST(a_mishap_loses_and_doubles_no_row)
{
    command_do(COPY "--watermark id %s", mishaps[_i].options);
    scratch_copy("state.json", "state.old");
    scratch_copy("mart.db", "mart.old");
    oracle_execute("shop.db", "INSERT INTO orders (id) VALUES (5000)");
    command_do(COPY "--watermark id %s", mishaps[_i].options);

    if (mishaps[_i].what == LOSE_STATE)
        scratch_remove("state.json");
    else if (mishaps[_i].what == RESTORE_STATE)
        scratch_copy("state.old", "state.json");
    else if (mishaps[_i].what == RESTORE_TARGET)
        scratch_copy("mart.old", "mart.db");
    else
        oracle_execute("mart.db", mishaps[_i].what == EMPTY_TARGET ? "DELETE FROM orders"
                                                                   : "DELETE FROM orders WHERE id = 5000");
    oracle_execute("shop.db", "INSERT INTO orders (id) VALUES (5001)");
    if (mishaps[_i].refusal != NULL) {
        command_refused(mishaps[_i].refusal, COPY "--watermark id %s", mishaps[_i].options);
        return;
    }
    command_do(COPY "--watermark id %s", mishaps[_i].options);
    g_autofree char *rows = oracle_rows("mart.db", ORDERS);
    assert_rows_of(mishaps[_i].options, rows, "shop.db", ORDERS);
}
END_TEST

START_TEST(a_files_dates_are_compared_in_any_spelling)
{
    const char *line = "copy t.csv mart.db --watermark at --in-types at:timestamptz --state state.json";

    scratch_write("t.csv", "id,at\n1,2024-01-31T12:00:00+02:00\n");
    command_do("%s", line);
    scratch_write("t.csv", "id,at\n1,2024-01-31T12:00:00+02:00\n2,2024-01-31 10:30:00\n");
    command_do("%s", line);
    command_do("%s", line);
    assert_answer("mart.db", "SELECT id FROM t ORDER BY 1", "1\n2\n");
}
END_TEST

START_TEST(an_append_refuses_rows_that_a_replace_has_brought)
{
    command_do(COPY "--watermark id");
    oracle_execute("shop.db", "INSERT INTO orders (id) VALUES (5000)");
    command_do("copy shop.db mart.db --table orders --mode replace");
    command_refused("upsert", COPY "--watermark id");
    assert_answer("mart.db", "SELECT count(*) FROM orders", "901\n");
}
END_TEST

static const struct {
    const char *options, *words;
} refused[] = {
    {"--watermark changed", "state.json"},
    {"--watermark id --into other", "state.json"},
    {"--watermark id --where id > 0", "--where"},
    {"--watermark id --mode replace", "replace"},
    {"--watermark id --mode upsert --lookback 2h", "--lookback"},
    {"--watermark note --state other.json", "note"},
};

START_TEST(a_state_serves_only_its_own_load)
{
    command_do(COPY "--watermark id");
    command_refused(refused[_i].words, COPY "%s", refused[_i].options);
    assert_answer("mart.db", "SELECT count(*) FROM orders", "900\n");
}
END_TEST

Suite *increment_suite(void)
{
    Suite *suite = suite_create("increment");
    TCase *tcase = suite_add_scratch_case(suite, "increment");

    ADD_CASES(tcase, the_target_follows_the_source_night_after_night, nightly);
    ADD_CASES(tcase, a_mishap_loses_and_doubles_no_row, mishaps);
    tcase_add_test(tcase, a_files_dates_are_compared_in_any_spelling);
    tcase_add_test(tcase, an_append_refuses_rows_that_a_replace_has_brought);
    ADD_CASES(tcase, a_state_serves_only_its_own_load, refused);
    return suite;
}
