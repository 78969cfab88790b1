/* api.c - the public functions, apart from those of a request. */
#include "base/host.h"
#include "command/verify/verify.h"
#include "engine/node.h"
#include "engine/schedule.h"
#include "source/drivers.h"

#include <stdlib.h>

/* Takes json. */
static char *dump(json_t *json)
{
    SET_HOST_ASIDE();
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
    SET_HOST_ASIDE();

    return dump(drivers_to_json());
}

void partread_free(void *memory)
{
    free(memory);
}

partread_run *partread_run_new(const partread_request *request)
{
    return run_new(request);
}

void partread_run_set_log(partread_run *run, partread_log_fn log, void *context)
{
    pthread_mutex_lock(&run->log_lock);
    run->log = log;
    run->log_context = context;
    pthread_mutex_unlock(&run->log_lock);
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

static partread_status check_can_plan(const partread_run *run, partread_error *err)
{
    TRY(check_unused(run, err));
    return run->saved == NULL && run->request->plan == NULL
               ? PARTREAD_OK
               : error_input(err, "this run has a saved plan, and can only read its slice");
}

static partread_status timed(partread_run *run, partread_status (*work)(partread_run *, partread_error *),
                             partread_error *err)
{
    const double started = seconds_now();
    partread_error failure;
    SET_HOST_ASIDE();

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

partread_status partread_run_verify(partread_run *run, partread_difference_fn list, void *context,
                                    partread_error *err)
{
    const double started = seconds_now();
    partread_error failure;
    SET_HOST_ASIDE();

    TRY(check_can_plan(run, err));
    const partread_status status = run_verify(run, list, context, &failure);
    run->seconds = seconds_now() - started;
    return conclude(run, status, &failure, err);
}

partread_status partread_run_plan(partread_run *run, char **json, partread_error *err)
{
    json_t *plan = NULL;
    partread_error failure;
    SET_HOST_ASIDE();

    TRY(check_can_plan(run, err));
    TRY(conclude(run, run_plan(run, &plan, &failure), &failure, err));
    *json = dump(plan);
    return PARTREAD_OK;
}

partread_status partread_run_ddl(partread_run *run, char **sql, partread_error *err)
{
    g_autoptr(GString) script = g_string_new(NULL);
    partread_error failure;
    SET_HOST_ASIDE();

    TRY(check_can_plan(run, err));
    TRY(conclude(run, run_ddl(run, script, &failure), &failure, err));
    *sql = g_string_free(g_steal_pointer(&script), FALSE);
    return PARTREAD_OK;
}

partread_status partread_run_schema(partread_run *run, struct ArrowSchema *out, partread_error *err)
{
    partread_error failure;
    SET_HOST_ASIDE();

    TRY(check_can_plan(run, err));
    return conclude(run, run_schema(run, out, &failure), &failure, err);
}

partread_status partread_run_stream(partread_run *run, struct ArrowArrayStream *out, partread_error *err)
{
    partread_error failure;
    SET_HOST_ASIDE();

    TRY(check_unused(run, err));
    return conclude(run, run_stream(run, out, &failure), &failure, err);
}

partread_status partread_run_hold(partread_run *run, char **plan, size_t *slice_count,
                                  struct ArrowSchema *schema, partread_error *err)
{
    json_t *saved = NULL;
    partread_error failure;
    SET_HOST_ASIDE();

    TRY(check_can_plan(run, err));
    TRY(conclude(run, run_hold(run, &saved, schema, &failure), &failure, err));
    *slice_count = json_array_size(json_object_get(saved, "slices"));
    *plan = dump(saved);
    return PARTREAD_OK;
}

partread_status partread_run_use_plan(partread_run *run, const char *plan, size_t size, size_t slice,
                                      partread_error *err)
{
    SET_HOST_ASIDE();

    TRY(check_unused(run, err));
    return node_use_slice(run, plan, size, slice, err);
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
    SET_HOST_ASIDE();
    partread_run_set_log(run, NULL, NULL);
    run_let_go(run);
    run_release(run);
}
