/* Each job takes tasks until none is left. When it finds none to start, it looks for a straggler to
 * take over. When its connection is lost, it hands the task back and tries to rejoin the snapshot;
 * failing that it ends, and the others go on, as they do when the server has no room for its statement.
 * The first failure that cannot be mended stops all. */
#include "engine/jobs.h"

#include "engine/resume.h"
#include "sink/watermark/overlap.h"

#include <inttypes.h>

#define IDLE_SECONDS 0.02
/* Behind one slow writer any budget fills up, so a large one would gain nothing. */
#define TURN_TAKING_BYTES (UINT64_C(32) << 20)

typedef struct {
    partread_run *run;
    const crew *team;
    schedule *work;
    spool_budget budget;
    size_t alive;           /* lock */
    bool is_complete;       /* lock */
    partread_error failure; /* lock */
} job_group;

typedef struct {
    job_group *all;
    partread_conn *conn;
    row_encoder *rows;
    task *current;
    partread_error refusal; /* why deliver stopped the statement, if it was an error */
} job;

static void fail(job_group *all, const partread_error *err)
{
    partread_run *run = all->run;

    pthread_mutex_lock(&run->lock);
    if (!run->is_stopping) {
        all->failure = *err;
        run_stop(run);
        /* Another job may be waiting for a slow reader. */
        run->sink->type->interrupt(run->sink, false);
    }
    pthread_mutex_unlock(&run->lock);
}

static partread_status write_held(const job_group *all, task *t, partread_error *err)
{
    const partread_status status =
        t->held != NULL ? spool_drain(t->held, all->run->sink, t->id, err) : PARTREAD_OK;

    g_clear_pointer(&t->held, spool_free);
    return status;
}

static partread_status pass_on(const job *self, const chunk *rows, bool may_write, partread_error *err)
{
    row_sink *sink = self->all->run->sink;
    task *t = self->current;

    if (may_write) {
        TRY(write_held(self->all, t, err));
        return sink->type->write(sink, t->id, rows, err);
    }
    if (t->held == NULL)
        t->held = spool_new(&self->all->budget);
    return spool_add(t->held, rows, err);
}

static bool deliver(void *context, const chunk *rows, size_t plain_size)
{
    job *self = context;
    partread_run *run = self->all->run;
    task *t = self->current;
    const bool can_retract = run->sink->type->can_retract(run->sink, t->id);

    pthread_mutex_lock(&run->lock);
    t->is_irrevocable = !can_retract;
    const bool stops = run->is_stopping || (t->successors != NULL && can_retract);
    const bool may_write = schedule_may_write(self->all->work, t);
    t->rows += rows->rows;
    t->bytes += plain_size;
    run->rows += rows->rows;
    run->bytes += plain_size;
    pthread_mutex_unlock(&run->lock);

    if (stops)
        return false;
    /* A call may write to its error although it succeeds. */
    partread_error err;
    if (pass_on(self, rows, may_write, &err) == PARTREAD_OK)
        return true;
    self->refusal = err;
    return false;
}

