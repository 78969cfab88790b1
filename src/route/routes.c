#include "route/routes.h"

#include "route/calendar.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_VALUE = 1024, SHOWN_BYTES = 60 };

/* What one pass over the column finds. */
typedef struct {
    partread_receiver receiver;
    const partread_request *request;
    const partread_column *column;
    calendar cal;
    int32_t first, last;
    GHashTable *values;
    bool has_default;
    partread_error refusal;
} survey;

static void survey_clear(survey *found)
{
    g_clear_pointer(&found->cal.zone, g_time_zone_unref);
    g_clear_pointer(&found->values, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(survey, survey_clear)

static void route_free(void *data)
{
    route *r = data;

    g_free(r->suffix);
    g_free(r->text);
    g_free(r->low);
    g_free(r->high);
    g_free(r);
}

static bool refuse_value(survey *found, const partread_field *field, const char *why)
{
    g_autofree char *start = g_strndup(field->data, MIN(field->size, SHOWN_BYTES));
    g_autofree char *shown = g_strescape(start, NULL);

    error_input(&found->refusal,
                "%s has the value '%s', which %s; leave such rows out, or change it in a query",
                found->column->name, shown, why);
    return false;
}

static bool take_date(survey *found, const partread_field *field)
{
    int32_t period = 0;
    const date_reading reading =
        calendar_read(&found->cal, field->data, field->size,
                      found->column->value_type.id == PARTREAD_TYPE_INSTANT, &period);

    if (reading == DATE_MALFORMED)
        return refuse_value(found, field, "is not a date such as 2024-01-31 in the years 1 to 9999");
    found->has_default = found->has_default || reading == DATE_ABSENT;
    if (reading == DATE_READ) {
        found->first = MIN(found->first, period);
        found->last = MAX(found->last, period);
    }
    return true;
}

static bool take_value(survey *found, const partread_field *field)
{
    const partread_type *type = &found->column->value_type;
    size_t size = field->size;
    int32_t day = 0;

    while (type->is_padded && size > 0 && field->data[size - 1] == ' ')
        size--;
    if (field->form == PARTREAD_FIELD_BINARY || size > LONGEST_VALUE ||
        !g_utf8_validate_len(field->data, size, NULL))
        return refuse_value(found, field, "cannot be part of a name");
    if (type->id == PARTREAD_TYPE_DATE &&
        calendar_read(&found->cal, field->data, size, false, &day) == DATE_ABSENT) {
        found->has_default = true;
        return true;
    }

    char *text = g_strndup(field->data, size);
    if (type->id == PARTREAD_TYPE_BOOLEAN && size == 1 && strchr("t1f0", text[0]) != NULL) {
        const bool is_true = text[0] == 't' || text[0] == '1';
        g_free(text);
        text = g_strdup(is_true ? "true" : "false");
    }
    g_hash_table_add(found->values, text);
    if (g_hash_table_size(found->values) <= found->request->max_tables)
        return true;
    error_input(&found->refusal,
                "%s has more than %" PRIu32 " values; route by another column, or raise --max-tables",
                found->column->name, found->request->max_tables);
    return false;
}

static bool take_row(partread_receiver *self, const partread_field *fields, G_GNUC_UNUSED size_t count)
{
    survey *found = (survey *)self;

    if (fields[0].form != PARTREAD_FIELD_NULL)
        return found->request->per != PERIOD_NONE ? take_date(found, fields) : take_value(found, fields);
    found->has_default = true;
    return true;
}

static partread_status read_column(survey *found, const result_shape *shape, size_t index,
                                   partread_error *err)
{
    /* The server's DISTINCT would merge text that differs only in letter case. */
    const partread_kind kind = found->column->kind;
    g_autofree char *sql =
        result_select_column(shape, index, kind == PARTREAD_KIND_INTEGER || kind == PARTREAD_KIND_DATE);
    const partread_status status = shape->db.driver->read(shape->db.conn, sql, &found->receiver, err);

    if (found->refusal.status == PARTREAD_OK)
        return status;
    *err = found->refusal;
    return err->status;
}

static partread_status read_limits(survey *found, partread_error *err)
{
    if (!calendar_read_limit(&found->cal, found->request->from, false, &found->first))
        return error_input(err, "--from is not a date; write it as 2024-01-31, 2024-01 or 2024");
    if (!calendar_read_limit(&found->cal, found->request->to, true, &found->last))
        return error_input(err, "--to is not a date; write it as 2024-01-31, 2024-01 or 2024");
    return found->first <= found->last ? PARTREAD_OK : error_input(err, "--from is after --to; swap them");
}

static partread_status add_periods(survey *found, GPtrArray *routes, partread_error *err)
{
    const calendar *cal = &found->cal;
    char *(*const start)(const calendar *, int32_t) =
        found->column->value_type.id == PARTREAD_TYPE_INSTANT ? calendar_first_instant : calendar_first_day;

    if (found->first > found->last)
        found->first = found->last = calendar_today(cal);
    const int64_t last = (int64_t)found->last + found->request->ahead;
    const int64_t count = last - found->first + 1 + found->has_default;
    if (count > found->request->max_tables || last > calendar_last(cal)) {
        g_autofree char *from = calendar_name(cal, found->first, "-");
        g_autofree char *to = calendar_name(cal, found->last, "-");
        if (count <= found->request->max_tables)
            return error_input(err, "the periods from %s run past the year 9999; give --from and --to", from);
        return error_input(err,
                           "%s to %s makes %" PRId64 " tables, over the limit of %" PRIu32
                           "; narrow it with --from and --to, or raise --max-tables",
                           from, to, count, found->request->max_tables);
    }
    for (int32_t period = found->first; period <= last; period++) {
        const route r = {calendar_name(cal, period, ""), calendar_name(cal, period, "-"), start(cal, period),
                         start(cal, period + 1)};
        g_ptr_array_add(routes, g_memdup2(&r, sizeof r));
    }
    return PARTREAD_OK;
}

static partread_status add_values(const survey *found, GPtrArray *routes, partread_error *err)
{
    g_autoptr(GList) values = g_list_sort(g_hash_table_get_keys(found->values), (GCompareFunc)strcmp);

    if (values == NULL && !found->has_default)
        return error_input(err, "the result has no rows, so %s has no values; check the query",
                           found->column->name);
    if (g_hash_table_size(found->values) + found->has_default > found->request->max_tables)
        return error_input(err, "%s has more than %" PRIu32 " values with NULL; raise --max-tables",
                           found->column->name, found->request->max_tables);
    for (const GList *value = values; value != NULL; value = value->next) {
        const route r = {.suffix = g_strdup(value->data), .text = g_strdup(value->data)};
        g_ptr_array_add(routes, g_memdup2(&r, sizeof r));
    }
    return PARTREAD_OK;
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
        return error_input(err, "%s is %s, whose values make no names; route by another column", column->name,
                           column->type);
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

partread_status routes_list(const partread_request *request, const result_shape *shape, size_t column,
                            GPtrArray **out, partread_error *err)
{
    g_autoptr(GPtrArray) routes = g_ptr_array_new_with_free_func(route_free);
    g_auto(survey) found = {.receiver.row = take_row,
                            .request = request,
                            .column = &shape->columns.at[column],
                            .cal = {MAX(request->per, PERIOD_DAY), zone_named(request->zone)},
                            .first = INT32_MAX,
                            .values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};

    if (found.cal.zone == NULL)
        return error_input(err, "--zone is not a known zone; give one such as Europe/Berlin or +02:00");
    TRY(check_type(found.column, request->per, err));
    TRY(request->from != NULL ? read_limits(&found, err) : read_column(&found, shape, column, err));
    TRY(request->per != PERIOD_NONE ? add_periods(&found, routes, err) : add_values(&found, routes, err));
    if (found.has_default)
        g_ptr_array_add(routes, g_memdup2(&(route){.suffix = g_strdup("default")}, sizeof(route)));
    *out = g_steal_pointer(&routes);
    return PARTREAD_OK;
}
