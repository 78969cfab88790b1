#include "sink/definition/expression.h"

#include "sink/ddl/type_map.h"

#include <inttypes.h>
#include <string.h>

const column_fate *expression_column(const sql_scope *scope, const char *name, char **why)
{
    const size_t place = definition_find(scope->table, name);
    const char *lost = place == SIZE_MAX ? "is not a column of the table" : scope->fates[place].lost;

    if (lost != NULL && *why == NULL)
        *why = g_strdup_printf("%s %s", name, lost);
    return lost == NULL ? &scope->fates[place] : NULL;
}

char *expression_string(const ddl_target *target, const char *text)
{
    if (!g_utf8_validate(text, -1, NULL) || target_matches(target, "carry", "refused", "text", text))
        return NULL;
    if (!target_lists(target, "definition", "habits", "doubles_backslashes"))
        return target_quote_string(target, text);
    /* Whatever a session makes of backslashes, this cannot end early. */
    GString *sql = g_string_new("'");
    for (const char *c = text; *c != '\0'; c++)
        g_string_append_len(g_string_append_len(sql, c, *c == '\'' || *c == '\\'), c, 1);
    return g_string_free(g_string_append_c(sql, '\''), FALSE);
}

char *expression_carry(const sql_scope *scope, source_sql sql, sql_use use, const column_fate *column,
                       char **why)
{
    bool is_constant = false;

    return scope->is_same_kind ? verbatim_sql(scope, sql, use == USE_DOMAIN_CONDITION ? column : NULL, why)
                               : translate_sql(scope, sql, use, column, &is_constant, why);
}

const source_object *expression_sequence(const table_definition *table, const source_column *column)
{
    const source_sql sql = column->initial;
    uint32_t at = sql.span.begin + 2;

    if (column->sequence != NULL)
        return column->sequence;
    return sql.text != NULL && token_is(sql.text, sql.span.begin, "nextval") &&
                   token_skip(sql.text, sql.span.begin + 1) == sql.span.end
               ? verbatim_object(table, sql.text, &at)
               : NULL;
}

/* The entries means.NAME know a default by its text, in lower case and without spaces. */
static char *by_meaning(const sql_scope *scope, const column_fate *column)
{
    static const char *const meanings[] = {"now", "utc", "today", "utc_today", "uuid"};
    const source_sql sql = column->from->initial;
    g_autoptr(GString) text = g_string_new(NULL);
    char precision[12];

    sql_append(text, sql.text, sql.span);
    g_string_replace(g_string_ascii_down(text), " ", "", 0);
    g_snprintf(precision, sizeof precision, "%" PRIu32, column->type.precision);
    for (size_t n = 0; n < G_N_ELEMENTS(meanings); n++) {
        g_autofree char *variant = g_strconcat(meanings[n], ".", type_entry(column->type.id), NULL);
        const char *template = target_entry(scope->target, "carry", "default", variant);
        if (template != NULL && !column->type.is_array &&
            target_matches(scope->table->source, "definition", "means", meanings[n], text->str))
            return template_fill(template, "precision", precision, NULL);
    }
    return NULL;
}

/* Such a server takes a call without brackets only if it is of the clock, and a literal in them only as an
 * expression. */
static bool is_plain_value(const sql_scope *scope, source_sql sql)
{
    const token_type last = token_at(sql.text, sql.span.end - 1)->type;

    return (sql.span.end - sql.span.begin <= 2 && (last == TOKEN_STRING || last == TOKEN_NUMBER) &&
            !token_is(sql.text, sql.span.begin, "not")) ||
           (token_is(sql.text, sql.span.begin, "current_timestamp") &&
            token_skip(sql.text, sql.span.begin + 1) >= sql.span.end) ||
           /* SQLite takes a lone name for a string, but not in brackets. */
           (sql.span.end == sql.span.begin + 1 && definition_has_habit(scope->table, "rowids"));
}

char *expression_default(const sql_scope *scope, const column_fate *column, char **why)
{
    const source_sql sql = column->from->initial;
    bool is_plain = is_plain_value(scope, sql);
    g_autofree char *value = scope->is_same_kind ? NULL : by_meaning(scope, column);

    if (value != NULL)
        return g_steal_pointer(&value);
    if (column->type.id == PARTREAD_TYPE_INSTANT && scope->has_local_instants &&
        token_at(sql.text, sql.span.begin)->type == TOKEN_STRING) {
        *why = g_strdup("the source shows its time in the session's zone");
        return NULL;
    }
    /* The bytes of a binary string are no text. */
    const bool is_bytes = is_plain && column->type.id == PARTREAD_TYPE_BINARY &&
                          definition_has_habit(scope->table, "loses_characters");
    /* A default of SQLite's names no column, whatever it looks like. */
    sql_scope own = *scope;
    own.fates = definition_has_habit(scope->table, "rowids") ? NULL : scope->fates;
    value = scope->is_same_kind && !is_bytes ? verbatim_sql(&own, sql, NULL, why)
                                             : translate_sql(scope, sql, USE_VALUE, column, &is_plain, why);
    if (value == NULL)
        return NULL;
    const bool is_unbounded =
        column->type.length == 0 &&
        (column->type.id == PARTREAD_TYPE_TEXT || column->type.id == PARTREAD_TYPE_BINARY ||
         column->type.id == PARTREAD_TYPE_JSON || column->is_kept_as_text);
    return is_plain && !(is_unbounded &&
                         target_lists(scope->target, "definition", "habits", "brackets_long_defaults"))
               ? g_steal_pointer(&value)
               : g_strconcat("(", value, ")", NULL);
}
