/* explain.c - the runs that read no slice: a plan, and a script. */
#include "engine/snapshot.h"
#include "sink/ddl/script.h"

static partread_status plan_once(partread_run *run, crew *team, json_t **json, partread_error *err)
{
    TRY(crew_lead(run, team, true, err));
    TRY(snapshot_check_tables(run, team, err));
    TRY(planner_cut(team->planner, (database){run->driver, team->leader}, false, err));
    TRY(crew_fit_steps(run, team, err));
    run_announce(run, planner_plan(team->planner));
    *json = plan_to_json(planner_plan(team->planner), run->request);
    if (team->steps != NULL)
        json_object_set_new(*json, "steps", step_plan_to_json(team->steps));
    return PARTREAD_OK;
}

partread_status run_plan(partread_run *run, json_t **json, partread_error *err)
{
    TRY(run_load_driver(run, PURPOSE_READ, err));

    crew team = {.connections = g_ptr_array_new()};
    const partread_status status = plan_once(run, &team, json, err);
    crew_disband(run, &team);
    return status;
}

static partread_status write_script(partread_run *run, partread_conn *leader, GString *sql,
                                    partread_error *err)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_auto(result_shape) shape = {0};
    server_info server;

    TRY(run_lead(run, leader, &server, err));
    TRY(result_describe(run->request, (database){run->driver, leader}, &server, &shape, err));
    TRY(ddl_script(run->request, &shape, sql, warnings, err));
    for (guint i = 0; i < warnings->len; i++)
        run_warn(run, "%s", (const char *)warnings->pdata[i]);
    return PARTREAD_OK;
}

partread_status run_ddl(partread_run *run, GString *sql, partread_error *err)
{
    partread_conn *leader = NULL;

    TRY(run_load_driver(run, PURPOSE_DDL, err));
    TRY(run_connect(run, &leader, err));
    const partread_status status = write_script(run, leader, sql, err);
    run_disconnect(run, leader);
    return status;
}
