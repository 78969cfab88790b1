#include "plan/sql/groups.h"

bool item_is_grouping(const sql_text *text, const sql_block *block, const sql_item *item)
{
    g_autoptr(GArray) entries = expr_list(text, block->group_by);
    sql_ref own, ref;
    const bool is_ref = expr_as_ref(text, item->expr, &own);

    for (guint i = 0; i < entries->len; i++) {
        sql_span entry = SPAN_AT(entries, i);
        if (token_is(text, entry.end - 1, "rollup"))
            entry.end -= 2;
        const sql_item *numbered = block_item_at(block, expr_as_position(text, entry));
        if (numbered != NULL)
            entry = numbered->expr;
        if (expr_equal(text, entry, item->expr))
            return true;
        if (expr_as_ref(text, entry, &ref) && (dialect_same_name(text->dialect, ref.name, item->alias) ||
                                               (is_ref && block_same_column(text, block, ref, own))))
            return true;
    }
    return false;
}

bool item_is_ungrouped(const sql_text *text, const sql_block *block, const sql_item *item)
{
    if (!dialect_has(text->dialect, TRAIT_LOOSE_GROUPS) || item_is_grouping(text, block, item))
        return false;
    for (uint32_t i = item->expr.begin; i < item->expr.end; i = token_next_in_scope(text, i)) {
        if (token_at(text, i)->is_aggregate && call_over(text, i) == 0) {
            i = token_at(text, i + 1)->last;
            i = token_is(text, i + 1, "filter") ? token_at(text, i + 2)->last : i;
        } else if (token_starts_column(text, item->expr, i)) {
            const sql_item column = {.expr = {i, name_end(text, i)}, .position = -1};
            if (!item_is_grouping(text, block, &column))
                return true;
        }
    }
    return item->is_star;
}

static bool has_arbitrary_call(const sql_text *text, sql_span span)
{
    for (uint32_t i = span.begin; i < span.end; i = token_next_in_scope(text, i))
        if (token_at(text, i)->is_arbitrary && token_at(text, i)->is_aggregate && call_over(text, i) == 0)
            return true;
    return false;
}

bool block_has_arbitrary_value(const sql_text *text, const sql_block *block)
{
    for (guint i = 0; i < block->items->len; i++)
        if (item_is_ungrouped(text, block, ITEM_AT(block, i)))
            return true;
    return has_arbitrary_call(text, block->span) || has_arbitrary_call(text, block->query->order_by);
}
