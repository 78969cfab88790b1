/* keys.h - the sets of a result's columns that no two of its rows share, as the source's catalog shows. */
#ifndef PARTREAD_PLAN_CATALOG_KEYS_H
#define PARTREAD_PLAN_CATALOG_KEYS_H
#include "plan/catalog/catalog.h"
#include "plan/catalog/result.h"

/* A key is an array of the columns' places, as size_t. reads has the tables under the query. */

/* The primary key of the table, or those of all of a query's tables together if it reads each once. Empty if
 * there is none. */
GArray *result_primary_key(const result_shape *shape, const catalog *reads);
/* That one if there is one, and then those of a table's unique indexes. */
GPtrArray *result_unique_keys(const result_shape *shape, const catalog *reads);

bool key_has(const GArray *key, size_t place);
bool key_includes(const GArray *key, const GArray *other);

#endif
