/* ties.c - keep each arbitrary choice within one slice.
 *
 * row_number(), DISTINCT ON, string_agg and their like depend on the order of rows that sort as equal, and
 * two connections need not choose alike. The slices still add up if every group in which a choice is
 * made lands in one slice, which is to say: if the key is one of the columns that make the groups. */
#include "plan/split/state.h"
#include "plan/sql/groups.h"

enum { MAX_VIEW_DEPTH = 64 };

/* A place where such a choice is made, and the columns of its FROM that would contain it. */
typedef struct {
    const sql_block *block;
    GArray *refs;
} choice;

typedef struct {
    const planner *p;
    GHashTable *views; /* a view to the names of its safe columns, or to NULL if all are safe */
    size_t depth;
    bool is_strict; /* the values could become a key unseen, so no choice is harmless */
} tie_search;

static GArray *find_choices(tie_search *s, const sql_tree *tree);

static void clear_choice(void *data)
{
    g_array_unref(((choice *)data)->refs);
}

static GArray *add_choice(GArray *choices, const sql_block *block)
{
    const choice found = {block, g_array_new(FALSE, FALSE, sizeof(sql_ref))};

    g_array_append_val(choices, found);
    return found.refs;
}

static void add_list_choice(GArray *choices, const sql_text *text, const sql_block *block, sql_span list)
{
    g_autoptr(GArray) entries = expr_list(text, list);
    GArray *refs = add_choice(choices, block);

    for (guint i = 0; i < entries->len; i++) {
        const sql_item *item = block_item_at(block, expr_as_position(text, SPAN_AT(entries, i)));
        sql_ref ref;
        if (expr_as_ref(text, item != NULL ? item->expr : SPAN_AT(entries, i), &ref))
            g_array_append_val(refs, ref);
    }
}

static sql_flow *trace_choice(const planner *p, const sql_tree *tree, const choice *made, guint ref)
{
    const flow_seed seed = {made->block, g_array_index(made->refs, sql_ref, ref)};
    const flow_oracle oracle = planner_oracle(p);
    sql_flow *flow = flow_trace(tree, &seed, 1, &oracle);

    if (flow_problem(flow) != NULL)
        g_clear_pointer(&flow, flow_free);
    return flow;
}

/* Stands for one column of one block. A trace goes over the whole query, and a query may have a thousand
 * windows over the same column, so what each trace has found is kept under this. */
static char *trace_key(const choice *made, guint r)
{
    const sql_ref ref = g_array_index(made->refs, sql_ref, r);
    const char *qualifier = ref.qualifier != NULL ? ref.qualifier : "";

    return g_strdup_printf("%p %d %zu %s%s", (const void *)made->block, ref.qualifier != NULL,
                           strlen(qualifier), qualifier, ref.name);
}

/* The names of the result's columns that one of the choice's columns becomes. They belong to traced. */
static GPtrArray *traced_names(const planner *p, const sql_tree *tree, const choice *made, guint r,
                               GHashTable *traced, bool may_trace)
{
    g_autofree char *key = trace_key(made, r);
    GPtrArray *names = g_hash_table_lookup(traced, key);

    if (names != NULL || !may_trace)
        return names;
    g_autoptr(sql_flow) flow = trace_choice(p, tree, made, r);
    g_hash_table_insert(traced, g_steal_pointer(&key), names = g_ptr_array_new());
    for (guint i = 0; flow != NULL && i < flow_outputs(flow)->len; i++)
        if (g_array_index(flow_outputs(flow), flow_output, i).name != NULL)
            g_ptr_array_add(names, (void *)g_array_index(flow_outputs(flow), flow_output, i).name);
    return names;
}

/* The names of the result's columns that contain the choice, and are among safe unless that is NULL. */
static GPtrArray *containing_names(const planner *p, const sql_tree *tree, const choice *made,
                                   const GPtrArray *safe, GHashTable *traced, bool may_trace)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    GPtrArray *names = g_ptr_array_new();

    for (guint r = 0; r < made->refs->len; r++) {
        GPtrArray *some = traced_names(p, tree, made, r, traced, may_trace);
        if (some != NULL)
            g_ptr_array_extend(safe != NULL ? all : names, some, NULL, NULL);
    }
    for (guint i = 0; safe != NULL && i < safe->len; i++)
        if (g_ptr_array_find_with_equal_func(all, safe->pdata[i], g_str_equal, NULL))
            g_ptr_array_add(names, safe->pdata[i]);
    return names;
}

