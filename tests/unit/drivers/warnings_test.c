#include "../../drivers/kit/warnings.h"
#include "suites.h"
#include "support/sql.h"

#define TRUNCATED "Truncated incorrect DOUBLE value: 'x'"

/* The server keeps one warning of those that it has raised, and every limit of its is low. */
static const struct {
    const char *sql, *raised, *level, *code, *message;
    const char *refusal; /* a part of it, or NULL */
    size_t passed_on;
} cases[] = {
    {"SELECT a", "1", "Warning", "1260", "Row 3 was cut by GROUP_CONCAT()", "group_concat_max_len", 0},
    {"SELECT a", "1", "Warning", "1931", "The query exceeded max_recursive_iterations = 10",
     "SET max_recursive_iterations", 0},
    {"SELECT a", "1", "Warning", "1931", "The query examined at least 9 rows", "LIMIT ROWS EXAMINED", 0},
    {"SELECT a", "1", "Warning", "1301", "Result of repeat() was larger", "max_allowed_packet", 0},
    {"SELECT a", "1", "Warning", "1292", TRUNCATED, NULL, 1},
    {"SELECT a", "1", "Warning", "12600", TRUNCATED, NULL, 1},
    {"SELECT a", "1", "Note", "1105", "Cannot use key", NULL, 0},
    {"SELECT a", "1", "Warning", "3170", "Range optimization was not done", NULL, 0},
    {"SELECT a", "70000", "Warning", "1292", TRUNCATED, NULL, 1},
    {"SELECT group_concat(a)", "70000", "Warning", "1292", TRUNCATED, "group_concat_max_len", 0},
};

static size_t current, warnings_given;

static void add_row(rowset *rows, const char *const *texts, size_t count)
{
    partread_field fields[3];

    for (size_t i = 0; i < count; i++)
        fields[i] = (partread_field){texts[i], strlen(texts[i]), PARTREAD_FIELD_TEXT};
    rows->receiver.row(&rows->receiver, fields, count);
}

static partread_status answer(G_GNUC_UNUSED partread_conn *conn, const char *sql, rowset *rows,
                              G_GNUC_UNUSED partread_error *err)
{
    if (strcmp(sql, "SHOW WARNINGS") == 0)
        add_row(rows, (const char *[]){cases[current].level, cases[current].code, cases[current].message}, 3);
    else if (strstr(sql, "VIEW_DEFINITION") == NULL)
        add_row(rows, &cases[current].raised, 1);
    return PARTREAD_OK;
}

static void count_warning(G_GNUC_UNUSED const partread_settings *settings, G_GNUC_UNUSED const char *message)
{
    warnings_given++;
}

START_TEST(a_cut_is_refused_and_other_warnings_pass)
{
    const partread_settings settings = {.warn = count_warning};
    g_autoptr(sql_dialect) dialect = test_dialect("mysql");
    partread_error err = {0};
    driver_base base;

    current = (size_t)_i;
    warnings_given = 0;
    base_init(&base, &settings);
    const inquiry server = {.base = &base, .dialect = dialect, .rows = answer};
    const partread_status status = warnings_judge(&server, cases[_i].sql, &err);
    base_clear(&base);

    ck_assert_int_eq(status, cases[_i].refusal != NULL ? PARTREAD_ERR_INPUT : PARTREAD_OK);
    ck_assert_msg(cases[_i].refusal == NULL || strstr(err.message, cases[_i].refusal) != NULL, "%s",
                  err.message);
    ck_assert_uint_eq(warnings_given, cases[_i].passed_on);
}
END_TEST

Suite *warnings_suite(void)
{
    Suite *suite = suite_create("warnings");

    ADD_CASES(suite_add_case(suite, "warnings"), a_cut_is_refused_and_other_warnings_pass, cases);
    return suite;
}
