/* attempt.h - one attempt at a run's loads, and its steps.
 *
 * A load is one result's way into its tables. The loads share the committer, which is the connection whose
 * commit publishes everything. Where any of a load's tables exists already, the committer writes every row
 * itself, in place. Where all are new, other connections fill staging tables, and the committer renames them.
 * An unrouted load writes as it reads, unless it would share the committer with another. Any other keeps its
 * rows in a spill file until the source is read. docs/publishing.md gives the reasons.
 *
 * While the jobs read, they see only the forms, and touch the placements through the router's lock. */
#ifndef PARTREAD_SINK_TABLE_ATTEMPT_H
#define PARTREAD_SINK_TABLE_ATTEMPT_H
#include "base/row/schema.h"
#include "base/spill/spill_file.h"
#include "rows/route/gather.h"
#include "sink/table/form.h"
#include "sink/table/load.h"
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
typedef struct key_pass key_pass;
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
    GPtrArray *source_keys; /* those that name a row whatever its routing value; or NULL */
    GArray *source_key;     /* for a mirror, one that the source has and is never NULL; or NULL */
    const placement *keyed; /* the first whose keys were noted for moves.c, or NULL */
    placement *model;       /* takes bare keys, in the form of a table that exists; or NULL */
    key_pass *pass;         /* where a mirror reads only changed rows; or NULL */
    uint64_t removed;       /* rows that have moved away or expired, and that no placement counts */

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

/* load.c */
/* The present attempt of a set's sink. */
load_attempt *load_of(const row_sink *self);
/* Whether the commit has anything of this load's to publish. */
bool load_writes(const load_attempt *load);
/* Once all that it needs has been read: fills changed, and sets the checkpoint. */
partread_status load_list(load_attempt *load, partread_error *err);
/* Whether it has a table for each period or value, and no parent. */
bool load_has_routed_tables(const load_attempt *load);

/* report.c */
void load_report(load_attempt *load, json_t *outputs);

/* in_place.c */
partread_status in_place_write(const load_set *set, partread_error *err);

/* schemas.c: what is asked once for all the loads into a schema. */
load_schema *schema_find(const load_attempt *load, const char *name, bool adds);
void schema_free(load_schema *schema);
/* As target_ask_text does, but once in an attempt. *text is borrowed. */
partread_status schema_ask_once(const load_attempt *load, const char *key, const char **text,
                                partread_error *err);
/* Fills the load's known with the tables that may be its own. */
partread_status survey_tables(load_attempt *load, partread_error *err);
partread_status survey_has_state(const load_attempt *load, bool *exists, partread_error *err);
/* The load of the run that a table belongs to, or NULL. schema may be NULL. */
load_attempt *schema_owner(const load_attempt *load, const load_schema *schema, const char *name);
/* Takes the locks that loads into the same tables share, for the whole set, and looks at its tables again. */
partread_status schemas_lock(load_set *set, partread_error *err);

/* own.c: which of the target's tables are a routed load's. */
/* The period or value in a name. NULL if the load could route no row to such a table. */
const char *own_suffix(const load_attempt *load, const char *name);
/* False unless it is named for a period. */
bool own_period(const load_attempt *load, const char *name, int32_t *period);
/* Whether rows with this routing value, as the target spells it, go to the table. */
bool own_is_for(const load_attempt *load, const char *name, const char *value);
/* An array of the known tables with such names, in their order. For a load into one table, that one. */
GPtrArray *own_tables(const load_attempt *load);
/* For a value's table: whether it has rows, and all with the value of its name. */
partread_status own_has_rows(const load_attempt *load, const known_table *table, bool *out,
                             partread_error *err);
/* Makes a route for each that gets no row. */
partread_status own_add_routes(const load_attempt *load, partread_error *err);

/* survey.c: what the target holds. */
partread_status survey_home(load_attempt *load, const result_shape *shape, partread_error *err);
/* Asks KEY about the tables whose names are the stem and then the pattern, in which ! escapes. */
partread_status survey_ask(target_conn *conn, const char *key, const char *stem, const char *pattern,
                           GPtrArray **rows, partread_error *err);
