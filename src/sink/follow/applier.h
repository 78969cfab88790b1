/* applier.h - applies backlogs to the tables of a load set, each in one transaction with its position.
 *
 * The loads only lend it their forms and routes, and make the tables that are missing. Some may be copied in
 * the same commit. A commit that has copied, made or dropped a table spends the applier and the set. */
#ifndef PARTREAD_SINK_FOLLOW_APPLIER_H
#define PARTREAD_SINK_FOLLOW_APPLIER_H
#include "sink/follow/backlog.h"
#include "sink/follow/progress.h"
#include "sink/table/load.h"

typedef struct {
    const char *label;
    column_list columns;
    row_outline outline;
    const bool *is_unlogged; /* as the survey says */
    row_sink *sink;          /* its load */
    bool is_copied;          /* by the next commit, so it takes no changes */
    GHashTable *partitions;  /* the names of those that earlier appliers have seen to */
    bool had_tables;         /* in the target; the applier keeps it up to date */

    row_changes applied; /* by the last commit */
    char *gap;           /* after a failure that only a fresh copy mends: what is wrong with the table */
} applied_table;

typedef struct applier applier;

/* Each load has been inspected. Refuses tables that cannot take changes. Free *out whatever this returns. */
partread_status applier_new(load_set *set, applied_table *const *tables, size_t count, applier **out,
                            partread_error *err);
void applier_free(applier *self);

/* Does all that can be done unseen. changes is NULL where every table is copied. With is_last, every sequence
 * is moved past its column's values; else only now and then. */
partread_status applier_prepare(applier *self, const backlog *changes, follow_progress *progress,
                                bool is_last, partread_error *err);
/* Appends to outputs as load_set_commit does. */
partread_status applier_commit(applier *self, json_t *outputs, partread_error *err);
bool applier_is_spent(const applier *self);
/* Whether a commit has work to do even with no changes, such as a period to drop. */
bool applier_has_chores(const applier *self);

#endif
