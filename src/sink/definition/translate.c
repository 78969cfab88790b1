/* translate.c - the small part of SQL that means the same on every server. term.c judges each operation. */
#include "sink/definition/term.h"

#include <string.h>

enum { DEEPEST = 100 };

typedef struct {
    translation *t;
    const sql_text *text;
    uint32_t at, end;
    uint32_t depth;
    sql_use use;
    const column_fate *column;
    char **why;
} parser;

static term parse_or(parser *p);

static bool take(parser *p, const char *words)
{
    const bool is_there = !p->t->has_failed && p->at < p->end && token_is(p->text, p->at, words);

    p->at += is_there;
    return is_there;
}

/* Its characters stand side by side. */
static bool take_symbol(parser *p, const char *symbol)
{
    const size_t length = strlen(symbol);
    const bool is_there = !p->t->has_failed && p->at + length <= p->end &&
                          token_at(p->text, p->at)->type == TOKEN_SYMBOL &&
                          strncmp(p->text->source + token_at(p->text, p->at)->start, symbol, length) == 0;

    p->at += is_there ? (uint32_t)length : 0;
    return is_there;
}

static void expect(parser *p, bool is_there)
{
    p->t->has_failed = p->t->has_failed || !is_there;
}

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
            g_string_append_printf(sql, " WHEN %s", term_as_condition(p->t, parse_or(p)).sql);
            expect(p, take(p, "then"));
        }
        const term result = parse_or(p);
        all = term_unite(p->t, all, result);
        g_string_append_printf(sql, " %s %s", is_last ? "ELSE" : "THEN", result.sql);
    }
    expect(p, take(p, "end"));
    all.sql = term_format(p->t, all.class, "(%s END)", sql->str).sql;
    return all;
}

static term concatenate(parser *p, term a, term b)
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
    term value = parse_or(p);
    if (is_call_of(p, name, "coalesce") || is_call_of(p, name, "concat")) {
        while (take_symbol(p, ",")) {
            const term next = parse_or(p), first = value;
            value =
                is_call_of(p, name, "concat") ? concatenate(p, first, next) : term_unite(p->t, first, next);
            if (!is_call_of(p, name, "concat"))
                value.sql = term_format(p->t, value.class, "coalesce(%s, %s)", first.sql, next.sql).sql;
        }
    } else if (is_call_of(p, name, "length") && value.class == CLASS_TEXT) {
        value = term_call(p->t, CLASS_WHOLE, "length", value.sql);
    } else if (is_call_of(p, name, "json_valid") && value.class == CLASS_TEXT) {
        value = term_call(p->t, CLASS_TRUTH, "json_valid", value.sql);
    } else if (g_ascii_strcasecmp(name, "abs") == 0 && value.class >= CLASS_WHOLE &&
               value.class <= CLASS_FLOAT) {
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
        const term inner = parse_or(p);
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
    return value;
}

static term parse_unary(parser *p)
{
    if (++p->depth > DEEPEST)
        return term_fail(p->t);
    const bool is_negated = take_symbol(p, "-");
    term value = is_negated || take_symbol(p, "+") ? parse_unary(p) : parse_primary(p);
    while (take_symbol(p, "::"))
        value = apply_cast(p, value);
    p->depth--;
    if (!is_negated)
        return value;
    return value.literal != NULL && value.class != CLASS_TEXT
               ? term_of_number(p->t, term_format(p->t, value.class, "-%s", value.sql).sql)
               : term_compute(p->t, term_of_number(p->t, "0"), '-', value);
}

static term parse_product(parser *p)
{
    term value = parse_unary(p);

    for (bool multiplies; (multiplies = take_symbol(p, "*")) || take_symbol(p, "%") || take(p, "mod");)
        value = term_compute(p->t, value, multiplies ? '*' : '%', parse_unary(p));
    return value;
}

static term parse_sum(parser *p)
{
    term value = parse_product(p);

    while (take_symbol(p, "||"))
        value = concatenate(p, value, parse_product(p));
    for (bool adds; (adds = take_symbol(p, "+")) || take_symbol(p, "-");)
        value = term_compute(p->t, value, adds ? '+' : '-', parse_product(p));
    return value;
}

/* The items up to the bracket that closes the list. */
static term parse_list(parser *p, term value, bool is_negated, const char *closer)
{
    g_autoptr(GString) items = g_string_new(NULL);

    do {
        term item = parse_sum(p);
        term_pair(p->t, &value, &item, false);
        g_string_append_printf(items, "%s%s", items->len > 0 ? ", " : "", item.sql);
    } while (take_symbol(p, ","));
    expect(p, take_symbol(p, closer));
    return term_format(p->t, CLASS_TRUTH, "(%s %sIN (%s))", value.sql, is_negated ? "NOT " : "", items->str);
}

