/* selection_test.c - the tables that globs and config files choose, and the rules that each gets. */
#include "suites.h"
#include "support/command.h"
#include "support/oracle.h"
#include "support/scratch.h"

static void make_tables(void)
{
    oracle_execute(
        "three.db",
        "CREATE TABLE a (n); CREATE TABLE ab (n); CREATE TABLE \"B c\" (n); CREATE VIEW v AS SELECT 1;"
        "CREATE TABLE partread_state (n); INSERT INTO a VALUES (1), (2), (3); INSERT INTO ab SELECT * FROM "
        "a; INSERT INTO \"B c\" SELECT * FROM a");
}

static void expect_tables(const outcome *read, const char *expected)
{
    g_autoptr(GString) found = g_string_new(NULL);
    const json_t *tables = json_object_get(read->json, "tables");

    for (size_t n = 0; n < json_array_size(tables); n++)
        g_string_append_printf(found, "%s:%d ",
                               json_string_value(json_object_get(json_array_get(tables, n), "name")),
                               (int)json_integer_value(json_object_get(json_array_get(tables, n), "rows")));
    ck_assert_str_eq(g_strchomp(found->str), expected);
}

/* The config file, the flags, and each table with its rows. */
static const struct {
    const char *config, *flags, *tables;
} choices[] = {
    {"", "--all", "B c:3 a:3 ab:3"},
    {"", "--tables a*", "a:3 ab:3"},
    {"", "--tables main.a", "a:3"},
    {"", "--tables a --tables ?b --tables ab", "a:3 ab:3"},
    {"", "--all --exclude-tables a?", "B c:3 a:3"},
    {"", "--table v --add-table A --tables a*", "v:1 A:3 ab:3"},
    {"", "--table a --add-table ab --exclude-tables a --exclude-tables B*", "ab:3"},
    {"[table a]\n[table B c]\nwhere = n = 1", "", "a:3 B c:1"},
    {"where = n < 3\n[table a]\n[table ab]\nwhere = n = 1", "", "a:2 ab:1"},
    {"where = n < 3\n[table a]\n[table ab]\nwhere = n = 1", "--where n > 0", "a:3 ab:3"},
    {"all\n[table AB]\nwhere = n = 1", "", "AB:1 B c:3 a:3"},
    {"all = yes\n[table AB]\nwhere = n = 1\n[table B c]", "--tables a*", "a:3 ab:1"},
    {"all = no\ntable = a\ntable = ab\n[table main.ab]\nwhere = n = 1", "", "a:3 ab:1"},
    {"tables = \"a*\"\njobs = \"2\"\ncolumns = 'n'\n[table \"B c\"]\ncolumns = \"n\"", "",
     "\"B c\":3 a:3 ab:3"},
    {"exclude-tables = a\ntables = a*", "--all", "B c:3 ab:3"},
    {"\xef\xbb\xbf# A title\r\n\r\n[ PartRead ] ; all\r\n  --Exclude_Tables=a  \r\nJOBS = 2 # cores\rall\r",
     "", "B c:3 ab:3"},
    {"target = other.db\nmode = mirror\nmatch-key = n\n[table a]\nby = n\ninto = b\n[table ab]", "",
     "a:3 ab:3"},
    {"evolve\n[table a]\nmode = mirror\n[table ab]", "", "a:3 ab:3"},
    {"param = x=1\nwhere = n > 0 + [[param:x]] + [[param:y]]\nparam = y=0\n[table a]\n[table ab]\nparam = "
     "y=1",
     "", "a:2 ab:1"},
};

START_TEST(the_tables_and_their_rules)
{
    scratch_write("run.ini", choices[_i].config);
    g_autoptr(outcome) read =
        command_run("read three.db --config run.ini --output out/ %s", choices[_i].flags);

    expect_tables(read, choices[_i].tables);
}
END_TEST

