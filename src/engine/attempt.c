/* attempt.c - a read or a copy from its first connection to its last, and again where that helps. */
#include "engine/jobs.h"
#include "engine/node.h"
#include "engine/resume.h"
#include "rows/steps/exec/sink.h"
#include "sink/files/sink.h"
#include "sink/routed/sink.h"
#include "sink/table/load.h"
#include "source/csv/driver.h"
#include "source/drivers.h"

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

void run_set_sink(partread_run *run, row_sink *sink)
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
    row_sink *const sink = run->sink, *const lanes = steps_sink(team->steps, sink);
    uint64_t rows = UINT64_MAX;

    lanes->overlap = sink->overlap;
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
    TRY(run->saved != NULL ? node_enter(run, team, err) : crew_assemble(run, team, err));
    resume_check_steps(run, team);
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

partread_status run_into(partread_run *run, row_sink *sink, partread_error *err)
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
    row_sink *sink = NULL;

    TRY(run_load_driver(run, PURPOSE_READ, err));
    TRY((run->request->by != NULL ? routed_folder_open : output_sink_open)(run->request, &sink, err));
    if (resume_check(run, sink, err) == PARTREAD_OK)
        return run_into(run, sink, err);
    sink->type->free(sink);
    return err->status;
}

partread_status run_copy(partread_run *run, partread_error *err)
{
    const partread_driver *driver = NULL;
    g_autofree char *url = NULL;
    row_sink *sink = NULL;

    TRY(run_load_driver(run, PURPOSE_COPY, err));
    if (drivers_find(run->request->target, &url, &driver, err) != PARTREAD_OK)
        return error_prefix(err, "the target");
    if (PARTREAD_CAPABLE(driver, PARTREAD_DRIVER_READS_FILES))
        return error_input(err, "a file cannot be the target of copy; write it with partread read -o");
    TRY(load_open(run->request, driver, url, &sink, err));
    return run_into(run, sink, err);
}