/* PostgreSQL's form of IN: = ANY ((ARRAY[...])::text[]) */
static term parse_array(parser *p, term value, bool is_negated)
{
    const uint32_t end = token_skip(p->text, p->at);

    while (take_symbol(p, "("))
        continue;
    expect(p, take(p, "array") && take_symbol(p, "["));
    const term list = parse_list(p, value, is_negated, "]");
    while (!p->t->has_failed && p->at < end)
        expect(p, take_symbol(p, ")") ||
                      (take_symbol(p, "::") && take(p, "text numeric") && take_symbol(p, "[]")));
    return list;
}

static term parse_between(parser *p, term value, bool is_negated)
{
    term low = parse_sum(p);
    expect(p, take(p, "and"));
    term high = parse_sum(p);

    term_pair(p->t, &value, &low, true);
    term_pair(p->t, &value, &high, true);
    return term_format(p->t, CLASS_TRUTH, "(%s %sBETWEEN %s AND %s)", value.sql, is_negated ? "NOT " : "",
                       low.sql, high.sql);
}

/* The servers rank comparisons differently, so one cannot follow another. */
static term parse_comparison(parser *p)
{
    static const char *const signs[][2] = {{"<>", "<>"}, {"!=", "<>"}, {"==", "="}, {"=", "="},
                                           {"<=", "<="}, {">=", ">="}, {"<", "<"},  {">", ">"}};
    term value = parse_sum(p);

    if (take(p, "is")) {
        const bool is_negated = take(p, "not");
        expect(p, take(p, "null") && value.literal == NULL);
        return term_format(p->t, CLASS_TRUTH, "(%s IS %sNULL)", value.sql, is_negated ? "NOT " : "");
    }
    const bool is_negated = take(p, "not");
    if (take(p, "between"))
        return parse_between(p, value, is_negated);
    if (take(p, "in"))
        return take_symbol(p, "(") ? parse_list(p, value, is_negated, ")") : term_fail(p->t);
    expect(p, !is_negated);
    for (size_t n = 0; n < G_N_ELEMENTS(signs); n++) {
        if (!take_symbol(p, signs[n][0]))
            continue;
        if (n < 4 && take(p, n < 2 ? "all" : "any"))
            return parse_array(p, value, n < 2);
        term other = parse_sum(p);
        term_pair(p->t, &value, &other, n >= 4);
        return term_format(p->t, CLASS_TRUTH, "(%s %s %s)", value.sql, signs[n][1], other.sql);
    }
    return value;
}

static term parse_not(parser *p)
{
    const bool is_negated = take(p, "not");
    const term value = parse_comparison(p);

    return is_negated ? term_format(p->t, CLASS_TRUTH, "(NOT %s)", term_as_condition(p->t, value).sql)
                      : value;
}

static term parse_chain(parser *p, const char *word, term (*parse_link)(parser *))
{
    const term first = parse_link(p);

    if (p->at >= p->end || !token_is(p->text, p->at, word))
        return first;
    g_autoptr(GString) sql = g_string_new(term_as_condition(p->t, first).sql);
    while (take(p, word))
        g_string_append_printf(sql, " %s %s", word, term_as_condition(p->t, parse_link(p)).sql);
    return term_format(p->t, CLASS_TRUTH, "(%s)", sql->str);
}

static term parse_and(parser *p)
{
    return parse_chain(p, "AND", parse_not);
}

static term parse_or(parser *p)
{
    return parse_chain(p, "OR", parse_and);
}

char *translate_sql(const sql_scope *scope, source_sql sql, sql_use use, const column_fate *column,
                    bool *is_constant, char **why)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    translation t = {.scope = scope, .texts = texts, .has_failed = sql.uses != NULL};
    parser p = {.t = &t,
                .text = sql.text,
                .at = sql.span.begin,
                .end = sql.span.end,
                .use = use,
                .column = column,
                .why = why};
    term value = parse_or(&p);

    *is_constant = value.literal != NULL;
    expect(&p, p.at == p.end);
    if (use == USE_CONDITION || use == USE_DOMAIN_CONDITION)
        value = term_as_condition(&t, value);
    else if (use == USE_VALUE)
        value = term_assign(&t, value, column);
    else
        expect(&p, value.class != CLASS_OTHER && value.class < CLASS_BYTES &&
                       (use == USE_SEARCH_KEY || value.class != CLASS_TEXT || !value.compares_loosely));
    if (!t.has_failed)
        /* Each operation has brackets of its own. */
        return value.sql[0] == '(' ? g_strndup(value.sql + 1, strlen(value.sql) - 2) : g_strdup(value.sql);
    g_autofree char *shown = sql_render(sql.text, sql.span);
    if (*why == NULL)
        *why = g_strdup_printf("%s may not have the same meaning in %s", shown, scope->target->name);
    return NULL;
}