static const struct {
    const char *config, *flags, *words;
} mistakes[] = {
    {"", "--tables x*", "--tables x* matches no table"},
    {"", "--tables A", "letter case counts"},
    {"", "--tables m*", "matches no table"},
    {"", "--tables v", "matches no table"},
    {"", "--tables a,ab", "once for each glob"},
    {"", "--all --exclude-tables x", "--exclude-tables x matches no table"},
    {"", "--all --exclude-tables *", "leaves no table"},
    {"", "--exclude-tables a", "nothing to read"},
    {"", "--all --query SELECT 1", "cannot go with"},
    {"", "--all --by n", "--by is for one table"},
    {"\n\nbatch = 1", "", "run.ini, line 3: unknown key batch"},
    {"\r\nall\r\n[table a]\r\nwere = 1", "", "line 4: unknown key were"},
    {"source: mysql://me:secret@db/x?a=b", "", "line 1: unknown key"},
    {"config = run.ini", "", "unknown key config"},
    {"[orders]", "", "line 1: unknown section orders"},
    {"[table a", "", "line 1: a section's name"},
    {"[table a]\n[table a]", "", "line 2: the table a has a section already"},
    {"[table a]\n[table main.A]", "", "two sections for the table"},
    {"[table a]\njobs = 2", "", "line 2: jobs is the same for all tables"},
    {"all\njobs = 2\njobs = 3", "", "line 3: jobs is given twice"},
    {"all\n\njobs = many", "", "line 3: --jobs"},
    {"all\nwhere = \"n > 1\"", "", "line 2: the value of where is all in quotes"},
    {"all = perhaps", "", "line 1: all is a switch"},
    {"all\nwhere", "", "line 2: where needs a value"},
    {"[table a]\ncolumns = n # only this", "", "line 2: the value of columns seems to end in a comment"},
    {"all\n[table b]", "", "[table b]: there is no table"},
    {"[table a]\n[table ab]\nlower = 1", "", "[table ab]: --lower and --upper"},
    {"all\n\xe4", "", "is not UTF-8"},
};

START_TEST(a_mistake_is_named)
{
    scratch_write("run.ini", mistakes[_i].config);
    g_autoptr(outcome) read =
        command_try("read three.db --config run.ini --output out/ %s", mistakes[_i].flags);

    ck_assert_int_eq(read->status, PARTREAD_ERR_INPUT);
    ck_assert_msg(strstr(read->error.message, mistakes[_i].words) != NULL &&
                      strstr(read->error.message, "secret") == NULL,
                  "%s", read->error.message);
    ck_assert(!g_file_test("out", G_FILE_TEST_EXISTS));
}
END_TEST

START_TEST(verify_finds_what_copy_has_loaded)
{
    scratch_write("run.ini", "names = snake\nall\n[table a]\ninto = first\nwhere = n > 1");
    command_do("copy three.db copy.db --config run.ini");
    command_do("verify three.db copy.db --config run.ini");
    oracle_execute("copy.db",
                   "DELETE FROM first WHERE n = 2; UPDATE b_c SET n = 4 WHERE n = 3; DROP TABLE ab");
    g_autoptr(outcome) compared = command_try("verify three.db copy.db --config run.ini");

    ck_assert_int_eq(compared->status, PARTREAD_DIFFERENT);
    ck_assert_int_eq(outcome_number(compared, "missing"), 5);
    ck_assert_int_eq(outcome_number(compared, "extra"), 1);
    ck_assert_uint_eq(outcome_length(compared, "source_only_tables"), 1);
}
END_TEST

START_TEST(the_tables_are_listed)
{
    g_autoptr(partread_run) run = command_new_run("shop.db --tables orders");
    g_autofree char *text = NULL;
    partread_error err;

    ck_assert_int_eq(partread_run_tables(run, &text, &err), PARTREAD_OK);
    json_auto_t *list = json_loads(text, 0, NULL);
    const char *name = NULL, *key = NULL;
    ck_assert_int_eq(json_unpack(list, "[{ss s[s!]}!]", "name", &name, "primary_key", &key), 0);
    ck_assert_str_eq(name, "orders");
    ck_assert_str_eq(key, "id");
}
END_TEST

Suite *selection_suite(void)
{
    Suite *suite = suite_create("selection");
    TCase *all = suite_add_scratch_case(suite, "all");

    tcase_add_checked_fixture(all, make_tables, NULL);
    ADD_CASES(all, the_tables_and_their_rules, choices);
    ADD_CASES(all, a_mistake_is_named, mistakes);
    tcase_add_test(all, verify_finds_what_copy_has_loaded);
    tcase_add_test(all, the_tables_are_listed);
    return suite;
}
