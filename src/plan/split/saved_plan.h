/* saved_plan.h - a plan as JSON from which another process can read a slice. docs/library.md has the format.
 *
 * It holds neither the source nor the set-up SQL, since either can hold a password. */
#ifndef PARTREAD_PLAN_SPLIT_SAVED_PLAN_H
#define PARTREAD_PLAN_SPLIT_SAVED_PLAN_H
#include "plan/db/database.h"
#include "plan/split/plan.h"

/* What a reader needs beside the slices. */
typedef struct {
    const char *dialect;
    column_list columns;
    const char *snapshot; /* the driver's name for it; NULL if none is held */
    const char *types;    /* the option, or NULL */
    bool zero_dates_are_null;
    uint32_t setup_count;
    GArray *key_places; /* as planner_key_places gives them, or NULL */
    json_t *options;    /* a [name, value] for each that the plan carries; or NULL */
} plan_context;

/* One slice of a saved plan. */
typedef struct {
    plan_context context;
    read_plan *plan; /* with that slice alone */
    uint32_t slice_count;
    uint32_t node_count; /* at least as many */
    bool is_idle;        /* this node is past the last slice; the plan has the first, for its columns */
    const char *sql;     /* of the slice, as it was saved */
    json_t *json;        /* owns the context's strings */
} saved_slice;

partread_status plan_save(const read_plan *plan, const read_spec *spec, const plan_context *context,
                          json_t **out, partread_error *err);

/* Checks the form of the text, but not its SQL. */
partread_status saved_slice_load(const char *text, size_t size, size_t index, saved_slice **out,
                                 partread_error *err);
void saved_slice_free(saved_slice *saved);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(saved_slice, saved_slice_free)

#endif
