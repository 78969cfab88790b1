/* node.h - a run that reads one slice of a saved plan. */
#ifndef PARTREAD_ENGINE_NODE_H
#define PARTREAD_ENGINE_NODE_H
#include "engine/crew.h"

/* Adds what lets a node tell this plan from any other, and from a changed copy of itself. */
void node_seal_plan(const partread_run *run, json_t *plan);
/* Points the run at one slice of a saved plan. */
partread_status node_use_slice(partread_run *run, const char *text, size_t size, size_t index,
                               partread_error *err);
/* The same for the options "plan" and "slice". */
partread_status node_open_plan(partread_run *run, request_purpose purpose, partread_error *err);
/* Makes a crew of one for that slice, in the plan's snapshot. */
partread_status node_enter(partread_run *run, crew *team, partread_error *err);

#endif
