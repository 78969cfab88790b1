/* verbatim.c - SQL for a server of the kind that has written it, with the target's names. */
#include "sink/definition/expression.h"

#include <string.h>

static bool is_cast(const sql_text *text, uint32_t i)
{
    return token_is_symbol(text, i, ":") && token_is_symbol(text, i + 1, ":");
}

uint32_t verbatim_skip_type(const sql_text *text, uint32_t at)
{
    at += token_is_symbol(text, at + 1, ".") ? 3 : 1;
    while (token_is(text, at, "varying precision with without time zone") || token_is_symbol(text, at, "(["))
        at = token_skip(text, at);
    return at;
}

const source_object *verbatim_object(const table_definition *table, const sql_text *text, uint32_t *at)
{
    const bool is_sequence = token_at(text, *at)->type == TOKEN_STRING;
    const uint32_t end = *at + (!is_sequence && token_is_symbol(text, *at + 1, ".") ? 3 : 1);

    if (is_sequence ? !is_cast(text, *at + 1) || !token_is(text, *at + 3, "regclass")
                    : !is_cast(text, *at - 2))
        return NULL;
    g_autofree char *spelled =
        is_sequence ? definition_string(table, text, *at) : sql_render(text, (sql_span){*at, end});
    for (guint i = 0; i < table->objects->len; i++) {
        const source_object *object = table->objects->pdata[i];
        if (g_strcmp0(object->spelled, spelled) == 0 &&
            is_sequence == (strcmp(object->kind, "sequence") == 0)) {
            *at = end;
            return object;
        }
    }
    return NULL;
}

static bool names_column(const sql_scope *scope, const sql_text *text, uint32_t i)
{
    const sql_token *token = token_at(text, i);
    const bool is_quoted = token->type == TOKEN_QUOTED;

    if (token_is(text, i - 1, "collate using") ||
        (token_is(text, i - 2, "extract") && token_is_symbol(text, i - 1, "(")))
        return false;
    if (definition_has_habit(scope->table, "quotes_columns"))
        return is_quoted;
    /* A server that folds names writes its keywords in capitals. */
    if (!is_quoted && dialect_minds_case(text->dialect) && g_ascii_isupper(text->source[token->start]))
        return false;
    return (is_quoted || token->type == TOKEN_WORD || token->type == TOKEN_NAME) &&
           !token_is_symbol(text, i + 1, "(.");
}

/* SQLite takes a name in double quotes for a string if no column has it, which a new name could change. */
static bool is_quoted_string(const sql_scope *scope, const sql_text *text, uint32_t i)
{
    return definition_has_habit(scope->table, "rowids") && text->source[token_at(text, i)->start] == '"' &&
           names_column(scope, text, i) && !token_is(text, i - 1, "as") &&
           !g_regex_match_simple("^(_?rowid_?|oid)\\z", token_name(text, i), G_REGEX_CASELESS | G_REGEX_RAW,
                                 0) &&
           definition_find(scope->table, token_name(text, i)) == SIZE_MAX;
}

static char *respell_string(const sql_scope *scope, const sql_text *text, uint32_t i, char **why)
{
    /* The digits of x'1f' and b'01' have no other spelling. */
    if (token_is(text, i - 1, "x b") && token_at(text, i - 1)->end == token_at(text, i)->start)
        return sql_render(text, (sql_span){i, i + 1});
    g_autofree char *string = definition_string(scope->table, text, i);
    char *sql = string != NULL ? expression_string(scope->target, string) : NULL;

    if (sql == NULL)
        *why = g_strdup("it has characters that a catalog may lose");
    return sql;
}

static char *respell_object(const sql_scope *scope, const source_object *object, char **why)
{
    const char *name = g_hash_table_lookup(scope->objects, object);

    if (name == NULL)
        *why = g_strdup_printf("it uses the %s %s, which is not carried", object->kind, object->name);
    return name != NULL && strcmp(object->kind, "sequence") == 0 ? target_quote_string(scope->target, name)
                                                                 : g_strdup(name);
}

/* What stands for the token at *at, which it moves on. */
static char *respell(const sql_scope *scope, const sql_text *text, uint32_t *at, bool is_in_type,
                     const column_fate *value, char **why)
{
    const source_object *object = verbatim_object(scope->table, text, at);

    if (object != NULL)
        return respell_object(scope, object, why);
    const uint32_t i = (*at)++;
    if (token_at(text, i)->type == TOKEN_STRING)
        return respell_string(scope, text, i, why);
    /* The connection has that character set, and MariaDB cannot read back a quote after its name. */
    if (token_is(text, i, "_utf8mb4") && token_at(text, i + 1)->type == TOKEN_STRING)
        return g_strdup("");
    if (value != NULL && token_is(text, i, "value"))
        return g_strdup(value->name);
    if (token_is_symbol(text, i + 1, ".") && token_at(text, i + 2)->type != TOKEN_NUMBER &&
        token_at(text, i)->type != TOKEN_NUMBER && token_at(text, i)->type != TOKEN_SYMBOL) {
        /* SQLite lets the table's own name stand before a column. */
        if (!definition_has_habit(scope->table, "rowids"))
            *why = g_strdup("it uses something that is not built in");
        ++*at;
        return *why == NULL ? g_strdup("") : NULL;
    }
    if (scope->fates != NULL && is_quoted_string(scope, text, i))
        return target_quote_string(scope->target, token_name(text, i));
    if (is_in_type || scope->fates == NULL || !names_column(scope, text, i) ||
        definition_find(scope->table, token_name(text, i)) == SIZE_MAX)
        return sql_render(text, (sql_span){i, i + 1});
    const column_fate *column = expression_column(scope, token_name(text, i), why);
    return column == NULL       ? NULL
           : column->is_renamed ? g_strdup(column->name)
                                : sql_render(text, (sql_span){i, i + 1});
}

char *verbatim_sql(const sql_scope *scope, source_sql sql, const column_fate *value, char **why)
{
    const sql_text *text = sql.text;
    g_autoptr(GString) out = g_string_new(NULL);
    uint32_t type_end = 0;

    if (sql.uses != NULL) {
        *why = g_strdup_printf("it uses %s, which is not built in", sql.uses);
        return NULL;
    }
    for (uint32_t at = sql.span.begin; at < sql.span.end;) {
        if (is_cast(text, at))
            type_end = verbatim_skip_type(text, at + 2);
        if (at > sql.span.begin && token_at(text, at - 1)->end < token_at(text, at)->start)
            g_string_append_c(out, ' ');
        g_autofree char *piece = respell(scope, text, &at, at < type_end, value, why);
        if (piece == NULL)
            return NULL;
        g_string_append(out, piece);
    }
    return g_strdup(out->str);
}
