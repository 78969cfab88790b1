/* pushdown.h - the part of a chain's first filter that the source's SQL can say with the same meaning. */
#ifndef PARTREAD_ROWS_STEPS_PLAN_PUSHDOWN_H
#define PARTREAD_ROWS_STEPS_PLAN_PUSHDOWN_H
#include "plan/catalog/result.h"
#include "rows/steps/plan/step.h"

typedef struct {
    char *sql;       /* NULL if there is no such part */
    GPtrArray *rest; /* the conditions that still have to run as a step */
} pushed_filter;

/* With is_wrapped, the SQL calls the source's columns q.c1, q.c2 and so on. */
partread_status pushdown_find(const step_chain *chain, const result_shape *source, bool is_wrapped,
                              pushed_filter *out, partread_error *err);
/* Leaves only the rest in the chain. */
void pushdown_apply(step_chain *chain, const pushed_filter *pushed);
void pushdown_clear(pushed_filter *pushed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pushed_filter, pushdown_clear)

#endif
