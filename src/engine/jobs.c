/* jobs.c - read the slices of all of a session's transfers, with one thread for each connection.
 *
 * Each job takes tasks until none is left. When it finds none to start, it looks for a straggler to
 * take over. When its connection is lost, it hands the task back and tries to rejoin the snapshot;
 * failing that it ends, and the others go on, as they do when the server has no room for its statement.
 * The first failure that cannot be mended stops all. */
#include "base/row/sieve.h"
#include "engine/resume.h"
#include "engine/throttle.h"
#include "sink/watermark/overlap.h"

#include <inttypes.h>

#define IDLE_SECONDS 0.02
/* Behind one slow writer any budget fills up, so a large one would gain nothing. */
#define TURN_TAKING_BYTES (UINT64_C(32) << 20)

typedef struct {
    session *from;
    spool_budget budget;
    GQueue open;            /* lock: the transfers that may have tasks left, the largest first */
    guint unwritten;        /* lock: how many transfers are not */
    size_t alive;           /* lock */
    bool is_complete;       /* lock */
    partread_error failure; /* lock */
} job_group;

typedef struct {
    job_group *all;
    partread_conn *conn;
    transfer *on;      /* that its task is of */
    row_encoder *rows; /* for that transfer, or NULL */
    task *current;
    partread_error refusal; /* why deliver stopped the statement, if it was an error */
} job;

static void fail(const job *self, const partread_error *err)
{
    job_group *all = self->all;

    pthread_mutex_lock(&all->from->run->lock);
    if (!all->from->is_stopping) {
        all->failure = *err;
        transfer_blame(self->on, err->status, &all->failure);
        /* Another job may be waiting for a slow reader. */
        session_interrupt(all->from, false);
    }
    pthread_mutex_unlock(&all->from->run->lock);
}

static bool deliver(void *context, const chunk *rows, size_t plain_size)
{
    job *self = context;
    session *s = self->all->from;
    task *t = self->current;
    const bool can_retract = sink_can_retract(self->on->front, t->id);

    pthread_mutex_lock(&s->run->lock);
    t->is_irrevocable = !can_retract;
    const bool stops = s->is_stopping || (t->successors != NULL && can_retract);
    const bool may_write = schedule_may_write(self->on->work, t);
    t->rows += rows->rows;
    t->bytes += plain_size;
    s->rows += self->on->is_companion ? 0 : rows->rows;
    s->bytes += plain_size;
    pthread_mutex_unlock(&s->run->lock);

    if (stops)
        return false;
    /* A call may write to its error although it succeeds. */
    partread_error err;
    if (spool_write(&t->held, &self->all->budget, may_write, self->on->front, t->id, rows, &err) ==
        PARTREAD_OK)
        return true;
    self->refusal = err;
    return false;
}

static partread_status read_task(job *self, task *t, partread_error *err)
{
    if (self->rows == NULL)
        self->rows =
            throttle_encoder(self->all->from, overlap_encoder(self->on->front->overlap,
                                                              sieve_encoder(self->on->front, deliver, self)));
    self->current = t;
    self->refusal.status = PARTREAD_OK;
    encoder_start(self->rows, t->id);

    const database db = {self->all->from->driver, self->conn};
    partread_status status = PARTREAD_OK;
    char *sql = NULL;
    for (guint n = 0;
         status == PARTREAD_OK && (sql = plan_slice_statement(self->on->now.plan, t->slice, n)) != NULL;
         n++) {
        status = db.driver->read(db.conn, sql, &self->rows->receiver, err);
        g_free(sql);
    }
    if (status == PARTREAD_OK && !encoder_flush(self->rows))
        status = error_cancelled(err);
    const partread_error *refusal =
        self->refusal.status != PARTREAD_OK ? &self->refusal : encoder_error(self->rows);
    if (refusal != NULL) {
        *err = *refusal;
        return database_blame(db, refusal != &self->refusal ? self->rows->receiver.culprit : 0, err);
    }
    const uint64_t rows = self->rows->rows_taken != NULL ? *self->rows->rows_taken : t->rows;
    if (status == PARTREAD_OK && t->slice->is_counted && (double)rows != t->slice->rows)
        return error_input(err,
                           "a slice has %" PRIu64
                           " rows where the server counted %.0f, so one of the key's values "
                           "does not equal its own text; use --split range or hash",
                           rows, t->slice->rows);
    return status;
}

