/* make.h - the steps of a load that make new tables, fill them unseen and publish them. */
#ifndef PARTREAD_SINK_TABLE_MAKE_MAKE_H
#define PARTREAD_SINK_TABLE_MAKE_MAKE_H
#include "sink/table/attempt/attempt.h"

/* probe.c: fills the load's layout. What is wrong with that goes into the form's refusal. */
partread_status probe_form(load_attempt *load, const result_shape *shape, table_form **out,
                           partread_error *err);

/* staging.c: tables under a hidden name. */
/* Marks the attempt as alive, and drops what dead ones have left in the load's schema. */
partread_status staging_start(load_attempt *load, partread_error *err);
/* The first of those, which on some servers lasts only for the transaction. */
partread_status staging_lock(const load_attempt *load, partread_error *err);
void staging_name(load_attempt *load, placement *p);
/* Sets {table} and {staging}. */
void staging_set_names(const placement *p, target_conn *conn);
/* Readies a transaction for work that only the last commit makes durable. */
partread_status staging_begin(target_conn *conn, partread_error *err);
/* Starts the next transaction too, since only within one is it safe from the server's limit on idle time. */
partread_status staging_commit(target_conn *conn, partread_error *err);
/* Starts a transaction, and makes the table with the template given. Its key may come with the next. */
partread_status staging_create(const load_attempt *load, const placement *p, const char *template,
                               target_conn *conn, partread_error *err);
partread_status staging_add_key(const load_attempt *load, const placement *p, target_conn *conn,
                                partread_error *err);
/* The one statement for these parts of a rename. */
char *staging_join_renames(const target_db *db, GPtrArray *renames);
/* Drops what is left of this attempt's. The committer must be closed. */
void staging_finish(load_set *set);

/* partitions.c */
partread_status partitions_stage(load_attempt *load, const GPtrArray *list, target_conn *conn,
                                 partread_error *err);
partread_status partitions_attach(load_attempt *load, const GPtrArray *list, partread_error *err);
/* Makes the parent and the partitions, where that cannot be rolled back. */
partread_status partitions_add(load_attempt *load, const GPtrArray *list, partread_error *err);
/* The template that makes the parent, with its fields set. */
const char *partitions_parent(const load_attempt *load, target_conn *conn);
/* Sets the fields for the parent's rows that belong to this route, and gives the variant that chooses them.
 */
const char *partitions_choose_rows(const load_attempt *load, const placement *p);

/* create.c */
/* Makes each table and partition in the list that is missing. create_publish and write_begin follow, after
 * those of all loads. */
partread_status create_missing(load_attempt *load, const GPtrArray *list, partread_error *err);
/* Runs a template that makes the table under this name. */
partread_status create_table(const load_attempt *load, const placement *p, const char *name,
                             const char *template, bool has_key, target_conn *conn, partread_error *err);
/* Builds the staging tables, and gives those that are to be written in place their names. */
partread_status create_publish(load_set *set, partread_error *err);

/* build.c: the indexes and constraints of the staging tables, and then those that need the committer. */
partread_status build_staged(load_set *set, partread_error *err);
partread_status build_in_place(load_set *set, partread_error *err);

/* steps.c: adds the way out to a failure of rows that may be a carried constraint's. Returns the status. */
partread_status steps_explain(const load_set *set, partread_status status, partread_error *err);

/* sequences.c */
partread_status sequences_advance(const load_attempt *load, const GPtrArray *list, partread_error *err);

#endif
