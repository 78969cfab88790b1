/* oracle.h - the right answer, from SQLite itself. Nothing here uses partread's code. */
#ifndef PARTREAD_TESTS_ORACLE_H
#define PARTREAD_TESTS_ORACLE_H
#include <glib.h>

/* Runs statements, and makes the database if it is missing. */
void oracle_execute(const char *database, const char *sql);
/* The query's rows as CSV with no header. The caller frees them. */
char *oracle_rows(const char *database, const char *sql);
/* Each table but partread_state, with its rows in sorted order. */
char *oracle_dump(const char *database);
char *sorted_lines(const char *text);
void put_csv_text(GString *csv, const char *text);

/* These fail the test at the first line that differs, and call the case by its name. */
void assert_lines(const char *name, const char *got, const char *wanted);
void assert_lines_in_any_order(const char *name, const char *got, const char *wanted);
/* The rows are in the query's order if it ends with an ORDER BY, and else in any. */
void assert_rows_of(const char *name, const char *got, const char *database, const char *sql);
/* The query gives these lines. */
void assert_answer(const char *database, const char *sql, const char *wanted);
void assert_contains(const char *name, const char *text, const char *part);

#endif
