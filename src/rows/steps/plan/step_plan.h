/* step_plan.h - a request's steps from their text to their physical plan, and what they ask of the source.
 *
 * A table is narrowed before it is planned, so that its cuts follow the rows that are left. A query or a
 * view is planned as it stands, with all its keys in sight, and each of its slices is narrowed afterwards. */
#ifndef PARTREAD_ROWS_STEPS_PLAN_STEP_PLAN_H
#define PARTREAD_ROWS_STEPS_PLAN_STEP_PLAN_H
#include "plan/catalog/result.h"
#include "plan/split/plan.h"
#include "rows/steps/plan/hints.h"
#include "rows/steps/plan/physical.h"

typedef struct {
    read_spec spec; /* what is to be planned; it borrows from the user's */
    result_shape source;
    result_shape shape; /* of the rows after the steps; it borrows from the source's */
    step_chain *chain;
    GArray *read; /* the ids of the columns that the source gives */
    physical_plan physical;
    uint32_t slice_count;

    query_steps hints;
    GPtrArray *parsed; /* lines */
    char *columns, *where;
    bool is_narrowed;
} step_plan;

/* *out is NULL if the spec has no steps. Free it whatever this returns. db is a leader. */
partread_status step_plan_open(const read_spec *spec, database db, const server_info *server, step_plan **out,
                               partread_error *err);
/* The same for a saved plan's slice, whose SQL may have renamed these columns. */
partread_status step_plan_open_slice(const read_spec *spec, database db, const server_info *server,
                                     column_list planned, step_plan **out, partread_error *err);
void step_plan_free(step_plan *steps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(step_plan, step_plan_free)

typedef struct {
    read_plan *plan;
    column_list columns;
    const GArray *key_places; /* as planner_key_places gives them, or NULL */
    uint32_t slice_count;     /* more than the plan's, where that is a part of a saved one */
    bool is_for_nodes;        /* several runs each read one slice */
    bool writes_files;
} planned_slices;

/* Once the plan has its slices. It may narrow or drop them. db is in their snapshot, if they have one. */
partread_status step_plan_fit(step_plan *steps, const planned_slices *slices, database db,
                              partread_error *err);
/* The "steps" of a plan's JSON, for a fitted step plan. */
json_t *step_plan_to_json(const step_plan *steps);

#endif
