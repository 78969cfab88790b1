/* routine.h - a function's body as plain queries, so that it can be read as a view is.
 *
 * Only statements that compute values, branch, loop over numbers or select are known. A body with any other,
 * such as dynamic SQL, a cursor or a loop over rows, has no such form. */
#ifndef PARTREAD_PLAN_SQL_ROUTINE_H
#define PARTREAD_PLAN_SQL_ROUTINE_H
#include "plan/sql/text.h"

typedef enum {
    ROUTINE_EXPRESSIONS, /* those of all its other statements, as one SELECT without FROM */
    ROUTINE_RESULT,      /* a statement of its own, whose rows or first row the function returns */
    ROUTINE_FIRST_ROW,   /* SELECT INTO */
    ROUTINE_ONLY_ROW     /* SELECT INTO STRICT, which fails on a second */
} routine_use;

typedef struct {
    char *sql;
    routine_use use;
} routine_query;

/* An array of routine_query, which owns their text; or NULL. */
GArray *routine_queries(const sql_text *body);

#endif
