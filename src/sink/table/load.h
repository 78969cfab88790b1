/* load.h - a database's tables as the sinks of a run, which one commit publishes together. */
#ifndef PARTREAD_SINK_TABLE_LOAD_H
#define PARTREAD_SINK_TABLE_LOAD_H
#include "base/options/spec.h"
#include "base/row/sink.h"
#include "sink/target/target.h"

typedef struct load_set load_set;

/* load.c. The driver has a loader. What the settings point to must outlive the set. */
load_set *load_set_new(const partread_driver *driver, const partread_settings *settings);
/* Its connections can be interrupted there, also before it has a sink. */
target_db *load_set_target(load_set *set);
/* Discards whatever was not committed. */
void load_set_free(load_set *set);
/* The set owns *out. In each attempt its sinks are inspected in this order. */
partread_status load_set_add(load_set *set, const target_spec *spec, row_sink **out, partread_error *err);
/* For a mirror with a watermark: the sink for a second read of its query, in the same snapshot and inspected
 * after it, from which it takes the keys. With is_narrowed it sets that query's columns. The set owns the
 * sink. */
row_sink *load_add_pass(row_sink *load, query_spec *query, bool is_narrowed);
/* Whether the attempt has failed only because a watermark has missed rows, which the next one reads. It says
 * so once. */
bool load_set_starts_over(load_set *set);

/* commit.c. After each sink has prepared: does all the writing and checking that is left. Nothing shows. */
partread_status load_set_prepare(load_set *set, partread_error *err);
/* One statement. Appends to outputs as a sink's commit does. */
partread_status load_set_commit(load_set *set, json_t *outputs, partread_error *err);

#endif
