/* work_folder.h - a hidden folder beside the output, for what is not published yet.
 *
 * Its run holds a lock inside it. So one whose lock is free was left by a killed run. */
#ifndef PARTREAD_BASE_STORE_WORK_FOLDER_H
#define PARTREAD_BASE_STORE_WORK_FOLDER_H

typedef struct {
    int parent; /* borrowed */
    int fd;
    int lock;
    char name[32];
} work_folder;

/* Returns 0 or an errno value. The caller owns *out. */
int work_folder_new(int parent, work_folder **out);
/* Removes it with all that it holds. */
void work_folder_free(work_folder *stage);

/* Removes what this user's killed runs have left in parent. */
void work_folder_sweep(int parent);

#endif
