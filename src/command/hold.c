/* hold.c - plan for other runs to read, and keep their snapshot. */
#include "base/row/export.h"
#include "engine/node.h"
#include "engine/snapshot.h"

/* Closes every connection but the leader's. */
static partread_status save(partread_run *run, crew *team, json_t **json, struct ArrowSchema *schema,
                            partread_error *err)
{
    const partread_request *request = run->request;
    g_autoptr(batch_schema) typed = NULL;
    g_autoptr(GArray) key_places = planner_key_places(team->planner);
    const column_list columns = team->steps != NULL ? team->steps->shape.columns : team->columns;
    plan_context setting = {.dialect = team->dialect,
                            .snapshot = team->snapshot_name,
                            .columns = team->columns,
                            .types = request->types,
                            .zero_dates_are_null = request->zero_dates_are_null,
                            .setup_count = request->setup->len,
                            .key_places = key_places};

    /* A warning would not reach those who read the slices. */
    if (run->snapshot != OBTAINED_SHARED && team->plan->slices->len > 1 &&
        request->snapshot != SNAPSHOT_OFF && !team->has_no_snapshots)
        return error_input(err, "the query's own slices cannot share a snapshot here; read them in one run, "
                                "or give --snapshot off");
    TRY(batch_schema_new(request, columns.at, columns.count, &typed, err));
    g_autofree char *warning = batch_schema_warning(typed);
    if (warning != NULL)
        run_warn(run, "%s", warning);
    TRY(plan_save(team->plan, request, &setting, json, err));
    node_seal_plan(run, *json);
    if (schema != NULL)
        batch_export_schema(typed, schema);
    crew_disconnect(run, team);
    return PARTREAD_OK;
}

void run_let_go(partread_run *run)
{
    if (run->holder != NULL)
        crew_disband(run, run->holder);
    g_clear_pointer(&run->holder, g_free);
}

static partread_status hold_once(partread_run *run, json_t **json, struct ArrowSchema *schema,
                                 partread_error *err)
{
    run->holder = g_new(crew, 1);
    *run->holder = (crew){.is_holding = true, .connections = g_ptr_array_new()};
    TRY(crew_assemble(run, run->holder, err));
    run_announce(run, run->holder->plan);
    return save(run, run->holder, json, schema, err);
}

partread_status run_hold(partread_run *run, json_t **json, struct ArrowSchema *schema, partread_error *err)
{
    partread_status status = PARTREAD_OK;
    uint32_t attempts = 0;

    if (run->request->has_slice)
        return error_input(err, "a saved plan has every slice; leave --slice out");
    if (run->request->method == METHOD_CUSTOM)
        return error_input(err, "a saved plan cannot hold a program's buckets; choose another --split");
    /* The slices keep the rows and columns that the steps drop, since it is their readers who run the steps.
     */
    run->request->never_optimizes = true;
    TRY(run_load_for_caller(run, err));
    do {
        status = hold_once(run, json, schema, err);
        if (status != PARTREAD_OK || run->snapshot != OBTAINED_SHARED)
            run_let_go(run);
    } while (status != PARTREAD_OK && run_restarts(run, ++attempts, err));
    return status == PARTREAD_OK ? PARTREAD_OK : err->status;
}
