/* maker.h - what the new tables of one attempt share: their staging, names, types and foreign keys.
 *
 * Only the leading thread calls these, except where it is said. */
#ifndef PARTREAD_SINK_TABLE_MAKE_MAKER_H
#define PARTREAD_SINK_TABLE_MAKE_MAKER_H
#include "sink/carry/statements.h"
#include "sink/table/make/make.h"

#define STAGING_PREFIX "partread_stage_"

typedef struct {
    load_attempt *load;
    placement *p;
    const carry_plan *plan;
    GArray *steps;    /* of named_step; NULL until they have their names */
    bool is_in_place; /* it has its own name, and the committer builds it after its rows */
    bool is_early;    /* it is built and published while it is empty, since that cannot be rolled back */
    bool is_built;
} new_table;

typedef struct {
    char *name;
    GHashTable *names; /* that no index, type or constraint may take */
    bool has_asked_names, is_swept, is_there, was_made;
} target_schema;

typedef struct {
    carried_object *object;
    char *staging;
    bool is_made;
} staged_object;

struct table_maker {
    char id[17];     /* in the names of its staging */
    uint32_t staged; /* how many of those it has given */
    bool is_locked, has_staging, is_published;
    bool has_broken_rows; /* the attempt has failed on a constraint that was carried */

    carry_run run;
    load_attempt *probing;
    bool has_probe;
    GHashTable *plans;   /* from a load */
    GHashTable *sources; /* from names_source_key to the load whose plan is for that table */
    GHashTable *parents; /* from a name in the target to what is known of that table's keys */
    GHashTable *objects; /* from a carried_object to its staged_object, unless the target has it */

    pthread_mutex_t lock;
    GHashTable *schemas;  /* lock: of target_schema */
    GPtrArray *tables;    /* lock: of new_table */
    GHashTable *by_place; /* lock: the same, from a placement */
    bool has_noted_tables;
    guint uncommitted;   /* lock: staging tables that the first filler has made */
    GHashTable *touched; /* the target's lock: from a filler to the tables that its transaction has written */
    guint in_place_loads; /* plus 1; 0 until they are counted */
};

/* maker.c */
table_maker *maker_of(load_set *set);
void maker_free(table_maker *maker);
target_schema *maker_schema(table_maker *maker, const char *name);
/* A new name for something hidden. */
char *maker_staging_name(table_maker *maker);
/* The first filler, with fields for this schema and an open transaction. */
partread_status maker_connection(load_set *set, const char *schema, target_conn **out, partread_error *err);
void maker_close_connections(load_set *set);
/* From any thread: the record of a table that is being made, with names for its steps unless conn is NULL. */
partread_status maker_table(const load_attempt *load, const placement *p, target_conn *conn, new_table **out,
                            partread_error *err);
/* Claims a name in a schema. */
partread_status maker_claim(load_set *set, const char *schema, const char *wanted, char **out,
                            partread_error *err);
/* The name that the table has at present. */
const char *maker_name(const new_table *table);
/* Lists all that the run's new tables do not get. */
void maker_report(const load_set *set);

/* probe.c: as a carry_run's try_table, for a load_set. */
partread_status probe_try(void *set, const char *definitions, partread_error *err);

/* groundwork.c */
/* As a carry_run's settle, for a load_set. */
partread_status groundwork_settle(void *set, carried_object *object, partread_error *err);
/* Makes the schema and the objects that the load's new tables need, and commits them. */
partread_status groundwork_lay(const load_attempt *load, partread_error *err);
/* Gives the objects their names, in the committer's transaction. */
partread_status groundwork_publish(load_set *set, partread_error *err);

/* links.c */
/* Finds the parents of the table's foreign keys, once. */
partread_status links_find(new_table *table, partread_error *err);
/* The new table that a foreign key refers to, or NULL. */
const new_table *links_parent(const new_table *table, const named_step *link);
/* As statements_adding for any step, with the names that its table and a parent have at present. */
const char *links_adding(const new_table *table, const named_step *link, const target_conn *conn);

/* steps.c: each on a connection whose transaction is open, and from any thread. A step that the target
 * refuses is left behind. */
/* Builds the index of a step that can have it before the table is altered. */
bool steps_can_begin(const new_table *table, const named_step *step);
partread_status steps_begin(const new_table *table, named_step *step, target_conn *conn, partread_error *err);
/* All that is left, or only those of the kinds that a [carry] entry lists; but no foreign key and no shared
 * sequence. */
partread_status steps_run(const new_table *table, const char *kinds, target_conn *conn, partread_error *err);
/* One of those two. A foreign key that is not checked at once needs steps_check. */
partread_status steps_link(const new_table *table, named_step *step, bool checks, target_conn *conn,
                           partread_error *err);
partread_status steps_check(const new_table *table, named_step *step, target_conn *conn, partread_error *err);

#define TABLE_AT(maker, i) ((new_table *)(maker)->tables->pdata[i])

#endif
