#include "seconds.h"

#include "outputs.h"

enum { MOST_NESTED_VIEWS = 8 };

/* Nothing is written into the text before the end, since parts of it go to the server on the way. */
typedef struct {
    const seconds_request *request;
    sql_text *text;
    sql_tree *tree;
    output_finder *finder;
    GHashTable *edits; /* sql_token -> GString that takes its place */
    GHashTable *views; /* the same, for only putting definitions in the place of views */
    uint32_t added;    /* columns so far, which numbers their names */
    bool has_any;
} rewriter;

static void free_string(void *text)
{
    g_string_free(text, TRUE);
}

static void rewriter_clear(rewriter *r)
{
    g_clear_pointer(&r->finder, output_finder_free);
    g_clear_pointer(&r->edits, g_hash_table_unref);
    g_clear_pointer(&r->views, g_hash_table_unref);
    g_clear_pointer(&r->tree, sql_tree_free);
    g_clear_pointer(&r->text, sql_text_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rewriter, rewriter_clear)

static GString *edit_at(const rewriter *r, GHashTable *edits, uint32_t i)
{
    const sql_token *token = token_at(r->text, i);
    GString *edit = g_hash_table_lookup(edits, token);

    if (edit == NULL) {
        edit = g_string_new_len(r->text->source + token->start, token->end - token->start);
        g_hash_table_insert(edits, (void *)token, edit);
    }
    return edit;
}

/* Empties the span, and returns the place for its new text. */
static GString *replace(const rewriter *r, GHashTable *edits, sql_span span)
{
    for (uint32_t i = span.begin; i < span.end; i++)
        g_string_truncate(edit_at(r, edits, i), 0);
    return g_string_append_c(edit_at(r, edits, span.begin), ' ');
}

static char *render(const rewriter *r, GHashTable *edits)
{
    GString *sql = g_string_new(NULL);
    uint32_t done = 0;

    for (uint32_t i = 0; i < r->text->count; i++) {
        const sql_token *token = token_at(r->text, i);
        const GString *edit = g_hash_table_lookup(edits, token);
        if (edit == NULL)
            continue;
        g_string_append(g_string_append_len(sql, r->text->source + done, token->start - done), edit->str);
        done = token->end;
    }
    return g_string_free(g_string_append(sql, r->text->source + done), FALSE);
}

/* A star would show the columns that a source gains. This must come before the list is added to. */
static void spell_out_stars(const rewriter *r, const sql_block *block, const GArray *outputs)
{
    const sql_item *star = NULL;
    GString *list = NULL;

    for (guint i = 0; i < outputs->len; i++) {
        const select_output *output = &g_array_index(outputs, select_output, i);
        if (!output->item->is_star)
            continue;
        if (output->item == star) {
            g_string_append_printf(list, ", %s", output->sql);
            continue;
        }
        star = output->item;
        const uint32_t last = star->expr.end - 1;
        uint32_t first = last;
        while (first > block->select_list.begin && token_is_symbol(r->text, first - 1, "."))
            first -= 2;
        list = g_string_append(replace(r, r->edits, (sql_span){first, last + 1}), output->sql);
    }
}

static bool is_repeatable(const rewriter *r, sql_span expr)
{
    for (uint32_t i = expr.begin; i < expr.end; i++)
        if (r->text->source[token_at(r->text, i)->start] == '@' ||
            token_spells(r->text, i, dialect_words(r->text->dialect, "volatile")))
            return false;
    return true;
}

static char *seconds_of(rewriter *r, const char *value)
{
    r->has_any = true;
    return template_fill(dialect_template(r->text->dialect, "zone.seconds"), "value", value, NULL);
}

static bool have_same_names(const GPtrArray *a, const GPtrArray *b)
{
    bool is_same = a != NULL && b != NULL && a->len == b->len;

    for (guint i = 0; is_same && i < a->len; i++)
        is_same = strcmp(a->pdata[i], b->pdata[i]) == 0;
    return is_same;
}

static bool is_date(const sql_text *text, uint32_t i)
{
    return token_at(text, i)->type == TOKEN_STRING &&
           g_regex_match_simple("^\\d{4}-\\d\\d-\\d\\d( [\\d:.]+)?\\z", token_name(text, i), G_REGEX_RAW, 0);
}

/* A view has its own collation, database, user and algorithm, and the catalog garbles some characters. None
 * of that touches columns, numbers, dates and their comparisons. The server quotes every name. */
static bool can_stand_for_view(const sql_dialect *dialect, const char *definition)
{
    static const char words[] = "select as from join left straight_join on where and or not is null true "
                                "false in between union all";
    g_autoptr(sql_text) text = NULL;
    partread_error ignored;

    if (definition == NULL || !g_str_is_ascii(definition) || strpbrk(definition, "\\?") != NULL ||
        sql_lex(dialect, definition, &text, &ignored) != PARTREAD_OK)
        return false;
    for (uint32_t i = 0; i < text->count; i++) {
        const token_type type = token_at(text, i)->type;
        const bool is_name = type == TOKEN_QUOTED && !token_is_symbol(text, i + 1, "(");
        if (!is_name && type != TOKEN_NUMBER && !is_date(text, i) && !token_is(text, i, words) &&
            !token_is_symbol(text, i, ".,()<=>+-*"))
            return false;
    }
    return true;
}

static void open_view(const rewriter *r, const sql_block *block, const sql_source *source,
                      const char *definition)
{
    const uint32_t next = source->table.end;
    const bool has_alias =
        token_is(r->text, next, "as") ||
        (token_is_name(r->text, next) && strcmp(token_name(r->text, next), source->alias) == 0);

    if (can_stand_for_view(r->text->dialect, definition) &&
        have_same_names(names_of_statement(r->finder, definition), names_of_source(r->finder, block, source)))
        g_string_append_printf(replace(r, r->views, source->table), "(%s) %s", definition,
                               has_alias ? "" : column_as_sql(r->finder, (sql_ref){NULL, source->alias}));
}

static char *seconds_from_table(rewriter *r, const sql_block *block, const sql_source *source,
                                const select_output *output)
{
    const inquiry *server = r->request->server;
    g_autofree char *name = sql_render(r->text, source->table);
    const partread_relation *table = NULL;
    partread_error err;

    if (server->relation(server->conn, name, &table, &err) != PARTREAD_OK) {
        if (err.status != PARTREAD_ERR_INPUT)
            r->finder->failure = err;
        return NULL;
    }
    if (table != NULL && table->is_view)
        open_view(r, block, source, table->definition);
    return table != NULL && !table->is_view ? seconds_of(r, output->sql) : NULL;
}

static size_t count_readers(const sql_tree *tree, const sql_query *query)
{
    size_t count = 0;

    for (guint i = 0; i < tree->blocks->len; i++) {
        const sql_block *block = tree->blocks->pdata[i];
        for (guint n = 0; n < block->sources->len; n++)
            count += SOURCE_AT(block, n)->query == query;
    }
    return count;
}

/* Whether each branch can take another column and still give the same rows. */
static bool can_grow(const rewriter *r, const sql_query *query, size_t width)
{
    if (query->is_recursive || (r->request->loses_instants && query->compares_rows))
        return false;
    for (guint i = 0; i < query->blocks->len; i++) {
        const sql_block *block = query->blocks->pdata[i];
        const GArray *outputs = block->nested == NULL ? outputs_of_block(r->finder, block) : NULL;
        if (block->nested != NULL ? !can_grow(r, block->nested, width)
                                  : outputs == NULL || outputs->len != width)
            return false;
    }
    return true;
}

static void grow(rewriter *r, const sql_query *query, size_t place, const char *name);

static char *seconds_from_query(rewriter *r, const sql_block *block, const sql_source *source,
                                const select_output *output)
{
    const int32_t place = place_in_source(r->finder, block, source, output->column.name);
    const sql_span renames =
        span_is_empty(source->columns) && source->cte != NULL ? source->cte->columns : source->columns;
    g_autofree char *name = g_strdup_printf("partread_seconds_%u", ++r->added);

    if (place < 0 || count_readers(r->tree, source->query) != 1 ||
        !can_grow(r, source->query, names_of_source(r->finder, block, source)->len))
        return NULL;
    grow(r, source->query, (size_t)place, name);
    if (!span_is_empty(renames))
        g_string_append_printf(edit_at(r, r->edits, renames.end - 1), ", %s", name);
    return g_strdup(column_as_sql(r->finder, (sql_ref){source->alias, name}));
}

/* SQL for the output's seconds, or NULL. */
static char *seconds_in_block(rewriter *r, const sql_block *block, const select_output *output)
{
    /* ROLLUP works an expression out from a copy of the group's local time, or from another row. */
    if (r->request->loses_instants && block->has_grouping_sets)
        return NULL;
    if (!r->request->loses_instants)
        return output->column.name != NULL || is_repeatable(r, output->item->expr)
                   ? seconds_of(r, output->sql)
                   : NULL;
    /* To such a server the two instants are one value, and their seconds are not. */
    const sql_source *source = output->column.name != NULL && !block->is_distinct
                                   ? source_of_column(r->finder, block, output->column)
                                   : NULL;
    if (source != NULL && source->query != NULL)
        return seconds_from_query(r, block, source, output);
    return source != NULL && !span_is_empty(source->table) ? seconds_from_table(r, block, source, output)
                                                           : NULL;
}

static bool has_query_as_source(const sql_block *block)
{
    for (guint i = 0; i < block->sources->len; i++)
        if (SOURCE_AT(block, i)->query != NULL)
            return true;
    return false;
}

static void grow(rewriter *r, const sql_query *query, size_t place, const char *name)
{
    for (guint i = 0; i < query->blocks->len; i++) {
        const sql_block *block = query->blocks->pdata[i];
        if (block->nested != NULL) {
            grow(r, block->nested, place, name);
            continue;
        }
        const GArray *outputs = outputs_of_block(r->finder, block);
        const uint32_t last = block->select_list.end - 1;
        if (r->request->loses_instants && has_query_as_source(block) &&
            !g_hash_table_contains(r->edits, token_at(r->text, last)))
            spell_out_stars(r, block, outputs);
        g_autofree char *seconds = seconds_in_block(r, block, &g_array_index(outputs, select_output, place));
        g_string_append_printf(edit_at(r, r->edits, last), ", %s AS %s ", seconds != NULL ? seconds : "NULL",
                               name);
    }
}

static bool rewrite(rewriter *r, const char *sql)
{
    const seconds_request *request = r->request;
    partread_error ignored;

    if (sql_lex(request->server->dialect, sql, &r->text, &ignored) != PARTREAD_OK)
        return false;
    r->tree =
        sql_parse(r->text, (sql_span){0, r->text->count - token_is_symbol(r->text, r->text->count - 1, ";")});
    if (r->tree == NULL)
        return false;
    r->finder = output_finder_new(request->server, r->text);
    r->edits = g_hash_table_new_full(NULL, NULL, NULL, free_string);
    r->views = g_hash_table_new_full(NULL, NULL, NULL, free_string);

    const bool is_possible = can_grow(r, r->tree->root, request->width);
    for (guint i = 0; is_possible && i < request->places->len; i++) {
        g_autofree char *name = g_strdup_printf("partread_seconds_%u", ++r->added);
        grow(r, r->tree->root, g_array_index(request->places, size_t, i), name);
    }
    return true;
}

/* The edited text, if the server takes it and finds that many columns. */
static char *accepted(const rewriter *r, GHashTable *edits, size_t width)
{
    g_autofree char *sql = render(r, edits);
    const GPtrArray *names = names_of_statement(r->finder, sql);

    return names != NULL && names->len == width ? g_steal_pointer(&sql) : NULL;
}

static partread_status add_at_depth(const seconds_request *request, const char *sql, uint32_t depth,
                                    char **out, partread_error *err)
{
    g_auto(rewriter) r = {.request = request};

    if (!rewrite(&r, sql))
        return PARTREAD_OK;

    g_autofree char *opened = g_hash_table_size(r.views) > 0 && depth < MOST_NESTED_VIEWS
                                  ? accepted(&r, r.views, request->width)
                                  : NULL;
    if (opened != NULL)
        TRY(add_at_depth(request, opened, depth + 1, out, err));
    if (*out == NULL && r.has_any)
        *out = accepted(&r, r.edits, request->width + request->places->len);
    return r.finder->failure.status != PARTREAD_OK ? (*err = r.finder->failure).status : PARTREAD_OK;
}

partread_status seconds_add(const seconds_request *request, const char *sql, char **out, partread_error *err)
{
    return dialect_template(request->server->dialect, "zone.seconds") != NULL
               ? add_at_depth(request, sql, 0, out, err)
               : PARTREAD_OK;
}
