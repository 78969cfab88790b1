/* make.h - the steps of a load that make new tables, fill them unseen and publish them. */
#ifndef PARTREAD_SINK_TABLE_MAKE_H
#define PARTREAD_SINK_TABLE_MAKE_H
#include "sink/table/attempt.h"

/* probe.c: fills the load's layout. What is wrong with that goes into the form's refusal. */
partread_status probe_form(load_attempt *load, const result_shape *shape, table_form **out,
                           partread_error *err);

/* staging.c: tables under a hidden name. */
/* Marks the load as alive, and drops what dead ones have left. */
partread_status staging_start(load_attempt *load, partread_error *err);
void staging_name(load_attempt *load, placement *p);
/* Sets {table} and {staging}. */
void staging_set_names(const placement *p, target_conn *conn);
/* Starts a transaction, and makes the table with the template given. Its key may come with the next. */
partread_status staging_create(const load_attempt *load, const placement *p, const char *template,
                               target_conn *conn, partread_error *err);
partread_status staging_add_key(const load_attempt *load, const placement *p, target_conn *conn,
                                partread_error *err);
/* Drops what is left of this attempt's. The committer must be closed. */
void staging_finish(load_set *set);
/* Turns a failure to make what another session has just made into a conflict. */
partread_status staging_explain(partread_status status, partread_error *err);

/* create.c */
/* Makes each table and partition in the list that is missing. write_begin follows, after those of all loads.
 */
partread_status create_missing(load_attempt *load, const GPtrArray *list, partread_error *err);

/* direct.c */
partread_status direct_begin(load_attempt *load, partread_error *err);
partread_status direct_write(load_attempt *load, uint32_t slice, const chunk *rows, partread_error *err);
partread_status direct_end_slice(load_attempt *load, uint32_t slice, bool keeps, partread_error *err);
bool direct_can_retract(load_attempt *load, uint32_t slice);
partread_status direct_commit_fillers(const load_set *set, partread_error *err);
void direct_free(direct_load *direct);

/* commit.c */
/* Whether these tables can all be staged, and then renamed in one step. */
bool commit_can_rename(const load_attempt *load, const GPtrArray *list);

/* sequences.c */
partread_status sequences_advance(const load_attempt *load, const GPtrArray *list, partread_error *err);

#endif
