#include "rows/steps/plan/hints.h"

#include <string.h>

#define WORD_BYTES G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

bool hints_may_be_in(const char *query)
{
    return query != NULL && g_regex_match_simple("/\\*\\+|\\b(distribute|cluster|sort)\\b", query,
                                                 G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* The first of these words outside brackets, or the number of tokens. */
static uint32_t find_word(const sql_text *text, uint32_t i, const char *words, const char *next)
{
    while (i < text->count && !(token_is(text, i, words) && (next == NULL || token_is(text, i + 1, next))))
        i = token_skip(text, i);
    return MIN(i, text->count);
}

static void read_hint_columns(word_reader *reader, step *s, distribution how)
{
    s->how = how;
    step_read_keys(reader, s->keys, false);
    for (guint n = 0; n < s->keys->len; n++) {
        const expression *key = STEP_ITEM(s->keys, n)->value;
        if (key->kind != NODE_COLUMN)
            reader_fail(reader, key->at, "a hint takes a number of partitions, and after it only columns");
    }
}

static partread_status read_hint(query_steps *out, const char *start, size_t size, bool is_sorted,
                                 partread_error *err)
{
    word_reader reader =
        reader_start((quoted_text){"the hint", arena_text(&out->memory, start, size)}, &out->memory);
    const distribution how = reader_sees(&reader, "repartition") ? DISTRIBUTE_SPARK : DISTRIBUTE_RANGE;
    g_autoptr(step) s =
        step_new(reader_sees(&reader, "coalesce") ? STEP_COALESCE : STEP_REPARTITION, reader.source);

    reader_advance(&reader);
    if (s->kind == STEP_COALESCE || reader.kind != LEXEME_END) {
        reader_expect(&reader, "(");
        s->has_count = s->kind == STEP_COALESCE || !reader_sees_name(&reader);
        s->count = s->has_count ? step_read_count(&reader) : s->count;
        if (s->kind == STEP_REPARTITION && (!s->has_count || reader_take(&reader, ",")))
            read_hint_columns(&reader, s, how);
        reader_expect(&reader, ")");
    }
    TRY(reader_finish(&reader, err));
    /* The leftmost runs last. In Spark, ORDER BY runs after all of them, and deals the rows anew. */
    if (is_sorted && s->kind == STEP_REPARTITION)
        out->drops_hints = true;
    else
        g_ptr_array_insert(out->steps, 0, g_steal_pointer(&s));
    return PARTREAD_OK;
}

/* A word with its brackets, or else one character. */
static const char *skip_hint(const char *at, const char *end)
{
    const char *after = at + MAX(strspn(at, WORD_BYTES), 1), *opener = after + strspn(after, " \t\r\n");
    int depth = 0;

    if (opener >= end || *opener != '(')
        return after;
    for (after = opener; after < end && (depth += (*after == '(') - (*after == ')')) > 0;)
        after++;
    return MIN(after + 1, end);
}

/* Appends the comment with only the hints that are the server's, if it has any. */
static partread_status take_comment(query_steps *out, const char *at, const char *end, bool is_sorted,
                                    GString *rest, partread_error *err)
{
    g_autoptr(GString) others = g_string_new(NULL);

    while (at < end) {
        const char *after = skip_hint(at, end);
        if (words_contain("coalesce repartition repartition_by_range", at, strspn(at, WORD_BYTES)) &&
            g_ascii_isalpha(*at)) {
            TRY(read_hint(out, at, (size_t)(after - at), is_sorted, err));
            after += strspn(after, ", \t\r\n");
        } else {
            g_string_append_len(others, at, after - at);
        }
        at = after;
    }
    if (others->str[strspn(others->str, " \t\r\n")] != '\0')
        g_string_append_printf(rest, "/*+%s*/", others->str);
    return PARTREAD_OK;
}

/* The space and comments between SELECT and the next token. */
static partread_status take_hints(query_steps *out, const char *at, const char *end, bool is_sorted,
                                  GString *rest, partread_error *err)
{
    while (at < end) {
        const char *closer = at[0] == '/' && at[1] == '*' ? strstr(at + 2, "*/") : NULL;
        const char *after =
            MIN(closer != NULL ? closer + 2 : at + (*at == '-' || *at == '#' ? strcspn(at, "\n") : 1), end);
        if (closer != NULL && closer < end && at[2] == '+') {
            TRY(take_comment(out, at + 3, closer, is_sorted, rest, err));
            g_string_append_c(rest, ' ');
        } else {
            g_string_append_len(rest, at, after - at);
        }
        at = after;
    }
    return PARTREAD_OK;
}

static step *add_clause(query_steps *out, word_reader *reader, step_kind kind, bool is_ordered)
{
    step *s = step_new(kind, reader->source);

    s->how = kind == STEP_REPARTITION ? DISTRIBUTE_SPARK : DISTRIBUTE_IN_TURN;
    g_ptr_array_add(out->steps, s);
    reader_expect(reader, "by");
    step_read_keys(reader, s->keys, is_ordered);
    return s;
}

static partread_status take_clauses(query_steps *out, const char *text, bool is_sorted, partread_error *err)
{
    word_reader reader = reader_start(
        (quoted_text){"the query's", arena_text(&out->memory, text, strlen(text))}, &out->memory);

    if (is_sorted)
        reader_fail(&reader, 0, "this cannot go together with ORDER BY");
    if (reader_take(&reader, "cluster")) {
        word_reader again = reader;
        add_clause(out, &again, STEP_REPARTITION, false);
        add_clause(out, &reader, STEP_SORT, false);
    } else {
        if (reader_take(&reader, "distribute"))
            add_clause(out, &reader, STEP_REPARTITION, false);
        if (reader_take(&reader, "sort"))
            add_clause(out, &reader, STEP_SORT, true);
    }
    while (reader_take(&reader, ";"))
        continue;
    if (reader.kind != LEXEME_END)
        reader_fail(&reader, reader.start,
                    "the query must end with CLUSTER BY, or with DISTRIBUTE BY and then SORT BY; only SORT "
                    "BY takes DESC");
    return reader_finish(&reader, err);
}

partread_status hints_take(const sql_dialect *dialect, const char *query, query_steps *out,
                           partread_error *err)
{
    g_autoptr(sql_text) text = NULL;

    out->steps = g_ptr_array_new_with_free_func((GDestroyNotify)step_free);
    TRY(sql_lex(dialect, query, &text, err));
    const uint32_t select = find_word(text, 0, "select", NULL);
    uint32_t clause = find_word(text, 0, "distribute cluster sort", "by");
    /* Before a LIMIT they choose rows, which only a server that knows them can do. */
    clause =
        find_word(text, clause, "limit", NULL) < text->count || clause <= select + 1 ? text->count : clause;
    const bool is_sorted = find_word(text, 0, "order", "by") < clause;
    const char *const end = query + (clause < text->count ? token_at(text, clause)->start : strlen(query)),
                      *at = query;
    g_autoptr(GString) rest = g_string_new(NULL);

    if (select + 1 < text->count) {
        g_string_append_len(rest, query, token_at(text, select)->end);
        at = query + token_at(text, select + 1)->start;
        TRY(take_hints(out, query + token_at(text, select)->end, at, is_sorted, rest, err));
    }
    out->query = g_strdup(g_string_append_len(rest, at, end - at)->str);
    return clause < text->count ? take_clauses(out, end, is_sorted, err) : PARTREAD_OK;
}

typedef struct {
    const sql_dialect *dialect;
    column_list result;
    const step *step;
    GHashTable *seen;
    GString *list;
} search;

static bool note_column(expression *column, void *context)
{
    const search *found = context;
    size_t ignored = 0;

    if (columns_match(found->result, column->name, &ignored) > 0 ||
        !g_hash_table_add(found->seen, g_ascii_strdown(column->name, -1)))
        return true;
    const bool is_bare =
        reader_is_plain_name(column->name) && strchr("\"`", found->step->source.text[column->at]) == NULL;
    g_autofree char *name =
        is_bare ? g_strdup(column->name) : dialect_quote_name(found->dialect, column->name);
    g_string_append_printf(found->list, ", %s", name);
    return true;
}

static void note_columns(expression **tree, void *context)
{
    expression_columns(*tree, note_column, context);
}

partread_status hints_add_columns(const sql_dialect *dialect, query_steps *hints, column_list result,
                                  bool *is_changed, partread_error *err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(sql_text) text = NULL;

    *is_changed = false;
    for (guint i = 0; i < hints->steps->len; i++) {
        /* The columns that are added here have no position. */
        TRY(step_check_positions(hints->steps->pdata[i], result.count, err));
        step_expressions(hints->steps->pdata[i], note_columns,
                         &(search){dialect, result, hints->steps->pdata[i], seen, list});
    }
    TRY(sql_lex(dialect, hints->query, &text, err));
    const uint32_t select = find_word(text, 0, "select", NULL);
    uint32_t from = find_word(text, select, "from", NULL);
    while (from < text->count && token_is(text, from - 1, "distinct"))
        from = find_word(text, from + 1, "from", NULL);
    /* There another column could change the rows, so it stays unknown. */
    if (list->len == 0 || from == text->count || token_is(text, select + 1, "distinct distinctrow unique") ||
        find_word(text, 0, "union except intersect minus", NULL) < text->count)
        return PARTREAD_OK;

    const uint32_t place = token_at(text, from - 1)->end;
    g_autofree char *earlier = hints->query;
    hints->query = g_strdup_printf("%.*s%s %s", (int)place, earlier, list->str, earlier + place);
    *is_changed = true;
    return PARTREAD_OK;
}

void hints_clear(query_steps *hints)
{
    g_free(hints->query);
    g_clear_pointer(&hints->steps, g_ptr_array_unref);
    arena_clear(&hints->memory);
}
