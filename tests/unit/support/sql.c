#include "sql.h"

#include "suites.h"

sql_dialect *test_dialect(const char *name)
{
    const uint32_t mysql = PARTREAD_SYNTAX_BACKSLASH_ESCAPES | PARTREAD_SYNTAX_DOUBLE_QUOTED_STRINGS;
    sql_dialect *dialect = NULL;
    partread_error err = {0};
    const server_info server = {.told = {.dialect = name, .syntax = g_str_equal(name, "mysql") ? mysql : 0},
                                .dialect_folder = SOURCE_DIR "/templates"};
    const partread_status status = dialect_of_server(&server, &dialect, &err);

    ck_assert_msg(status == PARTREAD_OK, "%s", err.message);
    return dialect;
}

sql_text *test_lex(const sql_dialect *dialect, const char *sql)
{
    sql_text *text = NULL;
    partread_error err = {0};
    const partread_status status = sql_lex(dialect, sql, &text, &err);

    ck_assert_msg(status == PARTREAD_OK, "%s: %s", sql, err.message);
    return text;
}
