/* layout.c - which columns each step needs, and where they lie in its rows. */
#include "rows/steps/plan/step.h"

#include <string.h>

static bool mark_column(expression *column, void *is_needed)
{
    return ((bool *)is_needed)[column->id] = true;
}

static void mark(expression **tree, void *is_needed)
{
    expression_columns(*tree, mark_column, is_needed);
}

static void drop_unneeded(step *s, const bool *is_needed)
{
    guint kept = 0;

    for (guint n = 0; n < s->items->len; n++) {
        if (is_needed[STEP_ITEM(s->items, n)->id])
            *STEP_ITEM(s->items, kept++) = *STEP_ITEM(s->items, n);
    }
    g_array_set_size(s->items, kept);
}

/* Walks back from the outputs to the start of a step. The caller frees the flags, which are by id. */
static bool *needed_at(step_chain *chain, guint first, bool prunes)
{
    bool *is_needed = g_new0(bool, chain->columns->len + 1);

    for (guint id = 0; id < chain->columns->len; id++)
        is_needed[id] = !prunes;
    for (guint n = 0; n < chain->outputs->len; n++)
        is_needed[OUTPUT_AT(chain, n)->id] = true;
    for (guint i = chain->steps->len; prunes && i-- > first;) {
        step *s = STEP_AT(chain, i);
        if (s->kind == STEP_SELECT || s->kind == STEP_AGGREGATE) {
            drop_unneeded(s, is_needed);
            memset(is_needed, 0, chain->columns->len * sizeof *is_needed);
        }
        step_expressions(s, mark, is_needed);
    }
    return is_needed;
}

GArray *chain_needs(step_chain *chain, bool prunes)
{
    g_autofree bool *is_needed = needed_at(chain, 0, prunes);
    GArray *ids = g_array_new(FALSE, TRUE, sizeof(uint32_t));

    for (uint32_t id = 0; id < chain->source_count; id++) {
        if (is_needed[id])
            g_array_append_val(ids, id);
    }
    return ids->len == 0 && chain->source_count > 0 ? g_array_set_size(ids, 1) : ids;
}

static bool place_column(expression *column, void *places)
{
    column->place = ((const uint32_t *)places)[column->id];
    return true;
}

static void place(expression **tree, void *places)
{
    expression_columns(*tree, place_column, places);
}

static void append_ids(GArray *ids, const GArray *items)
{
    for (guint n = 0; n < items->len; n++)
        g_array_append_val(ids, STEP_ITEM(items, n)->id);
}

/* Turns the ids of the rows that the step gets into those of the rows that it gives. */
static void lay_out_step(step_chain *chain, guint index, GArray *ids, bool prunes)
{
    g_autofree uint32_t *places = g_new(uint32_t, chain->columns->len + 1);
    step *s = STEP_AT(chain, index);

    s->width = ids->len;
    for (guint n = ids->len; n-- > 0;)
        places[ID_AT(ids, n)] = n;
    step_expressions(s, place, places);
    if (s->kind == STEP_SELECT || s->kind == STEP_AGGREGATE) {
        append_ids(g_array_set_size(ids, 0), s->keys);
        append_ids(ids, s->items);
    } else if (s->kind != STEP_FILTER && s->kind != STEP_COALESCE) {
        g_autofree bool *is_needed = needed_at(chain, index + 1, prunes);
        for (uint32_t n = 0; n < s->width; n++) {
            if (is_needed[ID_AT(ids, n)]) {
                ID_AT(ids, s->kept->len) = ID_AT(ids, n);
                g_array_append_val(s->kept, n);
            }
        }
        g_array_set_size(ids, s->kept->len);
    }
}

void chain_lay_out(step_chain *chain, const GArray *source_ids, bool prunes)
{
    g_autoptr(GArray) ids = g_array_copy((GArray *)source_ids);

    chain_keep_outputs(chain, chain->outputs->len);
    for (guint i = 0; i < chain->steps->len; i++)
        lay_out_step(chain, i, ids, prunes);
}