/* The same on the committer, about all the tables that may take this load's rows. */
partread_status survey_ask_loaded(const load_attempt *load, const char *key, GPtrArray **rows,
                                  partread_error *err);
char *survey_fold(const load_attempt *load, const char *name);
const known_table *survey_find(const load_attempt *load, const char *name);
/* NULL unless the table is there, and can take this load's rows. */
const table_form *survey_form(const load_attempt *load, const known_table *table);
partread_status survey_has_rows(const load_attempt *load, const known_table *table, bool *out,
                                partread_error *err);
bool survey_is_source(const load_attempt *load, const char *name);
/* For one of several tables, once all are inspected: refuses what the others make wrong, or a missing --mode.
 */
partread_status survey_check_beside(const load_attempt *load, partread_error *err);
partread_status survey_sources(load_attempt *load, const result_shape *shape, partread_error *err);

/* placement.c: from routes to tables. */
partread_status placement_prepare(load_attempt *load, const result_shape *shape, partread_error *err);
/* Takes the lock that loads into these tables share, and fails with a conflict if one has changed. */
partread_status placement_confirm(load_attempt *load, const GPtrArray *list, partread_error *err);
/* Whether rows with no routing value go to the table of this name. */
bool placement_is_for_null(const load_attempt *load, const char *name);
void placement_free(placement *p);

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

/* key.c */
/* Whether rows pass through a work table, and take the place of those with their key. */
bool load_merges(const load_attempt *load);
partread_status key_survey(load_attempt *load, const result_shape *shape, partread_error *err);
/* Sets the load's model, if one of its tables exists and has a key. */
partread_status key_find_model(load_attempt *load, partread_error *err);
/* For the committer's {table}. A mirror's table may have none. */
partread_status key_find(const load_attempt *load, placement *p, partread_error *err);
bool key_is_sources(const load_attempt *load, const GArray *key);

/* moves.c */
/* Notes the keys in the committer's {work}, and changes its fields. */
partread_status moves_note(load_attempt *load, const placement *p, partread_error *err);
partread_status moves_finish(load_attempt *load, const GPtrArray *list, partread_error *err);

/* replace.c */
/* Before anything is changed: sets each placement's deleted, or refuses. */
partread_status replace_count(const load_attempt *load, const GPtrArray *list, partread_error *err);
/* Refuses a result with no rows, where that would empty the target. */
partread_status replace_check_empty(const load_attempt *load, partread_error *err);
/* Empties a table, or a parent's periods or values. */
partread_status replace_clear(const load_attempt *load, placement *p, partread_error *err);
/* After the DELETE of all the committer's {table}'s rows, or of those of a variant. */
partread_status replace_confirm(const placement *p, const char *variant, partread_error *err);

/* removal.c */
/* Refuses a table from which a DELETE would cascade. It may be NULL. */
partread_status removal_check(const known_table *table, const char *way_out, partread_error *err);
/* The same where some of the committer's {table}'s rows stay, which its own key could reach. */
partread_status removal_check_some(const load_attempt *load, const known_table *table, const char *way_out,
                                   partread_error *err);
/* Refuses one that a foreign key which the user cannot see would take further. */
partread_status removal_check_hidden(target_conn *conn, partread_error *err);
/* Runs the DELETE of a [load] entry. p is NULL for a table that gets no rows. */
partread_status removal_run(const load_attempt *load, placement *p, const char *key, const char *variant,
                            partread_error *err);
/* The same for rows whose number nobody knows yet, which it adds to *count. */
partread_status removal_count(const load_attempt *load, placement *p, const char *key, const char *variant,
                              uint64_t *count, partread_error *err);
/* The number that a [load] entry gives. */
partread_status survey_count(target_conn *conn, const char *key, const char *variant, uint64_t *count,
                             partread_error *err);

