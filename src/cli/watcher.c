#include "cli/watcher.h"

#include "cli/call.h"
#include "cli/render.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#define WAKE_SIGNAL SIGURG /* ignored by default, so taking it over changes nothing for others */

enum {
    FRAME_NS = 200 * 1000 * 1000,
    /* For a log. The run is asked for its phase a little earlier, so that it can look for a lock. */
    LOOK_SECONDS = 6,
    FIRST_LINE_SECONDS = 10,
    LINE_SECONDS = 60,
    /* timeout(1) and some supervisors send their signal twice at once; a person who insists takes longer. */
    INSISTING_US = 2 * G_USEC_PER_SEC
};

struct watcher {
    partread_run *run;
    console *progress;
    bool is_log;
    double line_due;
    sigset_t signals;
    pthread_t thread;
    atomic_bool is_stopping;
    int caught; /* the thread's until it is joined */
};

static void draw(watcher *self, gint64 started)
{
    const double seconds = (double)(g_get_monotonic_time() - started) / G_USEC_PER_SEC;
    g_autoptr(GString) line = g_string_new(NULL);
    uint64_t rows = 0, bytes = 0;
    double share = 0;
    size_t tables_read = 0, tables = 0;

    if (self->is_log && seconds < LOOK_SECONDS)
        return;
    const char *phase = partread_run_phase(self->run, &tables_read, &tables);
    partread_run_progress(self->run, &rows, &bytes, &share);
    render_progress(line, &(progress_report){phase, rows, bytes, share, seconds, tables_read, tables},
                    !self->is_log);
    if (!self->is_log) {
        console_progress(self->progress, line->str);
    } else if (seconds >= self->line_due) {
        self->line_due = seconds + LINE_SECONDS;
        console_note(self->progress, line->str);
    }
}

static void *watch(void *context)
{
    static const struct timespec frame = {.tv_nsec = FRAME_NS};
    watcher *self = context;
    const gint64 started = g_get_monotonic_time();
    gint64 caught_at = 0;

    while (!atomic_load(&self->is_stopping)) {
        const int number = sigtimedwait(&self->signals, NULL, self->progress != NULL ? &frame : NULL);
        if (number < 0 && self->progress != NULL)
            draw(self, started);
        if (number < 0 || number == WAKE_SIGNAL)
            continue;
        if (self->caught == 0) {
            self->caught = number;
            caught_at = g_get_monotonic_time();
            partread_run_cancel(self->run);
        } else if (g_get_monotonic_time() - caught_at > INSISTING_US) {
            _exit(128 + number);
        }
    }
    if (self->progress != NULL)
        console_progress(self->progress, NULL);
    return NULL;
}

watcher *watcher_start(partread_run *run, console *progress, partread_error *err)
{
    g_autofree watcher *self = g_new0(watcher, 1);
    struct sigaction hangup;

    self->run = run;
    self->progress = progress;
    self->is_log = !isatty(STDERR_FILENO) || g_strcmp0(g_getenv("TERM"), "dumb") == 0;
    self->line_due = FIRST_LINE_SECONDS;
    sigemptyset(&self->signals);
    sigaddset(&self->signals, SIGINT);
    sigaddset(&self->signals, SIGTERM);
    sigaddset(&self->signals, WAKE_SIGNAL);
    /* nohup has asked for it to be ignored. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&self->signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &self->signals, NULL);
    if (pthread_create(&self->thread, NULL, watch, self) == 0)
        return g_steal_pointer(&self);
    call_fail(err, PARTREAD_ERR_SYSTEM, "could not start a thread; raise the limit on processes");
    return NULL;
}

int watcher_stop(watcher *self)
{
    atomic_store(&self->is_stopping, true);
    pthread_kill(self->thread, WAKE_SIGNAL);
    pthread_join(self->thread, NULL);

    const int caught = self->caught;
    g_free(self);
    return caught;
}
