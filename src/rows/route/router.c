#include "rows/route/router.h"

#include "base/value/plain.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include <xxhash.h>

enum { LONGEST_VALUE = 1024, SHOWN_BYTES = 60, REMEMBERED = 16384 };

struct router {
    const route_spec *spec;
    router_options options;
    char *name; /* of the column */
    partread_type type;
    calendar cal;
    int32_t first, last, first_kept;
    route expired; /* has a destination if it is in use */
    pthread_mutex_t lock;
    GPtrArray *all;      /* lock */
    GHashTable *by_text; /* lock */
    route *fallback;     /* lock */
};

/* Spares the lock for all but a route's first rows. */
struct route_finder {
    router *routes;
    route *fallback, *expired;
    route *seen[REMEMBERED];
};

void route_clear(route *r)
{
    g_free(r->suffix);
    g_free(r->text);
    g_free(r->low);
    g_free(r->high);
}

static void route_free(void *r)
{
    route_clear(r);
    g_free(r);
}

static partread_status check_type(const partread_column *column, period_unit unit, partread_error *err)
{
    const partread_type_id id = column->value_type.id;
    const bool has_time = id == PARTREAD_TYPE_TIMESTAMP || id == PARTREAD_TYPE_INSTANT;
    const bool is_text = id == PARTREAD_TYPE_TEXT || id == PARTREAD_TYPE_OTHER;

    if (unit != PERIOD_NONE &&
        (column->value_type.is_array || !(has_time || is_text || id == PARTREAD_TYPE_DATE)))
        return error_input(err, "--per needs a date, and %s is %s; leave --per out to route by value",
                           column->name, column->type);
    if (unit == PERIOD_NONE && has_time)
        return error_input(err, "%s is a timestamp; add --per day, month or year", column->name);
    if (column->value_type.is_array || id == PARTREAD_TYPE_BINARY || id == PARTREAD_TYPE_JSON ||
        id == PARTREAD_TYPE_FLOAT32 || id == PARTREAD_TYPE_FLOAT64)
        return error_input(err, "%s is %s, whose values cannot be used in names; route by another column",
                           column->name, column->type);
    return PARTREAD_OK;
}

/* GLib also takes a path, and POSIX's rules, in which UTC+2 lies west of Greenwich. */
static GTimeZone *zone_named(const char *name)
{
    if (name == NULL)
        return g_time_zone_new_utc();
    return g_regex_match_simple("^([-+]\\d\\d(:?\\d\\d)?|[A-Za-z]+(/[-+\\w]+)*)\\z", name, 0, 0)
               ? g_time_zone_new_identifier(name)
               : NULL;
}

static partread_status read_limits(router *routes, partread_error *err)
{
    if (!calendar_read_limit(&routes->cal, routes->spec->from, false, &routes->first))
        return error_input(err, "--from is not a date; write it as 2024-01-31, 2024-01 or 2024");
    if (!calendar_read_limit(&routes->cal, routes->spec->to, true, &routes->last))
        return error_input(err, "--to is not a date; write it as 2024-01-31, 2024-01 or 2024");
    return routes->first <= routes->last ? PARTREAD_OK : error_input(err, "--from is after --to; swap them");
}

static partread_status refuse_zone(partread_error *err)
{
    return error_input(err, "--zone is not a known zone; give one such as Europe/Berlin or +02:00");
}

/* Today is that of --zone, also for a column that has no zone. */
static partread_status limit_to_kept(router *routes, partread_error *err)
{
    calendar local = {routes->cal.unit, zone_named(routes->spec->zone)};
    int32_t earliest = 0;

    if (local.zone == NULL)
        return refuse_zone(err);
    calendar_read_limit(&local, "0001", false, &earliest);
    routes->first_kept = MAX(calendar_today(&local) - (int32_t)routes->spec->keep + 1, earliest);
    g_time_zone_unref(local.zone);
    routes->first = MAX(routes->first, routes->first_kept);
    return routes->first <= routes->last
               ? PARTREAD_OK
               : error_input(err, "--to is before the periods of --keep; leave one of them out");
}