/* write.c: one table, in the committer's transaction. */
partread_status write_begin(const load_attempt *load, partread_error *err);
partread_status write_open(const load_attempt *load, placement *p, partread_error *err);
partread_status write_rows(const load_attempt *load, placement *p, const chunk *rows, partread_error *err);
partread_status write_close(load_attempt *load, placement *p, partread_error *err);
/* The same into a staging table. */
partread_status write_staged(const load_attempt *load, const placement *p, target_conn *conn,
                             const chunk *rows, partread_error *err);

/* matches.c: for the connection's {table}, by a key of names as SQL. */
/* Sets {key.indexed} to the first parts of an index on the key, each with a comma after it. */
partread_status matches_set_index(target_conn *conn, const GPtrArray *key, partread_error *err);
/* After that: makes the empty {work} with the columns {names}. */
partread_status matches_make_work(target_conn *conn, partread_error *err);
/* Indexes the filled work table on {key}, where the templates ask for that. */
partread_status matches_index_work(target_conn *conn, partread_error *err);
/* Refuses a match of two spellings that the source keeps apart. Adds the key's columns in which others are
 * matched to respelled. After those are updated, the second sees that each row has its spelling. */
partread_status matches_check_spellings(target_conn *conn, const placement *p, GPtrArray *respelled,
                                        partread_error *err);
partread_status matches_confirm_spellings(target_conn *conn, const GPtrArray *respelled, partread_error *err);
/* Adds to a refusal of two equal keys, if the table may have taken two others for equal. */
partread_status matches_hint_spellings(target_conn *conn, const GPtrArray *key, partread_error *err);
/* Takes the columns that no UPDATE may set out of others, and refuses a match that would change one. */
partread_status matches_drop_fixed(target_conn *conn, const placement *p, const GPtrArray *key,
                                   GPtrArray *others, partread_error *err);
/* For messages: a = 1 and b = 'x'. */
GString *matches_show_key(const GPtrArray *key, const partread_field *values);

/* circular.c: for the committer's {table}. */
partread_status circular_find(const load_attempt *load, placement *p, partread_error *err);
/* Has the foreign keys checked again, unless they rest for the whole commit. */
partread_status circular_tighten(target_conn *conn, partread_error *err);
/* Runs a [load] entry while no foreign key is checked or cascades. circular_check then checks the table's
 * own. */
partread_status circular_run_unchecked(const load_attempt *load, const char *key, const char *variant,
                                       partread_error *err);
partread_status circular_check(const load_attempt *load, const placement *p, partread_error *err);
/* Adds rows straight to the table. */
partread_status circular_send(const load_attempt *load, placement *p, partread_load rows,
                              partread_error *err);
/* These take the rows from the work table. The second stands for merge.update and merge.insert. */
partread_status circular_append(const load_attempt *load, const placement *p, partread_error *err);
partread_status circular_merge(const load_attempt *load, placement *p, bool updates, partread_error *err);

/* spooled.c: the first fills changed, and the second decides whether they are staged. */
partread_status spooled_list(load_attempt *load, partread_error *err);
partread_status spooled_confirm(load_attempt *load, partread_error *err);
partread_status spooled_stage(load_attempt *load, partread_error *err);
/* Sends the rows that have waited for a table or a parent, as write_rows does. */
partread_status spooled_send(placement *p, partread_error *err);
/* The same from another spill file, in the model's form, into the committer's {work}. */
partread_status spooled_send_keys(const placement *p, const spill_file *keys, partread_error *err);

/* checkpoint.c: the record in the target of a watermark or a node. */
bool checkpoint_is_needed(const load_attempt *load);
/* Narrows the read to a watermark's rows. */
partread_status checkpoint_start(load_attempt *load, const result_shape *shape, bool reads_all, char **filter,
                                 partread_error *err);
/* After the last slice: sets the load's checkpoint. */
partread_status checkpoint_finish(load_attempt *load, const GPtrArray *list, partread_error *err);
partread_status checkpoint_make_table(const load_attempt *load, partread_error *err);
partread_status checkpoint_write(const load_attempt *load, const GPtrArray *list, partread_error *err);
void checkpoint_clear(load_attempt *load);

#endif
