#include "increment/overtake.h"

#include "increment/floor.h"
#include "increment/prints.h"
#include "increment/state.h"
#include "result/narrow.h"

typedef struct {
    partread_receiver receiver;
    level floor, last;
    uint64_t near; /* rows that the append would look up among its fingerprints */
    bool has_above;
} census;

static bool count_row(partread_receiver *receiver, const partread_field *fields, G_GNUC_UNUSED size_t count)
{
    census *self = (census *)receiver;
    const level value = level_of_field(fields);

    self->has_above = self->has_above || level_compare(&value, &self->last) > 0;
    self->near += value.kind == LEVEL_NONE || level_compare(&value, &self->floor) >= 0;
    return true;
}

static partread_status count_rows(const watermark_source *source, const json_t *state, const char *filter,
                                  census *out, partread_error *err)
{
    const result_shape *shape = source->shape;
    g_autofree char *name = narrow_column(shape, source->index);
    g_autofree char *from_floor = NULL;

    *out = (census){{.row = count_row},
                    level_of_text(floor_of(state)),
                    level_of_text(state_text(state, "value")),
                    0,
                    false};
    TRY(source_between(source, name, floor_of(state), NULL, &from_floor, err));
    g_autofree char *sql =
        g_strdup_printf("SELECT %s FROM (%s\n) partread_rows WHERE (%s OR %s IS NULL)%s%s", name, shape->sql,
                        from_floor, name, filter != NULL ? " AND " : "", filter != NULL ? filter : "");
    return shape->db.driver->read(shape->db.conn, sql, &out->receiver, err);
}

static partread_status has_new_rows(const json_t *state, const result_shape *shape, const char *filter,
                                    bool *out, partread_error *err)
{
    const json_t *kept = json_object_get(state, "overlap");
    const char *column = state_text(state, "column");
    g_auto(watermark_source) source = {0};
    census chosen, all;

    TRY(source_open(shape, column != NULL ? column : "", &source, err));
    TRY(count_rows(&source, state, filter, &chosen, err));
    *out = chosen.has_above;
    if (chosen.has_above || chosen.near == 0 || kept == NULL)
        return PARTREAD_OK;
    TRY(count_rows(&source, state, NULL, &all, err));
    *out = all.near > prints_count(kept);
    return PARTREAD_OK;
}

partread_status overtake_note(json_t *state, const result_shape *shape, const char *filter,
                              partread_error *err)
{
    bool overtakes = false;
    const partread_status status = has_new_rows(state, shape, filter, &overtakes, err);

    /* A result that lacks the column may hold any rows. */
    if (overtakes || status == PARTREAD_ERR_INPUT)
        json_object_set_new(state, "is_overtaken", json_true());
    return status == PARTREAD_ERR_INPUT ? PARTREAD_OK : status;
}
