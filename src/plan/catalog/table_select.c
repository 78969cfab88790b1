/* table_select.c - the SELECT that --table stands for, with --columns, --where and --exclude. */
#include "plan/catalog/statement.h"
#include "plan/sql/names.h"

static bool is_slot_token(const sql_text *text, uint32_t i)
{
    return token_at(text, i)->type >= TOKEN_RANGE_PLACEHOLDER &&
           token_at(text, i)->type <= TOKEN_NODE_NUMBER_BASE_ONE;
}

/* Lexed alone, a condition cannot close a bracket that it did not open. */
static partread_status append_condition(GString *sql, const sql_dialect *dialect, const char *flag,
                                        const char *condition, bool *has_placeholder, partread_error *err)
{
    g_autoptr(sql_text) text = NULL;

    if (sql_lex(dialect, condition, &text, err) != PARTREAD_OK)
        return error_prefix(err, "%s", flag);
    if (text->count == 0)
        return error_input(err, "%s is empty; give a condition, or leave it out", flag);
    for (uint32_t i = 0; i < text->count; i++) {
        if (token_is_symbol(text, i, ";"))
            return error_input(err, "%s holds a semicolon; give one condition", flag);
        *has_placeholder = *has_placeholder || is_slot_token(text, i);
    }
    sql_append(g_string_append_c(sql, '('), text, (sql_span){0, text->count});
    g_string_append_c(sql, ')');
    return PARTREAD_OK;
}

static partread_status append_exclusion(GString *sql, const sql_dialect *dialect, const char *exclude,
                                        bool *has_placeholder, partread_error *err)
{
    g_autoptr(GString) condition = g_string_new(NULL);

    TRY(append_condition(condition, dialect, "--exclude", exclude, has_placeholder, err));
    g_autofree char *negated = dialect_is_not_true(dialect, condition->str);
    g_string_append(sql, negated);
    return PARTREAD_OK;
}

/* CQL cannot negate a condition, or put several in brackets. So only --where goes to the server. */
static partread_status append_plain_source(const query_spec *spec, database db, const sql_dialect *dialect,
                                           const partread_relation *table, GString *sql, partread_error *err)
{
    const bool can_nest = PARTREAD_CAPABLE(db.driver, PARTREAD_DRIVER_NO_SUBQUERIES);
    const bool is_nested = spec->exclude != NULL || spec->filter != NULL;
    g_autoptr(GString) where = g_string_new(NULL);
    bool has_placeholder = false;

    if (is_nested && !can_nest)
        return error_input(err, "this database cannot negate a condition; use --where in place of --exclude");
    g_string_append_printf(sql, "%s FROM %s", is_nested ? " FROM (SELECT *" : "", table->sql_name);
    if (spec->where != NULL) {
        TRY(append_condition(where, dialect, "--where", spec->where, &has_placeholder, err));
        g_string_append_printf(sql, " WHERE %.*s", (int)where->len - 2, where->str + 1);
        if (can_nest && !g_regex_match_simple("\\ballow\\s+filtering\\)\\z", where->str,
                                              G_REGEX_CASELESS | G_REGEX_RAW, 0))
            g_string_append(sql, " ALLOW FILTERING");
    }
    if (is_nested)
        g_string_append_printf(sql, ") r WHERE %s", spec->filter != NULL ? spec->filter : "");
    if (spec->exclude == NULL)
        return PARTREAD_OK;
    return append_exclusion(g_string_append(sql, spec->filter != NULL ? " AND " : ""), dialect, spec->exclude,
                            &has_placeholder, err);
}

partread_status statement_find_table(database db, const sql_dialect *dialect, const char *typed,
                                     const partread_relation **out, partread_error *err)
{
    g_auto(GStrv) parts = name_parse(dialect, typed);
    g_autofree char *name = name_to_sql(dialect, (const char *const *)parts);

    TRY(db.driver->relation(db.conn, name, out, err));
    if (*out != NULL)
        return PARTREAD_OK;
    error_input(err,
                "there is no table or view %s that this user can see; check its spelling, name "
                "its schema or database as in shop.orders, and put double quotes around a name "
                "that has capitals or dots",
                name);
    return error_code(err, "42S02");
}

partread_status statement_of_table(const query_spec *spec, database db, const sql_dialect *dialect,
                                   GString *sql, statement *select, partread_error *err)
{
    g_autoptr(GPtrArray) columns = spec->columns ? name_parse_list(dialect, spec->columns) : NULL;
    const partread_relation *table = select->table;
    bool has_placeholder = false;

    if (table == NULL)
        TRY(statement_find_table(db, dialect, spec->table, &table, err));
    g_autofree char *stored = NULL;
    if (columns == NULL)
        TRY(database_stored_columns(db, dialect, table, &stored, err));
    g_string_append_printf(sql, "SELECT %s", stored != NULL ? stored : "");
    for (guint i = 0; columns != NULL && i < columns->len; i++) {
        g_autofree char *column = name_to_sql(dialect, columns->pdata[i]);
        g_string_append_printf(sql, "%s%s", i > 0 ? ", " : "", column);
    }
    select->table = table;
    if (dialect_template(dialect, "token") != NULL)
        return append_plain_source(spec, db, dialect, table, sql, err);
    g_string_append_printf(sql, " FROM %s WHERE ", table->sql_name);
    if (spec->where != NULL) {
        TRY(append_condition(sql, dialect, "--where", spec->where, &has_placeholder, err));
        g_string_append(sql, " AND ");
    }
    if (spec->exclude != NULL) {
        TRY(append_exclusion(sql, dialect, spec->exclude, &has_placeholder, err));
        g_string_append(sql, " AND ");
    }
    select->has_own_slot = !has_placeholder;
    g_string_append(sql, has_placeholder ? "1=1" : "[[range-part-expr]]");
    return PARTREAD_OK;
}
