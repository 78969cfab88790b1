/* berth.h - a folder that is built in staging, and then changes places with the earlier one. */
#ifndef PARTREAD_FORMAT_BERTH_H
#define PARTREAD_FORMAT_BERTH_H
#include "base/request.h"
#include "format/staging.h"

#include <stdatomic.h>

#define BERTH_BUILT "new"

typedef struct {
    const char *path;
    int parent;
    char *name;
    staging *stage;
    int built; /* BERTH_BUILT, in stage */
    bool syncs;
} berth;

/* Finds the output's place, and refuses one that cannot be replaced whole. Clear *out whatever this returns.
 */
partread_status berth_locate(const partread_request *request, berth *out, partread_error *err);
/* Starts an empty folder in staging, in place of any that was started before. */
partread_status berth_stage(berth *place, partread_error *err);
void berth_clear(berth *place);

/* The folder that is there now, or -1 with errno set. */
int berth_open_target(const berth *place);
/* These return 0 or an errno value, and are called in turn. After a failure the earlier folder is in its
 * place. The first gives what was built the earlier folder's mode, and syncs it. The second gives EEXIST
 * where a folder with anything in it is there, which the third replaces. */
int berth_seal(const berth *place);
int berth_move_in(const berth *place);
int berth_swap(const berth *place);
/* As sync_named, unless the run does not sync. */
int berth_sync(const berth *place, int folder, const char *name);
/* Waits for a lock file, unless the flag is set. */
int berth_lock(int folder, const char *name, const atomic_bool *is_cancelled, int *fd);

/* PARTREAD_OK for a code of 0. */
partread_status berth_error(const berth *place, int code, partread_error *err);

#endif