static partread_status complete(job *self, task *t, partread_error *err)
{
    job_group *all = self->all;
    session *s = self->all->from;
    bool was_last = false;

    run_log(s->run, PARTREAD_LOG_DETAIL, self->on->label, "a slice of %" PRIu64 " rows took %.3f s", t->rows,
            seconds_now() - t->started);
    pthread_mutex_lock(&s->run->lock);
    schedule_finish(self->on->work, t, seconds_now());
    task *writing = schedule_may_write(self->on->work, t) ? t : NULL;
    pthread_mutex_unlock(&s->run->lock);

    while (writing != NULL) {
        TRY(spool_drain(&writing->held, self->on->front, writing->id, err));
        TRY(self->on->front->type->end_slice(self->on->front, writing->id, true, err));
        overlap_end_slice(self->on->front->overlap, writing->id, true);
        resume_keep(self->on, writing);
        pthread_mutex_lock(&s->run->lock);
        writing = schedule_written(self->on->work, writing);
        self->on->is_read = self->on->work->unwritten == 0;
        was_last = self->on->is_read && --all->unwritten == 0;
        pthread_cond_broadcast(&s->run->changed);
        pthread_mutex_unlock(&s->run->lock);
    }
    if (!was_last)
        return PARTREAD_OK;
    if (s->snapshot == OBTAINED_SHARED && PARTREAD_DRIVER_HAS(s->driver, check))
        TRY(s->driver->check(s->leader, self->conn, &s->scope, err));
    pthread_mutex_lock(&s->run->lock);
    all->is_complete = !s->is_stopping;
    session_stop(s);
    pthread_mutex_unlock(&s->run->lock);
    return PARTREAD_OK;
}

static partread_status hand_back(const job *self, task *t, bool has_failed, partread_error *err)
{
    session *s = self->all->from;

    TRY(self->on->front->type->end_slice(self->on->front, t->id, false, err));
    overlap_end_slice(self->on->front->overlap, t->id, false);
    rejects_retract(self->on->is_companion ? NULL : self->on->spec.resources.rejects, t->id);
    pthread_mutex_lock(&s->run->lock);
    s->rows -= self->on->is_companion ? 0 : t->rows;
    s->bytes -= t->bytes;
    s->run->retries += has_failed;
    t->failures += has_failed;
    schedule_again(self->on->work, t);
    pthread_cond_broadcast(&s->run->changed);
    pthread_mutex_unlock(&s->run->lock);
    return PARTREAD_OK;
}

static bool is_lost(const partread_error *err)
{
    return err->status == PARTREAD_ERR_SYSTEM && err->cause == PARTREAD_CAUSE_CONNECTION_LOST;
}

static bool rejoin(job *self, uint32_t failures)
{
    session *s = self->all->from;
    partread_error err;

    session_disconnect(s, g_steal_pointer(&self->conn));
    if (s->snapshot == OBTAINED_SHARED && !PARTREAD_DRIVER_HAS(s->driver, join))
        return false;
    for (; failures <= MAX(s->run->request->connection.retries, 1) && session_back_off(s, failures);
         failures++) {
        if (session_connect(s, &self->conn, &err) == PARTREAD_OK &&
            (s->snapshot == OBTAINED_SHARED ? s->driver->join(s->leader, self->conn, &s->scope, &err)
                                            : s->driver->begin(self->conn, &err)) == PARTREAD_OK)
            return true;
        session_disconnect(s, g_steal_pointer(&self->conn));
        if (err.cause != PARTREAD_CAUSE_CONNECTION_LIMIT && !is_lost(&err))
            break;
    }
    return false;
}

