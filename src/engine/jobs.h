/* jobs.h - read a plan's slices into the sink, with one thread for each connection. */
#ifndef PARTREAD_ENGINE_JOBS_H
#define PARTREAD_ENGINE_JOBS_H
#include "engine/crew.h"

/* Closes the crew's connections, but not the leader's, and fills order with the output_slice to
 * publish. */
partread_status jobs_read(partread_run *run, crew *team, GArray *order, partread_error *err);

#endif
