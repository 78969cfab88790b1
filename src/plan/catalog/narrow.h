/* narrow.h - a request for only some of a result's rows. */
#ifndef PARTREAD_PLAN_CATALOG_NARROW_H
#define PARTREAD_PLAN_CATALOG_NARROW_H
#include "plan/catalog/result.h"

/* Borrows all but text from the request that it was made from. */
typedef struct {
    partread_request request;
    char *text;
} narrowed_request;

/* filter is a condition on the result's columns by name, or NULL for all rows. */
void narrow_request(const partread_request *request, const result_shape *shape, const char *filter,
                    narrowed_request *out);
/* The column as a filter names it. */
char *narrow_column(const result_shape *shape, size_t index);
/* Adds a condition to *filter, which may be NULL. */
void narrow_filter(char **filter, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
