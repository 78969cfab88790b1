/* watchdog.h - the threads that watch a run from outside. One ends it at its deadline. The other finds out
 * whose lock it waits for, once it has stood still and somebody asks for its phase. */
#ifndef PARTREAD_ENGINE_WATCHDOG_H
#define PARTREAD_ENGINE_WATCHDOG_H
#include "engine/run.h"

watchdog *watchdog_new(partread_run *run);
/* Waits for the threads. */
void watchdog_free(watchdog *self);

/* Starts the clock, if the request has a deadline and that has not been done. */
partread_status watchdog_start(watchdog *self, partread_error *err);
/* The run has ended. If that was for its deadline, this says so in *failure. Returns the status. */
partread_status watchdog_end(watchdog *self, partread_status status, partread_error *failure);
bool watchdog_is_late(const watchdog *self);

/* For partread_settings, whose context is a driver_spec with its run and driver. */
void watchdog_note_session(const partread_settings *settings, uint64_t id);
/* Needs the run's lock. NULL, or constant words for the lock that the run waits for. */
const char *watchdog_blocker(watchdog *self);

#endif
