#include "sink/ddl/loose_dates.h"

#include <string.h>

enum { SAMPLED_ROWS = 100000 };
enum { SEEN_INTEGER = 1, SEEN_FRACTION = 2, SEEN_TEXT = 4 };

typedef struct {
    partread_receiver receiver;
    uint8_t *seen;
    size_t width;
    uint32_t rows;
} sample;

static bool take_row(partread_receiver *receiver, const partread_field *fields, size_t count)
{
    sample *self = (sample *)receiver;

    for (size_t n = 0; n < MIN(count, self->width); n++) {
        if (fields[n].form == PARTREAD_FIELD_NUMBER)
            self->seen[n] |=
                memchr(fields[n].data, '.', fields[n].size) != NULL ? SEEN_FRACTION : SEEN_INTEGER;
        else if (fields[n].form == PARTREAD_FIELD_TEXT)
            self->seen[n] |= SEEN_TEXT;
    }
    return ++self->rows < SAMPLED_ROWS;
}

/* Its place in the query's own result, or SIZE_MAX if it is no date of the source's. */
static size_t place_of_date(const result_shape *shape, const partread_type *types, size_t n)
{
    if (types[n].id < PARTREAD_TYPE_DATE || types[n].id > PARTREAD_TYPE_TIMESTAMP)
        return SIZE_MAX;
    return shape->before_steps != NULL ? shape->places_before[n] : n;
}

partread_status loose_dates_retype(const result_shape *shape, partread_type *types, partread_error *err)
{
    const result_shape *query = shape->before_steps != NULL ? shape->before_steps : shape;
    g_autofree uint8_t *seen = g_new0(uint8_t, query->columns.count + 1);
    sample first = {.receiver.row = take_row, .seen = seen, .width = query->columns.count};
    bool has_date = false;

    for (size_t n = 0; n < shape->columns.count; n++)
        has_date = has_date || place_of_date(shape, types, n) != SIZE_MAX;
    if (!has_date || !dialect_has(query->dialect, TRAIT_LOOSE_TYPES))
        return PARTREAD_OK;
    if (query->db.driver->read(query->db.conn, query->sql, &first.receiver, err) != PARTREAD_OK &&
        first.rows < SAMPLED_ROWS)
        return err->status;
    for (size_t n = 0; n < shape->columns.count; n++) {
        const size_t place = place_of_date(shape, types, n);
        if (place != SIZE_MAX && (seen[place] & (SEEN_INTEGER | SEEN_FRACTION)) != 0)
            types[n] = (partread_type){.id = (seen[place] & SEEN_TEXT) != 0       ? PARTREAD_TYPE_TEXT
                                             : (seen[place] & SEEN_FRACTION) != 0 ? PARTREAD_TYPE_FLOAT64
                                                                                  : PARTREAD_TYPE_INT64};
    }
    return PARTREAD_OK;
}
