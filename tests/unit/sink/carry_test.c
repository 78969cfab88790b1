/* carry_test.c - what a new table takes from a table of SQLite's, and the translation of its expressions. */
#include "suites.h"
#include "support/command.h"
#include "support/oracle.h"
#include "support/scratch.h"

#define COLUMNS                                                                                              \
    "i INT, j INT, r REAL, d DECIMAL(8,2), s TEXT, ci TEXT COLLATE NOCASE, b BOOLEAN, day DATE, \"a b\" INT"

/* A NULL for PostgreSQL means that it is left behind. For MySQL, it is not looked at. */
static const struct {
    const char *check, *postgresql, *mysql;
} checks[] = {
    {"i > 0", "\"i\" > 0", "`i` > 0"},
    {"[a b] != -1 and t.i == 2", "(\"a b\" <> -1) AND (\"i\" = 2)", NULL},
    {"i or j and not b", "(\"i\" <> 0) OR ((\"j\" <> 0) AND (NOT \"b\"))", NULL},
    {"i + j * 2 < 9", "(CAST(\"i\" AS bigint) + (CAST(\"j\" AS bigint) * 2)) < 9", "(`i` + (`j` * 2)) < 9"},
    {"i - (j - 1) <> 0", "(CAST(\"i\" AS bigint) - (CAST(\"j\" AS bigint) - 1)) <> 0", NULL},
    {"i % 2 = 0", "(\"i\" % 2) = 0", NULL},
    {"r not between -1.5 and 1e+3", "\"r\" NOT BETWEEN -1.5 AND 1e+3", NULL},
    {"d >= 0.01", "\"d\" >= 0.01", NULL},
    {"b in (0, 1)", "\"b\" IN (FALSE, TRUE)", NULL},
    {"s in ('a', 'it''s', \"word\")", "\"s\" IN ('a', 'it''s', 'word')", NULL},
    {"s <> 'a\\'", "\"s\" <> E'a\\\\'", "`s` <> 'a\\\\'"},
    {"length(ci) > 1", "char_length(\"ci\") > 1", "CHAR_LENGTH(`ci`) > 1"},
    {"s || 'x' <> 'yx'", "(\"s\" || 'x') <> 'yx'", "CONCAT(`s`, 'x') <> 'yx'"},
    {"ifnull(i, 0) >= 0", "coalesce(\"i\", 0) >= 0", NULL},
    {"(i is null) <> (j is not null)", "(\"i\" IS NULL) <> (\"j\" IS NOT NULL)", NULL},
    {"case when b then i else 1 end > 0", "(CASE WHEN \"b\" THEN \"i\" ELSE 1 END) > 0", NULL},
    {"i / 2 = 1", NULL, NULL},
    {"i % j = 0", NULL, NULL},
    {"i % 0 = 0", NULL, NULL},
    {"d * 3 = 0.3", NULL, NULL},
    {"d < 0.1234567890123456789", NULL, NULL},
    {"s > 'a'", NULL, NULL},
    {"ci = 'a'", NULL, NULL},
    {"s = 'a' collate nocase", NULL, NULL},
    {"s like 'a%'", NULL, NULL},
    {"lower(s) = s", NULL, NULL},
    {"s = 1", NULL, NULL},
    {"i = '1'", NULL, NULL},
    {"b = 2", NULL, NULL},
    {"day > '2020-01-01'", NULL, NULL},
    {"i < j = 1", NULL, NULL},
    {"i << 1 > 0", NULL, NULL},
    {"i is j", NULL, NULL},
    {"max(i, j) > 0", NULL, NULL},
    {"typeof(i) = 'integer'", NULL, NULL},
    {"s", NULL, NULL},
};

static void assert_script(const char *dialect, const char *form, const char *wanted, const char *warning)
{
    g_autoptr(outcome) ddl = command_run("ddl own.db --table t --target-dialect %s", dialect);
    g_auto(GStrv) around = g_strsplit(form, "@", 2);
    g_autofree char *part = g_strconcat(around[0], wanted, around[1], NULL);

    if (wanted != NULL) {
        assert_contains(dialect, ddl->text, part);
        ck_assert_msg(strstr(ddl->warnings->str, warning) == NULL, "%s", ddl->warnings->str);
    } else {
        ck_assert_msg(strstr(ddl->text, around[0]) == NULL, "%s", ddl->text);
        assert_contains(dialect, ddl->warnings->str, warning);
    }
}

