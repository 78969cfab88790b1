/* router.h - from a row's routing value to its route: a period, a value or the default.
 *
 * A route is made when its first row comes, and lives as long as the router. Each thread finds routes
 * through a finder of its own. */
#ifndef PARTREAD_ROWS_ROUTE_ROUTER_H
#define PARTREAD_ROWS_ROUTE_ROUTER_H
#include "plan/catalog/result.h"
#include "rows/route/calendar.h"

typedef struct {
    uint32_t id;    /* from 0, in the order of making */
    int32_t period; /* if it has bounds */
    char *suffix;   /* of the table's name: 202401, the value, or "default" */
    char *text;     /* 2024-01, or the value; NULL for the default, which has NULL and absent dates */
    /* A period holds low and all up to high: dates, or for a column of instants times in UTC. */
    char *low, *high;
    void *destination; /* whatever admit has set */
} route;

typedef struct router router;
typedef struct route_finder route_finder;

typedef struct {
    /* Sees each new route, one at a time, and may refuse it. May be NULL. */
    partread_status (*admit)(void *context, route *made, partread_error *err);
    void *context;
    bool reads_instants; /* a time with no offset is in UTC */
    bool ignores_zone;
    bool keeps_absent_dates; /* by value, an infinite or zero date has its own route, as with --drop-by */
} router_options;

/* column is NULL where nothing is routed, which leaves only the default. */
partread_status router_new(const route_spec *spec, const partread_column *column, router_options options,
                           router **out, partread_error *err);
void router_free(router *routes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(router, router_free)

const calendar *router_calendar(const router *routes);
bool router_reads_instants(const router *routes);
/* The first and last period that gets rows, by --from, --to and --keep. False where --from is not given. */
bool router_limits(const router *routes, int32_t *first, int32_t *last);
/* The first period of --keep, or else the lowest number. */
int32_t router_first_kept(const router *routes);
/* From now on the rows of the periods before that have this route, which is in no list, for the finders that
 * ask for them. Call it before any other route is made. */
route *router_add_expired(router *routes, void *destination);
bool router_has_expired(const router *routes);
/* The times from the start of one period to that of another, as a route's bounds. Clear it with route_clear.
 */
route router_span(const router *routes, int32_t first, int32_t end);
void route_clear(route *r);
/* For sorting an array of route *. */
int route_compare(const void *a, const void *b);
/* These find a route, or make it. */
partread_status router_period(router *routes, int32_t period, route **out, partread_error *err);
partread_status router_value(router *routes, const char *text, route **out, partread_error *err);
partread_status router_default(router *routes, route **out, partread_error *err);
/* An array of every route *, in order, with any default last. No finder may be at work. */
GPtrArray *router_list(const router *routes);

/* Release it with g_free. */
route_finder *finder_new(router *routes);
void finder_take_expired(route_finder *finder);
/* *out is NULL for a row outside --from, --to and --keep. */
partread_status finder_find(route_finder *finder, const partread_field *value, route **out,
                            partread_error *err);

/* columns.c */
/* The columns of --by; indexes has room for LIMIT_ROUTE_LEVELS. */
partread_status router_columns(const route_spec *spec, const result_shape *shape, size_t *indexes,
                               size_t *count, partread_error *err);
/* For tables: the one column of --by or --into-field, or NOT_ROUTED. */
#define NOT_ROUTED SIZE_MAX
partread_status router_column(const route_spec *spec, const result_shape *shape, size_t *index,
                              partread_error *err);

#endif
