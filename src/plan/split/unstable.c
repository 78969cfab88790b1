/* unstable.c - refuse a key whose value could differ from one connection to the next.
 *
 * string_agg depends on the order of its rows, a sum of floats does in its last digits, and MySQL
 * and SQLite take an ungrouped column from any row of the group. Any of a group's equal values can stand for
 * it, so 1.0 or 1.00 decides its text. As plain output such a value is harmless, but as the key it could put
 * a row into two slices or none. It is followed by name, which errs on the side of one slice. */
#include "plan/split/state.h"
#include "plan/sql/groups.h"

enum { MAX_ROUNDS = 32 };

/* These give equal results for equal values, however those are spelt. */
static const char value_functions[] = "cast coalesce ifnull nullif if greatest least abs sign round floor "
                                      "ceil ceiling trunc truncate mod extract";
static const char value_types[] =
    "smallint int integer int2 int4 int8 bigint signed unsigned numeric decimal real "
    "float float4 float8 double date datetime timestamp timestamptz";

typedef struct {
    const planner *p;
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

static bool shows_spelling(const sql_text *text, sql_span expr)
{
    for (uint32_t i = expr.begin; i < expr.end; i = token_next_in_scope(text, i)) {
        const bool is_type = token_is(text, i - 1, "as") ||
                             (token_is_symbol(text, i - 1, ":") && token_is_symbol(text, i - 2, ":"));
        if (token_at(text, i)->is_aggregate || (token_is_call(text, i) && call_over(text, i) != 0))
            i = token_at(text, i + 1)->last;
        else if (is_type ? !token_spells(text, i, value_types)
                         : token_is_symbol(text, i, "|") || token_is(text, i, "collate binary") ||
                               (token_is_call(text, i) && !token_spells(text, i, value_functions) &&
                                !token_spells(text, i, dialect_words(text->dialect, "harmless"))))
            return true;
    }
    return false;
}

/* Whether the item's inputs may stand for groups. */
static bool sees_groups(const planner *p, const sql_text *text, const sql_block *block, const sql_item *item,
                        bool is_grouped)
{
    if (is_grouped)
        return !item_is_grouping(text, block, item);
    for (guint s = 0; p->catalog->combines_rows && s < block->sources->len; s++) {
        const partread_relation *table = catalog_relation(p->catalog, SOURCE_AT(block, s));
        if (table == NULL || table->is_view)
            return true;
    }
    return false;
}

static bool item_is_unstable(const taint *t, const sql_tree *tree, const sql_block *block,
                             const sql_item *item, bool is_grouped)
{
    const sql_text *text = tree->text;

    for (uint32_t i = item->expr.begin; i < item->expr.end; i++) {
        const bool is_column = token_is_name(text, i) && !token_is_symbol(text, i + 1, "(.");
        if (token_at(text, i)->is_arbitrary || (is_column && is_tainted(t, token_name(text, i))))
            return true;
    }
    return (is_grouped && item_is_ungrouped(text, block, item)) ||
           (shows_spelling(text, item->expr) && sees_groups(t->p, text, block, item, is_grouped));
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
    /* PostgreSQL names a column after a function in it, also under a cast or in a subquery. */
    for (uint32_t i = item->expr.begin; item_name(tree->text, item) == NULL && i < item->expr.end; i++)
        if (token_is_name(tree->text, i) || token_is(tree->text, i, "array case row"))
            add_taint(t, token_name(tree->text, i));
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
    const taint t = {p, names};
    bool is_unstable = false, is_settled = false;

    for (size_t round = 0; round < MAX_ROUNDS && !is_settled; round++) {
        const guint before = g_hash_table_size(names);
        for (guint d = p->catalog->documents->len; d-- > 0;) {
            const document *doc = p->catalog->documents->pdata[d];
            if (doc->tree != NULL && !document_is_function(doc))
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
