/* crew.h - one attempt's connections and plan, from the leader's first question to the jobs' start. */
#ifndef PARTREAD_ENGINE_CREW_H
#define PARTREAD_ENGINE_CREW_H
#include "engine/run.h"
#include "plan/catalog/narrow.h"
#include "rows/steps/plan/step_plan.h"

struct crew {
    bool has_no_snapshots;
    bool is_holding;       /* plans for other runs, and reads nothing */
    bool has_earlier_cuts; /* the slices are those of a read that is resumed, and not the planner's */
    bool goes_on;          /* from an unfinished read, and so with its clock */
    row_sink *keeper;      /* keeps finished slices for a later run; or NULL */
    partread_conn *leader;
    step_plan *steps;          /* NULL if there are none */
    result_shape shape;        /* only for a sink that asks to see it */
    narrowed_request narrowed; /* what is planned */
    planner *planner;          /* NULL for a saved plan */
    const char *snapshot_name; /* of a held snapshot, and the leader's; or NULL */
    GPtrArray *connections;    /* ready to read; none if the leader reads alone */

    /* What the jobs read, borrowed from the planner or the saved plan. */
    const char *dialect;
    const read_plan *plan;
    column_list columns;
    partread_scope scope;
};

/* Connects the leader, and prepares the plan. */
partread_status crew_lead(partread_run *run, crew *team, bool explains, partread_error *err);
/* The last part of that: gives the crew its planner, for its narrowed request. */
partread_status crew_plan(partread_run *run, crew *team, const server_info *server, bool explains,
                          partread_error *err);
partread_status crew_fit_steps(const partread_run *run, const crew *team, partread_error *err);
/* All that comes before the jobs read. */
partread_status crew_assemble(partread_run *run, crew *team, partread_error *err);
/* Frees all that it holds, and closes the leader. */
void crew_disband(partread_run *run, crew *team);

#endif