/* After a lost connection. False if the job has to end. */
static bool recover(job *self, uint32_t failures, partread_error *lost)
{
    job_group *all = self->all;

    if (rejoin(self, failures)) {
        session_warn(all->from, "a connection was lost and replaced: %s", lost->message);
        return true;
    }
    pthread_mutex_lock(&all->from->run->lock);
    const bool was_last = --all->alive == 0;
    const bool is_over = all->from->is_stopping;
    pthread_mutex_unlock(&all->from->run->lock);
    if (was_last) {
        error_prefix(lost, "no connection is left in the snapshot");
        /* A new attempt would have another snapshot, and hide that the server was down. */
        lost->cause = PARTREAD_CAUSE_OTHER;
        fail(self, lost);
    } else if (!is_over) {
        session_warn(all->from, "a connection was lost, and the others take its work: %s", lost->message);
    }
    return false;
}

static bool is_shortage(const partread_error *err)
{
    return err->status == PARTREAD_ERR_SYSTEM && err->cause == PARTREAD_CAUSE_CONNECTION_LIMIT;
}

/* A job that ends frees what it holds on the server, and the last one waits for that. False if it ends. */
static bool make_room(job *self, task *t, const partread_error *shortage)
{
    job_group *all = self->all;
    session *s = self->all->from;
    const uint32_t failures = t->failures + 1;
    partread_error other;

    pthread_mutex_lock(&s->run->lock);
    const bool is_last = all->alive == 1;
    all->alive -= !is_last;
    pthread_mutex_unlock(&s->run->lock);
    if ((is_last && failures > s->run->request->connection.retries) ||
        hand_back(self, t, is_last, &other) != PARTREAD_OK) {
        fail(self, shortage);
        return false;
    }
    if (!is_last)
        session_warn(s, "going on with fewer jobs, because the server has no room for all: %s",
                     shortage->message);
    return is_last && session_back_off(s, failures);
}

/* False if the job has to end. */
static bool run_task(job *self, task *t)
{
    session *s = self->all->from;
    partread_error err, other;
    const partread_status status = read_task(self, t, &err);

    if (status == PARTREAD_OK && complete(self, t, &err) == PARTREAD_OK)
        return true;

    pthread_mutex_lock(&s->run->lock);
    const bool is_taken_over = status == PARTREAD_ERR_CANCELLED && !s->is_stopping && t->successors != NULL;
    pthread_mutex_unlock(&s->run->lock);
    if (is_taken_over && hand_back(self, t, false, &err) == PARTREAD_OK)
        return true;

    /* Where the slice alone cannot be tried again, the whole attempt may be. */
    const bool needs_restart =
        self->refusal.status != PARTREAD_OK ||
        (!sink_can_retract(self->on->front, t->id) && sink_can_restart(self->on->front));
    const bool may_go_on = status != PARTREAD_OK && self->conn != s->leader && !needs_restart;
    if (may_go_on && is_shortage(&err))
        return make_room(self, t, &err);
    if (may_go_on && is_lost(&err)) {
        const uint32_t failures = t->failures + 1;
        if (failures > s->run->request->connection.retries)
            error_hint(&err, "the slice failed %" PRIu32 " times, so see --retries", failures);
        else if (hand_back(self, t, true, &other) == PARTREAD_OK)
            return recover(self, failures, &err);
        else
            error_hint(&err, "%s", other.message);
        err.cause = PARTREAD_CAUSE_OTHER;
    }
    fail(self, &err);
    return false;
}

/* Measures the straggler's range, and asks its job to give it up if that would be quicker. */
static bool take_over(job *self, task *straggler, const plan_slice *slice, uint64_t rows_seen, size_t jobs)
{
    session *s = self->all->from;
    g_autoptr(GPtrArray) slices = NULL;
    partread_error err;
    const partread_status status = planner_recut(self->on->now.planner, (database){s->driver, self->conn},
                                                 slice, (double)rows_seen, jobs, &slices, &err);

    if (status != PARTREAD_OK && is_lost(&err))
        return recover(self, 1, &err);
    if (status != PARTREAD_OK && is_shortage(&err))
        return true;
    if (status != PARTREAD_OK) {
        fail(self, &err);
        return false;
    }
    const guint count = slices->len;
    pthread_mutex_lock(&s->run->lock);
    const bool gains = straggler->slice == slice && straggler->successors == NULL &&
                       schedule_gains_from(self->on->work, straggler, slices, jobs, seconds_now());
    if (gains)
        straggler->successors = g_steal_pointer(&slices);
    pthread_mutex_unlock(&s->run->lock);
    if (gains)
        session_detail(s, "a slice is far behind, and is cut into %u for the idle jobs", count);
    return true;
}

