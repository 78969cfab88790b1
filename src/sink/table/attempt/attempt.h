/* attempt.h - the state of one attempt at a run's loads.
 *
 * A load is one result's way into its tables. The loads share the committer, which is the connection whose
 * commit publishes everything. Where any of a load's tables exists already, the committer writes every row
 * itself, in place. Where all are new, other connections fill staging tables, and the committer renames them.
 * An unrouted load writes as it reads, unless it would share the committer with another. Any other keeps its
 * rows in a spill file until the source is read. docs/publishing.md gives the reasons.
 *
 * While the jobs read, they see only the forms, and touch the placements through the router's lock. */
#ifndef PARTREAD_SINK_TABLE_ATTEMPT_ATTEMPT_H
#define PARTREAD_SINK_TABLE_ATTEMPT_ATTEMPT_H
#include "base/options/spec.h"
#include "base/row/schema.h"
#include "base/row/sink.h"
#include "base/spill/spill_file.h"
#include "rows/route/gather.h"
#include "sink/table/form/form.h"
#include "sink/target/target.h"
#include "sink/watermark/watermark.h"

/* When a missing table is made: in the committer's transaction, as staging that it renames, or before it. */
typedef enum { CREATES_INSIDE, CREATES_STAGED, CREATES_BEFORE } creation;

typedef struct {
    char *name;
    char *kind;      /* "table", or what it is instead: "a view" */
    char *signature; /* equal for tables with the same columns */
    char *dependant; /* a table whose rows a DELETE here would change, or NULL */
} known_table;

/* How a table's foreign key to itself is kept; see circular.c. */
typedef enum { CIRCULAR_NOT, CIRCULAR_AT_ONCE, CIRCULAR_CHECKED, CIRCULAR_UNCHECKED } circularity;

typedef struct load_set load_set;
typedef struct load_attempt load_attempt;

/* What the loads into one schema share. */
typedef struct {
    char *name;
    GHashTable *tables;  /* folded name to known_table; NULL until it is asked */
    GHashTable *claimed; /* the set's naming lock: the names of all the loads' tables */
    GHashTable *owners;  /* the folded name of an unrouted table or a parent, to its load */
    GHashTable *stems;   /* the same for the stem of routed tables, which is "" for --into-field */
    GHashTable *answers; /* a [load] key, to its rows about all tables by their folded names */
    bool has_state;      /* this attempt has made partread_state */
} load_schema;

/* Where one route's rows go. */
typedef struct {
    load_attempt *load;
    const route *from;
    char *name;      /* of the table or partition */
    char *signature; /* of the table that the form is for; NULL if that was missing */
    table_form *form;
    bool is_missing;
    char *staging;
    uint64_t rows;
    uint64_t keys;    /* that the pass over the source's keys has found for it */
    uint64_t deleted; /* by a replace, or with its period */
    bool is_expired;  /* it is dropped for --keep */

    /* Known from write_open on. */
    load_mode mode;      /* what is done to this table, which need not be the load's */
    row_changes changes; /* by a merge */
    bool is_settled;     /* a mirror has found nothing to write */
    guint group;         /* of the tables that refer to each other; see order.c */
    char *work, *gone;   /* the temporary tables with its new rows, and with the keys of those that go */
    GPtrArray *assigned,
        *respelled; /* the names of the columns that an update sets, and the key's among them */
    circularity circularity;
    bool has_lost_keys;   /* rows were deleted while no foreign key was checked */
    GArray *key;          /* where the load merges; see key.c */
    GPtrArray *key_names; /* those of its columns that the table has, as SQL */
    bool has_unique_key;  /* the table cannot hold a key twice */
} placement;

/* A row of partread_state, as the attempt has found it. It has only its id if there is none. */
typedef struct {
    char *id;
    uint32_t run;
    char *witness; /* a table that got rows with it */
    json_t *state;
} checkpoint_row;

typedef struct direct_load direct_load;
typedef struct load_audit load_audit;
typedef struct evolver evolver;
typedef struct link_map link_map;
typedef struct work_pool work_pool;
typedef struct table_maker table_maker;

struct load_set {
    target_db db;
    GPtrArray *sinks;
    GHashTable *states; /* the paths of their state files */
    GHashTable *unsure; /* the sinks whose watermarks are to read all rows */

