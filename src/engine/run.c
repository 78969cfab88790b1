#include "engine/run.h"

#include <stdarg.h>
#include <string.h>
#include <time.h>

#define FIRST_BACK_OFF 0.1
#define LONGEST_BACK_OFF 5.0

/* A server can warn of each row in other words. */
enum { MOST_DRIVER_WARNINGS = 20, LONGEST_DRIVER_WARNING = 1000 };

partread_run *run_new(const partread_request *request)
{
    partread_run *run = g_new0(partread_run, 1);
    pthread_condattr_t monotonic;

    atomic_init(&run->owners, 1);
    run->request = request_copy(request);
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

partread_run *run_share(partread_run *run)
{
    atomic_fetch_add(&run->owners, 1);
    return run;
}

void run_release(partread_run *run)
{
    if (atomic_fetch_sub(&run->owners, 1) > 1)
        return;
    partread_request_free(run->request);
    saved_slice_free(run->saved);
    g_free(run->driver_folder);
    g_free(run->source);
    g_ptr_array_unref(run->setup);
    g_ptr_array_unref(run->connections);
    g_ptr_array_unref(run->warnings);
    g_ptr_array_unref(run->key);
    g_array_unref(run->slices);
    json_decref(run->outputs);
    json_decref(run->findings);
    pthread_cond_destroy(&run->changed);
    pthread_mutex_destroy(&run->log_lock);
    pthread_mutex_destroy(&run->lock);
    g_free(run);
}

/* A restarted run meets the same things again, so a warning is given once. Needs log_lock. */
static bool say_once(partread_run *run, partread_log_level level, const char *text)
{
    g_autofree char *message = g_strdelimit(g_strdup(text), "\r\n", ' ');

    if (g_ptr_array_find_with_equal_func(run->warnings, message, g_str_equal, NULL))
        return false;
    if (run->log != NULL)
        run->log(run->log_context, level, message);
    if (level == PARTREAD_LOG_WARNING)
        g_ptr_array_add(run->warnings, g_steal_pointer(&message));
    return true;
}

static void say(partread_run *run, partread_log_level level, const char *format, va_list arguments)
    G_GNUC_PRINTF(3, 0);
static void say(partread_run *run, partread_log_level level, const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);

    pthread_mutex_lock(&run->log_lock);
    say_once(run, level, message);
    pthread_mutex_unlock(&run->log_lock);
}

void run_warn(partread_run *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(run, PARTREAD_LOG_WARNING, format, arguments);
    va_end(arguments);
}

void run_warn_for_driver(const partread_settings *settings, const char *message)
{
    partread_run *run = (void *)((char *)settings - offsetof(partread_run, settings));
    g_autofree char *start = g_utf8_make_valid(message, (gssize)strnlen(message, LONGEST_DRIVER_WARNING));

    pthread_mutex_lock(&run->log_lock);
    if (run->driver_warnings < MOST_DRIVER_WARNINGS && say_once(run, PARTREAD_LOG_WARNING, start) &&
        ++run->driver_warnings == MOST_DRIVER_WARNINGS)
        say_once(run, PARTREAD_LOG_WARNING, "any more warnings of the server are left out");
    pthread_mutex_unlock(&run->log_lock);
}

void run_detail(partread_run *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(run, PARTREAD_LOG_DETAIL, format, arguments);
    va_end(arguments);
}

partread_status run_connect(partread_run *run, partread_conn **out, partread_error *err)
{
    partread_conn *conn = run->driver->open(&run->settings);

    pthread_mutex_lock(&run->lock);
    g_ptr_array_add(run->connections, conn);
    if (run->is_stopping)
        run->driver->cancel(conn);
    pthread_mutex_unlock(&run->lock);

    const partread_status status = run->driver->connect(conn, err);
    if (status != PARTREAD_OK)
        run_disconnect(run, g_steal_pointer(&conn));
    *out = conn;
    return status;
}

static partread_status place_dialect(const partread_run *run, server_info *server, partread_error *err)
{
    server->templates = run->request->templates;
    server->dialect_folder = run->driver_folder;
    return server->told.dialect != NULL ? PARTREAD_OK : error_input(err, "the driver names no dialect");
}

partread_status run_lead(const partread_run *run, partread_conn *conn, server_info *server,
                         partread_error *err)
{
    *server = (server_info){0};
    TRY(run->driver->lead(conn, &server->told, err));
    return place_dialect(run, server, err);
}

partread_status run_import(const partread_run *run, partread_conn *conn, const char *snapshot,
                           server_info *server, partread_error *err)
{
    *server = (server_info){0};
    TRY(run->driver->import_snapshot(conn, snapshot, &server->told, err));
    return place_dialect(run, server, err);
}

void run_disconnect(partread_run *run, partread_conn *conn)
{
    if (conn == NULL)
        return;
    pthread_mutex_lock(&run->lock);
    g_ptr_array_remove_fast(run->connections, conn);
    pthread_mutex_unlock(&run->lock);
    run->driver->close(conn);
}

void run_stop(partread_run *run)
{
    run->is_stopping = true;
    for (guint i = 0; i < run->connections->len; i++)
        run->driver->cancel(run->connections->pdata[i]);
    pthread_cond_broadcast(&run->changed);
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

bool run_back_off(partread_run *run, uint32_t failures)
{
    const double until =
        seconds_now() + MIN(FIRST_BACK_OFF * (1U << MIN(failures, 16U)) / 2, LONGEST_BACK_OFF);

    pthread_mutex_lock(&run->lock);
    while (!run->is_stopping && seconds_now() < until)
        run_wait(run, until - seconds_now());
    const bool goes_on = !run->is_stopping;
    pthread_mutex_unlock(&run->lock);
    return goes_on;
}