static void turn_to(job *self, transfer *next)
{
    if (next != self->on)
        g_clear_pointer(&self->rows, encoder_free);
    self->on = next;
}

/* The first task that the finder gives, or NULL. Needs the lock. */
static task *find_task(job_group *all, task *(*find)(schedule *, double), transfer **owner)
{
    const double now = seconds_now();
    task *found = NULL;

    for (GList *at = all->open.head, *next; found == NULL && at != NULL; at = next) {
        next = at->next;
        *owner = at->data;
        if ((*owner)->is_read)
            g_queue_delete_link(&all->open, at);
        else
            found = find((*owner)->work, now);
    }
    return found;
}

/* So the last to end is a small one, and no job waits long for it. */
static int compare_sizes(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
    const transfer *first = a, *second = b;

    return (first->bytes < second->bytes) - (first->bytes > second->bytes);
}

static void *run_job(void *data)
{
    job *self = data;
    job_group *all = self->all;
    session *s = all->from;
    transfer *owner = NULL;

    pthread_mutex_lock(&s->run->lock);
    for (bool goes_on = true; goes_on && !s->is_stopping;) {
        task *next = find_task(all, schedule_take, &owner);
        task *straggler = next == NULL ? find_task(all, schedule_straggler, &owner) : NULL;
        if (next == NULL && straggler == NULL) {
            run_wait(s->run, IDLE_SECONDS);
            continue;
        }
        const task seen =
            next == NULL ? (task){.slice = straggler->slice, .rows = straggler->rows} : (task){0};
        const size_t jobs = all->alive;
        pthread_mutex_unlock(&s->run->lock);
        turn_to(self, owner);
        goes_on =
            next != NULL ? run_task(self, next) : take_over(self, straggler, seen.slice, seen.rows, jobs);
        pthread_mutex_lock(&s->run->lock);
    }
    pthread_mutex_unlock(&s->run->lock);
    turn_to(self, NULL);
    if (self->conn != s->leader)
        session_disconnect(s, self->conn);
    return NULL;
}

partread_status session_read(session *s, partread_error *err)
{
    const resource_spec *resources = &s->run->request->resources;
    const size_t job_count = MAX(s->jobs->len, 1);
    g_autofree job *jobs = g_new0(job, job_count);
    job_group all = {
        .from = s, .alive = job_count, .budget = {.limit = resources->memory, .folder = resources->temp_dir}};

    for (guint n = 0; n < s->transfers->len; n++) {
        transfer *t = TRANSFER_AT(s, n);
        transfer_schedule(t, job_count);
        g_queue_push_tail(&all.open, t);
        all.unwritten += t->work->unwritten > 0;
        all.budget.limit = MIN(all.budget.limit, t->front->wants_turns ? TURN_TAKING_BYTES : UINT64_MAX);
    }
    g_queue_sort(&all.open, compare_sizes, NULL);
    run_enter_phase(s->run, "reading");
    all.is_complete = all.unwritten == 0;
    for (size_t i = 0; i < job_count; i++)
        jobs[i] = (job){.all = &all, .conn = s->jobs->len > 0 ? s->jobs->pdata[i] : s->leader};
    s->job_count = (uint32_t)job_count;

    const size_t started = run_in_parallel(run_job, jobs, sizeof *jobs, all.is_complete ? 0 : job_count);
    g_queue_clear(&all.open);
    g_ptr_array_remove_range(s->jobs, 0, (guint)MIN(started, s->jobs->len));
    s->is_crowded = s->is_crowded || is_shortage(&all.failure);
    for (guint n = 0; n < s->transfers->len; n++)
        transfer_tally(TRANSFER_AT(s, n));
    if (all.is_complete)
        return PARTREAD_OK;
    *err = all.failure;
    return err->status != PARTREAD_OK ? err->status : error_cancelled(err);
}