    /* The present attempt's. */
    GPtrArray *loads; /* of load_attempt */
    target_conn *committer;
    GHashTable *schemas;              /* folded name to load_schema */
    GHashTable *answers;              /* to the questions that are the same for every load */
    pthread_mutex_t naming;           /* while the jobs read */
    bool has_room;                    /* for the locks on all of its tables */
    bool is_locked;                   /* against other loads into any of its tables */
    link_map *links;                  /* the foreign keys; NULL until they are needed */
    evolver *evolving;                /* likewise what --evolve asks of the source */
    work_pool *works;                 /* likewise the temporary tables */
    bool has_cascaded, has_triggered; /* its changes may have made others; see effects.c */
    bool starts_over;                 /* the attempt has failed only because a watermark must read all rows */
    GHashTable *sources;              /* those of the target's tables that any of the queries reads */
    GPtrArray *fillers,
        *idle;          /* the target's lock: the connections that fill staging tables as rows are read */
    bool is_full;       /* likewise: the server has no further connection */
    GPtrArray *renames; /* the parts of the one statement that publishes, where that is no commit */
    table_maker *maker; /* what the new tables share; NULL until it is needed */
    bool is_in_doubt;
    /* Optional. Writes more in the committer's transaction, once all tables are there and have their rows. */
    partread_status (*beside)(void *context, partread_error *err);
    void *beside_context;
};

struct load_attempt {
    const target_spec *spec;
    row_sink *owner;
    load_set *set;
    table_home home;
    load_schema *schema;
    target_db *db;
    watermark *mark; /* or NULL */
    target_conn *committer;
    target_traits traits;
    creation creates;

    GHashTable *known;  /* folded name to known_table */
    uint32_t name_case; /* 0: names differ by case; 1: they are put in lower case; 2: kept, but alike */
    GHashTable *forms;  /* signature to table_form; "" for a table that is to be made */
    table_layout layout;
    table_form *wanted;      /* for --evolve: that of a table with the source's types; or NULL */
    GPtrArray *wanted_types; /* then their declarations */
    bool is_evolving;        /* some of its tables are to be altered */

    const char *partitioning;  /* range or list where the routes are partitions of one table; else NULL */
    bool adds_partitions;      /* the parent is partitioned as the routes are */
    const conversion *routing; /* then its routing column */
    placement *parent;

    /* Where routed rows are merged. */
    char *routing_name;
    GPtrArray *source_keys;     /* those that name a row whatever its routing value; or NULL */
    GArray *source_key;         /* for a mirror, one that the source has and is never NULL; or NULL */
    const placement *keyed;     /* the first whose keys were noted for moves.c, or NULL */
    placement *model;           /* takes bare keys, in the form of a table that exists; or NULL */
    const spill_file *all_keys; /* the source's, where a mirror reads only changed rows; or NULL */
    uint64_t removed;           /* rows that have moved away or expired, and that no placement counts */

    gather_rules rules;
    batch_schema *packed_schema; /* where packed rows are made from typed batches; or NULL */
    GPtrArray *placements;       /* owns them, and the parent */
    spill_file *waiting;         /* NULL where it writes as it reads */
    direct_load *direct;
    load_audit *audit; /* with --verify, or else NULL */
    checkpoint_row seen;
    GArray *others;      /* of checkpoint_row: other loads' for these tables, as they are to be; or NULL */
    json_t *checkpoint;  /* to be committed with the rows, or NULL */
    bool is_repeated;    /* a node whose rows the target has */
    GPtrArray *changed;  /* the placements that the commit changes, once the load is prepared */
    guint expired_count; /* of those, how many of the first are dropped for --keep */
    bool is_staged;      /* they are renamed, and not written in place */
    bool has_staging;
    bool is_followed; /* it reads no rows, and only makes or drops the tables in changed */
};

#define STATE_TABLE "partread_state"
#define REPLACE_WAY_OUT "replace that table in the same run, or use --mode upsert or mirror"
#define PLACEMENT_AT(list, i) ((placement *)(list)->pdata[i])

/* Whether the commit has anything of this load's to publish. */
bool load_writes(const load_attempt *load);
/* Whether it has a table for each period or value, and no parent. */
bool load_has_routed_tables(const load_attempt *load);
/* Whether rows pass through a work table, and take the place of those with their key. */
bool load_merges(const load_attempt *load);
/* Fails, so that the next attempt reads all of this load's rows, or with is_all of every one. */
partread_status load_read_all_again(const load_attempt *load, bool is_all, partread_error *err);
/* Turns the failure into a conflict, which starts a new attempt. */
partread_status load_conflict(partread_error *err);
/* Turns a failure to make what another session has just made into a conflict. */
partread_status load_conflict_if_made(partread_status status, partread_error *err);
void placement_free(placement *p);

#endif
