/* attempt.c - a read, a plan or a script from its first connection to its last, and again where that helps.
 */
#include "ddl/script.h"
#include "run/drivers.h"
#include "run/snapshot.h"
#include "split/interpolate.h"

static partread_status load_driver(partread_run *run, bool is_ddl, partread_error *err)
{
    const partread_request *request = run->request;

    TRY(request_check(request, err));
    TRY(request_check_routing(request, is_ddl, err));
    TRY(drivers_find(request->source, &run->source, &run->driver, err));
    g_ptr_array_extend(run->setup, request->setup, NULL, NULL);
    g_ptr_array_add(run->setup, NULL);
    run->settings = (partread_settings){.source = run->source,
                                        .setup = (const char *const *)run->setup->pdata,
                                        .timeout = request->timeout,
                                        .lock_timeout = request->lock_timeout,
                                        .interpolate = interpolate};
    return PARTREAD_OK;
}

static partread_status lead(partread_run *run, crew *team, bool explains, partread_error *err)
{
    partread_server server;

    team->connections = g_ptr_array_new();
    TRY(run_connect(run, &team->leader, err));
    TRY(run->driver->lead(team->leader, &server, err));
    team->planner = planner_new(run->request, (database){run->driver, team->leader}, explains);
    return planner_prepare(team->planner, &server, err);
}

static void disband(partread_run *run, crew *team)
{
    crew_disconnect(run, team);
    g_ptr_array_unref(team->connections);
    planner_free(team->planner);
    run_disconnect(run, team->leader);
}

static void announce(partread_run *run, const read_plan *plan)
{
    for (guint i = 0; i < plan->warnings->len; i++)
        run_warn(run, "%s", (const char *)plan->warnings->pdata[i]);
    for (guint i = 0; i < plan->notes->len; i++)
        run_detail(run, "%s", (const char *)plan->notes->pdata[i]);
    run_detail(run, "split %s into %u: %s", split_method_name(plan->method), plan->slices->len, plan->reason);
    run->method = plan->method;
    g_ptr_array_unref(run->key);
    run->key = g_ptr_array_ref(plan->key);
}

static partread_status read_once(partread_run *run, crew *team, partread_error *err)
{
    TRY(lead(run, team, false, err));
    TRY(snapshot_assemble(run, team, err));

    const read_plan *plan = planner_plan(team->planner);
    announce(run, plan);
    TRY(output_begin(run->output, (const char *const *)plan->header->pdata, plan->header->len, err));
    return jobs_read(run, team, err);
}

/* Whether to start again after this failure. If so, the run is ready for it. */
static bool restarts(partread_run *run, uint32_t attempts, partread_error *err)
{
    const bool may_pass =
        err->status == PARTREAD_ERR_SYSTEM &&
        (err->cause == PARTREAD_CAUSE_CONFLICT || err->cause == PARTREAD_CAUSE_CONNECTION_LOST ||
         err->cause == PARTREAD_CAUSE_CONNECTION_LIMIT);

    if (!may_pass || attempts > run->request->retries)
        return false;
    if (!output_can_restart(run->output)) {
        error_hint(
            err, "rows already sent cannot be taken back, so run it again, or write to a file with --output");
        return false;
    }
    run_warn(run, "starting again: %s", err->message);
    g_array_set_size(run->slices, 0);
    pthread_mutex_lock(&run->lock);
    run->is_stopping = run->is_cancelled;
    run->rows = run->bytes = 0;
    run->retries++;
    pthread_mutex_unlock(&run->lock);
    if (run_back_off(run, attempts))
        return true;
    error_cancelled(err);
    return false;
}

static partread_status read_into_output(partread_run *run, partread_error *err)
{
    partread_status status = PARTREAD_OK;
    uint32_t attempts = 0;
    size_t count = 0;

    do {
        crew team = {0};
        status = read_once(run, &team, err);
        disband(run, &team);
    } while (status != PARTREAD_OK && restarts(run, ++attempts, err));
    if (status != PARTREAD_OK)
        return err->status;

    const output_file *files = output_files(run->output, &count);
    for (size_t i = 0; i < count; i++)
        json_array_append_new(run->outputs, json_pack("{so sI}", "name", text_to_json(files[i].name), "rows",
                                                      (json_int_t)files[i].rows));
    return PARTREAD_OK;
}

static output *swap_output(partread_run *run, output *out)
{
    pthread_mutex_lock(&run->lock);
    output *before = run->output;
    run->output = out;
    pthread_mutex_unlock(&run->lock);
    return before;
}

partread_status run_read(partread_run *run, partread_error *err)
{
    output *out = NULL;

    TRY(load_driver(run, false, err));
    TRY(output_open(run->request, &out, err));
    swap_output(run, out);
    const partread_status status = read_into_output(run, err);
    output_free(swap_output(run, NULL));
    return status;
}

static partread_status plan_once(partread_run *run, crew *team, json_t **json, partread_error *err)
{
    TRY(lead(run, team, true, err));
    TRY(snapshot_check_tables(run, team, err));
    TRY(planner_cut(team->planner, (database){run->driver, team->leader}, false, err));
    announce(run, planner_plan(team->planner));
    *json = plan_to_json(planner_plan(team->planner), run->request);
    return PARTREAD_OK;
}

partread_status run_plan(partread_run *run, json_t **json, partread_error *err)
{
    crew team = {0};

    TRY(load_driver(run, false, err));
    const partread_status status = plan_once(run, &team, json, err);
    disband(run, &team);
    return status;
}

static partread_status write_script(partread_run *run, partread_conn *leader, GString *sql,
                                    partread_error *err)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_auto(result_shape) shape = {0};
    partread_server server;

    TRY(run->driver->lead(leader, &server, err));
    TRY(result_describe(run->request, (database){run->driver, leader}, &server, &shape, err));
    TRY(ddl_script(run->request, &shape, sql, warnings, err));
    for (guint i = 0; i < warnings->len; i++)
        run_warn(run, "%s", (const char *)warnings->pdata[i]);
    return PARTREAD_OK;
}

partread_status run_ddl(partread_run *run, GString *sql, partread_error *err)
{
    partread_conn *leader = NULL;

    TRY(load_driver(run, true, err));
    TRY(run_connect(run, &leader, err));
    const partread_status status = write_script(run, leader, sql, err);
    run_disconnect(run, leader);
    return status;
}
