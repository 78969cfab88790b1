/* groups.h - which values of a grouped SELECT its groups decide, and which the order of its rows does. */
#ifndef PARTREAD_PLAN_SQL_GROUPS_H
#define PARTREAD_PLAN_SQL_GROUPS_H
#include "plan/sql/block.h"

/* Whether GROUP BY has the item itself. */
bool item_is_grouping(const sql_text *text, const sql_block *block, const sql_item *item);
/* Whether the item of a grouped block takes a column from any one row of its group. */
bool item_is_ungrouped(const sql_text *text, const sql_block *block, const sql_item *item);
/* Whether a grouped block has such a column, or an aggregate that is marked as arbitrary. */
bool block_has_arbitrary_value(const sql_text *text, const sql_block *block);

#endif
