/* state.h - a watermark's state file. docs/watermarks.md describes the format. */
#ifndef PARTREAD_SINK_WATERMARK_STATE_H
#define PARTREAD_SINK_WATERMARK_STATE_H
#include "base/json_text.h"
#include "base/options/spec.h"
#include "base/store/store.h"

typedef struct {
    const target_spec *spec;
    const char *path;
    store *folder;
    store_lock *lock;
    char *name;
    json_t *state; /* the file's, or a first run's */
} state_file;

/* Clear *out whatever this returns. */
partread_status state_open(const target_spec *spec, state_file *out, partread_error *err);
void state_clear(state_file *file);

/* Whether the target takes a row again without doubling it. */
bool state_may_repeat(const target_spec *spec);
/* The state of this load before its first run. */
json_t *state_first(const state_file *file);
/* Refuses what is no state of this load. origin says where it is from. */
partread_status state_check(const state_file *file, const json_t *state, const char *origin,
                            partread_error *err);
uint32_t state_runs(const json_t *state);
/* Replaces the file in one step. Returns 0 or an errno value. */
int state_save(const state_file *file, const json_t *state);

#endif
