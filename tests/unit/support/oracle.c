#include "oracle.h"

#include <check.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdlib.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

static sqlite3 *open_database(const char *path)
{
    sqlite3 *db = NULL;

    ck_assert_int_eq(sqlite3_open(path, &db), SQLITE_OK);
    ck_assert_msg(sqlite3_exec(db, "PRAGMA synchronous = OFF", NULL, NULL, NULL) == SQLITE_OK, "%s: %s", path,
                  sqlite3_errmsg(db));
    return db;
}

void oracle_execute(const char *database, const char *sql)
{
    g_autoptr(sqlite3) db = open_database(database);

    ck_assert_msg(sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK, "%.200s: %s", sql,
                  sqlite3_errmsg(db));
}

void put_csv_text(GString *csv, const char *text)
{
    const bool is_quoted = text[0] == '\0' || strpbrk(text, ",\"\r\n") != NULL;

    g_string_append(csv, is_quoted ? "\"" : "");
    for (; *text != '\0'; text++)
        g_string_append_len(csv, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    g_string_append(csv, is_quoted ? "\"" : "");
}

static void put_value(GString *csv, sqlite3_stmt *row, int column)
{
    const int type = sqlite3_column_type(row, column);

    if (type == SQLITE_BLOB) {
        const guint8 *bytes = sqlite3_column_blob(row, column);
        g_string_append(csv, "\\x");
        for (int i = 0; i < sqlite3_column_bytes(row, column); i++)
            g_string_append_printf(csv, "%02x", bytes[i]);
    } else if (type != SQLITE_NULL) {
        put_csv_text(csv, (const char *)sqlite3_column_text(row, column));
    }
}

char *oracle_rows(const char *database, const char *sql)
{
    g_autoptr(sqlite3) db = open_database(database);
    g_autoptr(sqlite3_stmt) row = NULL;
    GString *csv = g_string_new(NULL);
    int code = sqlite3_prepare_v2(db, sql, -1, &row, NULL);

    while (row != NULL && (code = sqlite3_step(row)) == SQLITE_ROW) {
        for (int column = 0, count = sqlite3_column_count(row); column < count; column++) {
            put_value(csv, row, column);
            g_string_append_c(csv, column + 1 < count ? ',' : '\n');
        }
    }
    ck_assert_msg(code == SQLITE_DONE, "%s: %s", sql, sqlite3_errmsg(db));
    return g_string_free(csv, FALSE);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Not g_strsplit, whose strstr a sanitizer makes quadratic. */
char *sorted_lines(const char *text)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    GString *sorted = g_string_new(NULL);

    for (const char *start = text, *at = text; *at != '\0'; at++) {
        if (*at == '\n' || at[1] == '\0') {
            g_ptr_array_add(lines, g_strndup(start, (size_t)(at + 1 - start)));
            start = at + 1;
        }
    }
    g_ptr_array_sort(lines, by_text);
    for (guint i = 0; i < lines->len; i++)
        g_string_append(sorted, lines->pdata[i]);
    return g_string_free(sorted, FALSE);
}

char *oracle_dump(const char *database)
{
    g_autofree char *list = oracle_rows(
        database,
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> 'partread_state' ORDER BY 1");
    g_auto(GStrv) tables = g_strsplit(list, "\n", -1);
    GString *dump = g_string_new(NULL);

    for (char **table = tables; *table != NULL && **table != '\0'; table++) {
        g_autofree char *sql = g_strdup_printf("SELECT * FROM \"%s\"", *table);
        g_autofree char *rows = oracle_rows(database, sql);
        g_autofree char *sorted = sorted_lines(rows);
        g_string_append_printf(dump, "%s:\n%s", *table, sorted);
    }
    return g_string_free(dump, FALSE);
}

void assert_lines(const char *name, const char *got, const char *wanted)
{
    size_t at = 0, start = 0, line = 1;

    for (; got[at] == wanted[at] && got[at] != '\0'; at++) {
        start = got[at] == '\n' ? at + 1 : start;
        line += got[at] == '\n';
    }
    ck_assert_msg(got[at] == wanted[at], "%s: from line %zu, got\n%.300s\nin place of\n%.300s", name, line,
                  got + start, wanted + start);
}

void assert_lines_in_any_order(const char *name, const char *got, const char *wanted)
{
    g_autofree char *left = sorted_lines(got), *right = sorted_lines(wanted);

    assert_lines(name, left, right);
}

void assert_rows_of(const char *name, const char *got, const char *database, const char *sql)
{
    g_autofree char *wanted = oracle_rows(database, sql);

    if (g_regex_match_simple("ORDER BY ([^()]|\\([^()]*\\))*$", sql, 0, 0))
        assert_lines(name, got, wanted);
    else
        assert_lines_in_any_order(name, got, wanted);
}

void assert_answer(const char *database, const char *sql, const char *wanted)
{
    g_autofree char *got = oracle_rows(database, sql);

    assert_lines(sql, got, wanted);
}

void assert_contains(const char *name, const char *text, const char *part)
{
    ck_assert_msg(text != NULL && strstr(text, part) != NULL, "%s: no \"%s\" in\n%.1500s", name, part, text);
}
