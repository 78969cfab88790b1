/* load.h - a database's tables as the sinks of a run, which one commit publishes together. */
#ifndef PARTREAD_SINK_TABLE_LOAD_H
#define PARTREAD_SINK_TABLE_LOAD_H
#include "base/options/spec.h"
#include "base/row/sink.h"

typedef struct load_set load_set;

/* load.c. The driver has a loader. What the settings point to must outlive the set. */
load_set *load_set_new(const partread_driver *driver, const partread_settings *settings);
/* Discards whatever was not committed. */
void load_set_free(load_set *set);
/* The set owns *out. In each attempt its sinks are inspected in this order. */
partread_status load_set_add(load_set *set, const target_spec *spec, row_sink **out, partread_error *err);

/* commit.c. After each sink has prepared: does all the writing and checking that is left. Nothing shows. */
partread_status load_set_prepare(load_set *set, partread_error *err);
/* One statement. Appends to outputs as a sink's commit does. */
partread_status load_set_commit(load_set *set, json_t *outputs, partread_error *err);

#endif
