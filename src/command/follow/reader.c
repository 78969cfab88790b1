#include "command/follow/reader.h"
#include "engine/throttle.h"

/* Changes are gathered for this long, so that a commit is worth its cost. */
static const double GATHER_SECONDS = 0.2, POLL_SECONDS = 0.05, CONFIRM_SECONDS = 1;

typedef struct {
    backlog *changes;
    GString *position;
    double time;
} gathering;

struct log_reader {
    cycle *from;
    partread_run *run;
    partread_conn *stream;
    bool is_whole, has_thread;
    pthread_t thread;

    /* The thread's. */
    gathering now;
    GArray *savepoints; /* of uint64_t: the backlog's size at the transaction's start, and at each */
    bool is_within;     /* a transaction */
    double started, confirmed_at;
    char **gaps; /* for each table, NULL or why it needs a fresh copy */

    /* Under the run's lock. */
    gathering given;
    char *committed;
    bool is_wanted, has_given, is_last, is_stopping;
    partread_error failure;
};

static partread_status confirm(log_reader *self, partread_error *err)
{
    pthread_mutex_lock(&self->run->lock);
    g_autofree char *position = g_strdup(self->committed);
    pthread_mutex_unlock(&self->run->lock);
    self->confirmed_at = seconds_now();
    return self->from->log->confirm(self->stream, position, err);
}

/* Waits until a member is set, and keeps the stream alive meanwhile. */
static partread_status await(log_reader *self, const bool *member, partread_error *err)
{
    for (;;) {
        pthread_mutex_lock(&self->run->lock);
        if (!*member && !self->is_stopping)
            run_wait(self->run, CONFIRM_SECONDS);
        const bool has_come = *member, stops = self->is_stopping;
        pthread_mutex_unlock(&self->run->lock);
        if (has_come || stops)
            return has_come ? PARTREAD_OK : error_cancelled(err);
        TRY(confirm(self, err));
    }
}

static partread_status deliver(log_reader *self, bool is_last, partread_error *err)
{
    TRY(await(self, &self->is_wanted, err));
    pthread_mutex_lock(&self->run->lock);
    const gathering spare = self->given;
    self->given = self->now;
    self->is_wanted = false;
    self->has_given = true;
    self->is_last = is_last;
    g_string_assign(spare.position, self->now.position->str);
    pthread_cond_broadcast(&self->run->changed);
    pthread_mutex_unlock(&self->run->lock);
    self->now = (gathering){spare.changes, spare.position, 0};
    backlog_empty(self->now.changes);
    self->started = seconds_now();
    return PARTREAD_OK;
}

static partread_status pause_between(log_reader *self, partread_error *err)
{
    const double now = seconds_now();
    bool is_due = backlog_is_full(self->now.changes);

    if (now - self->confirmed_at >= CONFIRM_SECONDS)
        TRY(confirm(self, err));
    if (self->is_within || self->is_whole)
        return PARTREAD_OK;
    if (!is_due && now - self->started >= GATHER_SECONDS) {
        pthread_mutex_lock(&self->run->lock);
        is_due = self->is_wanted;
        pthread_mutex_unlock(&self->run->lock);
    }
    return is_due ? deliver(self, false, err) : PARTREAD_OK;
}

static void note_savepoint(log_reader *self)
{
    const uint64_t size = backlog_size(self->now.changes);

    g_array_append_val(self->savepoints, size);
}

static void enter(log_reader *self)
{
    if (self->is_within)
        return;
    self->is_within = true;
    g_array_set_size(self->savepoints, 0);
    note_savepoint(self);
}

static partread_status undo(log_reader *self, uint64_t savepoint, partread_error *err)
{
    enter(self);
    if (savepoint >= self->savepoints->len)
        return error_input(err, "the log goes back to a savepoint that it has not set");
    backlog_cut(self->now.changes, g_array_index(self->savepoints, uint64_t, savepoint));
    return PARTREAD_OK;
}

static partread_status keep_to_rate(log_reader *self, uint64_t bytes, partread_error *err)
{
    pthread_mutex_lock(&self->run->lock);
    const double until = throttle_count(self->from->source, bytes);
    pthread_mutex_unlock(&self->run->lock);
    while (until - seconds_now() > POLL_SECONDS) {
        g_usleep((gulong)(POLL_SECONDS * G_USEC_PER_SEC));
        TRY(confirm(self, err));
    }
    return PARTREAD_OK;
}

static partread_status add(log_reader *self, const partread_change *change, partread_error *err)
{
    const uint64_t before = backlog_size(self->now.changes);

    enter(self);
    TRY(backlog_add(self->now.changes, &FOLLOWED_AT(self->from, change->table)->applied.outline, change,
                    err));
    return self->run->request->connection.max_rate > 0
               ? keep_to_rate(self, backlog_size(self->now.changes) - before, err)
               : PARTREAD_OK;
}

/* One statement can make a gap in every table. A cycle for each would copy the earlier ones over and over. */
static partread_status take_gaps(log_reader *self, partread_change change, partread_error *err)
{
    do {
        g_free(self->gaps[change.table]);
        self->gaps[change.table] = g_strdup(change.text);
    } while (self->from->log->next(self->stream, 0, &change, err) == PARTREAD_OK &&
             change.kind == PARTREAD_CHANGE_GAP);
    return error_input(err, "the log has a gap");
}

