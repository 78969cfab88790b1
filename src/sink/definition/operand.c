/* operand.c - translate a constant, a column, a call, a CASE or a cast. */
#include "sink/definition/parser.h"

enum { DEEPEST = 100 };

static term parse_number(parser *p)
{
    const uint32_t first = p->at++;
    const char *digits = token_name(p->text, first);

    if (g_str_has_prefix(digits, "0x") && definition_has_habit(p->t->scope->table, "loses_characters"))
        return (term){.class = CLASS_BYTES, .sql = "", .literal = digits + 2};
    if (g_ascii_tolower(digits[strlen(digits) - 1]) == 'e')
        p->at += 2;
    return term_of_number(p->t, term_keep(p->t, sql_render(p->text, (sql_span){first, p->at})));
}

static term parse_string(parser *p)
{
    const bool is_bytes = p->use == USE_VALUE && p->column->type.id == PARTREAD_TYPE_BINARY &&
                          !definition_has_habit(p->t->scope->table, "writes_hex");

    if (!is_bytes)
        return term_of_text(p->t, term_keep(p->t, definition_string(p->t->scope->table, p->text, p->at++)));
    g_autoptr(GString) bytes = definition_bytes(p->text, p->at++);
    GString *hex = g_string_new(NULL);
    expect(p, memchr(bytes->str, '?', bytes->len) == NULL ||
                  !definition_has_habit(p->t->scope->table, "loses_characters"));
    for (size_t i = 0; i < bytes->len; i++)
        g_string_append_printf(hex, "%02x", (unsigned int)(uint8_t)bytes->str[i]);
    return (term){.class = CLASS_BYTES, .sql = "", .literal = term_keep(p->t, g_string_free(hex, FALSE))};
}

/* x'1f', b'01', or text after the name of its character set. */
static term parse_marked_string(parser *p)
{
    const term_class class = token_is(p->text, p->at, "x") ? CLASS_BYTES : CLASS_BITS;

    if (take(p, "_utf8mb4 _utf8mb3 _utf8 _binary"))
        return parse_string(p);
    if (take(p, "_latin1 _ascii")) {
        expect(p, g_str_is_ascii(token_name(p->text, p->at)));
        return parse_string(p);
    }
    expect(p, take(p, "x b"));
    const char *digits = token_name(p->text, p->at++);
    expect(p, digits[strspn(digits, G_CSET_DIGITS "abcdefABCDEF")] == '\0');
    return (term){.class = class, .sql = "", .literal = digits};
}

static term parse_case(parser *p)
{
    g_autoptr(GString) sql = g_string_new("CASE");
    term all = {.class = CLASS_NULL};

    for (bool is_last = false; !is_last && !p->t->has_failed;) {
        is_last = !take(p, "when");
        if (is_last && !take(p, "else"))
            break;
        if (!is_last) {
            g_string_append_printf(sql, " WHEN %s", term_as_condition(p->t, parser_expression(p)).sql);
            expect(p, take(p, "then"));
        }
        const term result = parser_expression(p);
        all = term_unite(p->t, all, result);
        g_string_append_printf(sql, " %s %s", is_last ? "ELSE" : "THEN", result.sql);
    }
    expect(p, take(p, "end"));
    all.sql = term_format(p->t, all.class, "(%s END)", sql->str).sql;
    return all;
}

term parser_concatenate(parser *p, term a, term b)
{
    const char *template = target_entry(p->t->scope->target, "carry", "function", "concat");

    if (template == NULL || a.class != CLASS_TEXT || b.class != CLASS_TEXT)
        return term_fail(p->t);
    return (term){.class = CLASS_TEXT,
                  .sql = term_keep(p->t, template_fill(template, "value", a.sql, "other", b.sql, NULL)),
                  .compares_loosely = a.compares_loosely || b.compares_loosely};
}

/* The source's entries calls.NAME list its own names for each function. */
static bool is_call_of(const parser *p, const char *name, const char *function)
{
    g_autofree char *key = g_strconcat("calls.", function, NULL);

    return target_lists(p->t->scope->table->source, "definition", key, name);
}

static term parse_call(parser *p)
{
    const char *name = token_name(p->text, p->at);

    p->at += 2;
    term value = parser_expression(p);
    if (is_call_of(p, name, "coalesce") || is_call_of(p, name, "concat")) {
        while (take_symbol(p, ",")) {
            const term next = parser_expression(p), first = value;
            value = is_call_of(p, name, "concat") ? parser_concatenate(p, first, next)
                                                  : term_unite(p->t, first, next);
            if (!is_call_of(p, name, "concat"))
                value.sql = term_format(p->t, value.class, "coalesce(%s, %s)", first.sql, next.sql).sql;
        }
    } else if (is_call_of(p, name, "length") && value.class == CLASS_TEXT) {
        value = term_call(p->t, CLASS_WHOLE, "length", value.sql);
    } else if (is_call_of(p, name, "json_valid") && value.class == CLASS_TEXT) {
        value = term_call(p->t, CLASS_TRUTH, "json_valid", value.sql);
    } else if (g_ascii_strcasecmp(name, "abs") == 0 && value.class >= CLASS_WHOLE &&
               value.class <= CLASS_FLOAT && (value.class != CLASS_WHOLE || !value.is_widened)) {
        value = term_format(p->t, value.class, "abs(%s)",
                            value.class == CLASS_WHOLE ? term_call(p->t, CLASS_WHOLE, "widen", value.sql).sql
                                                       : value.sql);
    } else if (p->use == USE_SEARCH_KEY && value.class == CLASS_TEXT &&
               (is_call_of(p, name, "lower") || is_call_of(p, name, "upper"))) {
        value = term_format(p->t, CLASS_TEXT, "%s(%s)", is_call_of(p, name, "lower") ? "lower" : "upper",
                            value.sql);
    } else {
        return term_fail(p->t);
    }
    expect(p, take_symbol(p, ")"));
    return value;
}

