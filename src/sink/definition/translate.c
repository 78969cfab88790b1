/* translate.c - the small part of SQL that means the same on every server. term.c judges each operation. */
#include "sink/definition/parser.h"

static term parse_product(parser *p)
{
    term value = parser_operand(p);

    for (bool multiplies; (multiplies = take_symbol(p, "*")) || take_symbol(p, "%") || take(p, "mod");)
        value = term_compute(p->t, value, multiplies ? '*' : '%', parser_operand(p));
    return value;
}

static term parse_sum(parser *p)
{
    term value = parse_product(p);

    while (take_symbol(p, "||"))
        value = parser_concatenate(p, value, parse_product(p));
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

term parser_expression(parser *p)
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
    term value = parser_expression(&p);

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
