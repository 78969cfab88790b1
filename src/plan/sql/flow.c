#include "plan/sql/flow.h"

/* CTEs can chain without nesting, so the limit on brackets does not bound the recursion. */
enum { MAX_DEPTH = 500 };

struct sql_flow {
    const sql_tree *tree;
    const flow_seed *seeds;
    size_t seed_count;
    const flow_oracle *oracle;
    GHashTable *keys;    /* split block to the array of sql_ref that name the key in it */
    GHashTable *outputs; /* visited query to its array of flow_output, or to NULL if it is not split */
    size_t depth;
    const char *problem;
};

static GArray *trace_query(sql_flow *flow, const sql_query *query);

static void object(sql_flow *flow, const char *problem)
{
    if (flow->problem == NULL)
        flow->problem = problem;
}

static void free_array(void *array)
{
    if (array != NULL)
        g_array_unref(array);
}

bool flow_is_key(const sql_flow *flow, const sql_block *block, sql_ref ref)
{
    const GArray *keys = g_hash_table_lookup(flow->keys, block);

    for (guint i = 0; keys != NULL && i < keys->len; i++)
        if (block_same_column(flow->tree->text, block, ref, g_array_index(keys, sql_ref, i)))
            return true;
    return false;
}

static bool expr_is_key(const sql_flow *flow, const sql_block *block, sql_span expr)
{
    sql_ref ref;
    return expr_as_ref(flow->tree->text, expr, &ref) && flow_is_key(flow, block, ref);
}

/* In GROUP BY and DISTINCT ON an entry can also be a position or an alias. */
static bool entry_is_key(const sql_flow *flow, const sql_block *block, sql_span entry, bool takes_outputs)
{
    const sql_text *text = flow->tree->text;
    const sql_item *item = block_item_at(block, expr_as_position(text, entry));
    sql_ref ref;

    if (takes_outputs && item != NULL)
        return expr_is_key(flow, block, item->expr);
    if (!expr_as_ref(text, entry, &ref))
        return false;
    item = ref.qualifier == NULL ? block_item_aliased(text, block, ref.name) : NULL;
    if (item == NULL)
        return flow_is_key(flow, block, ref);
    return expr_is_key(flow, block, item->expr) &&
           (flow_is_key(flow, block, ref) ||
            !flow->oracle->has_column(flow->oracle->context, text, block, ref.name));
}

static bool list_has_key(const sql_flow *flow, const sql_block *block, sql_span list, bool takes_outputs)
{
    g_autoptr(GArray) entries = expr_list(flow->tree->text, list);

    for (guint i = 0; i < entries->len; i++)
        if (entry_is_key(flow, block, SPAN_AT(entries, i), takes_outputs))
            return true;
    return false;
}

static const char *renamed(const sql_text *text, sql_span columns, flow_output output)
{
    g_autoptr(GArray) names = expr_list(text, columns);

    if (names->len == 0 || output.position >= (int32_t)names->len)
        return output.name;
    return output.position < 0 ? NULL : token_name(text, SPAN_AT(names, (guint)output.position).begin);
}

static void add_source_keys(const sql_text *text, const sql_source *source, const GArray *outputs,
                            GArray *keys)
{
    for (guint i = 0; i < outputs->len; i++) {
        flow_output output = g_array_index(outputs, flow_output, i);
        if (source->cte != NULL)
            output.name = renamed(text, source->cte->columns, output);
        /* No qualifier that a query can write matches a source without an alias. */
        const sql_ref key = {source->alias != NULL ? source->alias : "",
                             renamed(text, source->columns, output)};
        if (key.name != NULL)
            g_array_append_val(keys, key);
    }
}

/* Collects the names of the key among the block's input. False if no split reaches the block. */
static bool find_keys(sql_flow *flow, const sql_block *block, GArray *keys)
{
    bool is_split = false;

    for (size_t i = 0; i < flow->seed_count; i++) {
        const flow_seed *seed = &flow->seeds[i];
        if (seed->block != block)
            continue;
        if (is_split &&
            !block_same_column(flow->tree->text, block, seed->key, g_array_index(keys, sql_ref, 0)))
            object(flow, "used with two different columns");
        g_array_append_val(keys, seed->key);
        is_split = true;
    }
    for (guint i = 0; i < block->sources->len; i++) {
        const sql_source *source = SOURCE_AT(block, i);
        const GArray *outputs = source->query != NULL ? trace_query(flow, source->query) : NULL;
        if (outputs == NULL)
            continue;
        if (source->is_nullable)
            object(flow, "on the nullable side of an outer join");
        if (source->is_lateral)
            object(flow, "in a LATERAL subquery");
        if (is_split)
            object(flow, "applied to more than one part of a FROM clause");
        add_source_keys(flow->tree->text, source, outputs, keys);
        is_split = true;
    }
    return is_split;
}