static void free_names(void *names)
{
    if (names != NULL)
        g_ptr_array_unref(names);
}

/* NULL if there is no choice. */
static GPtrArray *names_containing_all(const planner *p, const sql_tree *tree, const GArray *choices)
{
    g_autoptr(GHashTable) traced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_names);
    GPtrArray *safe = NULL;

    for (guint c = 0; c < choices->len; c++) {
        const choice *made = &g_array_index(choices, choice, c);
        g_autoptr(GPtrArray) known = containing_names(p, tree, made, safe, traced, false);
        if (safe != NULL && known->len == safe->len)
            continue;
        g_autoptr(GPtrArray) before = safe;
        safe = containing_names(p, tree, made, before, traced, true);
    }
    return safe;
}

static GPtrArray *safe_columns(tie_search *s, const partread_relation *view)
{
    const sql_tree *tree = catalog_view_tree(s->p->catalog, view);

    if (g_hash_table_contains(s->views, view))
        return g_hash_table_lookup(s->views, view);
    g_hash_table_insert(s->views, (void *)view, g_ptr_array_new());
    if (tree == NULL || s->depth == MAX_VIEW_DEPTH)
        return g_hash_table_lookup(s->views, view);

    s->depth++;
    g_autoptr(GArray) choices = find_choices(s, tree);
    s->depth--;
    GPtrArray *safe = names_containing_all(s->p, tree, choices);
    g_hash_table_insert(s->views, (void *)view, safe);
    return safe;
}

static void add_view_choices(tie_search *s, GArray *choices, const sql_block *block)
{
    for (guint i = 0; i < block->sources->len; i++) {
        const sql_source *source = SOURCE_AT(block, i);
        const partread_relation *view = catalog_relation(s->p->catalog, source);
        const GPtrArray *safe = view != NULL && view->is_view ? safe_columns(s, view) : NULL;
        GArray *refs = safe != NULL ? add_choice(choices, block) : NULL;
        for (guint n = 0;
             refs != NULL && !source->is_nullable && span_is_empty(source->columns) && n < safe->len; n++) {
            const sql_ref ref = {source->alias, safe->pdata[n]};
            g_array_append_val(refs, ref);
        }
    }
}

/* A subquery that leans on the row around it is worked out anew for each, in the unsplit query too. */
static bool is_correlated(const planner *p, const sql_tree *tree, const sql_block *block)
{
    return block->query->parent != NULL && !span_is_empty(block->where) &&
           server_accepts(p, tree->text, block, "1", false) &&
           !server_accepts(p, tree->text, block, "1", true);
}

/* Each of its groups is one row of the result, which only one slice keeps. */
static bool gives_result_rows(const planner *p, const sql_tree *tree, const sql_block *block,
                              bool has_windows)
{
    return tree == p->tree && block->query == tree_result(tree) && !block->query->compares_rows &&
           !block->is_distinct && !has_windows;
}

static bool has_arbitrary_group(const sql_tree *tree, const sql_block *block)
{
    /* ARRAY(SELECT ...) makes one group of all its rows. */
    const bool is_array = block->query->span.begin >= 2 &&
                          token_at(tree->text, block->query->span.begin - 2)->is_arbitrary &&
                          token_is(tree->text, block->query->span.begin - 2, "array");

    return is_array || (block_is_grouped(tree, block) && block_has_arbitrary_value(tree->text, block));
}

