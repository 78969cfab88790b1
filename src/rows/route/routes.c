#include "rows/route/routes.h"

#include "plan/catalog/instant.h"
#include "plan/catalog/narrow.h"

#include <inttypes.h>

/* One that every server's timestamps can be compared with. */
#define EARLY_DATE "1971-01-01"

typedef struct {
    partread_receiver receiver;
    route_finder *finder;
    partread_error refusal;
} survey;

static bool take_row(partread_receiver *self, const partread_field *fields, G_GNUC_UNUSED size_t count)
{
    survey *found = (survey *)self;
    route *ignored = NULL;

    return finder_find(found->finder, fields, &ignored, &found->refusal) == PARTREAD_OK;
}

static partread_status read_column(router *routes, const result_shape *shape, size_t index,
                                   partread_error *err)
{
    /* The server's DISTINCT would merge text that differs only in letter case. */
    const partread_kind kind = shape->columns.at[index].kind;
    g_autofree char *sql =
        result_select_column(shape, index, kind == PARTREAD_KIND_INTEGER || kind == PARTREAD_KIND_DATE);
    g_autofree route_finder *finder = finder_new(routes);
    survey found = {.receiver.row = take_row, .finder = finder};
    const partread_status status = shape->db.driver->read(shape->db.conn, sql, &found.receiver, err);

    if (found.refusal.status == PARTREAD_OK)
        return status;
    *err = found.refusal;
    return err->status;
}

/* Makes a route for each of these periods, and for those of --ahead. */
static partread_status routes_fill(const route_spec *spec, router *routes, int32_t first, int32_t last,
                                   partread_error *err)
{
    const calendar *cal = router_calendar(routes);
    const int64_t end = (int64_t)last + spec->ahead, count = end - first + 1;
    g_autofree char *from = calendar_name(cal, first, "-");
    g_autofree char *to = calendar_name(cal, last, "-");
    route *ignored = NULL;

    if (count > spec->max_tables)
        return error_input(err,
                           "%s to %s makes %" PRId64 " tables, over the limit of %" PRIu32
                           "; narrow it with --from and --to, or raise --max-tables",
                           from, to, count, spec->max_tables);
    if (end > calendar_last(cal))
        return error_input(err, "the periods from %s run past the year 9999; give --from and --to", from);
    for (int32_t period = first; period <= end; period++)
        TRY(router_period(routes, period, &ignored, err));
    return PARTREAD_OK;
}

partread_status routes_survey(const route_spec *spec, const result_shape *shape, size_t column,
                              router *routes, partread_error *err)
{
    int32_t first = 0, last = 0;

    if (router_limits(routes, &first, &last))
        return routes_fill(spec, routes, first, last, err);
    TRY(read_column(routes, shape, column, err));

    g_autoptr(GPtrArray) found = router_list(routes);
    if (spec->per == PERIOD_NONE)
        return found->len > 0
                   ? PARTREAD_OK
                   : error_input(err, "the result has no rows, so %s has no values; check the query",
                                 shape->columns.at[column].name);
    first = last = calendar_today(router_calendar(routes));
    for (guint i = 0; i < found->len && ((const route *)found->pdata[i])->text != NULL; i++) {
        last = ((const route *)found->pdata[i])->period;
        first = i == 0 ? last : first;
    }
    return routes_fill(spec, routes, first, last, err);
}

/* An instant's bound is in UTC. */
static void narrow_by_bound(const result_shape *shape, size_t column, const char *bound, bool is_low,
                            char **filter)
{
    const bool is_instant = shape->columns.at[column].value_type.id == PARTREAD_TYPE_INSTANT;
    const char *utc = is_instant ? dialect_template(shape->dialect, "utc_suffix") : NULL;
    g_autofree char *name = narrow_column(shape, column);
    g_autofree char *literal = NULL;
    int64_t instant = 0;

    if (!instant_is_local(shape, column))
        literal = g_strconcat("'", bound, utc != NULL ? utc : "", "'", NULL);
    else if (instant_read(bound, strlen(bound), &instant))
        literal = (is_low ? instant_literal_before : instant_literal_after)(shape, column, instant);
    if (literal != NULL)
        narrow_filter(filter, "%s %s %s", name, is_low ? ">=" : "<", literal);
}

/* The router drops what is left over. Text is not compared, since it may be no date or have any offset. */
void routes_narrow(const router *routes, const result_shape *shape, size_t column, char **filter)
{
    const calendar *cal = router_calendar(routes);
    int32_t first = 0, last = 0;
    const bool is_limited = router_limits(routes, &first, &last);

    if (is_limited ? last > calendar_last(cal) : router_first_kept(routes) == 0 || router_has_expired(routes))
        return;
    if (shape->before_steps != NULL) {
        if (shape->places_before[column] != SIZE_MAX)
            routes_narrow(routes, shape->before_steps, shape->places_before[column], filter);
        return;
    }
    const partread_column *dates = &shape->columns.at[column];
    if (dates->kind != PARTREAD_KIND_DATE && dates->kind != PARTREAD_KIND_TIMESTAMP)
        return;

    /* Where the router takes dates for instants, or instants for dates, the server would compare otherwise.
     */
    const bool is_instant = dates->value_type.id == PARTREAD_TYPE_INSTANT;
    if (is_instant != router_reads_instants(routes))
        return;
    route span = router_span(routes, first, is_limited ? last + 1 : first);
    g_autofree char *inside = NULL;
    narrow_by_bound(shape, column, span.low, true, &inside);
    if (is_limited)
        narrow_by_bound(shape, column, span.high, false, &inside);
    route_clear(&span);
    g_autofree char *name = narrow_column(shape, column);
    /* --keep leaves the rows with no date. Of those, a zero or an infinite one is among the earliest. */
    if (inside != NULL && !is_limited)
        narrow_filter(filter, "%s OR %s IS NULL OR %s < '" EARLY_DATE "'", inside, name, name);
    else if (inside != NULL)
        narrow_filter(filter, "%s", inside);
}
