#include "rows/steps/plan/physical.h"

#include <string.h>

typedef struct {
    const step_chain *chain;
    const lane_facts *slices;
    physical_plan plan;
    uint32_t lanes;
    bool are_slices;         /* no stage has ended yet */
    bool keeps_key;          /* of the slices */
    const step *partitioner; /* the last step whose keys say which lane a row is in, or NULL */
    bool are_joined;         /* and lanes have been joined since */
} lane_tracker;

static void add(lane_tracker *state, work_kind kind, const step *s, uint32_t lanes)
{
    const work_item work = {kind, s, state->lanes, lanes};

    g_array_append_val(state->plan.work, work);
    state->are_slices = state->are_slices && !work_ends_stage(&work);
    state->lanes = lanes;
}

static bool is_group_id(const step *aggregate, uint32_t id)
{
    for (guint n = 0; n < aggregate->keys->len; n++) {
        if (STEP_ITEM(aggregate->keys, n)->id == id)
            return true;
    }
    return false;
}

static bool is_plain_group(expression *column, void *aggregate)
{
    return type_is_plain(&column->type) && is_group_id(aggregate, column->id);
}

/* Hop's checksums tell -0 from 0 and 1.5 from 1.50, and so may a plug-in, which sees the text. */
static bool deals_equals_alike(const step *partitioner, const value_type *type)
{
    if (partitioner->how == DISTRIBUTE_PLUGIN)
        return partitioner->plugin->keeps_keys_together && type_is_plain(type);
    return partitioner->how != DISTRIBUTE_REMAINDER ||
           (type->class != CLASS_FLOAT && type->class != CLASS_DECIMAL && type->class != CLASS_ANY);
}

static bool is_fixed_by_groups(const step *aggregate, const step *partitioner, const step_item *key)
{
    if (!deals_equals_alike(partitioner, &key->value->type))
        return false;
    if (partitioner->kind == STEP_AGGREGATE)
        return is_group_id(aggregate, key->id);
    for (guint n = 0; n < aggregate->keys->len; n++) {
        if (expression_equal(STEP_ITEM(aggregate->keys, n)->value, key->value))
            return true;
    }
    return expression_columns(key->value, is_plain_group, (void *)aggregate);
}

static bool are_groups_whole(const lane_tracker *state, const step *aggregate)
{
    const GArray *ids = state->keeps_key ? state->slices->key_ids : NULL;
    bool is_so = aggregate->keys->len > 0 && (ids != NULL || state->partitioner != NULL);

    for (guint n = 0; is_so && ids != NULL && n < ids->len; n++)
        is_so = is_group_id(aggregate, ID_AT(ids, n));
    for (guint n = 0; is_so && state->partitioner != NULL && n < state->partitioner->keys->len; n++)
        is_so = is_fixed_by_groups(aggregate, state->partitioner, STEP_ITEM(state->partitioner->keys, n));
    return is_so || state->lanes == 1;
}

/* Whether a step of this kind follows, before rows are dealt anew. */
static bool follows(const step_chain *chain, guint index, step_kind kind)
{
    while (++index < chain->steps->len && STEP_AT(chain, index)->kind != kind) {
        if (STEP_AT(chain, index)->kind == STEP_REPARTITION)
            return false;
    }
    return index < chain->steps->len;
}

static void deal_anew(lane_tracker *state, const step *partitioner)
{
    state->partitioner = partitioner->keys->len > 0 ? partitioner : NULL;
    state->keeps_key = state->are_joined = false;
    state->plan.names = NULL;
}

static void plan_aggregate(lane_tracker *state, guint index)
{
    const step *s = STEP_AT(state->chain, index);

    if (are_groups_whole(state, s)) {
        add(state, WORK_STEP, s, state->lanes);
        return;
    }
    /* Nobody chose these lanes, so a sort of the groups is meant for all of them. */
    const bool is_one = s->keys->len == 0 || follows(state->chain, index, STEP_SORT);
    add(state, WORK_PARTIAL, s, state->lanes);
    add(state, WORK_GROUP_EXCHANGE, s, is_one ? 1 : state->slices->jobs);
    add(state, WORK_FINAL, s, state->lanes);
    deal_anew(state, s);
}

/* A modulus puts NULL into slice 0, and Hop takes it for 16. */
static bool is_dealt_by_slices(const lane_tracker *state, const step *s)
{
    const GArray *ids = state->slices->key_ids;
    const expression *key = s->how == DISTRIBUTE_REMAINDER ? STEP_ITEM(s->keys, 0)->value : NULL;

    return key != NULL && state->keeps_key && state->slices->is_modulus && key->kind == NODE_COLUMN &&
           key->id == ID_AT(ids, 0) && key->type.class == CLASS_INTEGER &&
           key->type.exact.id != PARTREAD_TYPE_UINT64 && (key->type.exact.is_not_null || 16 % s->count == 0);
}

