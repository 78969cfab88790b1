#include "sql/order.h"

const sql_block *tree_extensible_block(const sql_tree *tree)
{
    const sql_query *query = tree_result(tree);
    const sql_block *block = query->blocks->pdata[0];

    return query->blocks->len == 1 && block->items->len > 0 && !block->is_distinct ? block : NULL;
}

static sort_term read_term(const sql_text *text, sql_span span)
{
    sort_term term = {.position = -1, .expr = span};
    const bool places_nulls = token_is(text, span.end - 2, "nulls") && span.end - span.begin > 2;

    if (places_nulls)
        term.expr.end -= 2;
    if (token_is(text, term.expr.end - 1, "asc desc"))
        term.is_descending = token_is(text, --term.expr.end, "desc");
    term.direction = (sql_span){term.expr.end, span.end};
    term.nulls_last = places_nulls ? token_is(text, span.end - 1, "last")
                                   : dialect_has(text->dialect, TRAIT_NULLS_SORT_LAST) != term.is_descending;
    return term;
}

/* -1 if no column has the name, -2 if several do. */
static int32_t position_of_name(const sql_text *text, const char *name, const partread_column *columns,
                                size_t count)
{
    int32_t position = -1;

    for (size_t i = 0; i < count; i++)
        if (dialect_same_name(text->dialect, columns[i].name, name))
            position = position == -1 ? (int32_t)i : -2;
    return position;
}

static int32_t position_of_expr(const sql_text *text, const sql_block *block, sql_span expr)
{
    sql_ref ref, other;
    const bool is_ref = expr_as_ref(text, expr, &ref);

    for (guint i = 0; i < block->items->len; i++) {
        const sql_item *item = ITEM_AT(block, i);
        if (expr_equal(text, expr, item->expr) ||
            (is_ref && expr_as_ref(text, item->expr, &other) && block_same_column(text, block, ref, other)))
            return item->position;
    }
    return -1;
}

/* Whether the expression could mean something else in the select list than it does in ORDER BY. */
static bool depends_on_place(const sql_text *text, const sql_block *block, sql_span expr)
{
    bool has_name = false;

    for (uint32_t i = expr.begin; i < expr.end; i++) {
        sql_ref ref;
        if (token_is(text, i, "using") || (token_is(text, i, "collate") && !has_name))
            return true;
        has_name = has_name || token_is_name(text, i);
        if (!dialect_has(text->dialect, TRAIT_ALIASES_IN_EXPRESSIONS) || !token_is_name(text, i) ||
            token_is_symbol(text, i - 1, ".") || token_is_symbol(text, i + 1, ".("))
            continue;
        const sql_item *item = block_item_aliased(text, block, token_name(text, i));
        if (item != NULL &&
            !(expr_as_ref(text, item->expr, &ref) && dialect_same_name(text->dialect, ref.name, item->alias)))
            return true;
    }
    return !has_name;
}

static bool resolve_term(const sql_tree *tree, sort_term *term, const partread_column *columns, size_t count)
{
    const sql_text *text = tree->text;
    const sql_block *block = query_first_block(tree_result(tree));
    sql_ref ref;

    term->position = expr_as_position(text, term->expr);
    if (term->position == -1 && expr_as_ref(text, term->expr, &ref) && ref.qualifier == NULL)
        term->position = position_of_name(text, ref.name, columns, count);
    if (term->position != -1)
        return term->position >= 0 && (size_t)term->position < count;
    if (depends_on_place(text, block, term->expr))
        return false;
    term->position = position_of_expr(text, block, term->expr);
    return term->position >= 0 || tree_extensible_block(tree) != NULL;
}

GArray *order_resolve(const sql_tree *tree, const partread_column *columns, size_t count)
{
    g_autoptr(GArray) spans = expr_list(tree->text, tree_result(tree)->order_by);
    g_autoptr(GArray) terms = g_array_new(FALSE, FALSE, sizeof(sort_term));

    for (guint i = 0; i < spans->len; i++) {
        sort_term term = read_term(tree->text, SPAN_AT(spans, i));
        if (!resolve_term(tree, &term, columns, count))
            return NULL;
        g_array_append_val(terms, term);
    }
    return g_steal_pointer(&terms);
}
