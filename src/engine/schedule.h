/* schedule.h - which job reads which slice, and whose turn it is to write.
 *
 * A task is a slice being read. It waits, runs on one job, and is done; a failure or a take-over sends
 * it back, or replaces it, once its rows have been taken back. Where order matters only the head, the
 * first task not yet written whole, may write, and the others spool. The job that completes the head
 * also writes the done tasks behind it.
 *
 * The run's lock guards everything here, and every function is called with it held. A task's spool
 * belongs to its job while it runs, and afterwards to the job that writes it. */
#ifndef PARTREAD_ENGINE_SCHEDULE_H
#define PARTREAD_ENGINE_SCHEDULE_H
#include "base/spill/spool.h"
#include "plan/split/plan.h"

typedef enum { TASK_WAITING, TASK_RUNNING, TASK_DONE } task_state;

typedef struct task task;
struct task {
    task *next; /* in the order of the result */
    uint32_t id;
    const plan_slice *slice;
    task_state state;
    uint64_t rows, bytes;
    double started, seconds;
    uint32_t failures;
    spool *held;
    bool is_urgent;        /* may start however far it is from the head */
    bool is_irrevocable;   /* some of its rows cannot be taken back */
    bool was_examined;     /* by an idle job, for a take-over */
    bool is_resumed;       /* an earlier run has read it */
    GPtrArray *successors; /* of plan_slice: its job is asked to give it up for these */
};

typedef struct schedule {
    GPtrArray *tasks; /* owns them, by id */
    task *first;
    task *head; /* NULL where order does not matter */
    GQueue waiting;
    GPtrArray *recuts;        /* keeps the slices of take-overs alive */
    size_t unwritten;         /* tasks that are not yet in the output whole */
    size_t ahead, most_ahead; /* started but unwritten, where order matters */
    double done_rows, done_seconds, done_expected;
} schedule;

/* Reads count slices, which must outlive it. */
schedule *schedule_new(const plan_slice *const *slices, size_t count, bool in_turn, size_t jobs);
void schedule_free(schedule *work);

/* For a waiting task that is in the output already, where order does not matter. */
void schedule_skip(schedule *work, task *t, uint64_t rows);
/* The next task that may start, now running; or NULL. */
task *schedule_take(schedule *work, double now);
bool schedule_may_write(const schedule *work, const task *t);
void schedule_finish(schedule *work, task *t, double now);
/* The task is in the output whole. Returns the next one if the caller has to write that too. */
task *schedule_written(schedule *work, const task *t);
/* For a task whose rows were taken back: it waits again, or its successors do in its place. */
void schedule_again(schedule *work, task *t);

/* A running task that is far larger or slower than planned and could be taken over, or NULL. */
task *schedule_straggler(schedule *work, double now);
/* Whether jobs starting afresh on these slices would beat the task's own job to its end. */
bool schedule_gains_from(const schedule *work, const task *t, const GPtrArray *slices, size_t jobs,
                         double now);

/* From 0 to 1, or negative when unknown. */
double schedule_progress(const schedule *work);

#endif