static partread_status read_task(job *self, task *t, partread_error *err)
{
    self->current = t;
    self->refusal.status = PARTREAD_OK;
    self->rows->slice = t->id;
    self->rows->receiver->culprit = 0;
    self->rows->type->reset(self->rows);

    const database db = {self->all->run->driver, self->conn};
    partread_status status = PARTREAD_OK;
    char *sql = NULL;
    for (guint n = 0;
         status == PARTREAD_OK && (sql = plan_slice_statement(self->all->team->plan, t->slice, n)) != NULL;
         n++) {
        status = db.driver->read(db.conn, sql, self->rows->receiver, err);
        g_free(sql);
    }
    if (status == PARTREAD_OK && !self->rows->type->flush(self->rows))
        status = error_cancelled(err);
    const partread_error *refusal =
        self->refusal.status != PARTREAD_OK ? &self->refusal : self->rows->type->error(self->rows);
    if (refusal != NULL) {
        *err = *refusal;
        return database_blame(db, refusal != &self->refusal ? self->rows->receiver->culprit : 0, err);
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

static partread_status check_snapshot(const job *self, partread_error *err)
{
    const partread_run *run = self->all->run;
    const crew *team = self->all->team;

    if (run->snapshot != OBTAINED_SHARED || !PARTREAD_DRIVER_HAS(run->driver, check))
        return PARTREAD_OK;
    return run->driver->check(team->leader, self->conn, &team->scope, err);
}

static partread_status complete(job *self, task *t, partread_error *err)
{
    job_group *all = self->all;
    partread_run *run = all->run;
    bool was_last = false;

    run_detail(run, "a slice of %" PRIu64 " rows took %.3f s", t->rows, seconds_now() - t->started);
    pthread_mutex_lock(&run->lock);
    schedule_finish(all->work, t, seconds_now());
    task *writing = schedule_may_write(all->work, t) ? t : NULL;
    pthread_mutex_unlock(&run->lock);

    while (writing != NULL) {
        TRY(write_held(all, writing, err));
        TRY(run->sink->type->finish_slice(run->sink, writing->id, err));
        overlap_end_slice(run->sink->overlap, writing->id, true);
        resume_keep(run, all->team, writing);
        pthread_mutex_lock(&run->lock);
        writing = schedule_written(all->work, writing);
        was_last = all->work->unwritten == 0;
        pthread_cond_broadcast(&run->changed);
        pthread_mutex_unlock(&run->lock);
    }
    if (!was_last)
        return PARTREAD_OK;
    TRY(check_snapshot(self, err));
    pthread_mutex_lock(&run->lock);
    all->is_complete = !run->is_stopping;
    run_stop(run);
    pthread_mutex_unlock(&run->lock);
    return PARTREAD_OK;
}

static partread_status hand_back(const job_group *all, task *t, bool has_failed, partread_error *err)
{
    partread_run *run = all->run;

    TRY(run->sink->type->retract(run->sink, t->id, err));
    overlap_end_slice(run->sink->overlap, t->id, false);
    pthread_mutex_lock(&run->lock);
    run->rows -= t->rows;
    run->bytes -= t->bytes;
    run->retries += has_failed;
    t->failures += has_failed;
    schedule_again(all->work, t);
    pthread_cond_broadcast(&run->changed);
    pthread_mutex_unlock(&run->lock);
    return PARTREAD_OK;
}

static bool is_lost(const partread_error *err)
{
    return err->status == PARTREAD_ERR_SYSTEM && err->cause == PARTREAD_CAUSE_CONNECTION_LOST;
}

static bool rejoin(job *self, uint32_t failures)
{
    partread_run *run = self->all->run;
    const crew *team = self->all->team;
    partread_error err;

    run_disconnect(run, g_steal_pointer(&self->conn));
    if (run->snapshot == OBTAINED_SHARED && !PARTREAD_DRIVER_HAS(run->driver, join))
        return false;
    for (; failures <= MAX(run->request->retries, 1) && run_back_off(run, failures); failures++) {
        if (run_connect(run, &self->conn, &err) == PARTREAD_OK &&
            (run->snapshot == OBTAINED_SHARED
                 ? run->driver->join(team->leader, self->conn, &team->scope, &err)
                 : run->driver->begin(self->conn, &err)) == PARTREAD_OK)
            return true;
        run_disconnect(run, g_steal_pointer(&self->conn));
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
        run_warn(all->run, "a connection was lost and replaced: %s", lost->message);
        return true;
    }
    pthread_mutex_lock(&all->run->lock);
    const bool was_last = --all->alive == 0;
    const bool is_over = all->run->is_stopping;
    pthread_mutex_unlock(&all->run->lock);
    if (was_last) {
        error_prefix(lost, "no connection is left in the snapshot");
        /* A new attempt would have another snapshot, and hide that the server was down. */
        lost->cause = PARTREAD_CAUSE_OTHER;
        fail(all, lost);
    } else if (!is_over) {
        run_warn(all->run, "a connection was lost, and the others take its work: %s", lost->message);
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
    partread_run *run = all->run;
    const uint32_t failures = t->failures + 1;
    partread_error other;

    pthread_mutex_lock(&run->lock);
    const bool is_last = all->alive == 1;
    all->alive -= !is_last;
    pthread_mutex_unlock(&run->lock);
    if ((is_last && failures > run->request->retries) || hand_back(all, t, is_last, &other) != PARTREAD_OK) {
        fail(all, shortage);
        return false;
    }
    if (!is_last)
        run_warn(run, "going on with fewer jobs, because the server has no room for all: %s",
                 shortage->message);
    return is_last && run_back_off(run, failures);
}

/* False if the job has to end. */
static bool run_task(job *self, task *t)
{
    job_group *all = self->all;
    partread_run *run = all->run;
    partread_error err, other;
    const partread_status status = read_task(self, t, &err);

    if (status == PARTREAD_OK && complete(self, t, &err) == PARTREAD_OK)
        return true;

    pthread_mutex_lock(&run->lock);
    const bool is_taken_over = status == PARTREAD_ERR_CANCELLED && !run->is_stopping && t->successors != NULL;
    pthread_mutex_unlock(&run->lock);
    if (is_taken_over && hand_back(all, t, false, &err) == PARTREAD_OK)
        return true;

    /* Where the slice alone cannot be tried again, the whole attempt may be. */
    const bool needs_restart =
        self->refusal.status != PARTREAD_OK ||
        (!run->sink->type->can_retract(run->sink, t->id) && run->sink->type->can_restart(run->sink));
    const bool may_go_on = status != PARTREAD_OK && self->conn != all->team->leader && !needs_restart;
    if (may_go_on && is_shortage(&err))
        return make_room(self, t, &err);
    if (may_go_on && is_lost(&err)) {
        const uint32_t failures = t->failures + 1;
        if (failures > run->request->retries)
            error_hint(&err, "the slice failed %" PRIu32 " times, so see --retries", failures);
        else if (hand_back(all, t, true, &other) == PARTREAD_OK)
            return recover(self, failures, &err);
        else
            error_hint(&err, "%s", other.message);
        err.cause = PARTREAD_CAUSE_OTHER;
    }
    fail(all, &err);
    return false;
}

/* Measures the straggler's range, and asks its job to give it up if that would be quicker. */
static bool take_over(job *self, task *straggler, const plan_slice *slice, uint64_t rows_seen, size_t jobs)
{
    job_group *all = self->all;
    partread_run *run = all->run;
    g_autoptr(GPtrArray) slices = NULL;
    partread_error err;
    const partread_status status = planner_recut(all->team->planner, (database){run->driver, self->conn},
                                                 slice, (double)rows_seen, jobs, &slices, &err);

    if (status != PARTREAD_OK && is_lost(&err))
        return recover(self, 1, &err);
    if (status != PARTREAD_OK && is_shortage(&err))
        return true;
    if (status != PARTREAD_OK) {
        fail(all, &err);
        return false;
    }
    const guint count = slices->len;
    pthread_mutex_lock(&run->lock);
    const bool gains = straggler->slice == slice && straggler->successors == NULL &&
                       schedule_gains_from(all->work, straggler, slices, jobs, seconds_now());
    if (gains)
        straggler->successors = g_steal_pointer(&slices);
    pthread_mutex_unlock(&run->lock);
    if (gains)
        run_detail(run, "a slice is far behind, and is cut into %u for the idle jobs", count);
    return true;
}

static void *run_job(void *data)
{
    job *self = data;
    job_group *all = self->all;
    partread_run *run = all->run;

    self->rows = overlap_encoder(run->sink->overlap, run->sink->type->new_encoder(run->sink, deliver, self));
    pthread_mutex_lock(&run->lock);
    for (bool goes_on = true; goes_on && !run->is_stopping;) {
        task *next = schedule_take(all->work, seconds_now());
        task *straggler = next == NULL ? schedule_straggler(all->work, seconds_now()) : NULL;
        if (next == NULL && straggler == NULL) {
            run_wait(run, IDLE_SECONDS);
            continue;
        }
        const task seen =
            next == NULL ? (task){.slice = straggler->slice, .rows = straggler->rows} : (task){0};
        const size_t jobs = all->alive;
        pthread_mutex_unlock(&run->lock);
        goes_on =
            next != NULL ? run_task(self, next) : take_over(self, straggler, seen.slice, seen.rows, jobs);
        pthread_mutex_lock(&run->lock);
    }
    pthread_mutex_unlock(&run->lock);
    self->rows->type->free(self->rows);
    if (self->conn != all->team->leader)
        run_disconnect(run, self->conn);
    return NULL;
}

static partread_status report(const job_group *all, GArray *order, partread_error *err)
{
    partread_run *run = all->run;
    const uint32_t first = run->request->has_slice ? run->request->slice : 0;

    for (const task *t = all->work->first; t != NULL; t = t->next) {
        const slice_report report = {first + order->len, t->rows, t->seconds, t->is_resumed};
        const output_slice published = {t->id, report.index, NULL};
        g_array_append_val(run->slices, report);
        g_array_append_val(order, published);
    }
    if (!all->is_complete) {
        *err = all->failure;
        return err->status != PARTREAD_OK ? err->status : error_cancelled(err);
    }
    /* A node that has no share of an unsplit query still leaves its file. */
    if (order->len == 0)
        g_array_append_vals(order, &(output_slice){0, first, NULL}, 1);
    return PARTREAD_OK;
}

partread_status jobs_read(partread_run *run, crew *team, GArray *order, partread_error *err)
{
    const partread_request *request = run->request;
    const read_plan *plan = team->plan;
    const plan_slice *const *slices = (const plan_slice *const *)plan->slices->pdata;
    const bool picks_slice = request->has_slice && run->saved == NULL;
    const bool is_idle =
        picks_slice ? request->slice >= plan->slices->len : run->saved != NULL && run->saved->is_idle;
    const size_t count = is_idle ? 0 : picks_slice ? 1 : plan->slices->len;
    const size_t job_count = MAX(team->connections->len, 1);
    g_autofree job *jobs = g_new0(job, job_count);
    job_group all = {.run = run, .team = team, .alive = job_count};

    const bool in_turn =
        run->sink->wants_turns || (plan->is_ordered && !run->sink->type->keeps_slices_apart(run->sink));

    all.budget.limit = run->sink->wants_turns ? MIN(request->memory, TURN_TAKING_BYTES) : request->memory;
    all.budget.folder = request_temp_dir(request);
    all.work =
        schedule_new(picks_slice && count > 0 ? slices + request->slice : slices, count, in_turn, job_count);
    resume_adopt(run, team, all.work);
    all.is_complete = all.work->unwritten == 0;
    for (size_t i = 0; i < job_count; i++)
        jobs[i] = (job){.all = &all,
                        .conn = team->connections->len > 0 ? team->connections->pdata[i] : team->leader};
    run->jobs = (uint32_t)job_count;

    pthread_mutex_lock(&run->lock);
    run->schedule = all.work;
    pthread_mutex_unlock(&run->lock);
    const size_t started = run_in_parallel(run_job, jobs, sizeof *jobs, all.is_complete ? 0 : job_count);
    g_ptr_array_remove_range(team->connections, 0, (guint)MIN(started, team->connections->len));

    const partread_status status = report(&all, order, err);
    run->is_crowded = run->is_crowded || is_shortage(&all.failure);
    pthread_mutex_lock(&run->lock);
    run->schedule = NULL;
    pthread_mutex_unlock(&run->lock);
    schedule_free(all.work);
    return status;
}
