/* plan.c - show how a read would be split. */
#include "command/command.h"
#include "engine/snapshot.h"

partread_status command_plan(partread_run *run, json_t **json, partread_error *err)
{
    session *source = NULL;

    TRY(session_open(run, COMMAND_PLAN, &source, err));
    transfer *t = TRANSFER_AT(source, 0);
    TRY(session_lead(source, err));
    TRY(transfer_plan(t, true, err));
    TRY(snapshot_check_tables(source, err));
    TRY(planner_cut(t->now.planner, session_leader(source), false, err));
    TRY(transfer_fit_steps(t, err));
    transfer_announce(t);
    *json = plan_to_json(t->now.plan, &t->spec);
    if (t->now.steps != NULL)
        json_object_set_new(*json, "steps", step_plan_to_json(t->now.steps));
    return PARTREAD_OK;
}
