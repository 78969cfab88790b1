/* planner.h - from a request to a plan.
 *
 * Planning has two steps. planner_prepare decides whether and on what to split. planner_cut makes
 * the slices; where those are lists of values or partitions, it must run inside the snapshot. */
#ifndef PARTREAD_PLAN_SPLIT_PLANNER_H
#define PARTREAD_PLAN_SPLIT_PLANNER_H
#include "plan/catalog/catalog.h"
#include "plan/split/plan.h"

typedef struct planner planner;

/* The spec and the leader's connection must outlive the planner. With explains, the plan also
 * gets the warnings that would be noise in a read. A wait for the program of --split-with asks is_stopping,
 * from any thread. */
planner *planner_new(const read_spec *spec, database leader, bool explains,
                     bool (*is_stopping)(void *context), void *context);
void planner_free(planner *p);

partread_status planner_prepare(planner *p, const server_info *server, partread_error *err);
bool planner_cuts_in_snapshot(const planner *p);
partread_status planner_cut(planner *p, database db, bool is_in_snapshot, partread_error *err);

/* These belong to the planner. */
read_plan *planner_plan(const planner *p);
column_list planner_columns(const planner *p);
const sql_dialect *planner_dialect(const planner *p);
partread_scope planner_scope(const planner *p);
/* NULL where the plan has needed none. */
const catalog *planner_catalog(const planner *p);

/* Of size_t: the result's columns that are the plan's key, or NULL if that is not certain. The caller owns
 * it. */
GArray *planner_key_places(const planner *p);

/* Cuts a slice that has a key_filter for this many jobs, by measuring its rows. Any thread may call
 * it, on its own connection. The caller owns *out, an array of plan_slice. */
partread_status planner_recut(const planner *p, database db, const plan_slice *slice, double rows_seen,
                              size_t jobs, GPtrArray **out, partread_error *err);

#endif
