/* routes.h - the periods or values that --by or --into-field gives, one for each table. */
#ifndef PARTREAD_ROUTE_ROUTES_H
#define PARTREAD_ROUTE_ROUTES_H
#include "result/result.h"

typedef struct {
    char *suffix; /* of the table's name: 202401, the value, or "default" */
    char *text;   /* 2024-01, or the value; NULL for the default, which has NULL and absent dates */
    /* A period holds low and all up to high: dates, or for a column of instants times in UTC. */
    char *low, *high;
} route;

/* An array of route *, in order, with any default last. Reads the column unless --from spares that. */
partread_status routes_list(const partread_request *request, const result_shape *shape, size_t column,
                            GPtrArray **out, partread_error *err);

#endif
