#include "plan/sql/routine.h"

#include "plan/sql/parser.h"

static const char plain_statements[] =
    "return set declare end null raise assert signal resignal exit continue leave iterate until";
/* Wherever these stand outside a query, rows are read in a way that no SELECT shows. */
static const char hidden_reads[] = "select execute cursor refcursor handler";

typedef struct {
    const sql_text *text;
    GArray *queries;
    GString *expressions;
    bool is_declaring;    /* in PL/pgSQL's section between DECLARE and BEGIN */
    bool declares_singly; /* as MySQL does, with DECLARE before each variable */
} reader;

static void clear_query(void *data)
{
    g_free(((routine_query *)data)->sql);
}

static uint32_t find_word(const sql_text *text, sql_span span, const char *words)
{
    uint32_t i = span.begin;

    while (i < span.end && !token_is(text, i, words))
        i = token_skip(text, i);
    return MIN(i, span.end);
}

/* Past one word or condition that opens a block or a branch; where it started if there is none. */
static uint32_t skip_opener(reader *r, sql_span rest)
{
    const sql_text *text = r->text;
    const uint32_t i = rest.begin;

    if (token_is(text, i, "begin")) {
        r->is_declaring = false;
        r->declares_singly = r->declares_singly || token_is(text, i + 1, "declare");
    }
    if (token_is(text, i, "begin atomic else loop repeat exception"))
        return i + 1;
    if (token_is(text, i, "if elsif elseif case when"))
        return find_word(text, rest, "then") + 1;
    if (token_is(text, i, "while for foreach")) {
        const bool takes_rows = brackets_hold_query(text, find_word(text, rest, "in") + 1);
        return takes_rows ? i : find_word(text, rest, "loop do") + 1;
    }
    if (token_is_symbol(text, i + 1, ":") && token_is(text, i + 2, "begin loop while repeat"))
        return i + 2;
    if (token_is_symbol(text, i, "<") && token_is_symbol(text, i + 1, "<"))
        return i + 5;
    return token_is(text, i, "return") && token_is(text, i + 1, "query") ? i + 2 : i;
}

static bool is_assignment(const sql_text *text, uint32_t i)
{
    i = name_end(text, i);
    while (token_is_symbol(text, i, "["))
        i = token_skip(text, i);
    return token_is_symbol(text, i + token_is_symbol(text, i, ":"), "=");
}

/* PL/pgSQL takes any expression for the rest of a SELECT, so one can have a FROM. */
static bool add_expressions(const reader *r, sql_span span)
{
    const sql_text *text = r->text;

    for (uint32_t i = span.begin; i < span.end; i = token_skip(text, i))
        if (token_is(text, i, hidden_reads) ||
            (token_is(text, i, "from") && !token_is(text, i - 1, "distinct")))
            return false;
    if (!span_is_empty(span))
        sql_append(g_string_append(r->expressions, ", "), text, span);
    return true;
}

static void add_query(const reader *r, sql_span span)
{
    const sql_text *text = r->text;
    const uint32_t into = find_word(text, span, "into");
    GString *sql = g_string_new(NULL);
    routine_use use = ROUTINE_RESULT;

    sql_append(sql, text, (sql_span){span.begin, into});
    if (into < span.end) {
        use = token_is(text, into + 1, "strict") ? ROUTINE_ONLY_ROW : ROUTINE_FIRST_ROW;
        uint32_t end = name_end(text, into + 1 + (use == ROUTINE_ONLY_ROW));
        while (token_is_symbol(text, end, ","))
            end = name_end(text, end + 1);
        sql_append(g_string_append_c(sql, ' '), text, (sql_span){end, span.end});
    }
    const routine_query query = {g_string_free(sql, FALSE), use};
    g_array_append_val(r->queries, query);
}

static bool read_statement(reader *r, sql_span span)
{
    const sql_text *text = r->text;
    sql_span rest = span;

    for (uint32_t next; !span_is_empty(rest) && (next = skip_opener(r, rest)) != rest.begin;)
        rest.begin = MIN(next, rest.end);
    if (token_is(text, rest.begin, "select with values table") || brackets_hold_query(text, rest.begin)) {
        add_query(r, rest);
        return add_expressions(r, (sql_span){span.begin, rest.begin});
    }
    if (token_is(text, rest.begin, "declare") && !r->declares_singly)
        r->is_declaring = true;
    return (span_is_empty(rest) || r->is_declaring || token_is(text, rest.begin, plain_statements) ||
            is_assignment(text, rest.begin)) &&
           add_expressions(r, span);
}

GArray *routine_queries(const sql_text *body)
{
    g_autoptr(GArray) queries = g_array_new(FALSE, FALSE, sizeof(routine_query));
    g_autoptr(GString) expressions = g_string_new("SELECT 1");
    reader r = {.text = body, .queries = queries, .expressions = expressions};

    g_array_set_clear_func(queries, clear_query);
    /* A session's variable keeps its value from one row to the next. */
    for (uint32_t i = 0; dialect_has(body->dialect, TRAIT_AT_VARIABLES) && i < body->count; i++)
        if (token_is_symbol(body, i, "@"))
            return NULL;
    for (uint32_t begin = 0, i = 0; i <= body->count; i = token_skip(body, i)) {
        if (i < body->count && !token_is_symbol(body, i, ";"))
            continue;
        if (!read_statement(&r, (sql_span){begin, i}))
            return NULL;
        begin = i + 1;
    }
    const routine_query all = {g_strdup(expressions->str), ROUTINE_EXPRESSIONS};
    g_array_append_val(queries, all);
    return g_steal_pointer(&queries);
}
