/* phases.h - what load.c and commit.c have done for a load, from its inspection to its report. */
#ifndef PARTREAD_SINK_TABLE_PHASES_H
#define PARTREAD_SINK_TABLE_PHASES_H
#include "sink/table/attempt/attempt.h"

/* load.c */
/* The present attempt of a set's sink. */
load_attempt *load_of(const row_sink *self);
/* Once all that it needs has been read: fills changed, and sets the checkpoint. */
partread_status load_list(load_attempt *load, partread_error *err);

/* placement.c: from routes to tables. */
partread_status placement_prepare(load_attempt *load, const result_shape *shape, partread_error *err);
/* Takes the lock that loads into these tables share, and fails with a conflict if one has changed. */
partread_status placement_confirm(load_attempt *load, const GPtrArray *list, partread_error *err);

/* pass.c: the read of the source's keys beside a mirror's watermark. */
typedef struct key_pass key_pass;
/* query is that of the transfer which is to write to *sink, and is narrowed to the keys if is_narrowed. */
key_pass *pass_new(query_spec *query, bool is_narrowed, row_sink **sink);
void pass_free(key_pass *pass);
/* In each attempt, before its sink is inspected. load is NULL where no key is needed. pass may be NULL. */
partread_status pass_start(key_pass *pass, load_attempt *load, const result_shape *shape,
                           partread_error *err);

/* direct.c */
partread_status direct_begin(load_attempt *load, partread_error *err);
partread_status direct_write(load_attempt *load, uint32_t slice, const chunk *rows, partread_error *err);
partread_status direct_end_slice(load_attempt *load, uint32_t slice, bool keeps, partread_error *err);
bool direct_can_retract(load_attempt *load, uint32_t slice);
partread_status direct_commit_fillers(const load_set *set, partread_error *err);
void direct_free(direct_load *direct);

/* spooled.c: the first fills changed, and the second decides whether they are staged. */
partread_status spooled_list(load_attempt *load, partread_error *err);
partread_status spooled_confirm(load_attempt *load, partread_error *err);
partread_status spooled_stage(load_attempt *load, partread_error *err);

/* in_place.c */
partread_status in_place_write(const load_set *set, partread_error *err);

/* commit.c */
/* Whether these tables can all be staged, and then renamed in one step. */
bool commit_can_rename(const load_attempt *load, const GPtrArray *list);

/* report.c */
void load_report(load_attempt *load, json_t *outputs);

#endif
