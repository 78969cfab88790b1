/* attempt.c - a read, a plan or a script from its first connection to its last, and again where that helps.
 */
#include "csv/driver.h"
#include "ddl/script.h"
#include "format/destination.h"
#include "lanes/destination.h"
#include "load/load.h"
#include "run/drivers.h"
#include "run/hold.h"
#include "run/snapshot.h"
#include "split/interpolate.h"
#include "tree/tree.h"

partread_status run_load_driver(partread_run *run, request_purpose purpose, partread_error *err)
{
    partread_request *request = run->request;
    partread_error missing = {0};

    if (request->source != NULL)
        drivers_find(request->source, &run->source, &run->driver, &missing);
    /* A file is its own table. */
    if (run->driver == &csv_driver && request->table == NULL && request->query == NULL)
        request->table = csv_source_stem(run->source);
    if (missing.status != PARTREAD_OK)
        return (*err = missing).status;
    TRY(request_check(request, err));
    TRY(request_check_routing(request, purpose, err));
    if (run->driver != &csv_driver)
        TRY(request_refuse_file_options(request, err));
    run->driver_folder = drivers_folder(run->driver);
    g_ptr_array_extend(run->setup, request->setup, NULL, NULL);
    g_ptr_array_add(run->setup, NULL);
    run->settings = (partread_settings){.source = run->source,
                                        .setup = (const char *const *)run->setup->pdata,
                                        .timeout = request->timeout,
                                        .lock_timeout = request->lock_timeout,
                                        .interpolate = interpolate,
                                        .option = database_option,
                                        .request = request,
                                        .warn = run_warn_for_driver};
    return PARTREAD_OK;
}

static bool is_stopping(void *context)
{
    partread_run *run = context;

    pthread_mutex_lock(&run->lock);
    const bool stops = run->is_stopping;
    pthread_mutex_unlock(&run->lock);
    return stops;
}

partread_status crew_plan(partread_run *run, crew *team, const partread_server *server, bool explains,
                          partread_error *err)
{
    team->planner = planner_new(&team->narrowed.request, (database){run->driver, team->leader}, explains);
    planner_heed(team->planner, is_stopping, run);
    return planner_prepare(team->planner, server, err);
}

static partread_status lead(partread_run *run, crew *team, bool explains, partread_error *err)
{
    g_autofree char *filter = NULL;
    partread_server server;

    TRY(run_connect(run, &team->leader, err));
    TRY(run_lead(run, team->leader, &server, err));
    team->dialect = server.dialect;
    team->has_no_snapshots = server.has_no_snapshots;
    run->is_source_spent = server.is_read_once;

    const database db = {run->driver, team->leader};
    TRY(recipe_open(run->request, db, &server, &team->steps, err));
    if (team->is_holding && (team->steps != NULL || server.is_read_once))
        return error_input(err,
                           "a saved plan cannot have steps or hints, or read a pipe; read it as one stream");
    const recipe *steps = team->steps;
    if (run->sink != NULL && run->sink->type->prepare != NULL) {
        if (steps == NULL)
            TRY(result_describe(run->request, db, &server, &team->shape, err));
        TRY(run->sink->type->prepare(run->sink, steps != NULL ? &steps->shape : &team->shape, &filter, err));
    }
    narrow_request(steps != NULL ? &steps->request : run->request,
                   steps != NULL ? &steps->source : &team->shape, filter, &team->narrowed);
    return crew_plan(run, team, &server, explains, err);
}

void crew_disband(partread_run *run, crew *team)
{
    crew_disconnect(run, team);
    g_ptr_array_unref(team->connections);
    planner_free(team->planner);
    g_free(team->narrowed.text);
    result_clear(&team->shape);
    recipe_free(team->steps);
    run_disconnect(run, team->leader);
}

void run_announce(partread_run *run, const read_plan *plan)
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

static partread_status fit_steps(const partread_run *run, const crew *team, partread_error *err)
{
    const char *output = run->request->output;
    const bool writes_files =
        output != NULL && (g_str_has_suffix(output, "/") || g_file_test(output, G_FILE_TEST_IS_DIR));

    return team->steps != NULL ? recipe_fit(team->steps, team->planner, (database){run->driver, team->leader},
                                            writes_files, err)
                               : PARTREAD_OK;
}

static partread_status assemble(partread_run *run, crew *team, partread_error *err)
{
    TRY(lead(run, team, false, err));
    TRY(snapshot_assemble(run, team, err));
    TRY(fit_steps(run, team, err));
    team->plan = planner_plan(team->planner);
    team->columns = planner_columns(team->planner);
    team->scope = planner_scope(team->planner);
    return PARTREAD_OK;
}

void run_set_sink(partread_run *run, destination *sink)
{
    pthread_mutex_lock(&run->lock);
    run->sink = sink;
    if (sink != NULL && run->is_cancelled)
        sink->type->interrupt(sink, true);
    pthread_mutex_unlock(&run->lock);
}

static partread_status read_through_steps(partread_run *run, crew *team, GArray *order, GStringChunk *names,
                                          partread_error *err)
{
    destination *const sink = run->sink, *const lanes = lanes_destination(team->steps, sink);
    uint64_t rows = UINT64_MAX;

    run_set_sink(run, lanes);
    const bool is_done = lanes->type->begin(lanes, team->columns, err) == PARTREAD_OK &&
                         jobs_read(run, team, order, err) == PARTREAD_OK &&
                         lanes_complete(lanes, order, &rows, err) == PARTREAD_OK;
    run_set_sink(run, sink);
    lanes->type->free(lanes);
    for (guint n = 0; n < order->len; n++) {
        output_slice *part = &g_array_index(order, output_slice, n);
        part->name = part->name != NULL ? g_string_chunk_insert(names, part->name) : NULL;
    }
    pthread_mutex_lock(&run->lock);
    run->rows = rows != UINT64_MAX ? rows : run->rows;
    pthread_mutex_unlock(&run->lock);
    return is_done ? PARTREAD_OK : err->status;
}

