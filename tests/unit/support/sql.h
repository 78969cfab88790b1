/* sql.h - dialects from the source tree, and lexing that must succeed. */
#ifndef PARTREAD_TESTS_SQL_H
#define PARTREAD_TESTS_SQL_H
#include "plan/sql/text.h"

/* With the server's default settings. */
sql_dialect *test_dialect(const char *name);
sql_text *test_lex(const sql_dialect *dialect, const char *sql);

#endif