static void add_star_outputs(const sql_text *text, const sql_block *block, const sql_item *star,
                             const GArray *keys, GArray *outputs)
{
    const bool is_qualified = star->expr.end - star->expr.begin >= 3;

    for (guint i = 0; i < keys->len; i++) {
        const sql_ref key = g_array_index(keys, sql_ref, i);
        const flow_output output = {key.name, -1};
        /* With several sources, the name alone could be another source's column. */
        if (block->sources->len == 1 ||
            (is_qualified &&
             dialect_same_name(text->dialect, key.qualifier, token_name(text, star->expr.end - 3))) ||
            (!is_qualified && key.qualifier == NULL))
            g_array_append_val(outputs, output);
    }
}

/* SQLite lets a subquery repeat a name, and the name then means the first such column. */
static bool is_shadowed(const sql_flow *flow, const sql_block *block, guint index, const char *name)
{
    const sql_text *text = flow->tree->text;

    for (guint i = 0; dialect_has(text->dialect, TRAIT_RENAMES_DUPLICATES) && i < index; i++) {
        const sql_item *item = ITEM_AT(block, i);
        if (item->is_star ? block->query != flow->tree->root
                          : dialect_same_name(text->dialect, item_name(text, item), name) &&
                                !expr_is_key(flow, block, item->expr))
            return true;
    }
    return false;
}

static GArray *block_outputs(const sql_flow *flow, const sql_block *block, const GArray *keys)
{
    const sql_text *text = flow->tree->text;
    GArray *outputs = g_array_new(FALSE, FALSE, sizeof(flow_output));

    for (guint i = 0; i < block->items->len; i++) {
        const sql_item *item = ITEM_AT(block, i);
        const flow_output output = {item_name(text, item), item->position};
        const guint known = outputs->len;
        if (item->is_star)
            add_star_outputs(text, block, item, keys, outputs);
        else if (expr_is_key(flow, block, item->expr))
            g_array_append_val(outputs, output);
        for (guint n = known; n < outputs->len; n++)
            if (is_shadowed(flow, block, i, g_array_index(outputs, flow_output, n).name))
                g_array_index(outputs, flow_output, n).name = NULL;
    }
    return outputs;
}

/* Whether the call names columns, and its own SELECT is not known to have any of them. */
static bool reads_only_outer_columns(const sql_flow *flow, uint32_t call)
{
    const sql_text *text = flow->tree->text;
    const sql_block *inner = tree_block_at(flow->tree, call);
    const sql_span arguments = token_inside(text, call + 1);
    bool has_column = false;

    for (uint32_t i = arguments.begin; inner != NULL && i < arguments.end; i++) {
        if (!token_is_name(text, i) || token_is_symbol(text, i + 1, "("))
            continue;
        /* block_is_grouped has judged those with a qualifier. */
        if (token_is_symbol(text, i + 1, ".") ||
            flow->oracle->has_column(flow->oracle->context, text, inner, token_name(text, i)))
            return false;
        has_column = true;
    }
    return has_column;
}

/* In (SELECT max(x) FROM other) the aggregate belongs to this block if other has no x. */
static bool is_aggregated_from_subquery(const sql_flow *flow, const sql_block *block)
{
    const sql_text *text = flow->tree->text;

    for (guint q = 0; q < block->subqueries->len; q++) {
        const sql_span span = ((const sql_query *)block->subqueries->pdata[q])->span;
        for (uint32_t i = span.begin; span_holds(block->select_list, i) && i < span.end; i++)
            if (token_at(text, i)->is_aggregate && call_over(text, i) == 0 &&
                reads_only_outer_columns(flow, i))
                return true;
    }
    return false;
}

