/* work_folder.h - a hidden folder beside the output, for what is not published yet.
 *
 * Its run holds a lock inside it. So one whose lock is free was left by another run. An int result is 0 or an
 * errno value. */
#ifndef PARTREAD_BASE_STORE_WORK_FOLDER_H
#define PARTREAD_BASE_STORE_WORK_FOLDER_H
#include "base/store/store.h"

#define WORK_BUILT "new"

typedef struct {
    const store *parent;
    char name[40];
    store *folder; /* NULL unless it is open */
    store_lock *lock;
} work_folder;

/* Makes one for staging, with a new name. */
int work_folder_stage(const store *parent, work_folder *out);
/* Opens the one that work names, if it is this user's and has not changed for that long. */
int work_folder_open(work_folder *work, int64_t unchanged_seconds);
void work_folder_empty(const work_folder *work);
void work_folder_close(work_folder *work, bool removes);

/* Removes the staging that this user's killed runs have left in parent. */
void work_folder_sweep_staging(const store *parent);
/* The same for those whose name is the prefix and this many hex digits. */
void work_folder_sweep(const store *parent, const char *prefix, size_t digits, int64_t unchanged_seconds);

/* Has WORK_BUILT change places with the parent's folder of that name. Doing it twice undoes it. */
int work_folder_swap(const work_folder *work, const char *name);

#endif
