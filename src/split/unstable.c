/* unstable.c - refuse a key whose value could differ from one connection to the next.
 *
 * string_agg depends on the order of its rows, a sum of floats does in its last digits, and MySQL
 * and SQLite take an ungrouped column from any row of the group. As plain output such a value is
 * harmless, but as the key it could put a row into two slices or none. It is followed by name,
 * which errs on the side of one slice. */
#include "split/planning.h"

enum { MAX_ROUNDS = 32 };

typedef struct {
    const planner *p;
    bool key_is_float;
    GHashTable *names; /* of the unstable columns, in lower case */
} taint;

static bool is_tainted(const taint *t, const char *name)
{
    g_autofree char *lower = name != NULL ? g_ascii_strdown(name, -1) : NULL;
    return lower != NULL && g_hash_table_contains(t->names, lower);
}

static void add_taint(const taint *t, const char *name)
{
    if (name != NULL)
        g_hash_table_add(t->names, g_ascii_strdown(name, -1));
}

static bool is_grouping(const sql_text *text, const sql_block *block, const sql_item *item)
{
    g_autoptr(GArray) entries = expr_list(text, block->group_by);
    sql_ref own, ref;
    const bool is_ref = expr_as_ref(text, item->expr, &own);

    for (guint i = 0; i < entries->len; i++) {
        sql_span entry = SPAN_AT(entries, i);
        if (token_is(text, entry.end - 1, "rollup"))
            entry.end -= 2;
        if (expr_equal(text, entry, item->expr) ||
            (item->position >= 0 && expr_as_position(text, entry) == item->position))
            return true;
        if (expr_as_ref(text, entry, &ref) && (dialect_same_name(text->dialect, ref.name, item->alias) ||
                                               (is_ref && block_same_column(text, block, ref, own))))
            return true;
    }
    return false;
}

static bool item_is_unstable(const taint *t, const sql_tree *tree, const sql_block *block,
                             const sql_item *item, bool is_grouped)
{
    const sql_text *text = tree->text;
    const char *stable =
        t->key_is_float
            ? "count min max"
            : "count min max sum avg total bool_and bool_or every bit_and bit_or bit_xor rank dense_rank";
    bool has_aggregate = false, has_column = false;

    for (uint32_t i = item->expr.begin; i < item->expr.end; i++) {
        const bool is_aggregate =
            token_at(text, i)->is_aggregate || (token_spells(text, i, "any_value") && token_is_call(text, i));
        const bool is_column = token_is_name(text, i) && !token_is_symbol(text, i + 1, "(.");
        if ((is_aggregate && !token_spells(text, i, stable)) ||
            (is_column && is_tainted(t, token_name(text, i))))
            return true;
        has_aggregate = has_aggregate || is_aggregate;
        has_column = has_column || is_column;
    }
    return is_grouped && has_column && !has_aggregate && dialect_has(text->dialect, TRAIT_LOOSE_GROUPS) &&
           !is_grouping(text, block, item);
}

static void taint_list(const taint *t, const sql_text *text, sql_span list)
{
    for (uint32_t i = list.begin; i < list.end; i++)
        if (token_is_name(text, i))
            add_taint(t, token_name(text, i));
}

/* The item's value also goes by the first branch's name for it, and by any list that renames it. */
static void spread(const taint *t, const sql_tree *tree, const sql_block *block, const sql_item *item)
{
    const sql_item *first = block_item_at(query_first_block(block->query), item->position);

    add_taint(t, item_name(tree->text, item));
    if (first != NULL)
        add_taint(t, item_name(tree->text, first));
    if (item->alias == NULL && token_is_call(tree->text, item->expr.begin))
        add_taint(t, token_name(tree->text, item->expr.begin));
    for (guint b = 0; b < tree->blocks->len; b++) {
        const sql_block *reader = tree->blocks->pdata[b];
        for (guint s = 0; s < reader->sources->len; s++) {
            const sql_source *source = SOURCE_AT(reader, s);
            if (source->query != block->query)
                continue;
            taint_list(t, tree->text, source->columns);
            if (source->cte != NULL)
                taint_list(t, tree->text, source->cte->columns);
        }
    }
}

/* One round over a tree. Returns whether the key's own column in the result is unstable. */
static bool taint_tree(const taint *t, const sql_tree *tree, int32_t key_position)
{
    bool key_is_unstable = false;

    for (guint b = 0; b < tree->blocks->len; b++) {
        const sql_block *block = tree->blocks->pdata[b];
        const bool is_grouped = block_is_grouped(tree, block);
        const bool is_result = tree == t->p->tree && block->query == tree_result(tree);
        for (guint i = 0; i < block->items->len; i++) {
            const sql_item *item = ITEM_AT(block, i);
            if (item->is_star || !item_is_unstable(t, tree, block, item, is_grouped))
                continue;
            if (is_result && key_position >= 0)
                key_is_unstable = key_is_unstable || item->position == key_position ||
                                  (item->position < 0 && item_name(tree->text, item) == NULL);
            if (!is_result || item->position < 0)
                spread(t, tree, block, item);
        }
    }
    return key_is_unstable;
}

/* A key that is added to the result's select list, or that stands beside a placeholder. */
static bool added_key_is_unstable(const taint *t, const split_key *key)
{
    const planner *p = t->p;
    const sql_block *block = query_first_block(tree_result(p->tree));
    const bool is_grouped = block_is_grouped(p->tree, block);

    if (!span_is_empty(key->expr))
        return item_is_unstable(t, p->tree, block, &(sql_item){.expr = key->expr, .position = -1},
                                is_grouped);
    if (key->position >= 0 || !is_grouped || p->select->slots->len > 0)
        return false;
    g_autoptr(GArray) entries = expr_list(p->tree->text, block->group_by);
    for (guint i = 0; i < entries->len; i++) {
        sql_ref ref;
        if (expr_as_ref(p->tree->text, SPAN_AT(entries, i), &ref) &&
            block_same_column(p->tree->text, block, ref, key->ref))
            return false;
    }
    return true;
}

const char *unstable_problem(const planner *p, const split_key *key)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const taint t = {p, key->column.kind == PARTREAD_KIND_FLOAT, names};
    bool is_unstable = false, is_settled = false;

    if (!p->catalog->combines_rows)
        return NULL;
    for (size_t round = 0; round < MAX_ROUNDS && !is_settled; round++) {
        const guint before = g_hash_table_size(names);
        for (guint d = p->catalog->documents->len; d-- > 0;) {
            const document *doc = p->catalog->documents->pdata[d];
            if (doc->tree != NULL)
                is_unstable = taint_tree(&t, doc->tree, key->position) || is_unstable;
        }
        is_settled = g_hash_table_size(names) == before;
    }
    if (is_settled && !is_unstable && !is_tainted(&t, key->name) && !added_key_is_unstable(&t, key))
        return NULL;
    return keep(
        p, "the value of %s depends on the order in which rows are grouped, so slices could disagree on it",
        key->name);
}