static term parse_name(parser *p)
{
    const sql_scope *scope = p->t->scope;
    const bool has_rowids = definition_has_habit(scope->table, "rowids");

    if (p->use == USE_DOMAIN_CONDITION && take(p, "value"))
        return term_of_column(p->column);
    p->at += has_rowids && token_is_symbol(p->text, p->at + 1, ".") ? 2 : 0;
    const bool is_quoted = token_at(p->text, p->at)->type == TOKEN_QUOTED;
    const char *name = token_name(p->text, p->at++);
    if (definition_find(scope->table, name) == SIZE_MAX)
        return has_rowids && is_quoted ? term_of_text(p->t, name) : term_fail(p->t);
    const column_fate *column = expression_column(scope, name, p->why);
    return column != NULL ? term_of_column(column) : term_fail(p->t);
}

static term parse_primary(parser *p)
{
    const token_type type = p->at < p->end && !p->t->has_failed ? token_at(p->text, p->at)->type : TOKEN_END;

    if (take_symbol(p, "(")) {
        const term inner = parser_expression(p);
        expect(p, take_symbol(p, ")"));
        return inner;
    }
    if (type == TOKEN_NUMBER || type == TOKEN_STRING)
        return type == TOKEN_NUMBER ? parse_number(p) : parse_string(p);
    if (type != TOKEN_WORD && type != TOKEN_QUOTED)
        return term_fail(p->t);
    if (take(p, "case"))
        return parse_case(p);
    if (take(p, "null"))
        return (term){.class = CLASS_NULL, .sql = "NULL"};
    if (take(p, "true false"))
        return term_adapt(p->t, term_of_number(p->t, token_is(p->text, p->at - 1, "true") ? "1" : "0"),
                          (term){.class = CLASS_TRUTH});
    if (token_at(p->text, p->at + 1)->type == TOKEN_STRING)
        return parse_marked_string(p);
    return token_is_symbol(p->text, p->at + 1, "(") ? parse_call(p) : parse_name(p);
}

/* PostgreSQL spells out each conversion. Only those that change no value are understood. */
static term apply_cast(parser *p, term value)
{
    const uint32_t type = p->at;
    uint32_t object = type;
    const bool is_text = token_is(p->text, type, "text") ||
                         (token_is(p->text, type, "character") && token_is(p->text, type + 1, "varying"));
    const term_class number = token_is(p->text, type, "smallint integer bigint") ? CLASS_WHOLE
                              : token_is(p->text, type, "numeric")               ? CLASS_DECIMAL
                              : token_is(p->text, type, "double")                ? CLASS_FLOAT
                                                                                 : CLASS_OTHER;

    p->at = verbatim_skip_type(p->text, type);
    expect(p, !token_is_symbol(p->text, p->at - 1, ")"));
    if (value.class == CLASS_NULL || (value.class == CLASS_TEXT && is_text))
        return value;
    if (value.literal != NULL && value.class == CLASS_TEXT && number == CLASS_OTHER)
        return p->use == USE_VALUE || token_is(p->text, type, "date time timestamp") ||
                       verbatim_object(p->t->scope->table, p->text, &object) != NULL
                   ? value
                   : term_fail(p->t);
    if (value.literal != NULL && value.class == CLASS_TEXT)
        value = term_of_number(p->t, value.literal);
    if (value.class < CLASS_WHOLE || value.class > number ||
        (value.literal == NULL &&
         (number == CLASS_FLOAT ? value.class != CLASS_FLOAT : token_is(p->text, type, "smallint"))))
        return term_fail(p->t);
    value.is_widened = number > CLASS_WHOLE;
    return value;
}

term parser_operand(parser *p)
{
    if (++p->depth > DEEPEST)
        return term_fail(p->t);
    const bool is_negated = take_symbol(p, "-");
    term value = is_negated || take_symbol(p, "+") ? parser_operand(p) : parse_primary(p);
    while (take_symbol(p, "::"))
        value = apply_cast(p, value);
    p->depth--;
    if (!is_negated)
        return value;
    return value.literal != NULL && value.class != CLASS_TEXT
               ? term_of_number(p->t, term_format(p->t, value.class, "-%s", value.sql).sql)
               : term_compute(p->t, term_of_number(p->t, "0"), '-', value);
}
