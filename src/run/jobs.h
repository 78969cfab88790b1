/* jobs.h - read a plan's slices into the output, with one thread for each connection. */
#ifndef PARTREAD_RUN_JOBS_H
#define PARTREAD_RUN_JOBS_H
#include "run/run.h"

typedef struct {
    partread_conn *leader;
    planner *planner;
    GPtrArray *connections; /* ready to read; none if the leader reads alone */
} crew;

/* Closes the crew's connections, but not the leader's, and publishes the output if all went well. */
partread_status jobs_read(partread_run *run, crew *team, partread_error *err);

#endif
