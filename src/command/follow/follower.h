/* follower.h - what the files of the follow command share.
 *
 * A run is a series of cycles, and each starts from what the target has committed. A cycle surveys both
 * sides, and then either copies the tables that need it, or applies changes until it ends or fails. So a
 * failure needs no repair: the next cycle finds out where things stand. */
#ifndef PARTREAD_COMMAND_FOLLOW_FOLLOWER_H
#define PARTREAD_COMMAND_FOLLOW_FOLLOWER_H
#include "engine/target_address.h"
#include "engine/transfer.h"
#include "sink/follow/applier.h"

typedef struct {
    applied_table applied;
    transfer *transfer;
    const char *sql_name;
    table_home home;      /* in the target, with its schema */
    const char *anchored; /* its mark in the snapshot of a copy */
    bool is_own;          /* the target's tables for it are this follower's, whatever rows they have */
} followed_table;

/* What lasts from one cycle to the next. */
typedef struct {
    partread_run *run;
    follow_progress progress;
    GHashTable *gaps; /* from a table's sql_name to why it needs a fresh copy */
    char *owner;      /* the target's, or else the one that it is to get */
    char *until;      /* where --once ends; or NULL */
    json_t *tally;    /* from a table's label to its entry in the summary */
    uint64_t commits;
    uint32_t failed_copies;
    bool has_claimed, is_following, is_done;
    bool has_new_gap;   /* the cycle has failed only for that */
    bool has_published; /* for a copy of all tables, which is not known to be committed */
    bool has_announced; /* that copy in the target */
    bool was_known;     /* the target had a record before that, or may have tables that go with one */
} follower;

typedef struct {
    follower *self;
    session *source;
    const partread_follower *log;
    target_address target;
    load_set *loads;
    applier *applier;
    partread_conn *control;
    partread_feed feed;
    GArray *tables;    /* of followed_table, in the feed's order */
    GPtrArray *memory; /* of the feed */
    size_t stale;      /* how many of them are to be copied */
    bool has_left_out; /* a table that was followed */
    char *anchor;      /* the position of their copy */
} cycle;

#define FOLLOWED_AT(c, n) (&g_array_index((c)->tables, followed_table, n))

/* cycle.c */
/* Connects the control connection, and reads the progress. With has_tables it finds those first. */
partread_status cycle_open(cycle *c, bool has_tables, bool claims, partread_error *err);
void cycle_close(cycle *c);
partread_status cycle_attach(cycle *c, partread_conn **conn, partread_error *err);
/* Replaces the loads with an empty set. */
void cycle_reset_loads(cycle *c);
/* Adds a load for each table, and inspects those that are not copied. */
partread_status cycle_add_loads(cycle *c, partread_error *err);
partread_status cycle_make_applier(cycle *c, partread_error *err);

/* stale.c: which tables need a fresh copy. */
partread_status stale_survey(cycle *c, partread_error *err);
/* Before a commit: fails if the catalog shows that a table which is not copied has changed. */
partread_status stale_check(cycle *c, partread_error *err);
/* Notes that a table needs a fresh copy, and fails so that a new cycle makes it, if --evolve allows that. */
partread_status stale_note(cycle *c, size_t table, const char *why, partread_error *err);
/* After a failure of the applier, which may be for such a reason. */
partread_status stale_explain(cycle *c, partread_error *err);
/* Records a table that is copied, or with no mark one that is about to be. */
void stale_record(cycle *c, const followed_table *table, const char *mark);

/* copy.c and tail.c */
partread_status follow_copy(cycle *c, partread_error *err);
partread_status follow_tail(cycle *c, partread_error *err);

/* follow.c: counts what a commit has written. */
void follow_count(cycle *c);

/* manage.c: --status and --drop. */
partread_status follow_status(cycle *c, json_t **out, partread_error *err);
partread_status follow_drop(cycle *c, json_t **out, partread_error *err);
/* Removes what a failed copy of all tables has made, also in a run that is cancelled. */
void follow_tidy(follower *self);

#endif
