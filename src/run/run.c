#include "run/run.h"

#include <stdarg.h>
#include <time.h>

#define FIRST_BACK_OFF 0.1
#define LONGEST_BACK_OFF 5.0

/* A restarted run meets the same things again, so a warning is given once. */
static void say(partread_run *run, partread_log_level level, const char *format, va_list arguments)
    G_GNUC_PRINTF(3, 0);
static void say(partread_run *run, partread_log_level level, const char *format, va_list arguments)
{
    g_autofree char *message = g_strdelimit(g_strdup_vprintf(format, arguments), "\r\n", ' ');

    pthread_mutex_lock(&run->log_lock);
    const bool is_repeat = g_ptr_array_find_with_equal_func(run->warnings, message, g_str_equal, NULL);
    if (run->log != NULL && !is_repeat)
        run->log(run->log_context, level, message);
    if (level == PARTREAD_LOG_WARNING && !is_repeat)
        g_ptr_array_add(run->warnings, g_steal_pointer(&message));
    pthread_mutex_unlock(&run->log_lock);
}

void run_warn(partread_run *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(run, PARTREAD_LOG_WARNING, format, arguments);
    va_end(arguments);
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
