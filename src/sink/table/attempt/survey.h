/* survey.h - what the target holds: its tables, which of them are a load's, and their keys. */
#ifndef PARTREAD_SINK_TABLE_ATTEMPT_SURVEY_H
#define PARTREAD_SINK_TABLE_ATTEMPT_SURVEY_H
#include "sink/table/attempt/attempt.h"

/* survey.c */
partread_status survey_home(load_attempt *load, const result_shape *shape, partread_error *err);
/* Asks KEY about the tables whose names are the stem and then the pattern, in which ! escapes. */
partread_status survey_ask(target_conn *conn, const char *key, const char *stem, const char *pattern,
                           GPtrArray **rows, partread_error *err);
/* The number that a [load] entry gives. */
partread_status survey_count(target_conn *conn, const char *key, const char *variant, uint64_t *count,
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

/* schemas.c: what is asked once for all the loads into a schema. */
/* As survey_ask, on the committer, about all the tables that may take this load's rows. */
partread_status survey_ask_loaded(const load_attempt *load, const char *key, GPtrArray **rows,
                                  partread_error *err);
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
/* Whether rows with no routing value go to the table of this name. */
bool own_is_for_null(const load_attempt *load, const char *name);
/* An array of the known tables with such names, in their order. For a load into one table, that one. */
GPtrArray *own_tables(const load_attempt *load);
/* For a value's table: whether it has rows, and all with the value of its name. */
partread_status own_has_rows(const load_attempt *load, const known_table *table, bool *out,
                             partread_error *err);
/* Makes a route for each that gets no row. */
partread_status own_add_routes(const load_attempt *load, partread_error *err);

/* key.c */
partread_status key_survey(load_attempt *load, const result_shape *shape, partread_error *err);
/* Sets the load's model, if one of its tables exists and has a key. */
partread_status key_find_model(load_attempt *load, partread_error *err);
/* For the committer's {table}. A mirror's table may have none. */
partread_status key_find(const load_attempt *load, placement *p, partread_error *err);
bool key_is_sources(const load_attempt *load, const GArray *key);

#endif
