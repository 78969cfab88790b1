/* partread.c - the public functions, apart from those of a request. */
#include "run/drivers.h"
#include "run/run.h"
#include "run/schedule.h"

#include <stdlib.h>

/* Takes json. */
static char *dump(json_t *json)
{
    char *text = json_dumps(json, JSON_INDENT(2) | JSON_REAL_PRECISION(6));

    json_decref(json);
    return text;
}

const char *partread_version(void)
{
    return PACKAGE_VERSION;
}

char *partread_drivers_json(void)
{
    return dump(drivers_to_json());
}

void partread_free(void *memory)
{
    free(memory);
}

partread_run *partread_run_new(const partread_request *request)
{
    partread_run *run = g_new0(partread_run, 1);
    pthread_condattr_t monotonic;

    run->request = request;
    run->method = METHOD_NONE;
    run->setup = g_ptr_array_new();
    run->connections = g_ptr_array_new();
    run->warnings = g_ptr_array_new_with_free_func(g_free);
    run->key = g_ptr_array_new();
    run->slices = g_array_new(FALSE, FALSE, sizeof(slice_report));
    run->outputs = json_array();
    pthread_mutex_init(&run->lock, NULL);
    pthread_mutex_init(&run->log_lock, NULL);
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&run->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    return run;
}

void partread_run_set_log(partread_run *run, partread_log_fn log, void *context)
{
    run->log = log;
    run->log_context = context;
}

/* The steps write to their error as they try things out, but the caller's is written on failure only. */
static partread_status conclude(partread_run *run, partread_status status, const partread_error *failure,
                                partread_error *err)
{
    if (status != PARTREAD_OK)
        *err = run->outcome = *failure;
    return status;
}

static partread_status check_unused(const partread_run *run, partread_error *err)
{
    return run->source == NULL ? PARTREAD_OK : error_input(err, "this run has been used; make a new one");
}

static partread_status timed(partread_run *run, partread_status (*work)(partread_run *, partread_error *),
                             partread_error *err)
{
    const double started = seconds_now();
    partread_error failure;

    TRY(check_unused(run, err));
    const partread_status status = work(run, &failure);
    run->seconds = seconds_now() - started;
    return conclude(run, status, &failure, err);
}

partread_status partread_run_read(partread_run *run, partread_error *err)
{
    return timed(run, run_read, err);
}

partread_status partread_run_copy(partread_run *run, partread_error *err)
{
    return timed(run, run_copy, err);
}

partread_status partread_run_plan(partread_run *run, char **json, partread_error *err)
{
    json_t *plan = NULL;
    partread_error failure;

    TRY(check_unused(run, err));
    TRY(conclude(run, run_plan(run, &plan, &failure), &failure, err));
    *json = dump(plan);
    return PARTREAD_OK;
}

partread_status partread_run_ddl(partread_run *run, char **sql, partread_error *err)
{
    g_autoptr(GString) script = g_string_new(NULL);
    partread_error failure;

    TRY(check_unused(run, err));
    TRY(conclude(run, run_ddl(run, script, &failure), &failure, err));
    *sql = g_string_free(g_steal_pointer(&script), FALSE);
    return PARTREAD_OK;
}

void partread_run_cancel(partread_run *run)
{
    pthread_mutex_lock(&run->lock);
    run->is_cancelled = true;
    run_stop(run);
    if (run->sink != NULL)
        run->sink->type->interrupt(run->sink, true);
    pthread_mutex_unlock(&run->lock);
}

void partread_run_progress(partread_run *run, uint64_t *rows, uint64_t *bytes, double *share)
{
    pthread_mutex_lock(&run->lock);
    *rows = run->rows;
    *bytes = run->bytes;
    *share = run->schedule != NULL ? schedule_progress(run->schedule) : -1;
    pthread_mutex_unlock(&run->lock);
}

char *partread_run_summary_json(partread_run *run)
{
    return dump(run_summary(run));
}

void partread_run_free(partread_run *run)
{
    if (run == NULL)
        return;
    g_free(run->source);
    g_ptr_array_unref(run->setup);
    g_ptr_array_unref(run->connections);
    g_ptr_array_unref(run->warnings);
    g_ptr_array_unref(run->key);
    g_array_unref(run->slices);
    json_decref(run->outputs);
    pthread_cond_destroy(&run->changed);
    pthread_mutex_destroy(&run->log_lock);
    pthread_mutex_destroy(&run->lock);
    g_free(run);
}
