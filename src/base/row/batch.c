#include "base/row/batch.h"

size_t batch_value_width(const partread_type *type)
{
    static const uint8_t widths[PARTREAD_TYPE_BITS] = {
        [PARTREAD_TYPE_INT8] = 1,      [PARTREAD_TYPE_INT16] = 2,   [PARTREAD_TYPE_INT32] = 4,
        [PARTREAD_TYPE_INT64] = 8,     [PARTREAD_TYPE_UINT8] = 1,   [PARTREAD_TYPE_UINT16] = 2,
        [PARTREAD_TYPE_UINT32] = 4,    [PARTREAD_TYPE_UINT64] = 8,  [PARTREAD_TYPE_FLOAT32] = 4,
        [PARTREAD_TYPE_FLOAT64] = 8,   [PARTREAD_TYPE_DATE] = 4,    [PARTREAD_TYPE_TIME] = 8,
        [PARTREAD_TYPE_TIMESTAMP] = 8, [PARTREAD_TYPE_INSTANT] = 8, [PARTREAD_TYPE_INTERVAL] = 16,
        [PARTREAD_TYPE_UUID] = 16};

    if (type->id == PARTREAD_TYPE_DECIMAL)
        return type->precision <= DECIMAL128_DIGITS ? 16 : 32;
    return widths[type->id];
}

static batch_vector vector_for(const partread_type *type)
{
    const size_t width = batch_value_width(type);

    if (type->id == PARTREAD_TYPE_BOOLEAN)
        return (batch_vector){.layout = LAYOUT_BITS};
    return width > 0 ? (batch_vector){.layout = LAYOUT_FIXED, .width = width}
                     : (batch_vector){.layout = LAYOUT_BYTES, .width = sizeof(int32_t)};
}

batch batch_new(const batch_schema *schema)
{
    batch rows = {.schema = schema, .vectors = g_new(batch_vector, 2 * schema->count + 1)};

    for (size_t n = 0; n < schema->count; n++) {
        if (schema->columns[n].type.is_array)
            rows.vectors[rows.vector_count++] =
                (batch_vector){.layout = LAYOUT_LIST, .width = sizeof(int32_t)};
        rows.vectors[rows.vector_count++] = vector_for(&schema->columns[n].type);
    }
    return rows;
}

static void release(batch_vector *vector)
{
    g_free(vector->validity);
    g_free(vector->slots);
    buffer_clear(&vector->bytes);
    *vector = (batch_vector){.layout = vector->layout, .width = vector->width};
}

void batch_clear(batch *rows)
{
    for (size_t n = 0; n < rows->vector_count; n++)
        release(&rows->vectors[n]);
    g_free(rows->vectors);
}

void batch_empty(batch *rows, size_t kept_bytes)
{
    for (size_t n = 0; n < rows->vector_count; n++) {
        batch_vector *vector = &rows->vectors[n];
        if (vector->capacity * vector->width > kept_bytes)
            release(vector);
        if (vector->null_count > 0)
            memset(vector->validity, 0xFF, vector->capacity / 8);
        /* Columns that take turns at being large would each keep a whole batch's memory. */
        buffer_empty(&vector->bytes,
                     MIN(kept_bytes, 4 * vector->bytes.size + kept_bytes / rows->vector_count));
        vector->length = vector->null_count = 0;
    }
    rows->rows = rows->room = 0;
}

bool batch_reserve(batch *rows, size_t more)
{
    size_t room = SIZE_MAX;

    if (rows->rows + more <= rows->room)
        return true;
    for (size_t n = 0; n < rows->vector_count; n += 1 + (size_t)(rows->vectors[n].layout == LAYOUT_LIST)) {
        if (!vector_reserve(&rows->vectors[n], rows->rows + more))
            return false;
        room = MIN(room, rows->vectors[n].capacity);
    }
    rows->room = room;
    return true;
}

