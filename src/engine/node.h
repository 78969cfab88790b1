/* node.h - a run that reads one slice of a saved plan. */
#ifndef PARTREAD_ENGINE_NODE_H
#define PARTREAD_ENGINE_NODE_H
#include "engine/transfer.h"

/* The options that a saved plan keeps for its readers. */
json_t *node_carried_options(const partread_request *request);
/* Adds what lets a node tell this plan from any other, and from a changed copy of itself. */
partread_status node_seal_plan(const session *source, json_t *plan, partread_error *err);
/* Gives a run that is new the request of one slice of a saved plan. */
partread_status node_use_slice(partread_run *run, const char *text, size_t size, size_t index,
                               partread_error *err);
/* The same for the options "plan" and "slice". */
partread_status node_open_plan(partread_run *run, command which, partread_error *err);
/* In place of planning and gathering jobs: readies the leader to read that slice, in the plan's snapshot. */
partread_status node_start(transfer *t, partread_error *err);

/* agreement.c */
/* Covers what the nodes that share a folder must agree on. Manifests store it, so it must not change. */
uint64_t node_fingerprint(const transfer *t, const output_spec *output);
/* The same for what the planner has made of those options. 0 unless it is a node with no saved plan. */
uint64_t node_split_digest(const transfer *t);
/* Refuses cuts on which such nodes would not agree. */
partread_status node_check_cuts(const transfer *t, partread_error *err);

#endif