/* names keeps those in order, which outlive the crew. */
static partread_status read_slices(partread_run *run, crew *team, GArray *order, GStringChunk *names,
                                   partread_error *err)
{
    TRY(run->saved != NULL ? hold_enter(run, team, err) : assemble(run, team, err));
    run_announce(run, team->plan);
    if (team->steps != NULL)
        return read_through_steps(run, team, order, names, err);
    TRY(run->sink->type->begin(run->sink, team->columns, err));
    return jobs_read(run, team, order, err);
}

/* Rows outside --from and --to may have been read, and dropped. */
static void count_written(partread_run *run)
{
    pthread_mutex_lock(&run->lock);
    run->rows = 0;
    for (size_t i = 0; i < json_array_size(run->outputs); i++)
        run->rows += (uint64_t)json_integer_value(json_object_get(json_array_get(run->outputs, i), "rows"));
    pthread_mutex_unlock(&run->lock);
}

static partread_status attempt(partread_run *run, partread_error *err)
{
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(output_slice));
    g_autoptr(GStringChunk) names = g_string_chunk_new(256);
    crew team = {.connections = g_ptr_array_new()};
    const partread_status status = read_slices(run, &team, order, names, err);

    crew_disband(run, &team);
    TRY(status);
    TRY(run->sink->type->publish(run->sink, (const void *)order->data, order->len, run->outputs, err));
    if (run->request->from != NULL)
        count_written(run);
    return PARTREAD_OK;
}

bool run_restarts(partread_run *run, uint32_t attempts, partread_error *err)
{
    const bool may_pass =
        err->status == PARTREAD_ERR_SYSTEM &&
        (err->cause == PARTREAD_CAUSE_CONFLICT || err->cause == PARTREAD_CAUSE_CONNECTION_LOST ||
         err->cause == PARTREAD_CAUSE_CONNECTION_LIMIT);

    if (!may_pass || run->is_source_spent || attempts > run->request->retries)
        return false;
    if (run->sink != NULL && !run->sink->type->can_restart(run->sink)) {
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

static void say(void *run, partread_log_level level, const char *message)
{
    (level == PARTREAD_LOG_WARNING ? run_warn : run_detail)(run, "%s", message);
}

partread_status run_into(partread_run *run, destination *sink, partread_error *err)
{
    partread_status status = PARTREAD_OK;
    uint32_t attempts = 0;

    sink->say = say;
    sink->context = run;
    run_set_sink(run, sink);
    do {
        status = attempt(run, err);
    } while (status != PARTREAD_OK && run_restarts(run, ++attempts, err));
    run_set_sink(run, NULL);
    sink->type->free(sink);
    return status == PARTREAD_OK ? PARTREAD_OK : err->status;
}

partread_status run_read(partread_run *run, partread_error *err)
{
    destination *sink = NULL;

    TRY(run_load_driver(run, PURPOSE_READ, err));
    TRY((run->request->by != NULL ? tree_open : output_destination_open)(run->request, &sink, err));
    return run_into(run, sink, err);
}

partread_status run_copy(partread_run *run, partread_error *err)
{
    const partread_driver *driver = NULL;
    g_autofree char *url = NULL;
    destination *sink = NULL;

    TRY(run_load_driver(run, PURPOSE_COPY, err));
    if (drivers_find(run->request->target, &url, &driver, err) != PARTREAD_OK)
        return error_prefix(err, "the target");
    if (driver == &csv_driver)
        return error_input(err, "a file cannot be the target of copy; write it with partread read -o");
    TRY(load_open(run->request, driver, url, &sink, err));
    return run_into(run, sink, err);
}

static partread_status plan_once(partread_run *run, crew *team, json_t **json, partread_error *err)
{
    TRY(lead(run, team, true, err));
    TRY(snapshot_check_tables(run, team, err));
    TRY(planner_cut(team->planner, (database){run->driver, team->leader}, false, err));
    TRY(fit_steps(run, team, err));
    run_announce(run, planner_plan(team->planner));
    *json = plan_to_json(planner_plan(team->planner), run->request);
    if (team->steps != NULL)
        json_object_set_new(*json, "steps", recipe_to_json(team->steps));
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
    TRY(assemble(run, run->holder, err));
    run_announce(run, run->holder->plan);
    return hold_save(run, run->holder, json, schema, err);
}

partread_status run_hold(partread_run *run, json_t **json, struct ArrowSchema *schema, partread_error *err)
{
    partread_status status = PARTREAD_OK;
    uint32_t attempts = 0;

    if (run->request->has_slice)
        return error_input(err, "a saved plan has every slice; leave --slice out");
    if (run->request->method == METHOD_CUSTOM)
        return error_input(err, "a saved plan cannot hold a program's buckets; choose another --split");
    TRY(run_load_for_caller(run, err));
    do {
        status = hold_once(run, json, schema, err);
        if (status != PARTREAD_OK || run->snapshot != OBTAINED_SHARED)
            run_let_go(run);
    } while (status != PARTREAD_OK && run_restarts(run, ++attempts, err));
    return status == PARTREAD_OK ? PARTREAD_OK : err->status;
}

static partread_status write_script(partread_run *run, partread_conn *leader, GString *sql,
                                    partread_error *err)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_auto(result_shape) shape = {0};
    partread_server server;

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
