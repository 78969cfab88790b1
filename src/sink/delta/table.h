/* table.h - a Delta Lake table while it is written: a routed folder whose account is the log.
 *
 * New files have names that no other run uses, and count once a commit lists them. A commit is made only if
 * its version is still free. A run that finds it taken reads what has come since, and merges again. */
#ifndef PARTREAD_SINK_DELTA_TABLE_H
#define PARTREAD_SINK_DELTA_TABLE_H
#include "sink/routed/folder.h"
#include "source/delta/log.h"

/* Delta's vacuum leaves a folder alone whose name starts so. */
#define STATE_FOLDER "_partread/"

enum { STATE_VERSION = 1 };

typedef struct {
    const char *name; /* as the table spells it */
    partread_type type;
    bool is_required;
} partition_column;

typedef struct {
    routed_folder routed;

    /* The present attempt's. */
    char *run;     /* in the names of its files */
    store *folder; /* NULL while there is none */
    delta_log log;
    json_t *state;         /* the watermarks and plans of the log's last version */
    column_list result;    /* outlives the shape */
    batch_schema *columns; /* the result's, with the names and types that they have in the table */
    partition_column partitions[LIMIT_ROUTE_LEVELS];
    json_t *schema;              /* the table's, after the commit */
    json_t *metadata, *protocol; /* the actions that change them; or NULL */
    json_t *removed;             /* add actions */
    bool has_shown;              /* the new files are in the table's folder, and no commit can have them */
    uint32_t losses;             /* of races */
} delta_table;

/* schema.c */
/* Sets the columns, the partitions, the schema, and the actions for it. Once the columns are set, it is a
 * conflict if the table has changed so that they no longer fit. */
partread_status schema_plan(delta_table *table, partread_error *err);
/* The fit of the files' output. */
void schema_fit_files(const void *table, batch_schema *schema);

/* commit.c */
/* Release it with g_free. */
char *commit_state_path(int64_t transaction);
partread_status commit_publish(routed_folder *routed, bool *is_late, partread_error *err);

/* history.c. Whether the table was emptied since partread's last txn action, or restored to before that. */
partread_status delta_was_set_back(const delta_log *log, const store *table, bool *out, partread_error *err);

/* files.c. An int result is 0 or a code for disk_error. */
/* Puts the new files into the table's folder, where no reader looks at them yet. */
int delta_show_files(delta_table *table);
void delta_retract_files(delta_table *table);
/* Whole, durable, and only if the name is free. Else EEXIST. */
int delta_put(const delta_table *table, const char *path, const char *text);

#endif
