/* jobs.h - read a plan's slices into the destination, with one thread for each connection. */
#ifndef PARTREAD_RUN_JOBS_H
#define PARTREAD_RUN_JOBS_H
#include "result/narrow.h"
#include "run/run.h"
#include "steps/recipe.h"

struct crew {
    bool has_no_snapshots;
    bool is_holding; /* plans for other runs, and reads nothing */
    partread_conn *leader;
    recipe *steps;             /* NULL if there are none */
    result_shape shape;        /* only for a destination that asks to see it */
    narrowed_request narrowed; /* what is planned */
    planner *planner;          /* NULL for a saved plan */
    GPtrArray *connections;    /* ready to read; none if the leader reads alone */

    /* What the jobs read, borrowed from the planner or the saved plan. */
    const char *dialect;
    const read_plan *plan;
    column_list columns;
    partread_scope scope;
};

/* attempt.c */
/* Gives the crew its planner, for its narrowed request. */
partread_status crew_plan(partread_run *run, crew *team, const partread_server *server, bool explains,
                          partread_error *err);
/* Frees all that it holds, and closes the leader. */
void crew_disband(partread_run *run, crew *team);

/* jobs.c */
/* Closes the crew's connections, but not the leader's, and fills order with the output_slice to
 * publish. */
partread_status jobs_read(partread_run *run, crew *team, GArray *order, partread_error *err);

#endif