/* The block's outputs, to be freed by the caller, or NULL if it is not split. */
static GArray *trace_block(sql_flow *flow, const sql_block *block)
{
    for (guint i = 0; i < block->subqueries->len; i++)
        if (trace_query(flow, block->subqueries->pdata[i]) != NULL)
            object(flow, "in a subquery of an expression");
    if (block->nested != NULL) {
        GArray *nested = trace_query(flow, block->nested);
        return nested != NULL ? g_array_ref(nested) : NULL;
    }

    g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(sql_ref));
    if (!find_keys(flow, block, keys))
        return NULL;
    g_hash_table_insert(flow->keys, (void *)block, g_array_ref(keys));

    if ((block_is_grouped(flow->tree, block) || is_aggregated_from_subquery(flow, block)) &&
        (block->has_grouping_sets || !list_has_key(flow, block, block->group_by, true)))
        object(flow, "below an aggregate that is not grouped by the key");
    g_autoptr(GArray) windows = block_windows(flow->tree->text, block);
    for (guint i = 0; i < windows->len; i++)
        if (!list_has_key(flow, block, g_array_index(windows, sql_window, i).partition_by, false))
            object(flow, "below a window that is not partitioned by the key");

    GArray *outputs = block_outputs(flow, block, keys);
    if ((block->is_distinct && outputs->len == 0) ||
        (!span_is_empty(block->distinct_on) && !list_has_key(flow, block, block->distinct_on, true)))
        object(flow, "below a DISTINCT that does not include the key");
    return outputs;
}

/* A set operation's column holds the key only if it does so in every branch. */
static void keep_common_positions(GArray *outputs, const GArray *branch)
{
    for (guint i = outputs->len; i-- > 0;) {
        const int32_t position = g_array_index(outputs, flow_output, i).position;
        bool is_common = false;
        for (guint j = 0; position >= 0 && j < branch->len; j++)
            is_common = is_common || g_array_index(branch, flow_output, j).position == position;
        if (!is_common)
            g_array_remove_index(outputs, i);
    }
}

static GArray *trace_query(sql_flow *flow, const sql_query *query)
{
    void *known = NULL;
    GArray *outputs = NULL;
    guint split_branches = 0;

    if (g_hash_table_lookup_extended(flow->outputs, query, NULL, &known))
        return known;
    if (flow->depth == MAX_DEPTH) {
        object(flow, "under too long a chain of CTEs");
        return NULL;
    }
    g_hash_table_insert(flow->outputs, (void *)query, NULL);
    flow->depth++;
    for (guint i = 0; i < query->blocks->len; i++) {
        g_autoptr(GArray) branch = trace_block(flow, query->blocks->pdata[i]);
        if (branch != NULL && split_branches++ == 0)
            outputs = g_array_copy(branch);
        else if (branch != NULL)
            keep_common_positions(outputs, branch);
    }
    flow->depth--;
    if (outputs == NULL)
        return NULL;
    if (query->is_recursive)
        object(flow, "in a recursive CTE");
    if (split_branches < query->blocks->len)
        object(flow, "in only some branches of a set operation");
    if (query->compares_rows && outputs->len == 0)
        object(flow, "below a set operation whose branches do not have the key in the same column");
    g_hash_table_insert(flow->outputs, (void *)query, outputs);
    return outputs;
}

sql_flow *flow_trace(const sql_tree *tree, const flow_seed *seeds, size_t count, const flow_oracle *oracle)
{
    sql_flow *flow = g_new(sql_flow, 1);

    *flow = (sql_flow){.tree = tree,
                       .seeds = seeds,
                       .seed_count = count,
                       .oracle = oracle,
                       .keys = g_hash_table_new_full(NULL, NULL, NULL, free_array),
                       .outputs = g_hash_table_new_full(NULL, NULL, NULL, free_array)};
    if (trace_query(flow, tree->root) == NULL)
        object(flow, "in a CTE that the query does not read");
    return flow;
}

void flow_free(sql_flow *flow)
{
    if (flow == NULL)
        return;
    g_hash_table_unref(flow->keys);
    g_hash_table_unref(flow->outputs);
    g_free(flow);
}

const char *flow_problem(const sql_flow *flow)
{
    return flow->problem;
}

const GArray *flow_outputs(const sql_flow *flow)
{
    return g_hash_table_lookup(flow->outputs, flow->tree->root);
}

const sql_block *flow_filtered_block(const sql_tree *tree, sql_span span, const char **problem)
{
    const sql_block *block = tree_block_at(tree, span.begin);
    sql_span condition = {0, 0};

    *problem = "outside WHERE, HAVING and ON";
    if (block == NULL)
        return NULL;
    if (span_holds(block->where, span.begin))
        condition = block->where;
    if (span_holds(block->having, span.begin))
        condition = block->having;
    for (guint i = 0; i < block->joins->len; i++) {
        const sql_join *join = &g_array_index(block->joins, sql_join, i);
        if (span_holds(join->condition, span.begin) && join->filters)
            condition = join->condition;
        else if (span_holds(join->condition, span.begin))
            *problem = "on the nullable side of an outer join";
    }
    if (span_is_empty(condition))
        return NULL;
    *problem = "under OR, NOT or another operator";
    return expr_requires(tree->text, condition, span) ? block : NULL;
}
