/* fields.h - what the {fields} of a target's templates stand for at present. For one thread. */
#ifndef PARTREAD_SINK_DDL_FIELDS_H
#define PARTREAD_SINK_DDL_FIELDS_H
#include "sink/ddl/layout.h"

typedef struct {
    const ddl_target *target;
    const char *schema; /* or NULL */
    GHashTable *values;
} ddl_fields;

/* Where --into and --into-schema, or else the source's table, says that the tables go. */
typedef struct {
    char *schema; /* or NULL */
    char *stem;
} table_home;

partread_status home_read(const target_spec *spec, const result_shape *shape, const ddl_target *target,
                          table_home *out, partread_error *err);
void home_clear(table_home *home);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(table_home, home_clear)
/* The name of a route's table or partition. */
char *home_name(const table_home *home, const route_spec *spec, const route *r);
/* Refuses a table's name as target_claim_name does, with a hint. */
partread_status home_claim(const ddl_target *target, GHashTable *claimed, const char *name,
                           partread_error *err);

ddl_fields fields_new(const ddl_target *target, const char *schema);
void fields_clear(ddl_fields *fields);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ddl_fields, fields_clear)

/* Takes value. */
void fields_set(const ddl_fields *fields, const char *field, char *value);
const char *fields_get(const ddl_fields *fields, const char *field);
/* Sets {FIELD} with its schema, {FIELD.bare} without, and each of them as a string. */
void fields_set_name(const ddl_fields *fields, const char *field, const char *name);
/* Sets a field to one item for each name, in which {name} stands for it. */
void fields_set_list(const ddl_fields *fields, const char *field, const GPtrArray *names, const char *item,
                     const char *separator);
/* Sets {pattern}, for LIKE with ! as its escape: the stem as it is, and then the wildcards. */
void fields_set_pattern(const ddl_fields *fields, const char *stem, const char *wildcards);
/* Sets {value}, and for a period {low}, {high} and {period}, for a column of this type. */
void fields_set_route(const ddl_fields *fields, const route *r, partread_type_id type);

#endif
