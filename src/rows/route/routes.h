/* routes.h - the routes of a whole result, found before any of its rows is written. */
#ifndef PARTREAD_ROWS_ROUTE_ROUTES_H
#define PARTREAD_ROWS_ROUTE_ROUTES_H
#include "rows/route/router.h"

/* Makes a route for each value, or for each period from the first to the last. Reads the column unless
 * --from spares that. */
partread_status routes_survey(const route_spec *spec, const result_shape *shape, size_t column,
                              router *routes, partread_error *err);
/* Adds to *filter what spares the server the rows outside --from and --to, where that is safe. */
void routes_narrow(const router *routes, const result_shape *shape, size_t column, char **filter);

#endif
