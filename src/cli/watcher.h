/* watcher.h - a thread beside the run that turns signals into a cancel, and draws the progress. */
#ifndef PARTREAD_CLI_WATCHER_H
#define PARTREAD_CLI_WATCHER_H
#include "cli/console.h"

typedef struct watcher watcher;

/* Blocks SIGINT, SIGTERM and SIGHUP for good, so call it before any other thread exists. progress is
 * NULL for none. Returns NULL, with *err, if no thread can be had. */
watcher *watcher_start(partread_run *run, console *progress, partread_error *err);
/* Frees it, and returns the first signal that came, or 0. */
int watcher_stop(watcher *self);

#endif
