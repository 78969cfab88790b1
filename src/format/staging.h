/* staging.h - a hidden folder beside the output, for what is not published yet.
 *
 * Its run holds a lock inside it. So one whose lock is free was left by a killed run. */
#ifndef PARTREAD_FORMAT_STAGING_H
#define PARTREAD_FORMAT_STAGING_H

typedef struct {
    int parent; /* borrowed */
    int fd;
    int lock;
    char name[32];
} staging;

/* Returns 0 or an errno value. The caller owns *out. */
int staging_new(int parent, staging **out);
/* Removes it with all that it holds. */
void staging_free(staging *stage);

/* Removes what this user's killed runs have left in parent. */
void staging_sweep(int parent);

#endif