partread_status router_new(const route_spec *spec, const partread_column *column, router_options options,
                           router **out, partread_error *err)
{
    /* The name is then all that is left of the value. */
    options.keeps_absent_dates |= spec->drops_by;
    g_autoptr(router) routes = g_new(router, 1);

    *routes =
        (router){.spec = spec,
                 .options = options,
                 .cal = {MAX(spec->per, PERIOD_DAY), zone_named(options.ignores_zone ? NULL : spec->zone)},
                 .last = INT32_MAX,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .all = g_ptr_array_new_with_free_func(route_free),
                 .by_text = g_hash_table_new(g_str_hash, g_str_equal)};
    if (routes->cal.zone == NULL)
        return refuse_zone(err);
    if (column != NULL) {
        TRY(check_type(column, spec->per, err));
        routes->name = g_strdup(column->name);
        routes->type = column->value_type;
    }
    if (spec->from != NULL)
        TRY(read_limits(routes, err));
    if (spec->keep > 0)
        TRY(limit_to_kept(routes, err));
    *out = g_steal_pointer(&routes);
    return PARTREAD_OK;
}

void router_free(router *routes)
{
    if (routes == NULL)
        return;
    g_clear_pointer(&routes->cal.zone, g_time_zone_unref);
    g_hash_table_unref(routes->by_text);
    g_ptr_array_unref(routes->all);
    pthread_mutex_destroy(&routes->lock);
    g_free(routes->name);
    g_free(routes);
}

const calendar *router_calendar(const router *routes)
{
    return &routes->cal;
}

bool router_reads_instants(const router *routes)
{
    return routes->options.reads_instants;
}

bool router_limits(const router *routes, int32_t *first, int32_t *last)
{
    *first = routes->first;
    *last = routes->last;
    return routes->spec->from != NULL;
}

int32_t router_first_kept(const router *routes)
{
    return routes->first_kept;
}

route *router_add_expired(router *routes, void *destination)
{
    routes->expired = (route){.destination = destination};
    return &routes->expired;
}

bool router_has_expired(const router *routes)
{
    return routes->expired.destination != NULL;
}

route router_span(const router *routes, int32_t first, int32_t end)
{
    char *(*const start)(const calendar *, int32_t) =
        routes->options.reads_instants ? calendar_first_instant : calendar_first_day;

    return (route){.period = first,
                   .suffix = calendar_name(&routes->cal, first, ""),
                   .text = calendar_name(&routes->cal, first, "-"),
                   .low = start(&routes->cal, first),
                   .high = start(&routes->cal, end)};
}

static partread_status add(router *routes, const char *text, int32_t period, route **out, partread_error *err)
{
    const route_spec *spec = routes->spec;
    const bool is_period = text != NULL && spec->per != PERIOD_NONE;

    if (routes->all->len >= spec->max_tables)
        return error_input(err, "%s has more than %" PRIu32 " %s; route by %s, or raise --max-tables",
                           routes->name, spec->max_tables, spec->per != PERIOD_NONE ? "periods" : "values",
                           spec->per != PERIOD_NONE ? "a longer period" : "another column");
    route *made = g_new(route, 1);
    *made = is_period ? router_span(routes, period, period + 1)
                      : (route){.suffix = g_strdup(text != NULL ? text : "default"), .text = g_strdup(text)};
    made->id = routes->all->len + router_has_expired(routes);
    if (routes->options.admit != NULL &&
        routes->options.admit(routes->options.context, made, err) != PARTREAD_OK) {
        route_free(made);
        return err->status;
    }
    g_ptr_array_add(routes->all, made);
    if (text != NULL)
        g_hash_table_insert(routes->by_text, made->text, made);
    else
        routes->fallback = made;
    *out = made;
    return PARTREAD_OK;
}

static partread_status need(router *routes, const char *text, int32_t period, route **out,
                            partread_error *err)
{
    pthread_mutex_lock(&routes->lock);
    *out = text != NULL ? g_hash_table_lookup(routes->by_text, text) : routes->fallback;
    const partread_status status = *out != NULL ? PARTREAD_OK : add(routes, text, period, out, err);
    pthread_mutex_unlock(&routes->lock);
    return status;
}

partread_status router_period(router *routes, int32_t period, route **out, partread_error *err)
{
    g_autofree char *text = calendar_name(&routes->cal, period, "-");

    return need(routes, text, period, out, err);
}

partread_status router_value(router *routes, const char *text, route **out, partread_error *err)
{
    return need(routes, text, 0, out, err);
}

