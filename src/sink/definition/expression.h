/* expression.h - a source's SQL as the target must have it, where its meaning is certain to stay.
 *
 * Each function that gives SQL gives NULL otherwise, and *why then says what is in the way. Release either
 * with g_free. */
#ifndef PARTREAD_SINK_DEFINITION_EXPRESSION_H
#define PARTREAD_SINK_DEFINITION_EXPRESSION_H
#include "sink/definition/definition.h"

/* What becomes of a column of the source. */
typedef struct {
    const source_column *from;
    const char *lost; /* NULL, or why nothing may rest on it: "is left out" */
    const char *name; /* the target's, as SQL */
    bool is_renamed;
    partread_type type;
    bool is_kept_as_text;  /* although its type is another */
    bool compares_exactly; /* in the source: text is equal only to the same characters */
} column_fate;

typedef struct {
    const table_definition *table;
    const ddl_target *target;
    const column_fate *fates; /* for each of the table's columns; NULL where the SQL names none */
    GHashTable *objects;      /* from a carried source_object to its name in the target, as SQL */
    bool is_same_kind;
    bool has_local_instants; /* the source writes them in a zone of its own */
} sql_scope;

typedef enum {
    USE_CONDITION,
    USE_DOMAIN_CONDITION, /* VALUE stands for the column */
    USE_VALUE,            /* of the column */
    USE_KEY,
    USE_SEARCH_KEY /* of an index that is not unique, so that no row depends on it */
} sql_use;

/* expression.c */
/* column is NULL unless the use names one. */
char *expression_carry(const sql_scope *scope, source_sql sql, sql_use use, const column_fate *column,
                       char **why);
/* What follows DEFAULT. */
char *expression_default(const sql_scope *scope, const column_fate *column, char **why);
/* The sequence whose next number is all that the column's default gives, or NULL. */
const source_object *expression_sequence(const table_definition *table, const source_column *column);
/* A string in the one form that every clause takes. NULL if the target's catalog cannot hold it. */
char *expression_string(const ddl_target *target, const char *text);
/* The fate of the column of this name. NULL, with *why, if nothing may rest on it. */
const column_fate *expression_column(const sql_scope *scope, const char *name, char **why);

/* verbatim.c: for a target of the source's kind. Only the names change. value is the column that VALUE means,
 * or NULL. */
char *verbatim_sql(const sql_scope *scope, source_sql sql, const column_fate *value, char **why);
/* The object that the tokens from *at on name, which it moves past them; or NULL. */
const source_object *verbatim_object(const table_definition *table, const sql_text *text, uint32_t *at);
/* The token after the type that starts at this one. */
uint32_t verbatim_skip_type(const sql_text *text, uint32_t at);

/* translate.c: for any other. *is_constant says whether the SQL is a literal. */
char *translate_sql(const sql_scope *scope, source_sql sql, sql_use use, const column_fate *column,
                    bool *is_constant, char **why);

#endif
