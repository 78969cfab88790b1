/* statements.h - a plan's steps for one table: their names, the parents of its foreign keys, and their SQL.
 */
#ifndef PARTREAD_SINK_CARRY_STATEMENTS_H
#define PARTREAD_SINK_CARRY_STATEMENTS_H
#include "sink/carry/plan.h"

/* A step with all that it needs to be written. */
typedef struct {
    const carry_step *step;
    char *name;           /* that it has claimed, or NULL */
    char *parent_columns; /* of a foreign key, as SQL in brackets */
    const char *parent_schema, *parent;
    char *orphan_match, *orphan_filter;
    bool has_default_name; /* a primary key gets it without being told */
    bool is_begun, is_done;
    char *refusal; /* why it is not carried after all, or NULL */
    char *comment_refusal;
} named_step;

/* What a foreign key needs to know of the table that it refers to. */
typedef struct {
    const char *schema, *name; /* they must outlive the step */
    const GPtrArray *keys;     /* lists of unquoted names */
    bool has_primary_key;      /* as the first */
} parent_table;

/* names.c */
/* A name like the wanted one, which target_claim_name grants in each of the sets that is not NULL. table may
 * be NULL. */
char *names_claim(const ddl_target *target, GHashTable *schema, GHashTable *own, const char *table,
                  const char *wanted);
/* An array of named_step. taken has the names of the table's schema. */
GArray *names_for_steps(const ddl_target *target, const carry_plan *plan, const char *table,
                        GHashTable *taken, bool is_script);
/* The key under which a source's table is found, as its foreign keys may spell it. */
char *names_source_key(const carry_plan *from, const char *schema, const char *table);

/* statements.c */
/* Gives a foreign key the parent that a plan of the same run makes, or else a refusal. */
void statements_link_planned(const ddl_target *target, named_step *link, const carry_plan *parent,
                             const table_home *home);
/* The same for any parent. */
void statements_link(const ddl_target *target, named_step *link, const parent_table *parent);
/* Sets the fields of a step. {table} is the caller's to set. */
void statements_set_fields(const ddl_fields *fields, const named_step *named);
/* Sets {part} and {body} for an object under this name. */
void statements_set_object(const ddl_fields *fields, const carried_object *object, const char *name);
/* The template that adds the step to its table. It sets {clause}. */
const char *statements_adding(const ddl_fields *fields, const named_step *named);
/* The SQL between a table's brackets. */
char *statements_definitions(const ddl_fields *fields, const carry_plan *plan, const table_layout *layout,
                             const GArray *steps);
/* The same for a temporary table that needs no object and no other table. */
char *statements_stand_in(const ddl_target *target, const carry_plan *plan, const table_layout *layout,
                          bool has_key);
/* A server's refusal without its advice. */
char *statements_refusal(const partread_error *err);
void statements_report(const GArray *steps, json_t *list);

#define NAMED_AT(steps, i) (&g_array_index(steps, named_step, i))

#endif
