/* flow.h - follow a split from the place where rows are filtered up to the result.
 *
 * A seed says that the rows of one block's FROM are dealt out by the value of a column. The slices
 * then add up to the unsplit result if everything above the seeds treats rows one by one, or only
 * brings rows together that have the same value in that column. */
#ifndef PARTREAD_PLAN_SQL_FLOW_H
#define PARTREAD_PLAN_SQL_FLOW_H
#include "plan/sql/block.h"

typedef struct {
    const sql_block *block;
    sql_ref key;
} flow_seed;

/* Whether the block's FROM has a column of this name, which GROUP BY would prefer to an alias. */
typedef struct {
    bool (*has_column)(void *context, const sql_text *text, const sql_block *block, const char *name);
    void *context;
} flow_oracle;

/* A column of a query's result that holds the key. Either member may be unknown: NULL or -1. */
typedef struct {
    const char *name;
    int32_t position;
} flow_output;

typedef struct sql_flow sql_flow;

sql_flow *flow_trace(const sql_tree *tree, const flow_seed *seeds, size_t count, const flow_oracle *oracle);
void flow_free(sql_flow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sql_flow, flow_free)

/* NULL if the slices add up; else words that complete "the placeholder is ...". */
const char *flow_problem(const sql_flow *flow);
/* An array of flow_output for the whole query. Only for a flow with no problem. */
const GArray *flow_outputs(const sql_flow *flow);
bool flow_is_key(const sql_flow *flow, const sql_block *block, sql_ref ref);

/* The block whose rows the condition at span filters. Else NULL, with *problem as above. */
const sql_block *flow_filtered_block(const sql_tree *tree, sql_span span, const char **problem);

#endif
