/* jobs.h - read a plan's slices into the destination, with one thread for each connection. */
#ifndef PARTREAD_RUN_JOBS_H
#define PARTREAD_RUN_JOBS_H
#include "run/crew.h"

/* Closes the crew's connections, but not the leader's, and fills order with the output_slice to
 * publish. */
partread_status jobs_read(partread_run *run, crew *team, GArray *order, partread_error *err);

#endif