static GArray *find_choices(tie_search *s, const sql_tree *tree)
{
    GArray *choices = g_array_new(FALSE, FALSE, sizeof(choice));

    g_array_set_clear_func(choices, clear_choice);
    for (guint b = 0; b < tree->blocks->len; b++) {
        const sql_block *block = tree->blocks->pdata[b];
        g_autoptr(GArray) windows = block_windows(tree->text, block);
        for (guint i = 0; i < windows->len; i++)
            if (g_array_index(windows, sql_window, i).depends_on_ties)
                add_list_choice(choices, tree->text, block,
                                g_array_index(windows, sql_window, i).partition_by);
        if (!span_is_empty(block->distinct_on))
            add_list_choice(choices, tree->text, block, block->distinct_on);
        /* Behind a star, unstable.c cannot tell a key from the columns that the groups leave open. */
        const bool has_star = block->items->len > 0 && ITEM_AT(block, block->items->len - 1)->position < 0;
        if (has_arbitrary_group(tree, block) &&
            (has_star || !gives_result_rows(s->p, tree, block, windows->len > 0)) &&
            (s->is_strict || !is_correlated(s->p, tree, block)))
            add_list_choice(choices, tree->text, block, block->group_by);
        add_view_choices(s, choices, block);
    }
    return choices;
}

static bool is_result_column(const planner *p, const GArray *outputs, int32_t position)
{
    const char *name = p->columns.at[position].name;
    size_t namesakes = 0;

    for (size_t i = 0; i < p->columns.count; i++)
        namesakes += dialect_same_name(p->dialect, p->columns.at[i].name, name);
    for (guint i = 0; i < outputs->len; i++) {
        const flow_output *output = &g_array_index(outputs, flow_output, i);
        if (output->position == position ||
            (output->position < 0 && namesakes == 1 && dialect_same_name(p->dialect, output->name, name)))
            return true;
    }
    return false;
}

static bool flow_carries_key(const planner *p, const sql_flow *flow, const split_key *key, bool is_in_place)
{
    if (is_in_place)
        return p->select->slots->len == 1 && flow_is_key(flow, first_slot_block(p), key->ref);
    if (key->position >= 0)
        return is_result_column(p, flow_outputs(flow), key->position);
    return flow_is_key(flow, query_first_block(tree_result(p->tree)), key->ref);
}

/* carriers has the trace_key of each column that has been seen to carry the key. */
static bool key_contains(const planner *p, const choice *made, const split_key *key, const sql_flow *slots,
                         GHashTable *carriers)
{
    for (guint r = 0; r < made->refs->len; r++) {
        g_autofree char *column = trace_key(made, r);
        if (g_hash_table_contains(carriers, column) ||
            (slots != NULL && flow_is_key(slots, made->block, g_array_index(made->refs, sql_ref, r))))
            return true;
    }
    for (guint r = 0; r < made->refs->len; r++) {
        g_autoptr(sql_flow) flow = trace_choice(p, p->tree, made, r);
        if (flow != NULL && flow_carries_key(p, flow, key, slots != NULL))
            return g_hash_table_add(carriers, trace_key(made, r));
    }
    return false;
}

/* No key can be followed into a function or a policy. */
const char *hidden_ties_problem(const planner *p)
{
    g_autoptr(GHashTable) views = g_hash_table_new_full(NULL, NULL, NULL, free_names);
    tie_search s = {.p = p, .views = views, .is_strict = true};

    for (guint i = 0; i < p->catalog->documents->len; i++) {
        const document *doc = DOCUMENT_AT(p->catalog, i);
        if (doc->role == DOCUMENT_QUERY || doc->role == DOCUMENT_VIEW || doc->tree == NULL)
            continue;
        g_autoptr(GArray) choices = find_choices(&s, doc->tree);
        if (choices->len > 0)
            return keep(
                p,
                "%s has a window, DISTINCT ON or aggregate that depends on the order of its rows, which "
                "could be another in each slice",
                doc->label);
    }
    return NULL;
}

const char *ties_problem(const planner *p, const split_key *key, const sql_flow *flow)
{
    g_autoptr(GHashTable) views = g_hash_table_new_full(NULL, NULL, NULL, free_names);
    tie_search s = {.p = p, .views = views};
    g_autoptr(GArray) choices = find_choices(&s, p->tree);
    g_autoptr(GHashTable) carriers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < choices->len; i++)
        if (!key_contains(p, &g_array_index(choices, choice, i), key, flow, carriers))
            return keep(p,
                        "a window, DISTINCT ON or GROUP BY that is not by %s chooses among equal rows, and "
                        "each slice could choose differently",
                        key->name);
    return NULL;
}
