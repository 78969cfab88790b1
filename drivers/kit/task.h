/* task.h - a blocking call on a thread of its own, so that the caller can stop waiting for it. */
#ifndef PARTREAD_KIT_TASK_H
#define PARTREAD_KIT_TASK_H
#include "base.h"

typedef struct task task;

/* The data must not point into anything that the caller may free. It is released once run has
 * returned and task_drop has been called. If no thread can be made, run is called at once. */
task *task_start(void (*run)(void *data), void (*release)(void *data), void *data);
/* After WAIT_READY the caller may use the data again. Without a base, only the deadline ends it. */
wait_result task_wait(task *work, const driver_base *base, double deadline);
double task_started(const task *work);
void task_drop(task *work);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(task, task_drop)

#endif
