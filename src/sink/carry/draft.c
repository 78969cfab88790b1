/* draft.c - a plan's memory, its names and its list of what is left behind. */
#include "sink/carry/draft.h"

#include "base/row/sink.h"

#include <string.h>

carry_plan *draft_new_plan(void)
{
    carry_plan *plan = g_new(carry_plan, 1);

    *plan = (carry_plan){.oddities = g_ptr_array_new_with_free_func(g_free),
                         .steps = g_ptr_array_new_with_free_func(g_free),
                         .objects = g_ptr_array_new(),
                         .keys = g_ptr_array_new(),
                         .left = g_array_new(FALSE, FALSE, sizeof(leftover)),
                         .texts = g_string_chunk_new(256),
                         .lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
    return plan;
}

void carry_plan_free(carry_plan *plan)
{
    if (plan == NULL)
        return;
    GPtrArray *const lists[] = {plan->oddities, plan->steps, plan->objects, plan->keys, plan->lists};
    for (size_t n = 0; n < G_N_ELEMENTS(lists); n++)
        g_ptr_array_unref(lists[n]);
    g_array_unref(plan->left);
    g_string_chunk_free(plan->texts);
    g_free(plan->source_schema);
    g_free(plan->source_name);
    g_free(plan->columns);
    g_free(plan->stand_in);
    g_free(plan);
}

void carry_report(const carry_plan *plan, json_t *list)
{
    for (guint i = 0; i < plan->left->len; i++) {
        const leftover *item = &g_array_index(plan->left, leftover, i);
        not_carried_add(list, item->kind, item->name, item->reason);
    }
}

const char *draft_keep(const carry_draft *draft, char *text)
{
    const char *kept = text != NULL ? g_string_chunk_insert(draft->plan->texts, text) : NULL;

    g_free(text);
    return kept;
}

const char *draft_entry(const carry_draft *draft, const char *key, const char *variant)
{
    return target_entry(draft->target, "carry", key, variant);
}

static const char *label_of(const carry_draft *draft, const char *name)
{
    const char *table =
        draft->plan->source_name != NULL ? draft->plan->source_name : draft->request->home->stem;

    return draft_keep(draft, g_strjoin(".", table, name, NULL));
}

void draft_leave(const carry_draft *draft, const char *kind, const char *name, char *reason)
{
    const leftover item = {g_intern_string(kind), label_of(draft, name), draft_keep(draft, reason)};

    g_array_append_val(draft->plan->left, item);
}

bool draft_risks(const carry_draft *draft, const void *risk, const char *kind, const char *name)
{
    const char *refusal = g_hash_table_lookup(draft->refusals, risk);

    if (refusal != NULL)
        draft_leave(draft, kind, name, g_strconcat("the target refuses it: ", refusal, NULL));
    else
        g_ptr_array_add(draft->risks, (void *)risk);
    return refusal == NULL;
}

carry_step *draft_add_step(const carry_draft *draft, const char *kind, const char *title, const char *label)
{
    carry_step *step = g_new(carry_step, 1);

    *step = (carry_step){.kind = kind,
                         .title = title,
                         .label = label_of(draft, label),
                         .timing = "",
                         .is_inline = target_lists(draft->target, "carry",
                                                   draft->run->is_script ? "inline.script" : "inline", kind)};
    g_ptr_array_add(draft->plan->steps, step);
    return step;
}

const char *draft_name(const carry_draft *draft, const char *name, const char *middle, const char *ending)
{
    const char *stem = draft->request->home->stem, *old = draft->plan->source_name;
    const name_style style = draft->target->names;

    if (name == NULL) {
        g_autofree char *spelled = middle != NULL ? name_spell(style, middle) : NULL;
        return draft_keep(draft, g_strconcat(stem, "_", spelled != NULL ? spelled : "",
                                             spelled != NULL ? "_" : "", ending, NULL));
    }
    /* One that is made of its table's name follows that. */
    if (!g_str_has_prefix(name, old) || name[strlen(old)] != '_')
        return draft_keep(draft, name_spell(style, name));
    g_autofree char *rest = name_spell(style, name + strlen(old) + 1);
    return draft_keep(draft, g_strconcat(stem, "_", rest, NULL));
}

const char *draft_comment(const carry_draft *draft, const char *comment, const char *name)
{
    if (comment == NULL)
        return NULL;
    char *sql =
        draft_entry(draft, "add", "comment") != NULL ? expression_string(draft->target, comment) : NULL;
    if (sql == NULL)
        draft_leave(draft, "comment", name, g_strdup_printf("%s cannot keep it", draft->target->name));
    return draft_keep(draft, sql);
}

bool draft_is_routed(const carry_draft *draft)
{
    return draft->request->routing != NOT_ROUTED;
}

bool draft_target_has(const carry_draft *draft, const char *feature)
{
    return target_lists(draft->target, "carry", "has", feature);
}
