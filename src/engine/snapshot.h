/* snapshot.h - connect the jobs and put them into one snapshot, or settle for the next best thing. */
#ifndef PARTREAD_ENGINE_SNAPSHOT_H
#define PARTREAD_ENGINE_SNAPSHOT_H
#include "engine/crew.h"

/* Falls back to one statement where the tables have no snapshot. Needs no connection but the leader. */
partread_status snapshot_check_tables(partread_run *run, const crew *team, partread_error *err);

/* Completes the plan, fills the crew's connections and sets run->snapshot. */
partread_status snapshot_assemble(partread_run *run, crew *team, partread_error *err);
/* Connects up to wanted jobs to one snapshot of the crew's scope, for slices that no planner can merge. Where
 * several cannot share one, a single job reads them all. */
partread_status snapshot_enter(partread_run *run, crew *team, size_t wanted, partread_error *err);
void crew_disconnect(partread_run *run, crew *team);

#endif