static bool is_dealt_already(const lane_tracker *state, const step *s)
{
    const step *earlier = state->partitioner;

    if (state->lanes != s->count || state->are_joined || (state->are_slices && s->names->len > 0))
        return false;
    if (s->count == 1 && s->how != DISTRIBUTE_PLUGIN)
        return true;
    if (earlier == NULL)
        return is_dealt_by_slices(state, s);
    bool is_same = earlier->kind == STEP_REPARTITION && earlier->how == s->how &&
                   s->how != DISTRIBUTE_PLUGIN && earlier->keys->len == s->keys->len;
    for (guint n = 0; is_same && n < s->keys->len; n++) {
        const step_item *a = STEP_ITEM(earlier->keys, n), *b = STEP_ITEM(s->keys, n);
        is_same = expression_equal(a->value, b->value) && a->is_descending == b->is_descending &&
                  a->nulls_last == b->nulls_last;
    }
    return is_same;
}

static void plan_repartition(lane_tracker *state, const step *s)
{
    const bool stays = is_dealt_already(state, s);

    if (!stays && s->how == DISTRIBUTE_RANGE)
        add(state, WORK_SAMPLE, s, state->lanes);
    add(state, stays ? WORK_STAY : WORK_EXCHANGE, s, s->count);
    deal_anew(state, s);
    state->plan.names = s->names->len > 0 ? s->names : NULL;
}

/* Slices that go to one output with nothing more done to them are joined there anyway. */
static void plan_coalesce(lane_tracker *state, guint index)
{
    const step *s = STEP_AT(state->chain, index);
    const bool is_certain = !state->are_slices || state->slices->is_count_fixed || state->lanes == 1;
    const bool matters = state->slices->are_files || follows(state->chain, index, STEP_SORT) ||
                         follows(state->chain, index, STEP_AGGREGATE);

    if (is_certain && state->lanes <= s->count) {
        add(state, WORK_JOIN_LANES, s, state->lanes);
        return;
    }
    if (state->are_slices && matters)
        add(state, WORK_HOLD, s, state->lanes);
    const uint32_t lanes = state->lanes;
    add(state, WORK_JOIN_LANES, s, MIN(lanes, s->count));
    state->lanes = state->are_slices ? lanes : state->lanes;
    state->are_joined = true;
    state->plan.names = NULL;
}

physical_plan physical_make(const step_chain *chain, const lane_facts *slices)
{
    lane_tracker state = {chain,
                          slices,
                          {.work = g_array_new(FALSE, FALSE, sizeof(work_item))},
                          slices->count,
                          .are_slices = true,
                          .keeps_key = slices->key_ids != NULL};
    bool sorts = false;

    for (guint i = 0; i < chain->steps->len; i++) {
        const step *s = STEP_AT(chain, i);
        sorts = sorts || s->kind == STEP_SORT;
        if (s->kind == STEP_AGGREGATE)
            plan_aggregate(&state, i);
        else if (s->kind == STEP_REPARTITION)
            plan_repartition(&state, s);
        else if (s->kind == STEP_COALESCE)
            plan_coalesce(&state, i);
        else
            add(&state, WORK_STEP, s, state.lanes);
    }
    state.plan.sorts_slices = sorts && state.are_slices;
    return state.plan;
}

void physical_clear(physical_plan *plan)
{
    g_clear_pointer(&plan->work, g_array_unref);
}

bool work_describe(GString *to, const work_item *work)
{
    static const char *const dealings[] = {"round-robin", "spark", "remainder", "range"};
    const step *s = work->step;

    if (work->kind == WORK_STAY || work->kind == WORK_SAMPLE || work->kind == WORK_HOLD || s->is_hidden ||
        (s->kind == STEP_SELECT && s->items->len == 0))
        return false;
    if (!work_ends_stage(work)) {
        step_describe(to, s);
        g_string_append(to, work->kind == WORK_PARTIAL ? " (partial)"
                            : work->kind == WORK_FINAL ? " (final)"
                                                       : "");
        return true;
    }
    g_string_append_printf(to, "exchange %s %u",
                           work->kind == WORK_GROUP_EXCHANGE ? "groups"
                           : s->how == DISTRIBUTE_PLUGIN     ? s->partitioner
                                                             : dealings[s->how],
                           work->to);
    step_describe_keys(to, s);
    return true;
}