static partread_status take_change(log_reader *self, const partread_change *change, partread_error *err)
{
    switch (change->kind) {
    case PARTREAD_CHANGE_NONE:
        return pause_between(self, err);
    case PARTREAD_CHANGE_COMMIT:
        self->now.time = self->is_within ? change->time : self->now.time;
        self->is_within = false;
        g_string_assign(self->now.position, change->text);
        return pause_between(self, err);
    case PARTREAD_CHANGE_SAVEPOINT:
        enter(self);
        note_savepoint(self);
        return PARTREAD_OK;
    case PARTREAD_CHANGE_UNDO:
        return undo(self, change->savepoint, err);
    case PARTREAD_CHANGE_GAP:
        return take_gaps(self, *change, err);
    default:
        return add(self, change, err);
    }
}

/* The last position is confirmed too, so that a run from cron lets go of the log. */
static partread_status read_log(log_reader *self, partread_error *err)
{
    partread_change change = {0};

    for (;;) {
        TRY(self->from->log->next(self->stream, POLL_SECONDS, &change, err));
        if (change.kind == PARTREAD_CHANGE_END)
            break;
        TRY(take_change(self, &change, err));
    }
    g_string_assign(self->now.position, change.text);
    TRY(deliver(self, true, err));
    TRY(await(self, &self->is_stopping, err));
    return confirm(self, err);
}

static void *run_reader(void *context)
{
    log_reader *self = context;
    partread_error err;

    if (read_log(self, &err) == PARTREAD_OK)
        return NULL;
    pthread_mutex_lock(&self->run->lock);
    self->failure = err;
    pthread_cond_broadcast(&self->run->changed);
    pthread_mutex_unlock(&self->run->lock);
    return NULL;
}

partread_status log_reader_start(cycle *c, const char *until, bool is_whole, log_reader **out,
                                 partread_error *err)
{
    partread_run *run = c->self->run;
    const char *from = c->self->progress.position;
    bool *is_skipped = g_new(bool, c->tables->len);
    log_reader *self = *out = g_new(log_reader, 1);
    partread_survey found = {0};

    *self = (log_reader){.from = c,
                         .run = run,
                         .is_whole = is_whole,
                         .gaps = g_new0(char *, c->tables->len),
                         .now = {backlog_new(&run->request->resources), g_string_new(from), 0},
                         .given = {backlog_new(&run->request->resources), g_string_new(from), 0},
                         .savepoints = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                         .committed = g_strdup(from)};
    for (guint n = 0; n < c->tables->len; n++)
        is_skipped[n] = FOLLOWED_AT(c, n)->applied.is_copied;
    g_ptr_array_add(c->memory, is_skipped);
    TRY(cycle_attach(c, &self->stream, err));
    TRY(c->log->survey(self->stream, from, &found, err));
    if (found.lost != NULL || found.obstacles[0] != NULL)
        return error_system(err, PARTREAD_CAUSE_CONFLICT,
                            "the source has changed while the run was starting");
    TRY(c->log->start(self->stream, from, until, is_skipped, err));
    self->started = seconds_now();
    self->has_thread = pthread_create(&self->thread, NULL, run_reader, self) == 0;
    return self->has_thread ? PARTREAD_OK
                            : error_system(err, PARTREAD_CAUSE_OTHER,
                                           "could not start a thread; raise the limit on processes");
}

partread_status log_reader_take(log_reader *self, delivery *out, partread_error *err)
{
    pthread_mutex_lock(&self->run->lock);
    self->is_wanted = true;
    pthread_cond_broadcast(&self->run->changed);
    while (!self->has_given && self->failure.status == PARTREAD_OK)
        pthread_cond_wait(&self->run->changed, &self->run->lock);
    const bool has_come = self->has_given;
    self->has_given = false;
    *out = (delivery){self->given.changes, self->given.position->str, self->given.time, self->is_last};
    pthread_mutex_unlock(&self->run->lock);
    if (has_come)
        return PARTREAD_OK;
    *err = self->failure;
    for (guint n = 0; n < self->from->tables->len; n++) {
        if (self->gaps[n] != NULL && stale_note(self->from, n, self->gaps[n], err) == PARTREAD_ERR_INPUT)
            break;
    }
    return err->status;
}

void log_reader_confirm(log_reader *self)
{
    pthread_mutex_lock(&self->run->lock);
    g_free(self->committed);
    self->committed = g_strdup(self->given.position->str);
    pthread_mutex_unlock(&self->run->lock);
}

void log_reader_free(log_reader *self)
{
    if (self == NULL)
        return;
    pthread_mutex_lock(&self->run->lock);
    self->is_stopping = true;
    if (self->stream != NULL && !self->is_last)
        self->from->source->driver->cancel(self->stream);
    pthread_cond_broadcast(&self->run->changed);
    pthread_mutex_unlock(&self->run->lock);
    if (self->has_thread)
        pthread_join(self->thread, NULL);
    session_disconnect(self->from->source, self->stream);
    const gathering both[] = {self->now, self->given};
    for (size_t n = 0; n < G_N_ELEMENTS(both); n++) {
        backlog_free(both[n].changes);
        g_string_free(both[n].position, TRUE);
    }
    g_array_unref(self->savepoints);
    g_free(self->committed);
    for (guint n = 0; n < self->from->tables->len; n++)
        g_free(self->gaps[n]);
    g_free(self->gaps);
    g_free(self);
}
