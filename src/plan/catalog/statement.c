#include "plan/catalog/statement.h"

#include "plan/sql/expr.h"

#include <string.h>

enum { MOST_CLOSING_TOKENS = 200 };

static sql_span whole(const sql_text *text)
{
    return (sql_span){0, text->count};
}

static partread_status lex_with_params(const query_spec *spec, database db, const sql_dialect *dialect,
                                       const char *source, sql_text **out, partread_error *err)
{
    bool has_params = false;

    TRY(sql_lex(dialect, source, out, err));
    sql_text *text = *out;
    for (uint32_t i = 0; i < text->count; i++) {
        const sql_token *token = token_at(text, i);
        if (token->type != TOKEN_PARAM)
            continue;
        const size_t start = token->start + strlen("[[param:");
        g_autofree char *name = g_strndup(text->source + start, token->end - strlen("]]") - start);
        const char *value = g_hash_table_lookup(spec->params, name);
        if (value == NULL)
            return error_input(err, "[[param:%s]] has no value; add --param %s=VALUE", name, name);
        g_autofree char *literal = database_quote(db, value);
        if (literal == NULL)
            return error_input(err, "the value of --param %s is not valid text", name);
        sql_edit(text, (sql_span){i, i + 1}, literal);
        has_params = true;
    }
    if (!has_params)
        return PARTREAD_OK;
    g_autofree char *filled = sql_render(text, whole(text));
    g_clear_pointer(out, sql_text_free);
    return sql_lex(dialect, filled, out, err);
}

static bool writes_or_locks(const sql_text *text, uint32_t i)
{
    if (token_is(text, i, "for"))
        return token_is(text, i + 1, "update share") ||
               (token_is(text, i + 1, "no key") && token_is(text, i + 2, "key share"));
    if (token_is(text, i, "insert") && token_is(text, i + 1, "overwrite"))
        return true;
    if (token_is(text, i, "update delete") && token_is_symbol(text, i - 1, "()"))
        return token_is(text, i, "delete") ? token_is(text, i + 1, "from") : token_is_name(text, i + 1);
    return (token_is(text, i, "into") && !token_is_symbol(text, i - 1, "@")) ||
           (token_is(text, i, "lock") && token_is(text, i + 1, "in") && token_is(text, i + 2, "share"));
}

static partread_status check_one_select(statement *select, partread_error *err)
{
    const sql_text *text = select->text;
    uint32_t first = 0;

    select->span = whole(text);
    while (select->span.end > 0 && token_is_symbol(text, select->span.end - 1, ";"))
        select->span.end--;
    if (span_is_empty(select->span))
        return error_input(err, "the query is empty; give one SELECT");
    for (uint32_t i = 0; i < select->span.end; i++)
        if (token_is_symbol(text, i, ";"))
            return error_input(err, "the query holds more than one statement; give one SELECT, and put "
                                    "settings in --setup");
    while (token_is_symbol(text, first, "(") || token_at(text, first)->type == TOKEN_CODE_MARK)
        first++;
    if (!token_is(text, first, "select with values table") && strstr(text->source, "\u00a0") != NULL)
        return error_input(err, "the statement is not a SELECT; replace its no-break spaces with plain ones");
    if (!token_is(text, first, "select with values table"))
        return error_input(err, "the statement is not a SELECT, and partread only reads; give one SELECT, or "
                                "name a table with --table");
    for (uint32_t i = 0; i < select->span.end; i++) {
        if (writes_or_locks(text, i)) {
            g_autofree char *words =
                sql_render(text, (sql_span){i, MIN(i + 1 + token_is(text, i, "for lock"), text->count)});
            return error_input(err,
                               "the statement writes or locks rows (%s), and partread only reads; give a "
                               "plain SELECT",
                               words);
        }
    }
    return PARTREAD_OK;
}

/* The column of COL = [[part-value]], if the placeholder stands in such a comparison and in no
 * larger expression. */
static sql_span compared_column(const sql_text *text, uint32_t placeholder)
{
    sql_span column = {placeholder - 2, placeholder - 1};

    if (!token_is_symbol(text, placeholder - 1, "=") || !token_is_name(text, column.begin))
        return (sql_span){0, 0};
    while (token_is_symbol(text, column.begin - 1, ".") && token_is_name(text, column.begin - 2))
        column.begin -= 2;
    const bool starts_term = token_is(text, column.begin - 1, "where and or not on having when") ||
                             token_is_symbol(text, column.begin - 1, "(");
    const bool ends_term = (token_at(text, placeholder + 1)->type != TOKEN_SYMBOL ||
                            token_is_symbol(text, placeholder + 1, "),;")) &&
                           !token_is(text, placeholder + 1, "collate at div mod is");
    return starts_term && ends_term ? column : (sql_span){0, 0};
}

