/* tree.h - the clause structure of a SELECT. Expressions stay spans of tokens.
 *
 * The server has accepted the text before it gets here, so the parser checks no grammar. Where it
 * meets a shape that it does not know, there is no tree, and the query runs as one slice. */
#ifndef PARTREAD_PLAN_SQL_TREE_H
#define PARTREAD_PLAN_SQL_TREE_H
#include "base/name_index.h"
#include "plan/sql/expr.h"

typedef struct sql_query sql_query;

typedef struct {
    sql_span expr;
    const char *alias; /* or NULL */
    bool is_star;
    int32_t position; /* in the result, from 0; -1 from the first star on */
} sql_item;

typedef struct {
    const char *name;
    sql_span span;    /* from its name to its closing bracket */
    sql_span columns; /* the list that renames its columns, if any */
    sql_query *query;
} sql_cte;

/* One thing in FROM. With neither query nor table, it is a function. */
typedef struct {
    sql_span table;   /* the name of a table or a view */
    sql_query *query; /* a derived table, or the CTE's query */
    const sql_cte *cte;
    const char *alias; /* what qualifies its columns */
    sql_span columns;  /* the list that renames them, if any */
    bool is_lateral;
    bool is_nullable; /* an outer join can put NULLs in its place */
} sql_source;

typedef struct {
    sql_span condition;
    bool filters; /* it drops rows from the block as WHERE would */
} sql_join;

/* One SELECT, VALUES or TABLE, or a query in brackets where one of them could stand. */
typedef struct {
    sql_query *query; /* the one that it is a branch of */
    sql_span span;
    sql_query *nested;
    GArray *items;            /* of sql_item */
    name_index *aliases;      /* to the places among those */
    name_index *window_names; /* to the tokens of their brackets */
    GArray *sources;          /* of sql_source */
    GArray *joins;            /* of sql_join */
    GPtrArray *subqueries;    /* of sql_query, in its expressions */
    sql_span select_list, distinct_on, from, where, group_by, having, windows;
    bool is_distinct;
    bool has_grouping_sets;
    bool joins_by_name;       /* USING or NATURAL */
    bool merges_join_columns; /* the same beside an outer join, so that id need not be t.id */
} sql_block;

struct sql_query {
    sql_query *parent;
    sql_span span;
    sql_span with; /* empty without CTEs */
    GPtrArray *ctes;
    GPtrArray *blocks;  /* several under a set operation */
    bool compares_rows; /* a set operation other than UNION ALL */
    bool is_recursive;  /* the query of a CTE that reads itself */
    sql_span order_by;  /* the list, without ORDER BY */
    bool has_limit;
};

typedef struct {
    sql_text *text;
    sql_query *root;
    GPtrArray *queries; /* all of them */
    GPtrArray *blocks;  /* all of them, each after those around it */
} sql_tree;

/* NULL if the shape is unknown. The text must outlive the tree. */
sql_tree *sql_parse(sql_text *text, sql_span span);
void sql_tree_free(sql_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sql_tree, sql_tree_free)

#define ITEM_AT(block, i) (&g_array_index((block)->items, sql_item, i))
#define SOURCE_AT(block, i) (&g_array_index((block)->sources, sql_source, i))
#define SPAN_AT(spans, i) g_array_index(spans, sql_span, i)

#endif
