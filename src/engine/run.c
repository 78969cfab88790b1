#include "base/spill/spill_file.h"
#include "engine/reject_file.h"
#include "engine/transfer.h"
#include "engine/watchdog.h"

#include <stdarg.h>
#include <time.h>
#include <unistd.h>

partread_run *partread_run_new(const partread_request *request)
{
    partread_run *run = g_new0(partread_run, 1);
    partread_request *copy = partread_request_new();
    pthread_condattr_t monotonic;

    atomic_init(&run->owners, 1);
    request_take(copy, request, 0, 0, &(partread_error){0});
    run->request = copy;
    run->supplied = -1;
    run->sessions = g_ptr_array_new_with_free_func((GDestroyNotify)session_free);
    run->warnings = g_ptr_array_new_with_free_func(g_free);
    run->warned = g_hash_table_new(g_str_hash, g_str_equal);
    run->guard = watchdog_new(run);
    run->phase = "connecting";
    run->phases = json_object();
    run->outputs = json_array();
    run->not_carried = json_array();
    pthread_mutex_init(&run->lock, NULL);
    pthread_mutex_init(&run->log_lock, NULL);
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&run->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    return run;
}

partread_run *run_share(partread_run *run)
{
    atomic_fetch_add(&run->owners, 1);
    return run;
}

void run_release(partread_run *run)
{
    if (atomic_fetch_sub(&run->owners, 1) > 1)
        return;
    watchdog_free(run->guard);
    g_ptr_array_unref(run->sessions);
    json_decref(run->phases);
    partread_request_free((partread_request *)run->request);
    saved_slice_free(run->saved);
    g_free(run->pool);
    if (run->supplied >= 0)
        close(run->supplied);
    reject_file_free(run->rejected);
    g_hash_table_unref(run->warned);
    g_ptr_array_unref(run->warnings);
    json_decref(run->outputs);
    json_decref(run->not_carried);
    json_decref(run->findings);
    pthread_cond_destroy(&run->changed);
    pthread_mutex_destroy(&run->log_lock);
    pthread_mutex_destroy(&run->lock);
    g_free(run);
}

partread_status run_configure(partread_run *run, command which, partread_error *err)
{
    partread_request *request = (partread_request *)run->request;

    if (run->started == 0) {
        run->started = run->phase_started = seconds_now();
        run->start_time = g_get_real_time();
    }
    if (request->config.path != NULL || request->config.text != NULL) {
        TRY(request_configure(run->request, which, &request, err));
        partread_request_free((partread_request *)run->request);
        run->request = request;
    }
    if (request_has_several(request) && run->pool == NULL)
        request->resources.pool = run->pool = spill_pool_new();
    return which != COMMAND_HOLD ? watchdog_start(run->guard, err) : PARTREAD_OK;
}

partread_status run_end(partread_run *run, partread_status status, partread_error *failure)
{
    status = watchdog_end(run->guard, status, failure);
    if (status != PARTREAD_OK)
        run->outcome = *failure;
    run_enter_phase(run, run->phase);
    run->seconds = run->started > 0 ? seconds_now() - run->started : 0;
    return status;
}

void partread_run_set_log(partread_run *run, partread_log_fn log, void *context)
{
    pthread_mutex_lock(&run->log_lock);
    run->log = log;
    run->log_context = context;
    pthread_mutex_unlock(&run->log_lock);
}

/* A restarted run meets the same things again. */
bool run_say(partread_run *run, partread_log_level level, const char *label, const char *text)
{
    g_autofree char *message =
        g_strdelimit(label != NULL ? g_strconcat(label, ": ", text, NULL) : g_strdup(text), "\r\n", ' ');

    pthread_mutex_lock(&run->log_lock);
    const bool is_new = !g_hash_table_contains(run->warned, message);
    if (is_new && run->log != NULL)
        run->log(run->log_context, level, message);
    if (is_new && level == PARTREAD_LOG_WARNING) {
        g_hash_table_add(run->warned, message);
        g_ptr_array_add(run->warnings, g_steal_pointer(&message));
    }
    pthread_mutex_unlock(&run->log_lock);
    return is_new;
}

void run_log(partread_run *run, partread_log_level level, const char *label, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    run_say(run, level, label, text);
}

void run_forget_warnings(partread_run *run)
{
    enum { KEPT_WARNINGS = 100 };

    pthread_mutex_lock(&run->log_lock);
    g_hash_table_remove_all(run->warned);
    if (run->warnings->len > KEPT_WARNINGS)
        g_ptr_array_remove_range(run->warnings, 0, run->warnings->len - KEPT_WARNINGS);
    pthread_mutex_unlock(&run->log_lock);
}

