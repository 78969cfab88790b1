#include "sink/watermark/overtake.h"

#include "sink/watermark/floor.h"
#include "sink/watermark/prints.h"
#include "sink/watermark/state.h"

typedef struct {
    partread_receiver receiver;
    const router *routes; /* NULL if every row is loaded */
    level floor, last;
    uint64_t near; /* rows that the append would look up among its fingerprints */
    bool brings_near, brings_above;
} overtake_count;

static bool is_loaded(const router *routes, const partread_field *date)
{
    int32_t first = 0, last = 0, period = 0;

    if (routes == NULL || !router_limits(routes, &first, &last))
        return true;
    return date->form != PARTREAD_FIELD_NULL &&
           calendar_read(router_calendar(routes), date->data, date->size, router_reads_instants(routes),
                         &period) == DATE_READ &&
           period >= first && period <= last;
}

static bool count_row(partread_receiver *receiver, const partread_field *fields, size_t count)
{
    overtake_count *self = (overtake_count *)receiver;
    const level value = level_of_field(fields);
    const bool is_above = level_compare(&value, &self->last) > 0;
    const bool is_near = !is_above && (value.kind == LEVEL_NONE || level_compare(&value, &self->floor) >= 0);
    const bool comes = is_loaded(self->routes, &fields[count - 1]);

    self->near += is_near;
    self->brings_near = self->brings_near || (is_near && comes);
    self->brings_above = self->brings_above || (is_above && comes);
    return true;
}

static partread_status count_rows(const json_t *state, const result_shape *shape, size_t routing,
                                  overtake_count *out, partread_error *err)
{
    const char *column = member_text(state, "column");
    g_auto(watermark_source) source = {0};
    g_autofree char *from_floor = NULL;

    TRY(source_open(shape, column != NULL ? column : "", &source, err));
    TRY(source_between(&source, source.inner, floor_of(state), NULL, &from_floor, err));
    g_autofree char *outputs = routing != NOT_ROUTED && routing != source.index
                                   ? g_strdup_printf("{column}, q.c%zu", routing + 1)
                                   : g_strdup("{column}");
    g_autofree char *condition = g_strconcat(from_floor, " OR ", source.inner, " IS NULL", NULL);
    g_autofree char *sql = source_select(&source, outputs, condition);
    return source.shape->db.driver->read(source.shape->db.conn, sql, &out->receiver, err);
}

partread_status overtake_note(json_t *state, const result_shape *shape, const router *routes, size_t routing,
                              partread_error *err)
{
    const json_t *kept = json_object_get(state, "overlap");

    if (routing != NOT_ROUTED && shape->before_steps != NULL)
        routing = shape->places_before[routing];
    overtake_count rows = {.receiver.row = count_row,
                           .routes = routing != NOT_ROUTED ? routes : NULL,
                           .floor = level_of_text(floor_of(state)),
                           .last = level_of_text(member_text(state, "value"))};
    const partread_status status = count_rows(state, shape, routing, &rows, err);

    /* A result that lacks the column may hold any rows. */
    if (status == PARTREAD_ERR_INPUT || rows.brings_above ||
        (rows.brings_near && kept != NULL && rows.near > prints_count(kept)))
        json_object_set_new(state, "is_overtaken", json_true());
    return status == PARTREAD_ERR_INPUT ? PARTREAD_OK : status;
}
