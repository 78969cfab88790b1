/* mirror_test.c - tables that refer to each other, kept equal to their source in SQLite; and the parts of
 * --evolve that need no database. */
#include "base/value/type_name.h"
#include "base/value/widen.h"
#include "sink/table/evolve/evolve.h"
#include "suites.h"
#include "support/command.h"
#include "support/oracle.h"
#include "support/scratch.h"

#define SCHEMA                                                                                               \
    "CREATE TABLE a (id INTEGER PRIMARY KEY, b INT NOT NULL REFERENCES b ON DELETE CASCADE, at INT);"        \
    "CREATE TABLE b (id INTEGER PRIMARY KEY, a INT UNIQUE REFERENCES a ON DELETE CASCADE, at INT);"          \
    "CREATE TABLE c (id INTEGER PRIMARY KEY, a INT NOT NULL REFERENCES a ON DELETE CASCADE, at INT);"
#define ROWS                                                                                                 \
    "INSERT INTO a VALUES (1, 1, 1), (2, 2, 2), (3, 2, 3); INSERT INTO b VALUES (1, 1, 1), (2, 2, 2);"       \
    "INSERT INTO c VALUES (1, 3, 1), (2, 1, 2), (3, 1, 3);"
#define CONFIG "[table c]\nwatermark = at\nstate = c.json\n[table b]\n[table a]\n"

static const char *const nights[] = {
    "UPDATE c SET a = 2, at = 4 WHERE id = 1; DELETE FROM a WHERE id = 3",
    "UPDATE b SET a = NULL; UPDATE b SET a = 3 - id",
    "DELETE FROM c WHERE id = 2; INSERT INTO c VALUES (7, 1, 0)",
    "INSERT INTO a VALUES (4, 3, 4); INSERT INTO b VALUES (3, 4, 4)",
    "ALTER TABLE c ADD COLUMN note TEXT; UPDATE c SET note = id",
    "UPDATE c SET a = 1 WHERE id = 1; DELETE FROM a WHERE id = 3",
};

START_TEST(a_night_ends_equal)
{
    oracle_execute("from.db", SCHEMA ROWS);
    oracle_execute("to.db", SCHEMA);
    scratch_write("n.ini", CONFIG);
    for (int night = 0; night < 2; night++) {
        command_do("copy from.db to.db --config n.ini --mode mirror --evolve --target-setup PRAGMA "
                   "foreign_keys = ON");
        g_autofree char *wanted = oracle_dump("from.db"), *got = oracle_dump("to.db");
        assert_lines(nights[_i], got, wanted);
        oracle_execute("from.db", night == 0 ? nights[_i] : "");
    }
}
END_TEST

static const struct {
    const char *a, *b, *both;
} widenings[] = {
    {"int16", "int64", "int64"},
    {"uint8", "uint32", "uint32"},
    {"uint32", "int16", "int64"},
    {"uint64", "int8", "decimal(20,0)"},
    {"decimal(10,2)", "decimal(8,4)", "decimal(12,4)"},
    {"int32", "decimal(5,2)", "decimal(12,2)"},
    {"float32", "float64", "float64"},
    {"date", "timestamp", "timestamp"},
    {"int64", "float64", NULL},
    {"timestamp", "timestamptz", NULL},
    {"int32[]", "int64", NULL},
};

START_TEST(two_types_widen_to_one_that_holds_both)
{
    partread_type a, b, both, wanted;

    ck_assert(type_name_parse(widenings[_i].a, &a) && type_name_parse(widenings[_i].b, &b));
    ck_assert_int_eq(type_widen(&a, &b, &both), widenings[_i].both != NULL);
    ck_assert(!type_holds(&a, &b));
    if (widenings[_i].both == NULL)
        return;
    ck_assert(type_name_parse(widenings[_i].both, &wanted));
    ck_assert(type_holds(&both, &a) && type_holds(&both, &b) && type_holds(&both, &wanted) &&
              type_holds(&wanted, &both));
}
END_TEST

static const struct {
    const char *before, *type, *after;
} definitions[] = {
    {"v INT NOT NULL", NULL, "v INT NULL"},
    {"\"v\" NOT NULL ON CONFLICT FAIL DEFAULT 'NOT NULL, '", NULL, "\"v\" NULL DEFAULT 'NOT NULL, '"},
    {"v CHECK (v IS NOT NULL OR 1) not null", NULL, "v CHECK (v IS NOT NULL OR 1) NULL"},
    {"`v` int(10) unsigned NOT NULL COMMENT 'int' /* kept */", "bigint",
     "`v` bigint NULL COMMENT 'int' /* kept */"},
};

START_TEST(a_column_is_redefined_in_its_place)
{
    g_auto(ddl_target) target = {0};
    g_autofree char *sql =
        g_strdup_printf("CREATE TABLE t (w INT NOT NULL, %s, UNIQUE (v))", definitions[_i].before);
    g_autofree char *wanted =
        g_strdup_printf("CREATE TABLE t (w INT NOT NULL, %s, UNIQUE (v))", definitions[_i].after);
    g_autofree char *column = NULL, *table = NULL;
    const column_change change = {"v", (char *)definitions[_i].type, .takes_null = true};
    partread_error err;

    ck_assert_int_eq(target_load("sqlite", SOURCE_DIR "/templates", &target, &err), PARTREAD_OK);
    ck_assert_int_eq(redefine_column(target.dialect, sql, &change, &column, &table, &err), PARTREAD_OK);
    ck_assert_str_eq(column, definitions[_i].after);
    ck_assert_str_eq(table, wanted);
}
END_TEST

Suite *mirror_suite(void)
{
    Suite *suite = suite_create("mirror");
    TCase *tcase = suite_add_scratch_case(suite, "mirror");

    ADD_CASES(tcase, a_night_ends_equal, nights);
    ADD_CASES(tcase, two_types_widen_to_one_that_holds_both, widenings);
    ADD_CASES(tcase, a_column_is_redefined_in_its_place, definitions);
    return suite;
}
