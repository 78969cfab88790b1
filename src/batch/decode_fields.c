/* decode_fields.c - fill a batch from any driver's text. */
#include "base/bytes.h"
#include "batch/decode.h"
#include "batch/number.h"
#include "value/array_text.h"
#include "value/interval.h"
#include "value/moment.h"
#include "value/plain.h"

enum { MICRO_DIGITS = 6 };

INLINE bool put_bytes(batch_vector *vector, size_t index, const partread_field *field, bool as_hex)
{
    uint8_t *to = vector_set_bytes(vector, index, as_hex ? 2 + 2 * field->size : field->size);

    if (to == NULL)
        return false;
    if (as_hex)
        hex_encode((char *)to, field->data, field->size);
    else
        copy_bytes(to, field->data, field->size);
    return true;
}

static bool put_boolean(batch_vector *vector, size_t index, const partread_field *field)
{
    bool value = false;
    const bool is_read = plain_read_boolean(field, &value);

    bit_put(vector->slots, index, value);
    return is_read;
}

static bool put_date(const partread_field *field, int32_t *slot)
{
    moment read;

    return moment_read(field->data, field->size, &read) == MOMENT_FINITE && read.micros == 0 &&
           read.digits == 0 && !read.has_offset && !__builtin_add_overflow(read.days, 0, slot);
}

static bool put_time(const partread_field *field, int64_t *slot)
{
    moment read;

    if (!moment_read_time(field->data, field->size, &read))
        return false;
    *slot = read.micros;
    return read.micros >= 0 && read.micros < DAY_MICROS && read.digits <= MICRO_DIGITS;
}

/* Only an override may drop an offset, and the time is then UTC's. */
static bool put_timestamp(const batch_column *column, const partread_field *field, int64_t *slot)
{
    moment read;

    return moment_read(field->data, field->size, &read) == MOMENT_FINITE && read.digits <= MICRO_DIGITS &&
           (!read.has_offset || column->type.id == PARTREAD_TYPE_INSTANT || column->is_overridden) &&
           !__builtin_mul_overflow(read.days, DAY_MICROS, slot) &&
           !__builtin_add_overflow(*slot, read.micros, slot);
}

/* field is not NULL. */
INLINE bool put_value(const batch_column *column, batch_vector *vector, size_t index,
                      const partread_field *field)
{
    const partread_type_id id = column->type.id;
    void *const slot = vector_slot(vector, index);

    if (G_UNLIKELY(field->form == PARTREAD_FIELD_BINARY) && id != PARTREAD_TYPE_UUID)
        return (id == PARTREAD_TYPE_BINARY || id == PARTREAD_TYPE_OTHER) &&
               put_bytes(vector, index, field, id == PARTREAD_TYPE_OTHER);
    switch (id) {
    case PARTREAD_TYPE_BOOLEAN:
        return put_boolean(vector, index, field);
    case PARTREAD_TYPE_INT8:
    case PARTREAD_TYPE_INT16:
    case PARTREAD_TYPE_INT32:
    case PARTREAD_TYPE_INT64:
        return number_put_integer(field, true, slot, vector->width);
    case PARTREAD_TYPE_UINT8:
    case PARTREAD_TYPE_UINT16:
    case PARTREAD_TYPE_UINT32:
    case PARTREAD_TYPE_UINT64:
        return number_put_integer(field, false, slot, vector->width);
    case PARTREAD_TYPE_FLOAT32:
    case PARTREAD_TYPE_FLOAT64:
        return number_put_float(field, slot, vector->width);
    case PARTREAD_TYPE_DECIMAL:
        return number_put_decimal(field, &column->type, slot, vector->width);
    case PARTREAD_TYPE_DATE:
        return put_date(field, slot);
    case PARTREAD_TYPE_TIME:
        return put_time(field, slot);
    case PARTREAD_TYPE_TIMESTAMP:
    case PARTREAD_TYPE_INSTANT:
        return put_timestamp(column, field, slot);
    case PARTREAD_TYPE_INTERVAL:
        return interval_read(field->data, field->size, slot);
    case PARTREAD_TYPE_UUID:
        return plain_read_uuid(field, slot);
    default:
        return (id != PARTREAD_TYPE_JSON || column->source.id == id || plain_is_json(field)) &&
               put_bytes(vector, index, field, false);
    }
}

static bool put_list(const batch_column *column, batch_vector *list, size_t index,
                     const partread_field *field, byte_buffer *scratch)
{
    batch_vector *elements = list + 1;
    char *room = (char *)buffer_room(scratch, field->size);
    partread_field element;

    if (room == NULL)
        return false;
    array_text array = array_text_start(field, column->source.id == PARTREAD_TYPE_BINARY, room);
    for (; array_text_next(&array, &element); elements->length++) {
        if (!vector_reserve(elements, elements->length + 1))
            return false;
        if (element.form == PARTREAD_FIELD_NULL)
            vector_set_null(elements, elements->length);
        else if (!put_value(column, elements, elements->length, &element))
            return false;
    }
    vector_offsets(list)[index + 1] = (int32_t)elements->length;
    return !array.is_malformed;
}

static partread_status refuse(const batch_column *column, const batch_vector *vector,
                              const partread_field *field, const byte_buffer *scratch, partread_error *err)
{
    if (vector->bytes.has_failed || vector[vector->layout == LAYOUT_LIST].bytes.has_failed ||
        scratch->has_failed)
        return buffer_error(err);
    return batch_refuse_value(column, field, err);
}

partread_status decode_fields(batch *rows, const partread_field *fields, byte_buffer *scratch, size_t *bytes,
                              partread_error *err)
{
    const batch_schema schema = *rows->schema;
    const size_t index = rows->rows;
    batch_vector *vector = rows->vectors;
    size_t size = 0;

    for (size_t n = 0; n < schema.count; n++, vector++) {
        const batch_column *column = &schema.columns[n];
        const partread_field *field = &fields[n];
        const bool is_list = vector->layout == LAYOUT_LIST;

        if (!vector_reserve(vector, index + 1))
            return buffer_error(err);
        if (field->form == PARTREAD_FIELD_NULL ||
            (G_UNLIKELY(schema.zero_dates_are_null) && batch_drops_date(&schema, column, field)))
            vector_set_null(vector, index);
        else if (G_UNLIKELY(is_list) ? put_list(column, vector, index, field, scratch)
                                     : put_value(column, vector, index, field))
            size += field->size;
        else
            return refuse(column, vector, field, scratch, err);
        vector += is_list;
    }
    *bytes = size;
    return PARTREAD_OK;
}
