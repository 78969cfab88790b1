/* field_calls.h - PostgreSQL reads t.f and (x).f as f(t) and f(x) wherever there is no such column. */
#ifndef PARTREAD_PLAN_CATALOG_FIELD_CALLS_H
#define PARTREAD_PLAN_CATALOG_FIELD_CALLS_H
#include "plan/db/database.h"
#include "plan/sql/block.h"

/* Appends to tokens, an array of uint32_t, each name after a dot that is not known to be a column or a
 * table. tree is NULL for text that is no SELECT. */
partread_status field_calls_find(database db, const sql_text *text, const sql_tree *tree, GArray *tokens,
                                 partread_error *err);

#endif
