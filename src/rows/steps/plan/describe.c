/* describe.c - a step as one line of a plan. */
#include "rows/steps/plan/step.h"

#include <string.h>

static void describe_item(GString *to, const step_item *item)
{
    const size_t start = to->len;

    if (item->total != TOTAL_NONE)
        g_string_append_printf(to, "%s(%s", total_names[item->total], item->value == NULL ? "*" : "");
    if (item->value != NULL)
        expression_print(to, item->value);
    g_string_append(to, item->total != TOTAL_NONE ? ")" : "");
    g_string_append(to, item->is_descending ? " desc" : "");
    if (item->nulls_last != item->is_descending)
        g_string_append(to, item->nulls_last ? " nulls last" : " nulls first");

    const bool is_column =
        item->total == TOTAL_NONE && item->value != NULL && item->value->kind == NODE_COLUMN;
    if (item->name != NULL && strcmp(item->name, is_column ? item->value->name : to->str + start) != 0)
        expression_print_name(g_string_append(to, " as "), item->name);
}

static void describe_items(GString *to, const char *before, const GArray *items)
{
    for (guint n = 0; n < items->len; n++)
        describe_item(g_string_append(to, n > 0 ? ", " : before), STEP_ITEM(items, n));
}

void step_describe_keys(GString *to, const step *s)
{
    describe_items(to, " by ", s->keys);
}

void step_describe(GString *to, const step *s)
{
    static const char *const words[] = {"filter", "select", "aggregate", "sort", "repartition", "coalesce"};

    g_string_append(to, words[s->kind]);
    if (s->kind == STEP_FILTER)
        expression_print(g_string_append_c(to, ' '), s->condition);
    describe_items(to, " ", s->items);
    for (guint n = 0; n < s->names->len; n++)
        expression_print_name(g_string_append(to, n > 0 ? ", " : " ("), s->names->pdata[n]);
    if (s->names->len > 0)
        g_string_append_c(to, ')');
    else if (s->kind == STEP_REPARTITION || s->kind == STEP_COALESCE)
        g_string_append_printf(to, " %u", s->count);
    describe_items(to, s->how == DISTRIBUTE_RANGE ? " by range " : " by ", s->keys);
    if (s->partitioner != NULL)
        g_string_append_printf(to, " using %s", s->partitioner);
}

GPtrArray *chain_describe(const step_chain *chain)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < chain->steps->len; i++) {
        const step *s = STEP_AT(chain, i);
        if (s->is_hidden || (s->kind == STEP_SELECT && s->items->len == 0))
            continue;
        GString *line = g_string_new(NULL);
        step_describe(line, s);
        g_ptr_array_add(lines, g_string_free(line, FALSE));
    }
    return lines;
}
