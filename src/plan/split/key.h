/* key.h - one column to split on, and what is known of where it comes from. */
#ifndef PARTREAD_PLAN_SPLIT_KEY_H
#define PARTREAD_PLAN_SPLIT_KEY_H
#include "include/partread_driver.h"
#include "plan/sql/expr.h"

/* Its strings belong to the planner. */
typedef struct {
    const char *name;
    const char *in_from; /* SQL for it over a FROM clause; needed where position is -1 */
    sql_ref ref;         /* the same, if that is a plain column; else its name is NULL */
    sql_span expr;       /* the same, if that is an expression in the query's text */
    int32_t position;    /* among the result's columns, or -1 */
    bool is_descending, nulls_last;
    bool is_row_address;

    bool is_guessed;                /* traced by its name, so the table's column could sort another way */
    const partread_relation *table; /* the table that it was traced to, or NULL */
    const char *table_column;
    partread_column column;

    const char *sql; /* as the slices' predicates spell it */
} split_key;

#define KEY_AT(keys, i) (&g_array_index(keys, split_key, i))

#endif
