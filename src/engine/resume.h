/* resume.h - go on from the slices that an unfinished run has left, and leave one's own.
 *
 * A resumed read plans anew. It takes the earlier cuts where those cover every row whatever has changed, and
 * then adopts each finished slice whose SQL is that of one of its own. */
#ifndef PARTREAD_ENGINE_RESUME_H
#define PARTREAD_ENGINE_RESUME_H
#include "engine/crew.h"
#include "engine/schedule.h"

/* Before any server is asked: refuses --resume where it cannot be met, or the options have changed. */
partread_status resume_check(const partread_run *run, row_sink *sink, partread_error *err);
/* Once the plan has its slices, which this may replace. Sets the crew's keeper. */
partread_status resume_align(partread_run *run, crew *team, partread_error *err);
/* Once the steps are fitted. */
void resume_check_steps(partread_run *run, crew *team);
/* Before the jobs start. */
void resume_adopt(partread_run *run, const crew *team, schedule *work);
/* For a task that is in the output whole. */
void resume_keep(partread_run *run, const crew *team, const task *t);

#endif
