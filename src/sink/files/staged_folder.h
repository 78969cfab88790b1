/* staged_folder.h - a folder that is built in staging, and then changes places with the earlier one. */
#ifndef PARTREAD_SINK_FILES_STAGED_FOLDER_H
#define PARTREAD_SINK_FILES_STAGED_FOLDER_H
#include "base/options/spec.h"
#include "base/store/work_folder.h"

#include <stdatomic.h>

#define BERTH_BUILT "new"

typedef struct {
    const char *path;
    int parent;
    char *name;
    work_folder *stage;
    int built; /* BERTH_BUILT, in stage */
    bool syncs;
} staged_folder;

/* Finds the output's place, and refuses one that cannot be replaced whole. Clear *out whatever this returns.
 */
partread_status staged_folder_locate(const output_spec *spec, staged_folder *out, partread_error *err);
/* Starts an empty folder in staging, in place of any that was started before. */
partread_status staged_folder_stage(staged_folder *place, partread_error *err);
void staged_folder_clear(staged_folder *place);

/* The folder that is there now, or -1 with errno set. */
int staged_folder_open_target(const staged_folder *place);
/* These return 0 or an errno value, and are called in turn. After a failure the earlier folder is in its
 * place. The first gives what was built the earlier folder's mode, and syncs it. The second gives EEXIST
 * where a folder with anything in it is there, which the third replaces. */
int staged_folder_seal(const staged_folder *place);
int staged_folder_move_in(const staged_folder *place);
int staged_folder_swap(const staged_folder *place);
/* As sync_named, unless the run does not sync. */
int staged_folder_sync(const staged_folder *place, int folder, const char *name);
/* Waits for a lock file, unless the flag is set. */
int staged_folder_lock(int folder, const char *name, const atomic_bool *is_cancelled, int *fd);

/* PARTREAD_OK for a code of 0. */
partread_status staged_folder_error(const staged_folder *place, int code, partread_error *err);

#endif