void run_enter_phase(partread_run *run, const char *phase)
{
    const double now = seconds_now();

    pthread_mutex_lock(&run->lock);
    if (run->started > 0)
        json_object_set_new(
            run->phases, run->phase,
            json_real(json_real_value(json_object_get(run->phases, run->phase)) + now - run->phase_started));
    run->phase_started = now;
    run->phase = phase;
    pthread_mutex_unlock(&run->lock);
}

void partread_run_cancel(partread_run *run)
{
    pthread_mutex_lock(&run->lock);
    run->is_cancelled = true;
    for (guint n = 0; n < run->sessions->len; n++)
        session_interrupt(run->sessions->pdata[n], true);
    if (run->on_cancel != NULL)
        run->on_cancel(run->cancel_context);
    pthread_mutex_unlock(&run->lock);
}

void run_watch_cancel(partread_run *run, void (*on_cancel)(void *), void *context)
{
    pthread_mutex_lock(&run->lock);
    run->on_cancel = on_cancel;
    run->cancel_context = context;
    if (on_cancel != NULL && run->is_cancelled)
        on_cancel(context);
    pthread_mutex_unlock(&run->lock);
}

double seconds_now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

void run_wait(partread_run *run, double seconds)
{
    const double until = seconds_now() + seconds;
    const struct timespec deadline = {(time_t)until, (long)((until - (double)(time_t)until) * 1e9)};

    pthread_cond_timedwait(&run->changed, &run->lock, &deadline);
}

static bool may_restart(const session *s, partread_error *err)
{
    for (guint n = 0; !s->is_spent && n < s->transfers->len; n++) {
        row_sink *sink = TRANSFER_AT(s, n)->sink;
        if (sink != NULL && !sink_can_restart(sink)) {
            error_hint(
                err,
                "rows already sent cannot be taken back, so run it again, or write to a file with --output");
            return false;
        }
    }
    return !s->is_spent;
}

void run_start_over(partread_run *run)
{
    json_array_clear(run->not_carried);
    pthread_mutex_lock(&run->lock);
    for (guint n = 0; n < run->sessions->len; n++) {
        session *s = run->sessions->pdata[n];
        s->is_stopping = run->is_cancelled;
        s->rows = s->bytes = 0;
        for (guint k = 0; k < s->transfers->len; k++)
            g_array_set_size(TRANSFER_AT(s, k)->slices, 0);
    }
    pthread_mutex_unlock(&run->lock);
}

/* If so, the run is ready for it. */
static bool restarts(partread_run *run, uint32_t attempts, partread_error *err)
{
    bool goes_on = !run->is_outdated && err->status == PARTREAD_ERR_SYSTEM &&
                   attempts <= run->request->connection.retries &&
                   (err->cause == PARTREAD_CAUSE_CONFLICT || err->cause == PARTREAD_CAUSE_CONNECTION_LOST ||
                    err->cause == PARTREAD_CAUSE_CONNECTION_LIMIT);

    for (guint n = 0; goes_on && n < run->sessions->len; n++)
        goes_on = may_restart(run->sessions->pdata[n], err);
    if (!goes_on)
        return false;
    run_warn(run, "starting again: %s", err->message);
    run_start_over(run);
    pthread_mutex_lock(&run->lock);
    run->retries++;
    pthread_mutex_unlock(&run->lock);
    if (session_back_off(run->sessions->pdata[0], attempts))
        return true;
    error_cancelled(err);
    return false;
}

partread_status run_attempts(partread_run *run,
                             partread_status (*attempt)(partread_run *, void *, partread_error *),
                             void *context, partread_error *err)
{
    for (uint32_t attempts = 1; attempt(run, context, err) != PARTREAD_OK; attempts++) {
        if (!restarts(run, attempts, err))
            return err->status;
    }
    return PARTREAD_OK;
}

bool run_lists_again(partread_run *run, partread_error *err)
{
    if (!run->is_outdated || run->retries >= run->request->connection.retries)
        return false;
    run_warn(run, "starting again: %s", err->message);
    json_array_clear(run->not_carried);
    run_drop_sessions(run, true);
    return true;
}

void run_drop_sessions(partread_run *run, bool is_retry)
{
    run->is_outdated = false;
    pthread_mutex_lock(&run->lock);
    g_autoptr(GPtrArray) ended = run->sessions;
    run->sessions = g_ptr_array_new_with_free_func((GDestroyNotify)session_free);
    run->retries += is_retry;
    pthread_mutex_unlock(&run->lock);
}