START_TEST(a_check_is_translated_only_where_that_is_certain)
{
    g_autofree char *sql = g_strdup_printf("CREATE TABLE t (" COLUMNS ", CHECK (%s))", checks[_i].check);

    oracle_execute("own.db", sql);
    assert_script("postgresql", "CHECK (@)\n", checks[_i].postgresql, "not carried: check t.");
    if (checks[_i].mysql != NULL)
        assert_script("mysql", "CHECK (@)\n", checks[_i].mysql, "not carried: check t.");
}
END_TEST

static const struct {
    const char *column, *postgresql, *mysql;
} defaults[] = {
    {"INT DEFAULT -5", "-5", "-5"},
    {"INT DEFAULT '7' NOT NULL", "7", "7"},
    {"INT DEFAULT (1 + 2)", "(CAST(1 AS bigint) + 2)", "(1 + 2)"},
    {"BOOLEAN DEFAULT 1", "TRUE", "TRUE"},
    {"TEXT DEFAULT 'a'');--'", "'a'');--'", "('a'');--')"},
    {"TEXT DEFAULT 12", "'12'", "('12')"},
    {"BLOB DEFAULT x'00ff'", "decode('00ff', 'hex')", "(X'00ff')"},
    {"DATE DEFAULT '2024-02-29'", "'2024-02-29'", "'2024-02-29'"},
    {"DATETIME DEFAULT CURRENT_TIMESTAMP", "(now() AT TIME ZONE 'UTC')", "(UTC_TIMESTAMP(6))"},
    {"DATETIME DEFAULT (datetime('now', 'localtime'))", "LOCALTIMESTAMP", "CURRENT_TIMESTAMP(6)"},
    {"INT DEFAULT 1.5", NULL, NULL},
    {"INT DEFAULT 'many'", NULL, NULL},
    {"INT DEFAULT CURRENT_TIMESTAMP", NULL, NULL},
    {"INT DEFAULT (random())", NULL, NULL},
    {"DATE DEFAULT '0000-00-00'", NULL, NULL},
};

START_TEST(a_default_keeps_its_value)
{
    g_autofree char *sql = g_strdup_printf("CREATE TABLE t (c %s)", defaults[_i].column);

    oracle_execute("own.db", sql);
    assert_script("postgresql", " DEFAULT @\n", defaults[_i].postgresql, "not carried: default t.c");
    assert_script("mysql", " DEFAULT @\n", defaults[_i].mysql, "not carried: default t.c");
}
END_TEST

static const struct {
    const char *declaration, *rows, *type;
} loose[] = {
    {"", "(1), (NULL)", "bigint"},
    {"", "(1), (2.5)", "double precision"},
    {"", "(1), ('a')", "text"},
    {"", "(x'00')", "bytea"},
    {"", "(9007199254740993), (0.5)", "numeric"},
    {"INTEGER_OR_TEXT", "(1)", "text"},
    {"POINT", "('1 2')", "text"},
    {"BOOLEAN", "(0), (1)", "boolean"},
    {"BOOLEAN", "(0), (2)", "bigint"},
    {"NUMERIC", "(1), ('n/a')", "text"},
    {"INTEGER", "(1), ('a')", "bigint"},
};

START_TEST(a_loose_column_is_typed_by_what_it_holds)
{
    g_autofree char *sql = g_strdup_printf("CREATE TABLE t (c %s); INSERT INTO t VALUES %s",
                                           loose[_i].declaration, loose[_i].rows);

    oracle_execute("own.db", sql);
    assert_script("postgresql", "\"c\" @\n", loose[_i].type, "not carried");
}
END_TEST

#define LIBRARY                                                                                              \
    "CREATE TABLE Shelf (ShelfId INTEGER PRIMARY KEY AUTOINCREMENT, Label TEXT COLLATE NOCASE UNIQUE);"      \
    "CREATE TABLE Book (BookId INTEGER PRIMARY KEY, ShelfId INT REFERENCES shelf ON DELETE CASCADE"          \
    " DEFERRABLE INITIALLY DEFERRED, PageCount INT DEFAULT 8 CONSTRAINT Thick CHECK (PageCount / 2 > 1),"    \
    " Sheets INT AS (PageCount / 2) /* half */ STORED);"                                                     \
    "CREATE INDEX ByPages ON book (PageCount DESC) WHERE PageCount > 4 -- only those\n;"                     \
    "INSERT INTO Shelf VALUES (1, 'a'), (9, 'b'); DELETE FROM Shelf WHERE ShelfId = 9;"                      \
    "INSERT INTO Book VALUES (1, 1, 7)"

