#include "engine/schedule.h"

/* A take-over costs a measurement and the rows read so far, so it is for clear cases only. */
#define STRAGGLER_SECONDS 0.1
#define STRAGGLER_ROWS 5000.0
#define SLOW_SECONDS 1.0
#define SLOW_FACTOR 4.0
#define WORTHWHILE_SHARE 0.75

static void free_task(void *data)
{
    task *t = data;

    spool_free(t->held);
    if (t->successors != NULL)
        g_ptr_array_unref(t->successors);
    g_free(t);
}

static task *add_task(schedule *work, const plan_slice *slice, task *after)
{
    task *t = g_new0(task, 1);

    t->id = work->tasks->len;
    t->slice = slice;
    if (after != NULL) {
        t->next = after->next;
        after->next = t;
    }
    g_ptr_array_add(work->tasks, t);
    work->unwritten++;
    return t;
}

schedule *schedule_new(const plan_slice *const *slices, size_t count, bool in_turn, size_t jobs)
{
    schedule *work = g_new0(schedule, 1);
    task *last = NULL;

    work->tasks = g_ptr_array_new_with_free_func(free_task);
    work->recuts = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    work->most_ahead = in_turn ? 2 * jobs : SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        last = add_task(work, slices[i], last);
        g_queue_push_tail(&work->waiting, last);
    }
    work->first = g_queue_peek_head(&work->waiting);
    work->head = in_turn ? work->first : NULL;
    return work;
}

void schedule_free(schedule *work)
{
    g_queue_clear(&work->waiting);
    g_ptr_array_unref(work->tasks);
    g_ptr_array_unref(work->recuts);
    g_free(work);
}

void schedule_skip(schedule *work, task *t, uint64_t rows)
{
    g_queue_remove(&work->waiting, t);
    work->unwritten--;
    t->state = TASK_DONE;
    t->is_resumed = true;
    t->rows = rows;
}

task *schedule_take(schedule *work, double now)
{
    task *t = g_queue_peek_head(&work->waiting);

    if (t == NULL || (work->ahead >= work->most_ahead && !t->is_urgent && t != work->head))
        return NULL;
    g_queue_pop_head(&work->waiting);
    work->ahead++;
    t->state = TASK_RUNNING;
    t->started = now;
    return t;
}

bool schedule_may_write(const schedule *work, const task *t)
{
    return work->head == NULL || work->head == t;
}

void schedule_finish(schedule *work, task *t, double now)
{
    t->state = TASK_DONE;
    t->seconds = now - t->started;
    work->done_rows += (double)t->rows;
    work->done_seconds += t->seconds;
    work->done_expected += MAX(t->slice->rows, 0);
}

task *schedule_written(schedule *work, const task *t)
{
    work->ahead--;
    work->unwritten--;
    if (work->head == NULL)
        return NULL;
    work->head = t->next;
    return t->next != NULL && t->next->state == TASK_DONE ? t->next : NULL;
}

void schedule_again(schedule *work, task *t)
{
    GPtrArray *successors = g_steal_pointer(&t->successors);

    g_clear_pointer(&t->held, spool_free);
    *t = (task){.next = t->next,
                .id = t->id,
                .slice = t->slice,
                .failures = t->failures,
                .is_urgent = true,
                .was_examined = t->was_examined && successors == NULL};
    work->ahead--;
    /* The task itself becomes the first of its successors, and so keeps its place in the order. */
    if (successors != NULL) {
        g_ptr_array_add(work->recuts, successors);
        t->slice = successors->pdata[0];
        for (guint i = successors->len; i-- > 1;) {
            task *rest = add_task(work, successors->pdata[i], t);
            rest->is_urgent = true;
            g_queue_push_head(&work->waiting, rest);
        }
    }
    g_queue_push_head(&work->waiting, t);
}

static double usual_rate(const schedule *work)
{
    return work->done_seconds > 0 ? work->done_rows / work->done_seconds : 0;
}

task *schedule_straggler(schedule *work, double now)
{
    /* A join makes every slice larger than its table's share, and that is no surprise. */
    const double growth = work->done_expected > 0 ? MAX(work->done_rows / work->done_expected, 1) : 1;

    for (task *t = work->head != NULL ? work->head : work->first; t != NULL; t = t->next) {
        const double seconds = now - t->started, rows = (double)t->rows;
        if (t->state != TASK_RUNNING || t->slice->key_filter == NULL || t->was_examined ||
            t->is_irrevocable || t->rows == 0)
            continue;
        if ((seconds > STRAGGLER_SECONDS && rows > 1.5 * growth * t->slice->rows + STRAGGLER_ROWS) ||
            (seconds > SLOW_SECONDS && rows / seconds * SLOW_FACTOR < usual_rate(work))) {
            t->was_examined = true;
            return t;
        }
    }
    return NULL;
}

bool schedule_gains_from(const schedule *work, const task *t, const GPtrArray *slices, size_t jobs,
                         double now)
{
    double rows = 0, largest = 0;

    for (guint i = 0; i < slices->len; i++) {
        rows += ((const plan_slice *)slices->pdata[i])->rows;
        largest = MAX(largest, ((const plan_slice *)slices->pdata[i])->rows);
    }
    if (t->state != TASK_RUNNING || t->rows == 0 || slices->len < 2)
        return false;
    const double own_rate = (double)t->rows / (now - t->started);
    const double remaining = (rows - (double)t->rows) / own_rate;
    const double afresh = MAX(rows / (double)jobs, largest) / MAX(own_rate, usual_rate(work));
    return remaining > STRAGGLER_SECONDS && afresh < WORTHWHILE_SHARE * remaining;
}

double schedule_progress(const schedule *work)
{
    double done = 0, all = 0, finished = 0, count = 0;
    bool knows_rows = true;

    for (const task *t = work->first; t != NULL; t = t->next) {
        knows_rows = knows_rows && t->slice->rows >= 0;
        all += t->slice->rows;
        done += t->state == TASK_DONE ? t->slice->rows : MIN((double)t->rows, 0.98 * t->slice->rows);
        finished += t->state == TASK_DONE;
        count++;
    }
    if (knows_rows && all > 0)
        return done / all;
    return finished > 0 ? finished / count : -1;
}
