/* narrow.h - a query for only some of a result's rows. */
#ifndef PARTREAD_PLAN_CATALOG_NARROW_H
#define PARTREAD_PLAN_CATALOG_NARROW_H
#include "plan/catalog/result.h"

/* filter is a condition on the result's columns by name, or NULL for all rows. Returns the text that the
 * query then borrows, or NULL, to be freed with g_free. */
char *narrow_query(query_spec *query, const result_shape *shape, const char *filter);
/* The column as a filter names it. */
char *narrow_column(const result_shape *shape, size_t index);
/* Adds a condition to *filter, which may be NULL. */
void narrow_filter(char **filter, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
