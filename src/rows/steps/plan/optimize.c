/* optimize.c - Spark's rules for a logical plan. None of them changes the rows that a chain gives. */
#include "rows/steps/plan/step.h"

typedef struct {
    step_chain *chain;
    GHashTable *constants; /* a column's id to its expression */
} constant_folder;

static void put_constants(expression **tree, const constant_folder *state)
{
    const expression *known = (*tree)->kind == NODE_COLUMN
                                  ? g_hash_table_lookup(state->constants, GUINT_TO_POINTER((*tree)->id))
                                  : NULL;

    if (known != NULL)
        *tree = expression_copy(&state->chain->memory, known);
    for (uint32_t n = 0; n < (*tree)->count; n++)
        put_constants(&(*tree)->operands[n], state);
}

static void fold(expression **tree, void *context)
{
    const constant_folder *state = context;

    put_constants(tree, state);
    fold_constants(&state->chain->memory, tree);
}

static bool has_constant_keys(const step *s)
{
    for (guint n = 0; n < s->keys->len; n++) {
        if (STEP_ITEM(s->keys, n)->value->kind != NODE_CONSTANT)
            return false;
    }
    return s->keys->len > 0;
}

static void fold_steps(step_chain *chain)
{
    g_autoptr(GHashTable) constants = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < chain->steps->len; i++) {
        step *s = STEP_AT(chain, i);
        step_expressions(s, fold, &(constant_folder){chain, constants});
        for (guint n = 0; s->kind == STEP_SELECT && n < s->items->len; n++) {
            const step_item *item = STEP_ITEM(s->items, n);
            if (item->value->kind == NODE_CONSTANT)
                g_hash_table_insert(constants, GUINT_TO_POINTER(item->id), item->value);
        }
        if (s->kind == STEP_REPARTITION && !s->has_count && has_constant_keys(s)) {
            s->count = 1;
            s->has_count = true;
        }
    }
}

typedef struct {
    const GArray *items;
    bool renames;
} column_map;

static bool is_passed_on(expression *column, void *context)
{
    const column_map *through = context;

    for (guint n = 0; n < through->items->len; n++) {
        const step_item *item = STEP_ITEM(through->items, n);
        if (item->id == column->id && item->value->kind == NODE_COLUMN) {
            column->name = through->renames ? item->value->name : column->name;
            return true;
        }
    }
    return false;
}

static bool is_plain(expression *column, G_GNUC_UNUSED void *context)
{
    return type_is_plain(&column->type);
}

/* If the condition can run before the step, it gets the names that its columns have there. */
static bool moves_below(expression *condition, const step *s)
{
    column_map through = {s->kind == STEP_SELECT ? s->items : s->keys, false};

    if (s->kind != STEP_SELECT && s->kind != STEP_AGGREGATE)
        return true;
    /* An aggregate of no groups gives its row for any input, and 1.5 and 1.50 are one group. */
    if (s->kind == STEP_AGGREGATE && (s->keys->len == 0 || !expression_columns(condition, is_plain, NULL)))
        return false;
    if (!expression_columns(condition, is_passed_on, &through))
        return false;
    through.renames = true;
    return expression_columns(condition, is_passed_on, &through);
}

/* It never passes another filter, which may be its guard against a value that it would fail on. */
static void sink_condition(step_chain *chain, quoted_text source, expression *condition)
{
    guint place = chain->steps->len;

    if (condition->kind == NODE_AND) {
        for (uint32_t n = 0; n < condition->count; n++)
            sink_condition(chain, source, condition->operands[n]);
        return;
    }
    if (condition->kind == NODE_CONSTANT && !expression_is_never_true(condition))
        return;
    chain->is_empty = chain->is_empty || condition->kind == NODE_CONSTANT;
    while (place > 0 && STEP_AT(chain, place - 1)->kind != STEP_FILTER &&
           moves_below(condition, STEP_AT(chain, place - 1)))
        place--;
    if (place == 0 || STEP_AT(chain, place - 1)->kind != STEP_FILTER)
        g_ptr_array_insert(chain->steps, (gint)place++, step_new(STEP_FILTER, source));
    /* Its parts wait among the items, to be joined once. */
    g_array_append_vals(STEP_AT(chain, place - 1)->items, &(step_item){.value = condition}, 1);
}

static void sink_filters(step_chain *chain)
{
    gsize count = 0;
    g_autofree step **steps = (step **)g_ptr_array_steal(chain->steps, &count);

    for (gsize i = 0; i < count; i++) {
        if (steps[i]->kind != STEP_FILTER) {
            g_ptr_array_add(chain->steps, steps[i]);
            continue;
        }
        sink_condition(chain, steps[i]->source, steps[i]->condition);
        step_free(steps[i]);
    }
    for (guint i = 0; i < chain->steps->len; i++) {
        step *s = STEP_AT(chain, i);
        g_autoptr(GPtrArray) parts = g_ptr_array_new();
        for (guint n = 0; s->kind == STEP_FILTER && n < s->items->len; n++)
            g_ptr_array_add(parts, STEP_ITEM(s->items, n)->value);
        if (parts->len > 0) {
            s->condition = expression_all(&chain->memory, parts);
            g_array_set_size(s->items, 0);
        }
    }
}

static bool is_partitioning(const step *s)
{
    return s->kind == STEP_REPARTITION || s->kind == STEP_COALESCE;
}

/* Of two in a row the first goes, except that a coalesce cannot stand for an exchange of rows. */
static void collapse_partitionings(step_chain *chain)
{
    for (guint i = 1; i < chain->steps->len;) {
        const step *inner = STEP_AT(chain, i - 1), *outer = STEP_AT(chain, i);
        const bool is_exception = outer->kind == STEP_COALESCE && inner->kind == STEP_REPARTITION;
        if (!is_partitioning(inner) || !is_partitioning(outer) ||
            (is_exception && outer->count < inner->count)) {
            i++;
            continue;
        }
        g_ptr_array_remove_index(chain->steps, is_exception ? i : i - 1);
        i -= !is_exception && i > 1;
    }
}

void chain_optimize(step_chain *chain)
{
    fold_steps(chain);
    sink_filters(chain);
    collapse_partitionings(chain);
}
