#include "engine/watchdog.h"

#include "engine/session.h"

static const double LOOK_SECONDS = 0.5, STILL_SECONDS = 2, LONGEST_PAUSE = 30, ASKING_SECONDS = 5;
enum { MOST_SESSIONS = 1024 };

typedef struct {
    const partread_driver *driver;
    char *url;
    GArray *sessions; /* of uint64_t: the server's numbers for the run's latest connections */
} watched_server;

/* All under the run's lock. */
struct watchdog {
    partread_run *run;
    pthread_t timer, asker;
    bool has_timer, has_asker, has_ended;
    atomic_bool is_late;
    double allowed; /* seconds */
    const char *last_phase;
    GPtrArray *servers;
    const watched_server *asked; /* with conn */
    partread_conn *conn;
    const char *blocker;
};

static void server_free(void *data)
{
    watched_server *server = data;

    g_array_unref(server->sessions);
    g_free(server->url);
    g_free(server);
}

watchdog *watchdog_new(partread_run *run)
{
    return g_memdup2(&(watchdog){.run = run, .servers = g_ptr_array_new_with_free_func(server_free)},
                     sizeof(watchdog));
}

static void stop(watchdog *self)
{
    pthread_mutex_lock(&self->run->lock);
    self->has_ended = true;
    self->blocker = NULL;
    if (self->conn != NULL)
        self->asked->driver->cancel(self->conn);
    pthread_cond_broadcast(&self->run->changed);
    pthread_mutex_unlock(&self->run->lock);
}

void watchdog_free(watchdog *self)
{
    stop(self);
    if (self->has_timer)
        pthread_join(self->timer, NULL);
    if (self->has_asker)
        pthread_join(self->asker, NULL);
    g_ptr_array_unref(self->servers);
    g_free(self);
}

static void *keep_time(void *context)
{
    watchdog *self = context;
    partread_run *run = self->run;

    pthread_mutex_lock(&run->lock);
    const double deadline = run->started + self->allowed;
    while (!self->has_ended && seconds_now() < deadline)
        run_wait(run, deadline - seconds_now());
    self->last_phase = self->blocker != NULL ? self->blocker : run->phase;
    self->is_late = !self->has_ended && !run->is_cancelled;
    pthread_mutex_unlock(&run->lock);
    if (self->is_late)
        partread_run_cancel(run);
    return NULL;
}

partread_status watchdog_start(watchdog *self, partread_error *err)
{
    if (self->has_timer || self->run->request->connection.deadline <= 0)
        return PARTREAD_OK;
    self->allowed = self->run->request->connection.deadline;
    self->has_timer = start_unsignalled(&self->timer, keep_time, self) == 0;
    return self->has_timer ? PARTREAD_OK
                           : error_system(err, PARTREAD_CAUSE_OTHER,
                                          "could not start a thread; raise the limit on processes");
}

bool watchdog_is_late(const watchdog *self)
{
    return self->is_late;
}

partread_status watchdog_end(watchdog *self, partread_status status, partread_error *failure)
{
    stop(self);
    if (!self->is_late || status != PARTREAD_ERR_CANCELLED)
        return status;
    return error_system(failure, PARTREAD_CAUSE_TIMEOUT,
                        "the run was cancelled at its --deadline of %g s, while it was %s", self->allowed,
                        self->last_phase);
}

void watchdog_note_session(const partread_settings *settings, uint64_t id)
{
    const driver_spec *context = settings->context;
    watchdog *self = context->run->guard;
    watched_server *server = NULL;

    pthread_mutex_lock(&self->run->lock);
    for (guint n = 0; n < self->servers->len; n++) {
        if (strcmp(((watched_server *)self->servers->pdata[n])->url, settings->source) == 0)
            server = self->servers->pdata[n];
    }
    if (server == NULL) {
        server = g_memdup2(&(watched_server){context->driver, g_strdup(settings->source),
                                             g_array_new(FALSE, FALSE, sizeof id)},
                           sizeof *server);
        g_ptr_array_add(self->servers, server);
    }
    if (server->sessions->len == MOST_SESSIONS)
        g_array_remove_range(server->sessions, 0, MOST_SESSIONS / 2);
    g_array_append_val(server->sessions, id);
    pthread_mutex_unlock(&self->run->lock);
}

static const char *no_option(G_GNUC_UNUSED const partread_settings *settings, G_GNUC_UNUSED const char *name)
{
    return NULL;
}

/* The connection lasts only for the question, since the run may need the server's last one. A failure leaves
 * it unanswered. Call it with the lock, which it lets go meanwhile. */
static const char *ask(watchdog *self, const watched_server *server)
{
    static const char *const no_setup[] = {NULL};
    const partread_driver *driver = server->driver;
    const partread_settings settings = {.source = server->url,
                                        .setup = no_setup,
                                        .timeout = ASKING_SECONDS,
                                        .is_target = true,
                                        .option = no_option};
    g_autoptr(GArray) sessions = g_array_copy(server->sessions);
    partread_conn *conn = self->conn = driver->open(&settings);
    const char *holder = NULL;
    partread_error ignored;

    self->asked = server;
    pthread_mutex_unlock(&self->run->lock);
    if (driver->connect(conn, &ignored) == PARTREAD_OK)
        driver->find_blocker(conn, (const uint64_t *)(const void *)sessions->data, sessions->len, &holder,
                             &ignored);
    g_autofree char *words = holder != NULL ? g_strconcat("waiting for ", holder, NULL) : NULL;
    pthread_mutex_lock(&self->run->lock);
    self->conn = NULL;
    pthread_mutex_unlock(&self->run->lock);
    driver->close(conn);
    pthread_mutex_lock(&self->run->lock);
    return g_intern_string(words);
}

static uint64_t bytes_read(const partread_run *run)
{
    uint64_t bytes = 0;

    for (guint n = 0; n < run->sessions->len; n++)
        bytes += ((const session *)run->sessions->pdata[n])->bytes +
                 ((const session *)run->sessions->pdata[n])->rows;
    return bytes;
}

static void *find_blockers(void *context)
{
    watchdog *self = context;
    partread_run *run = self->run;
    const char *phase = NULL;
    uint64_t bytes = 0;
    double due = 0, pause = 0;

    pthread_mutex_lock(&run->lock);
    while (!self->has_ended) {
        if (due == 0 || phase != run->phase || bytes != bytes_read(run)) {
            phase = run->phase;
            bytes = bytes_read(run);
            pause = STILL_SECONDS;
            due = seconds_now() + pause;
            self->blocker = NULL;
        } else if (seconds_now() >= due) {
            const char *found = NULL;
            for (guint n = 0; found == NULL && !self->has_ended && n < self->servers->len; n++)
                found = ask(self, self->servers->pdata[n]);
            self->blocker = self->has_ended ? NULL : found;
            pause = found != NULL ? STILL_SECONDS : MIN(2 * pause, LONGEST_PAUSE);
            due = seconds_now() + pause;
            continue;
        }
        run_wait(run, LOOK_SECONDS);
    }
    pthread_mutex_unlock(&run->lock);
    return NULL;
}

const char *watchdog_blocker(watchdog *self)
{
    if (!self->has_asker && !self->has_ended && self->servers->len > 0)
        self->has_asker = start_unsignalled(&self->asker, find_blockers, self) == 0;
    return self->blocker;
}
