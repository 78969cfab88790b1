/* hold.h - a plan whose slices are read by other runs: the run that holds it, and one that reads a slice. */
#ifndef PARTREAD_RUN_HOLD_H
#define PARTREAD_RUN_HOLD_H
#include "run/jobs.h"

/* Saves the plan of an assembled crew, and closes every connection but the leader's. */
partread_status hold_save(partread_run *run, crew *team, json_t **json, struct ArrowSchema *schema,
                          partread_error *err);

/* Points the run at one slice of a saved plan. */
partread_status hold_use_slice(partread_run *run, const char *text, size_t size, size_t index,
                               partread_error *err);
/* Makes a crew of one for that slice, in the plan's snapshot. */
partread_status hold_enter(partread_run *run, crew *team, partread_error *err);

#endif
