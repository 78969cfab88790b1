/* clock.h - give every slice the same now(). Each connection would otherwise read its own. */
#ifndef PARTREAD_PLAN_CATALOG_CLOCK_H
#define PARTREAD_PLAN_CATALOG_CLOCK_H
#include "plan/db/database.h"
#include "plan/sql/tree.h"

/* The first token that reads the clock, or UINT32_MAX. With unless_fixable, one that
 * clock_freeze would replace does not count. */
uint32_t clock_find(const sql_text *text, bool unless_fixable);

/* Reads the clock once and edits its value into the text. *count is the number of places, and
 * *fixed says whether all of them could be replaced. tree may be NULL. */
partread_status clock_freeze(database db, sql_text *text, const sql_tree *tree, size_t *count, bool *fixed,
                             partread_error *err);

#endif
