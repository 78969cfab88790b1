/* writer.h - what the files that write a script share. */
#ifndef PARTREAD_SINK_SCRIPT_WRITER_H
#define PARTREAD_SINK_SCRIPT_WRITER_H
#include "sink/carry/statements.h"

typedef struct {
    carry_run run;
    GHashTable *schemas; /* from a schema's name to the names that are claimed in it */
    GHashTable *written; /* the objects that the script has made */
    GHashTable *made_schemas;
    GHashTable *sources;  /* from names_source_key to a writer */
    GString *sql, *links; /* the second has the foreign keys, which come last */
    json_t *left;
} script;

/* For one source's tables. */
typedef struct {
    script *all;
    const target_spec *spec;
    const result_shape *shape;
    const ddl_target *target;
    size_t routing;
    const char *partitioning; /* or NULL */
    table_home home;
    table_layout layout;
    carry_plan *plan;
    ddl_fields fields;
    bool has_reported;
} writer;

/* writer.c */
/* schema may be NULL. */
GHashTable *writer_names(const script *all, const char *schema);
/* As a carry_run's settle, for a script. */
partread_status writer_settle(void *all, carried_object *object, partread_error *err);
/* A guard runs the statement only if what it makes is missing. */
partread_status writer_put(const writer *w, GString *to, const char *template, const char *guard,
                           partread_error *err);
/* Makes the table of this name with a template, and all that it carries. */
partread_status writer_put_table(writer *w, const char *name, const char *template, partread_error *err);

#endif
