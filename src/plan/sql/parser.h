/* parser.h - what parser.c and from.c share. Each function returns false on an unknown shape. */
#ifndef PARTREAD_PLAN_SQL_PARSER_H
#define PARTREAD_PLAN_SQL_PARSER_H
#include "plan/sql/tree.h"

bool brackets_hold_query(const sql_text *text, uint32_t open);
bool parse_bracketed_query(sql_tree *tree, sql_query *parent, uint32_t open, sql_query **out);
/* Finds the subqueries in some of the block's expressions. */
bool parse_expressions(sql_tree *tree, sql_block *block, sql_span span);
bool parse_from(sql_tree *tree, sql_block *block);

#endif
