/* plan.c - show how a read would be split. */
#include "base/json_text.h"
#include "command/command.h"
#include "engine/snapshot.h"

static partread_status plan_table(transfer *t, json_t *plans, partread_error *err)
{
    TRY(transfer_plan(t, true, err));
    TRY(snapshot_check_tables(t->from, err));
    TRY(planner_cut(t->now.planner, session_leader(t->from), false, err));
    TRY(transfer_fit_steps(t, err));
    transfer_announce(t);
    json_t *plan = plan_to_json(t->now.plan, &t->spec);
    if (t->now.steps != NULL)
        json_object_set_new(plan, "steps", step_plan_to_json(t->now.steps));
    if (t->spec.is_one_of_several)
        json_object_set_new(plan, "table", text_to_json(t->label));
    json_array_append_new(plans, plan);
    return PARTREAD_OK;
}

partread_status command_plan(partread_run *run, json_t **json, partread_error *err)
{
    json_auto_t *plans = json_array();
    session *source = NULL;

    TRY(session_open(run, COMMAND_PLAN, &source, err));
    TRY(session_lead(source, err));
    for (guint n = 0; n < source->transfers->len; n++)
        TRY(transfer_blame(TRANSFER_AT(source, n), plan_table(TRANSFER_AT(source, n), plans, err), err));
    *json = request_has_several(run->request)
                ? json_pack("{si sO}", "version", PLAN_FORMAT_VERSION, "tables", plans)
                : json_incref(json_array_get(plans, 0));
    return PARTREAD_OK;
}
