/* resume.h - go on from the slices that an unfinished run has left, and leave one's own.
 *
 * A resumed read plans anew. It takes the earlier cuts where those cover every row whatever has changed, and
 * then adopts each finished slice whose SQL is that of one of its own. */
#ifndef PARTREAD_ENGINE_RESUME_H
#define PARTREAD_ENGINE_RESUME_H
#include "engine/transfer.h"

/* Before any server is asked: refuses --resume where it cannot be met, or the options have changed. */
partread_status resume_check(const transfer *t, partread_error *err);
/* Once the plan has its slices, which this may replace. Sets keeps_slices. */
partread_status resume_align(transfer *t, partread_error *err);
/* Once the steps are fitted. */
void resume_check_steps(transfer *t);
/* Before the jobs start. */
void resume_adopt(transfer *t, schedule *work);
/* For a task that is in the output whole. */
void resume_keep(const transfer *t, const task *done);

#endif
