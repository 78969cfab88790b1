/* cells.c - the exact text of a batch's values. Those with parts become an array's text or JSON. */
#include "base/value/exact.h"
#include "base/value/moment.h"
#include "base/value/spelling.h"
#include "base/value/utf8.h"
#include "source/arrow/file.h"

enum { INLINE_BYTES = 12, DAY_MILLIS = 86400000, BLOCK_BYTES = 16 * 1024 * 1024 };

#define ASTRAY "an offset or an index that is out of range"

/* One value. With no array it is NULL. */
typedef struct {
    const arrow_array *array;
    uint64_t row;
} spot;

typedef struct {
    arena texts, parts; /* for a block of rows, and for one part of a value */
    byte_buffer nested;
    size_t longest;
    bool is_json;
    const char *fault; /* what the file has that it should not, or NULL */
} speller;

static void speller_clear(speller *self)
{
    arena_clear(&self->texts);
    arena_clear(&self->parts);
    buffer_clear(&self->nested);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(speller, speller_clear)

INLINE bool bit_at(const byte_buffer *bits, uint64_t n)
{
    return (bits->data[n / 8] >> n % 8 & 1) != 0;
}

INLINE uint64_t number_at(const arrow_array *array, uint32_t buffer, uint64_t row)
{
    const uint32_t width = array->field->width;
    const uint64_t number = (uint64_t)load_signed(array->buffers[buffer].data + row * width, width);

    return array->field->leaf.is_unsigned ? number & UINT64_MAX >> (64 - 8 * width) : number;
}

static spot follow_index(spot at)
{
    const GArray *parts = at.array->parts;
    const uint64_t index = number_at(at.array, 1, at.row);
    guint low = 0;

    for (guint high = parts->len; low + 1 < high;) {
        const guint middle = low + (high - low) / 2;
        *(g_array_index(parts, arrow_array, middle).first <= index ? &low : &high) = middle;
    }
    const arrow_array *part = parts->len > 0 ? &g_array_index(parts, arrow_array, low) : NULL;
    return part != NULL ? (spot){part, index - part->first} : (spot){at.array, UINT64_MAX};
}

static spot follow_run(spot at)
{
    const arrow_array *ends = at.array->children;
    uint64_t low = 0;

    for (uint64_t high = ends->length; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        if (number_at(ends, 1, middle) <= at.row)
            low = middle + 1;
        else
            high = middle;
    }
    return (spot){ends + 1, low < ends->length ? low : UINT64_MAX};
}

/* Through any dictionary or runs. */
INLINE spot find(speller *self, spot at)
{
    while (at.array != NULL) {
        const arrow_layout layout = at.array->field->layout;
        if (G_UNLIKELY(at.row >= at.array->length)) {
            self->fault = ASTRAY;
            return (spot){0};
        }
        if (layout == LAID_NULL ||
            (layout != LAID_RUNS && at.array->buffers[0].size > 0 && !bit_at(at.array->buffers, at.row)))
            return (spot){0};
        if (layout != LAID_INDEXES && layout != LAID_RUNS)
            return at;
        at = layout == LAID_INDEXES ? follow_index(at) : follow_run(at);
    }
    return at;
}

INLINE partread_field bytes_in(speller *self, const byte_buffer *buffer, uint64_t start, uint64_t size)
{
    if (G_LIKELY(start <= buffer->size && size <= buffer->size - start))
        return (partread_field){(const char *)buffer->data + start, size, PARTREAD_FIELD_BINARY};
    self->fault = ASTRAY;
    return (partread_field){"", 0, PARTREAD_FIELD_NULL};
}

INLINE partread_field stored_bytes(speller *self, spot at)
{
    const arrow_array *array = at.array;
    const uint32_t width = array->field->width;

    if (array->field->layout == LAID_FIXED)
        return bytes_in(self, &array->buffers[1], at.row * width, width);
    if (array->field->layout == LAID_BYTES) {
        const uint64_t start = number_at(array, 1, at.row);
        return bytes_in(self, &array->buffers[2], start, number_at(array, 1, at.row + 1) - start);
    }
    const uint8_t *view = array->buffers[1].data + at.row * width;
    const uint64_t size = load_le32(view), buffer = 2 + (uint64_t)load_le32(view + 8);
    return size <= INLINE_BYTES ? bytes_in(self, &array->buffers[1], at.row * width + 4, size)
           : buffer < array->buffer_count
               ? bytes_in(self, &array->buffers[buffer], load_le32(view + 12), size)
               : bytes_in(self, array->buffers, 0, UINT64_MAX);
}

static partread_field spell_span(speller *self, const arrow_field *field, const uint8_t *bytes, char *room)
{
    const int64_t first = load_signed(bytes, 4), second = field->width > 4 ? load_signed(bytes + 4, 4) : 0;
    const wide nanos = field->tag == TAG_DURATION
                           ? load_signed(bytes, 8) * exact_power(NANO_DIGITS - (int32_t)field->leaf.precision)
                       : field->width == 16 ? load_signed(bytes + 8, 8)
                                            : second * 1000000;

    if (nanos < -INT64_MAX || nanos > INT64_MAX) {
        self->fault = "a duration of more than 292 years";
        return (partread_field){"", 0, PARTREAD_FIELD_NULL};
    }
    return field->tag == TAG_DURATION ? spell_interval(0, 0, (int64_t)nanos, room)
           : field->width == 8        ? spell_interval(0, first, (int64_t)nanos, room)
                                      : spell_interval(first, second, (int64_t)nanos, room);
}

INLINE partread_field kept(partread_field value, arena *memory)
{
    char *copy = arena_bytes(memory, value.size);

    copy_bytes(copy, value.data, value.size);
    return (partread_field){copy, value.size, value.form};
}

/* What Parquet stores otherwise is first put into its form. */
INLINE partread_field spell(speller *self, spot at, arena *memory)
{
    const arrow_field *field = at.array->field;
    char room[SPELLING_BYTES];

    if (field->layout == LAID_BITS)
        return spell_truth(bit_at(&at.array->buffers[1], at.row));
    if (field->leaf.holds == HOLDS_INTEGER) {
        const uint64_t number = number_at(at.array, 1, at.row);
        return kept(field->leaf.is_unsigned ? spell_integer(false, number, room)
                                            : spell_signed((int64_t)number, room),
                    memory);
    }
    partread_field value = stored_bytes(self, at);
    if (field->leaf.holds == HOLDS_INTERVAL)
        return kept(spell_span(self, field, (const uint8_t *)value.data, room), memory);
    if (field->leaf.holds == HOLDS_DECIMAL) {
        room[1] = 0;
        for (size_t n = 0; n < value.size; n++)
            room[value.size - n] = value.data[n];
        room[0] = (char)(field->leaf.is_unsigned || (room[1] & 0x80) == 0 ? 0 : -1);
        value = (partread_field){room, value.size + 1, PARTREAD_FIELD_BINARY};
    } else if (field->tag == TAG_DATE && value.size == sizeof(int64_t)) {
        const int64_t millis = (int64_t)load_le64(value.data);
        self->fault = millis % DAY_MILLIS != 0 ? "a date with a time of day" : self->fault;
        store_le64(room, (uint64_t)(millis / DAY_MILLIS));
        value.data = room;
    } else if ((field->leaf.holds == HOLDS_STRING || field->leaf.holds == HOLDS_JSON) &&
               !utf8_is_valid(value.data, value.size)) {
        self->fault = "text that is not UTF-8";
    }
    if (self->fault == NULL)
        self->fault = values_spell(&field->leaf, &value, 1, memory);
    return self->fault == NULL ? value : (partread_field){"", 0, PARTREAD_FIELD_NULL};
}

static void put(speller *self, const char *text)
{
    buffer_append(&self->nested, text, strlen(text));
}

static void put_value(speller *self, spot at, bool is_key);

/* A map whose keys have parts is a list of pairs. */
static void put_list(speller *self, spot at)
{
    const arrow_array *array = at.array, *items = array->children;
    const arrow_field *field = array->field;
    const bool is_object =
        field->tag == TAG_MAP && field_values(field->children->children)->layout < LAID_LIST;
    uint64_t start = 0, count = field->width;

    if (field->layout == LAID_FIXED_LIST) {
        start = __builtin_mul_overflow(at.row, count, &start) ? UINT64_MAX : start;
    } else {
        start = number_at(array, 1, at.row);
        count = field->layout == LAID_LIST ? number_at(array, 1, at.row + 1) - start
                                           : number_at(array, 2, at.row);
    }
    if (start > items->length || count > items->length - start)
        self->fault = ASTRAY;
    put(self, is_object || !self->is_json ? "{" : "[");
    for (uint64_t n = 0; n < count && self->fault == NULL; n++) {
        put(self, n > 0 ? "," : "");
        if (field->tag != TAG_MAP) {
            put_value(self, (spot){items, start + n}, false);
            continue;
        }
        put(self, is_object ? "" : "[");
        put_value(self, (spot){items->children, start + n}, is_object);
        put(self, is_object ? ":" : ",");
        put_value(self, (spot){items->children + 1, start + n}, false);
        put(self, is_object ? "" : "]");
    }
    put(self, is_object || !self->is_json ? "}" : "]");
}

static void put_struct(speller *self, spot at)
{
    const arrow_field *field = at.array->field;

    put(self, "{");
    for (uint32_t n = 0; n < field->child_count && self->fault == NULL; n++) {
        const char *name = field->children[n].name;
        put(self, n > 0 ? "," : "");
        spell_quoted(&self->nested, &(partread_field){name, strlen(name), PARTREAD_FIELD_TEXT}, true);
        put(self, ":");
        put_value(self, (spot){&at.array->children[n], at.row}, false);
    }
    put(self, "}");
}

static void put_scalar(speller *self, spot at, bool is_key)
{
    arena_empty(&self->parts);
    const partread_field value = spell(self, at, &self->parts);

    if (is_key)
        spell_quoted(&self->nested, &value, true);
    else if (at.array->field->leaf.holds == HOLDS_JSON && self->is_json)
        buffer_append(&self->nested, value.data, value.size);
    else
        spell_element(&self->nested, &value, self->is_json);
}

static void put_value(speller *self, spot at, bool is_key)
{
    at = find(self, at);
    if (at.array == NULL && is_key)
        self->fault = "a map with a key that is NULL";
    else if (at.array == NULL)
        put(self, self->is_json ? "null" : "NULL");
    else if (at.array->field->layout == LAID_STRUCT)
        put_struct(self, at);
    else if (at.array->field->layout >= LAID_LIST)
        put_list(self, at);
    else
        put_scalar(self, at, is_key);
    if (self->nested.size > self->longest || self->nested.has_failed)
        self->fault = "a value with parts that is longer than the limit, or than memory allows";
}

INLINE partread_field take_value(speller *self, spot at)
{
    bool is_untyped = false;

    if ((at = find(self, at)).array == NULL)
        return (partread_field){"", 0, PARTREAD_FIELD_NULL};
    if (G_LIKELY(at.array->field->layout < LAID_LIST))
        return spell(self, at, &self->texts);
    self->nested.size = 0;
    self->is_json = !field_type(at.array->field, &is_untyped).is_array;
    put_value(self, at, false);
    return kept((partread_field){(const char *)self->nested.data, self->nested.size, PARTREAD_FIELD_TEXT},
                &self->texts);
}

/* For a column that cells_giving has let give something else than text. */
INLINE partread_field take_stored(speller *self, spot at, field_giving gives)
{
    if ((at = find(self, at)).array == NULL)
        return (partread_field){"", 0, PARTREAD_FIELD_NULL};
    partread_field value = stored_bytes(self, at);
    value.form =
        gives == GIVES_DIGITS && value.form != PARTREAD_FIELD_NULL ? PARTREAD_FIELD_DIGITS : value.form;
    return value;
}

/* Text is spelled in any case, which only checks it. */
field_giving cells_giving(const arrow_field *column, const partread_type *type, bool is_typed, bool is_summed)
{
    const arrow_field *field = field_values(column);
    const partread_type_id id = type->id;
    const bool is_signed = id == PARTREAD_TYPE_INT32 || id == PARTREAD_TYPE_INT64;

    if (field->layout != LAID_FIXED || field->type.id != id || field->type.scale != type->scale ||
        field->type.precision != type->precision)
        return GIVES_TEXT;
    if (id == PARTREAD_TYPE_DECIMAL)
        return (is_typed || is_summed) && field->width <= sizeof(wide) && type->precision <= EXACT_DIGITS
                   ? GIVES_DIGITS
                   : GIVES_TEXT;
    if (!is_typed)
        return is_summed && is_signed ? GIVES_DIGITS : GIVES_TEXT;
    if (id == PARTREAD_TYPE_TIMESTAMP || id == PARTREAD_TYPE_INSTANT)
        return type->precision >= MICRO_DIGITS ? GIVES_PLAIN_BYTES : GIVES_TEXT;
    const bool is_whole = id >= PARTREAD_TYPE_INT8 && id <= PARTREAD_TYPE_UINT64;
    return is_whole || id == PARTREAD_TYPE_FLOAT64 || id == PARTREAD_TYPE_UUID ||
                   ((id == PARTREAD_TYPE_FLOAT32 || id == PARTREAD_TYPE_DATE) &&
                    field->width == sizeof(int32_t))
               ? GIVES_PLAIN_BYTES
               : GIVES_TEXT;
}

partread_status arrow_read_batch(arrow_reader *reader, uint32_t number, const uint32_t *places, size_t width,
                                 const field_giving *gives, runs_fn take, void *context, partread_error *err)
{
    const uint32_t columns = reader->root.child_count;
    g_autofree bool *is_wanted = g_new0(bool, columns + 1);
    g_autofree partread_field *fields = g_new(partread_field, BATCH_ROWS * width);
    g_autofree field_run *runs = g_new(field_run, width);
    g_auto(speller) self = {.longest = reader->longest};

    for (size_t n = 0; n < width; n++) {
        is_wanted[places[n]] = true;
        runs[n] = (field_run){fields + n, width};
    }
    TRY(arrow_load_batch(reader, number, is_wanted, err));
    for (uint64_t row = 0; row < reader->batch.length;) {
        size_t count = 0;
        arena_empty(&self.texts);
        for (const size_t held = self.texts.size;
             count < BATCH_ROWS && row < reader->batch.length && self.texts.size - held < BLOCK_BYTES;
             count++, row++) {
            for (size_t n = 0; n < width; n++) {
                const spot at = {places[n] < columns ? &reader->batch.children[places[n]] : NULL, row};
                fields[count * width + n] =
                    gives[n] == GIVES_TEXT ? take_value(&self, at) : take_stored(&self, at, gives[n]);
                if (G_UNLIKELY(self.fault != NULL))
                    return error_input(err, "the file is damaged, or past a limit: %s has %s",
                                       reader->root.children[places[n]].name, self.fault);
            }
        }
        TRY(take(context, runs, fields, count, err));
    }
    return PARTREAD_OK;
}