static size_t slot_bytes(const batch_vector *vector, size_t length)
{
    return vector->layout == LAYOUT_BITS ? (length + 7) / 8
                                         : (length + (vector->layout != LAYOUT_FIXED)) * vector->width;
}

bool vector_grow(batch_vector *vector, size_t length)
{
    const size_t capacity = batch_padded(MAX(length, vector->capacity + vector->capacity / 2));
    const size_t kept = vector->capacity > 0 ? slot_bytes(vector, vector->capacity) : 0;
    uint8_t *validity = g_try_realloc(vector->validity, capacity / 8);
    uint8_t *slots = g_try_realloc(vector->slots, slot_bytes(vector, capacity));

    vector->validity = validity != NULL ? validity : vector->validity;
    vector->slots = slots != NULL ? slots : vector->slots;
    if (validity == NULL || slots == NULL) {
        vector->bytes.has_failed = true;
        return false;
    }
    memset(validity + vector->capacity / 8, 0xFF, (capacity - vector->capacity) / 8);
    memset(slots + kept, 0, slot_bytes(vector, capacity) - kept);
    vector->capacity = capacity;
    return true;
}

bool vector_copy(batch_vector *vector, size_t index, const struct ArrowArray *from, size_t start,
                 size_t count)
{
    if (vector->layout == LAYOUT_FIXED) {
        memcpy(vector_slot(vector, index), (const char *)from->buffers[1] + start * vector->width,
               count * vector->width);
    } else if (vector->layout == LAYOUT_BITS) {
        for (size_t n = 0; n < count; n++)
            bit_put(vector->slots, index + n, bit_is_set(from->buffers[1], start + n));
    } else {
        const int32_t *offsets = (const int32_t *)from->buffers[1] + start;
        const size_t size = (size_t)(offsets[count] - offsets[0]);
        const int32_t shift = (int32_t)vector->bytes.size - offsets[0];
        uint8_t *to = vector_set_bytes(vector, index, size);
        if (to == NULL)
            return false;
        if (size > 0)
            memcpy(to, (const char *)from->buffers[2] + offsets[0], size);
        for (size_t n = 1; n <= count; n++)
            vector_offsets(vector)[index + n] = offsets[n] + shift;
    }
    for (size_t n = 0; from->null_count != 0 && from->buffers[0] != NULL && n < count; n++) {
        if (bit_is_set(from->buffers[0], start + n))
            continue;
        bit_put(vector->validity, index + n, false);
        vector->null_count++;
    }
    return true;
}

size_t vector_buffers(const batch_vector *vector, vector_buffer buffers[VECTOR_MOST_BUFFERS])
{
    static const int32_t first_offset = 0;

    buffers[0] = (vector_buffer){vector->validity, vector->null_count > 0 ? (vector->length + 7) / 8 : 0};
    buffers[1] = (vector_buffer){vector->slots != NULL ? vector->slots : &first_offset,
                                 slot_bytes(vector, vector->length)};
    buffers[2] = (vector_buffer){vector->bytes.data, vector->bytes.size};
    return vector->layout == LAYOUT_BYTES ? 3 : 2;
}

size_t batch_size(const batch *rows)
{
    vector_buffer buffers[VECTOR_MOST_BUFFERS];
    size_t size = 0;

    for (size_t n = 0; n < rows->vector_count; n++) {
        for (size_t left = vector_buffers(&rows->vectors[n], buffers); left > 0; left--)
            size += batch_padded(buffers[left - 1].size);
    }
    return size;
}

void batch_append_body(const batch *rows, byte_buffer *to)
{
    vector_buffer buffers[VECTOR_MOST_BUFFERS];

    for (size_t n = 0; n < rows->vector_count; n++) {
        const size_t count = vector_buffers(&rows->vectors[n], buffers);
        for (size_t i = 0; i < count; i++) {
            buffer_append(to, buffers[i].data, buffers[i].size);
            buffer_align(to, BATCH_ALIGNMENT);
        }
    }
}