static partread_status imply(statement *select, split_method method, partread_error *err)
{
    if (select->implied != METHOD_AUTO && select->implied != method)
        return error_input(err, "the query has placeholders for both %s and %s; use one method",
                           method_names[select->implied], method_names[method]);
    select->implied = select->has_own_slot ? METHOD_AUTO : method;
    return PARTREAD_OK;
}

static partread_status find_placeholders(statement *select, partread_error *err)
{
    for (uint32_t i = 0; i < select->span.end; i++) {
        const token_type type = token_at(select->text, i)->type;
        slot found = {.span = {i, i + 1}};
        if (type == TOKEN_RANGE_PLACEHOLDER || type == TOKEN_MODULUS_PLACEHOLDER) {
            TRY(imply(select, type == TOKEN_RANGE_PLACEHOLDER ? METHOD_RANGE : METHOD_MODULUS, err));
            g_array_append_val(select->slots, found);
        } else if (type == TOKEN_VALUE_PLACEHOLDER) {
            TRY(imply(select, METHOD_VALUE, err));
            found.column = compared_column(select->text, i);
            found.span.begin = found.column.begin;
            if (span_is_empty(found.column))
                select->has_bare_value = true;
            else
                g_array_append_val(select->slots, found);
        }
        select->has_node_number |= type == TOKEN_NODE_NUMBER || type == TOKEN_NODE_NUMBER_BASE_ONE;
    }
    return PARTREAD_OK;
}

static bool starts_closing(const statement *select, const char *pattern, uint32_t first)
{
    const sql_text *text = select->text;
    g_autoptr(GString) words = g_string_new(NULL);
    g_autofree char *all = g_strdup_printf("^(?: (?:%s))+$", pattern);

    for (uint32_t i = first; i < select->span.end; i++)
        g_string_append_len(g_string_append_c(words, ' '), text->source + text->tokens[i].start,
                            text->tokens[i].end - text->tokens[i].start);
    return strstr(words->str, "[[") == NULL &&
           g_regex_match_simple(all, words->str, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* What may only end a whole statement is set aside. With a bare value, a slice can be several queries. */
static partread_status take_closing(statement *select, partread_error *err)
{
    const sql_text *text = select->text;
    const sql_dialect *dialect = text->dialect;
    const char *pattern = select->has_bare_value ? NULL : dialect_template(dialect, "closing");

    for (uint32_t i = 1; pattern != NULL && i < select->span.end; i = token_skip(text, i)) {
        if (select->span.end - i > MOST_CLOSING_TOKENS || token_at(text, i)->type != TOKEN_WORD ||
            !starts_closing(select, pattern, i))
            continue;
        g_autofree char *closing = sql_render(text, (sql_span){i, select->span.end});
        g_autofree char *rest = g_strndup(text->source, text->tokens[i - 1].end);
        select->closing = g_strconcat(" ", closing, NULL);
        select->span.end = i;
        g_clear_pointer(&select->text, sql_text_free);
        return sql_lex(dialect, rest, &select->text, err);
    }
    select->closing = g_strdup("");
    return PARTREAD_OK;
}

partread_status statement_build(const query_spec *spec, database db, const sql_dialect *dialect,
                                const partread_relation *table, statement **out, partread_error *err)
{
    g_autoptr(statement) select = g_new0(statement, 1);
    g_autoptr(GString) source = g_string_new(spec->sql);

    select->table = table;
    select->slots = g_array_new(FALSE, FALSE, sizeof(slot));
    select->has_users_sql = spec->table == NULL || spec->where != NULL || spec->exclude != NULL;
    if (spec->table != NULL)
        TRY(statement_of_table(spec, db, dialect, source, select, err));
    TRY(lex_with_params(spec, db, dialect, source->str, &select->text, err));
    TRY(check_one_select(select, err));
    TRY(find_placeholders(select, err));
    TRY(take_closing(select, err));
    if (dialect_template(dialect, "token") != NULL &&
        (select->slots->len > 0 || select->has_bare_value || select->has_node_number))
        return error_input(err, "this database is split by token ranges, which partread adds by itself; "
                                "leave the placeholders out");
    statement_edit_unsplit(select);
    *out = g_steal_pointer(&select);
    return PARTREAD_OK;
}

void statement_free(statement *select)
{
    if (select == NULL)
        return;
    sql_text_free(select->text);
    g_array_unref(select->slots);
    g_free(select->closing);
    g_free(select);
}

void statement_edit_unsplit(const statement *select)
{
    for (uint32_t i = 0; i < select->span.end; i++) {
        const token_type type = token_at(select->text, i)->type;
        if (type >= TOKEN_VALUE_PLACEHOLDER && type <= TOKEN_NODE_COUNT)
            sql_edit(select->text, (sql_span){i, i + 1},
                     type == TOKEN_VALUE_PLACEHOLDER ? "NULL"
                     : type == TOKEN_NODE_NUMBER     ? "0"
                                                     : "1");
    }
    for (guint i = 0; i < select->slots->len; i++)
        sql_edit(select->text, SLOT_AT(select, i)->span, "1=1");
}
