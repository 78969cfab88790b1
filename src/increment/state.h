/* state.h - a watermark's state file. docs/loading.md describes the format. */
#ifndef PARTREAD_INCREMENT_STATE_H
#define PARTREAD_INCREMENT_STATE_H
#include "base/request.h"

#include <jansson.h>

typedef struct {
    const char *path;
    int folder, lock;
    char *name, *lock_name;
    json_t *state; /* the file's, or a first run's */
} state_file;

/* Clear *out whatever this returns. */
partread_status state_open(const partread_request *request, state_file *out, partread_error *err);
void state_clear(state_file *file);

/* Takes a later state of the same load in place of the file's. */
partread_status state_adopt(state_file *file, const char *text, partread_error *err);
/* Replaces the file in one step, and syncs it. Returns 0 or an errno value. */
int state_save(const state_file *file, const json_t *state);

#endif
