/* writer.h - what the files of the applier share.
 *
 * A table's part of a commit deletes the row of each key that has changed, and loads the last states. So no
 * order of rows can break a unique index, and foreign keys rest meanwhile. A value that the log leaves out,
 * or a column that only the target has, is held in a temporary table in between. */
#ifndef PARTREAD_SINK_FOLLOW_WRITER_H
#define PARTREAD_SINK_FOLLOW_WRITER_H
#include "sink/follow/applier.h"
#include "sink/follow/reduce.h"
#include "sink/table/change/change.h"

/* What is known of the target's tables of one form. */
typedef struct {
    const table_form *form;
    table_form *key;      /* takes rows of the key's fields alone */
    GPtrArray *extras;    /* the names, as SQL, of its columns that the source does not fill */
    bool can_update;      /* rows can be changed where they are, in any order */
    bool prefers_updates; /* that is quicker than to delete and load them */
} form_facts;

typedef struct {
    applier *owner;
    applied_table *table;
    load_attempt *load;
    route_finder *finder; /* NULL until a routed row comes */
    GHashTable *facts;    /* from a form */
    GHashTable *shapes;   /* from the name of each table that it may write, to its columns at the start */
    GHashTable *touched;  /* the placements that the present part has written */
    GPtrArray *outside;   /* of placement: the tables of the periods outside --from and --to */
    partread_field *fields;
    bool has_missed;   /* a changed key, which may be in such a period */
    bool has_new_rows; /* since its sequences were moved */
} change_writer;

struct applier {
    load_set *set;
    change_writer *writers;
    row_outline *outlines;
    size_t count;
    reducer *reduce;
    GHashTable *works; /* from what a temporary table is made of, to its name */
    GString *text;
    bool rests_links, has_copies, is_spent;
    bool is_crowded; /* with temporary tables, which a new connection is rid of */
    gint64 sequences_moved;

    /* The present commit's. */
    const backlog *changes;
    follow_progress *progress;
    bool is_last;
};

/* fitness.c */
/* Refuses a table that changes cannot keep equal to its source. Sets *is_linked if a key or trigger has to
 * rest.
 */
partread_status fitness_check(const change_writer *w, bool *is_linked, partread_error *err);
/* Fails with a conflict if a table that is written, and so is locked, is no longer as it was checked. */
partread_status fitness_confirm(const change_writer *w, partread_error *err);
/* After a failure: makes it such a conflict if the rows were sent for columns that are altered now. */
partread_status fitness_explain(const change_writer *w, partread_error *err);
partread_status fitness_rest_links(const applier *self, partread_error *err);
/* For a table that exists. */
partread_status fitness_facts(const change_writer *w, const placement *p, const form_facts **out,
                              partread_error *err);
void fitness_free_facts(void *facts);
/* Sets the table's gap, which takes why, and fails. */
partread_status writer_give_up(const change_writer *w, char *why, partread_error *err);

/* places.c: which of the target's tables rows go to. A native parent stands for its partitions. */
/* Lists in each load's changed what has to be made for the changes. */
partread_status places_survey(applier *self, partread_error *err);
/* *out is NULL for a row outside --from, --to and --keep. */
partread_status places_find(change_writer *w, const partread_field *fields, placement **out,
                            partread_error *err);
/* An array of those that exist. */
GPtrArray *places_list(const change_writer *w);
bool places_leave_rows_out(const change_writer *w);
void places_list_outside(const change_writer *w);

/* staged_rows.c */
typedef struct {
    const char *purpose; /* two that are in use at once have different ones */
    const placement *like;
    const GPtrArray *columns; /* items of a SELECT on that table */
    const GPtrArray *key;     /* names to find its rows by */
} work_wish;

/* Makes an empty temporary table the committer's {work}, and like its {table}. */
partread_status staged_take(const change_writer *w, const work_wish *wish, partread_error *err);
/* Loads into the committer's field of this name. Each state gives the form its row if wants_rows, and then a
 * key: its origin's with the row, and else its own. */
partread_status staged_load(const change_writer *w, const placement *p, const table_form *form,
                            const char *field, const GPtrArray *states, bool wants_rows, partread_error *err);

/* Runs a [load] entry that joins {table} with {work} by this key, and gives the rows that it has changed. */
partread_status staged_join(const change_writer *w, const GPtrArray *key, const char *entry, uint64_t *count,
                            partread_error *err);
/* After a failure: gives up if it is about rows, since a fresh copy gets past one that the source has mended.
 */
partread_status staged_blame(const change_writer *w, partread_error *err);

/* vacate.c and rewrite.c */
typedef struct {
    const placement *place;
    bool *is_missing; /* for each column, whether the rows lack its value; NULL if they need no old row */
    GPtrArray *states;
} row_group;

/* Deletes the stored rows of these keys, and looks first in the tables of the groups. Unless holds is NULL,
 * it first holds what the groups need of those rows, and adds each temporary table's name there under the
 * form_facts. */
partread_status vacate(change_writer *w, const GPtrArray *keys, const GPtrArray *groups, GHashTable *holds,
                       partread_error *err);
/* After that: takes the groups' rows out of the periods outside --from and --to, if they may come from there.
 */
partread_status vacate_outside(change_writer *w, const GPtrArray *groups, partread_error *err);
/* Gives up unless the target had a row for each key that the source has changed. */
partread_status vacate_check(const change_writer *w, uint64_t found, uint64_t wanted, partread_error *err);
/* The names as SQL of the form's columns that is_missing marks. */
GPtrArray *vacate_missing_names(const table_form *form, const bool *is_missing);
partread_status rewrite_table(change_writer *w, const table_state *state, partread_error *err);

#endif
