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

/* Closes the crew's connections, but not the leader's, and fills order with the output_slice to
 * publish. */
partread_status jobs_read(partread_run *run, crew *team, GArray *order, partread_error *err);

#endif
