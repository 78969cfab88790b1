/* hints.h - the steps that a query asks for in Spark's words: hints, DISTRIBUTE BY, CLUSTER BY, SORT BY. */
#ifndef PARTREAD_ROWS_STEPS_PLAN_HINTS_H
#define PARTREAD_ROWS_STEPS_PLAN_HINTS_H
#include "plan/sql/text.h"
#include "rows/steps/plan/step.h"

typedef struct {
    char *query;      /* without them */
    GPtrArray *steps; /* parsed, in the order in which they run */
    arena memory;     /* of those */
    bool drops_hints; /* an ORDER BY overrules a hint to repartition */
} query_steps;

/* False only if the text surely has none. */
bool hints_may_be_in(const char *query);
/* Clear *out whatever this returns. */
partread_status hints_take(const sql_dialect *dialect, const char *query, query_steps *out,
                           partread_error *err);
/* Adds to the query's select list the columns that its steps name and its result lacks. *is_changed says
 * whether there were any. */
partread_status hints_add_columns(const sql_dialect *dialect, query_steps *hints, column_list result,
                                  bool *is_changed, partread_error *err);
void hints_clear(query_steps *hints);

#endif