partread_status router_default(router *routes, route **out, partread_error *err)
{
    return need(routes, NULL, 0, out, err);
}

int route_compare(const void *a, const void *b)
{
    const char *first = (*(route *const *)a)->text, *second = (*(route *const *)b)->text;

    return first == NULL || second == NULL ? (first == NULL) - (second == NULL) : strcmp(first, second);
}

GPtrArray *router_list(const router *routes)
{
    GPtrArray *list = g_ptr_array_sized_new(routes->all->len);

    g_ptr_array_extend(list, routes->all, NULL, NULL);
    g_ptr_array_sort(list, route_compare);
    return list;
}

route_finder *finder_new(router *routes)
{
    route_finder *finder = g_new0(route_finder, 1);

    finder->routes = routes;
    return finder;
}

void finder_take_expired(route_finder *finder)
{
    finder->expired = router_has_expired(finder->routes) ? &finder->routes->expired : NULL;
}

static partread_status refuse(const router *routes, const partread_field *value, const char *why,
                              partread_error *err)
{
    g_autofree char *start = g_strndup(value->data, MIN(value->size, SHOWN_BYTES));
    g_autofree char *shown = g_strescape(start, NULL);

    return error_input(err, "%s has the value '%s', which %s; leave such rows out, or change it in a query",
                       routes->name, shown, why);
}

static partread_status find_default(route_finder *finder, route **out, partread_error *err)
{
    if (finder->fallback == NULL && finder->routes->spec->from == NULL)
        TRY(router_default(finder->routes, &finder->fallback, err));
    *out = finder->fallback;
    return PARTREAD_OK;
}

static partread_status find_period(route_finder *finder, const partread_field *value, route **out,
                                   partread_error *err)
{
    router *routes = finder->routes;
    int32_t period = 0;
    const date_outcome reading =
        calendar_read(&routes->cal, value->data, value->size, routes->options.reads_instants, &period);

    if (reading == DATE_MALFORMED)
        return refuse(routes, value, "is not a date such as 2024-01-31 in the years 1 to 9999", err);
    if (reading == DATE_ABSENT)
        return find_default(finder, out, err);
    *out = period < routes->first_kept ? finder->expired : NULL;
    if (period < routes->first || period > routes->last)
        return PARTREAD_OK;
    route **seen = &finder->seen[period % REMEMBERED];
    if (*seen == NULL || (*seen)->period != period)
        TRY(router_period(routes, period, seen, err));
    *out = *seen;
    return PARTREAD_OK;
}

static partread_status find_value(route_finder *finder, const partread_field *value, route **out,
                                  partread_error *err)
{
    router *routes = finder->routes;
    const char *data = value->data;
    size_t size = value->size;
    int32_t day = 0;
    bool truth = false;

    while (routes->type.is_padded && size > 0 && data[size - 1] == ' ')
        size--;
    if (routes->type.id == PARTREAD_TYPE_BOOLEAN && size == 1 && !g_ascii_isupper(*data) &&
        plain_read_boolean(value, &truth)) {
        data = truth ? "true" : "false";
        size = strlen(data);
    }
    if (value->form == PARTREAD_FIELD_BINARY || size > LONGEST_VALUE)
        return refuse(routes, value, "cannot be part of a name", err);

    route **seen = &finder->seen[XXH3_64bits(data, size) % REMEMBERED];
    if (*seen == NULL || strlen((*seen)->text) != size || memcmp((*seen)->text, data, size) != 0) {
        if (!g_utf8_validate_len(data, size, NULL))
            return refuse(routes, value, "cannot be part of a name", err);
        if (routes->type.id == PARTREAD_TYPE_DATE && !routes->options.keeps_absent_dates &&
            calendar_read(&routes->cal, data, size, false, &day) == DATE_ABSENT)
            return find_default(finder, out, err);
        g_autofree char *text = g_strndup(data, size);
        TRY(need(routes, text, 0, seen, err));
    }
    *out = *seen;
    return PARTREAD_OK;
}

partread_status finder_find(route_finder *finder, const partread_field *value, route **out,
                            partread_error *err)
{
    if (value->form == PARTREAD_FIELD_NULL)
        return find_default(finder, out, err);
    return (finder->routes->spec->per != PERIOD_NONE ? find_period : find_value)(finder, value, out, err);
}