START_TEST(its_own_kind_gets_everything_under_the_new_names)
{
    oracle_execute("own.db", LIBRARY);
    g_autoptr(outcome) ddl = command_run("ddl own.db --all --names snake");
    g_autoptr(outcome) copy = command_run("copy own.db mart.db --all --names snake");

    ck_assert_uint_eq(json_array_size(json_object_get(copy->json, "not_carried")), 0);
    oracle_execute("script.db", ddl->text);
    oracle_execute("script.db", ddl->text);
    for (size_t n = 0; n < 2; n++) {
        const char *made = n == 0 ? "mart.db" : "script.db";
        oracle_execute(
            made, "INSERT INTO shelf (label) VALUES ('c'); INSERT OR IGNORE INTO shelf (label) VALUES ('C');"
                  "INSERT INTO book (book_id) VALUES (2); INSERT OR IGNORE INTO book VALUES (3, 1, 3)");
        assert_answer(made, "SELECT shelf_id FROM shelf WHERE label = 'C'", n == 0 ? "10\n" : "1\n");
        assert_answer(made, "SELECT page_count, sheets FROM book WHERE book_id > 1", "8,4\n");
        assert_answer(made,
                      "SELECT \"table\", \"from\", \"to\", on_delete FROM pragma_foreign_key_list('book')",
                      "shelf,shelf_id,shelf_id,CASCADE\n");
        assert_answer(made, "SELECT name, partial FROM pragma_index_list('book')", "by_pages,1\n");
    }
}
END_TEST

static const struct {
    const char *options, *left;
} narrowed[] = {
    {"--all --carry keys", ""},
    {"--query SELECT * FROM Book --into Book", ""},
    {"--table Book --by ShelfId", ""},
    {"--table Book", "foreign key"},
    {"--all --where ShelfId = 1", "foreign key"},
    {"--table Book --columns BookId,Sheets", "generated column,foreign key,check,index"},
    {"--table Book --types PageCount:TEXT", "default,generated column,foreign key,check,index"},
};

START_TEST(nothing_rests_on_what_is_not_there)
{
    g_autoptr(GString) kinds = g_string_new(NULL);
    g_autoptr(GString) wanted = g_string_new(narrowed[_i].left);

    oracle_execute("own.db", LIBRARY);
    g_autoptr(outcome) copy = command_run("copy own.db mart.db %s", narrowed[_i].options);
    for (size_t n = 0; n < json_array_size(json_object_get(copy->json, "not_carried")); n++)
        g_string_append_printf(kinds, "%s\n",
                               json_string_value(json_object_get(
                                   json_array_get(json_object_get(copy->json, "not_carried"), n), "kind")));
    g_string_replace(g_string_append(wanted, wanted->len > 0 ? "," : ""), ",", "\n", 0);
    assert_lines_in_any_order(narrowed[_i].options, kinds->str, wanted->str);
    assert_answer("mart.db", _i == 2 ? "SELECT Sheets FROM Book_1" : "SELECT Sheets FROM Book", "3\n");
}
END_TEST

START_TEST(a_key_that_holds_null_stays_unique)
{
    oracle_execute("own.db",
                   "CREATE TABLE t (k TEXT PRIMARY KEY); INSERT INTO t VALUES (NULL), (NULL), ('a')");
    g_autoptr(outcome) copy = command_run("copy own.db mart.db --table t");

    ck_assert_uint_eq(json_array_size(json_object_get(copy->json, "not_carried")), 1);
    oracle_execute("mart.db", "INSERT OR IGNORE INTO t VALUES ('a')");
    assert_answer("mart.db", "SELECT count(*), count(k) FROM t", "3,1\n");
}
END_TEST

START_TEST(a_row_that_breaks_a_check_changes_nothing)
{
    oracle_execute("own.db", "CREATE TABLE t (n INT CONSTRAINT small CHECK (n < 5)); PRAGMA "
                             "ignore_check_constraints = 1; INSERT INTO t VALUES (7)");
    command_refused("small", "copy own.db mart.db --table t");
    command_refused("--carry keys", "copy own.db mart.db --table t");
    assert_answer("mart.db", "SELECT count(*) FROM sqlite_schema", "0\n");
    command_do("copy own.db mart.db --table t --carry keys");
}
END_TEST

Suite *carry_suite(void)
{
    Suite *suite = suite_create("carry");
    TCase *tcase = suite_add_scratch_case(suite, "carry");

    ADD_CASES(tcase, a_check_is_translated_only_where_that_is_certain, checks);
    ADD_CASES(tcase, a_default_keeps_its_value, defaults);
    ADD_CASES(tcase, a_loose_column_is_typed_by_what_it_holds, loose);
    tcase_add_test(tcase, its_own_kind_gets_everything_under_the_new_names);
    ADD_CASES(tcase, nothing_rests_on_what_is_not_there, narrowed);
    tcase_add_test(tcase, a_key_that_holds_null_stays_unique);
    tcase_add_test(tcase, a_row_that_breaks_a_check_changes_nothing);
    return suite;
}
