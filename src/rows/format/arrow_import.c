/* arrow_import.c - each column is gathered from a list of its rows' places, in which NULL is negative. That
 * one way undoes slices, views, dictionaries and runs, and cuts a large batch into messages that jobs can
 * share. */
#include "rows/format/arrow_import.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/row/batch.h"
#include "rows/format/arrow_message.h"

#include <errno.h>

enum {
    MOST_NESTING = 64,
    FIRST_ROWS = 16,
    MOST_ROWS = 65536,
    MESSAGE_BYTES = 1024 * 1024,
    VIEW_BYTES = 16,
    INLINE_BYTES = 12
};

typedef enum {
    AS_NOTHING,
    AS_BITS,
    AS_FIXED,
    AS_BYTES,
    AS_VIEWS,
    AS_LIST,
    AS_LIST_VIEWS,
    AS_FIXED_LIST,
    AS_STRUCT
} lay;

/* The formats of the C data interface. One that ends in a colon has more after it. */
static const struct {
    const char *format;
    type_tag tag;
    lay layout;
    uint8_t width; /* of a value or an offset */
    uint8_t unit;  /* or whether an integer has a sign, or a float's precision */
} formats[] = {{"n", TYPE_NULL, AS_NOTHING, 0, 0},
               {"b", TYPE_BOOL, AS_BITS, 0, 0},
               {"c", TYPE_INT, AS_FIXED, 1, 1},
               {"C", TYPE_INT, AS_FIXED, 1, 0},
               {"s", TYPE_INT, AS_FIXED, 2, 1},
               {"S", TYPE_INT, AS_FIXED, 2, 0},
               {"i", TYPE_INT, AS_FIXED, 4, 1},
               {"I", TYPE_INT, AS_FIXED, 4, 0},
               {"l", TYPE_INT, AS_FIXED, 8, 1},
               {"L", TYPE_INT, AS_FIXED, 8, 0},
               {"e", TYPE_FLOATING_POINT, AS_FIXED, 2, 0},
               {"f", TYPE_FLOATING_POINT, AS_FIXED, 4, 1},
               {"g", TYPE_FLOATING_POINT, AS_FIXED, 8, 2},
               {"d:", TYPE_DECIMAL, AS_FIXED, 0, 0},
               {"z", TYPE_BINARY, AS_BYTES, 4, 0},
               {"Z", TYPE_BINARY, AS_BYTES, 8, 0},
               {"u", TYPE_UTF8, AS_BYTES, 4, 0},
               {"U", TYPE_UTF8, AS_BYTES, 8, 0},
               {"vz", TYPE_BINARY, AS_VIEWS, 0, 0},
               {"vu", TYPE_UTF8, AS_VIEWS, 0, 0},
               {"w:", TYPE_FIXED_SIZE_BINARY, AS_FIXED, 0, 0},
               {"tdD", TYPE_DATE, AS_FIXED, 4, 0},
               {"tdm", TYPE_DATE, AS_FIXED, 8, 1},
               {"tts", TYPE_TIME, AS_FIXED, 4, 0},
               {"ttm", TYPE_TIME, AS_FIXED, 4, 1},
               {"ttu", TYPE_TIME, AS_FIXED, 8, 2},
               {"ttn", TYPE_TIME, AS_FIXED, 8, 3},
               {"tss:", TYPE_TIMESTAMP, AS_FIXED, 8, 0},
               {"tsm:", TYPE_TIMESTAMP, AS_FIXED, 8, 1},
               {"tsu:", TYPE_TIMESTAMP, AS_FIXED, 8, 2},
               {"tsn:", TYPE_TIMESTAMP, AS_FIXED, 8, 3},
               {"tDs", TYPE_DURATION, AS_FIXED, 8, 0},
               {"tDm", TYPE_DURATION, AS_FIXED, 8, 1},
               {"tDu", TYPE_DURATION, AS_FIXED, 8, 2},
               {"tDn", TYPE_DURATION, AS_FIXED, 8, 3},
               {"tiM", TYPE_INTERVAL, AS_FIXED, 4, 0},
               {"tiD", TYPE_INTERVAL, AS_FIXED, 8, 1},
               {"tin", TYPE_INTERVAL, AS_FIXED, 16, 2},
               {"+l", TYPE_LIST, AS_LIST, 4, 0},
               {"+L", TYPE_LIST, AS_LIST, 8, 0},
               {"+vl", TYPE_LIST, AS_LIST_VIEWS, 4, 0},
               {"+vL", TYPE_LIST, AS_LIST_VIEWS, 8, 0},
               {"+w:", TYPE_LIST, AS_FIXED_LIST, 0, 0},
               {"+m", TYPE_MAP, AS_LIST, 4, 0},
               {"+s", TYPE_STRUCT, AS_STRUCT, 0, 0}};

typedef struct {
    type_table table; /* its tag is 0 for a format that is not known */
    lay layout;
    size_t width; /* for a fixed list, its elements */
} known_type;

static known_type type_of(const struct ArrowSchema *field)
{
    const char *colon = strchr(field->format, ':');
    const size_t size = colon != NULL ? (size_t)(colon + 1 - field->format) : strlen(field->format);
    size_t n = 0;

    while (n < G_N_ELEMENTS(formats) &&
           (strlen(formats[n].format) != size || memcmp(formats[n].format, field->format, size) != 0))
        n++;
    if (n == G_N_ELEMENTS(formats))
        return (known_type){0};

    const type_tag tag = formats[n].tag;
    known_type type = {{.tag = tag}, formats[n].layout, formats[n].width};
    flat_field *fields = type.table.fields;
    char *rest = (char *)field->format + size;
    if (tag == TYPE_INT) {
        fields[0] = FLAT_SCALAR(int32_t, 8 * type.width);
        fields[1] = FLAT_SCALAR(uint8_t, formats[n].unit);
    } else if (tag == TYPE_DECIMAL) {
        for (size_t i = 0; i < 3; i++, rest += *rest == ',')
            fields[i] =
                FLAT_SCALAR(int32_t, (uint32_t)(*rest != '\0' ? g_ascii_strtoll(rest, &rest, 10) : 128));
        type.width = fields[2].value / 8;
    } else if (tag == TYPE_FIXED_SIZE_BINARY || type.layout == AS_FIXED_LIST) {
        type.width = g_ascii_strtoull(rest, NULL, 10);
        fields[0] = tag != TYPE_LIST ? FLAT_SCALAR(int32_t, type.width) : fields[0];
    } else if (type.layout == AS_FIXED) {
        fields[0] = FLAT_SCALAR(int16_t, formats[n].unit);
        fields[1] = tag == TYPE_TIME ? FLAT_SCALAR(int32_t, 8 * type.width)
                    : *rest != '\0'  ? FLAT_REFERENCE
                                     : fields[1];
    }
    return type;
}

static bool is_in_runs(const struct ArrowSchema *field)
{
    return strcmp(field->format, "+r") == 0;
}

/* A count of pairs, and each key and value after its size. */
static char *extension_of(const char *metadata)
{
    const char *key = metadata;

    for (uint32_t left = metadata != NULL ? load_le32(metadata) : 0; left > 0; left--) {
        const size_t key_size = load_le32(key += 4);
        const char *value = key + 4 + key_size;
        if (key_size == strlen(EXTENSION_NAME_KEY) && memcmp(key + 4, EXTENSION_NAME_KEY, key_size) == 0)
            return g_strndup(value + 4, load_le32(value));
        key = value + load_le32(value);
    }
    return NULL;
}

static partread_status put_field(byte_buffer *to, size_t link, const struct ArrowSchema *field,
                                 const char *column, size_t depth, partread_error *err)
{
    const struct ArrowSchema *values = field;

    while (values->dictionary != NULL || is_in_runs(values))
        values = values->dictionary != NULL ? values->dictionary : values->children[1];
    const known_type type = type_of(values);
    if (type.table.tag == 0 || depth > MOST_NESTING)
        return error_input(err, "column %s has an Arrow type that partread does not take (%s); cast it",
                           column, type.table.tag == 0 ? values->format : "it is nested too deeply");

    g_autofree char *extension = extension_of(values->metadata);
    link = arrow_put_field(to, link, field->name != NULL ? field->name : "", type.table,
                           depth > 0 || (field->flags & ARROW_FLAG_NULLABLE) != 0, extension,
                           (size_t)values->n_children);
    for (size_t n = 0; n < (size_t)values->n_children; n++)
        TRY(put_field(to, link + n * sizeof(uint32_t), values->children[n], column, depth + 1, err));
    return PARTREAD_OK;
}

/* One record batch in the making. */
typedef struct {
    byte_buffer nodes, buffers, body, head;
    size_t buffer_start;
} message;

static void message_clear(message *self)
{
    buffer_clear(&self->nodes);
    buffer_clear(&self->buffers);
    buffer_clear(&self->body);
    buffer_clear(&self->head);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(message, message_clear)

static void end_buffer(message *to)
{
    buffer_append_number(&to->buffers, to->buffer_start, sizeof(int64_t));
    buffer_append_number(&to->buffers, to->body.size - to->buffer_start, sizeof(int64_t));
    buffer_align(&to->body, sizeof(int64_t));
    to->buffer_start = to->body.size;
}

/* With no bits, whether each place is one. Returns how many are not set. */
static size_t put_bits(message *to, const void *bits, const int64_t *places, size_t count)
{
    const size_t start = buffer_fill(&to->body, 0, (count + 7) / 8);
    size_t unset = 0;

    for (size_t i = 0; i < count && !to->body.has_failed; i++) {
        const bool is_set = places[i] >= 0 && (bits == NULL || bit_is_set(bits, (size_t)places[i]));
        bit_put(to->body.data + start, i, is_set);
        unset += !is_set;
    }
    end_buffer(to);
    return unset;
}

/* None of them is negative. */
static int64_t number_at(const void *numbers, size_t width, int64_t place)
{
    int64_t number = 0;

    memcpy(&number, (const char *)numbers + (size_t)place * width, width);
    return number;
}

/* The bytes of a value, or the first element of a list and their count. */
static size_t span_of(const known_type *type, const struct ArrowArray *array, int64_t place, int64_t *first,
                      const char **bytes)
{
    if (type->layout == AS_FIXED_LIST) {
        *first = place * (int64_t)type->width;
        return type->width;
    }
    if (type->layout == AS_VIEWS) {
        const char *view = (const char *)array->buffers[1] + place * VIEW_BYTES;
        const int64_t size = number_at(view, 4, 0);
        *bytes = size <= INLINE_BYTES
                     ? view + 4
                     : (const char *)array->buffers[2 + number_at(view, 4, 2)] + number_at(view, 4, 3);
        return (size_t)size;
    }
    *first = number_at(array->buffers[1], type->width, place);
    if (type->layout == AS_LIST_VIEWS)
        return (size_t)number_at(array->buffers[2], type->width, place);
    *bytes = type->layout == AS_BYTES && array->buffers[2] != NULL ? (const char *)array->buffers[2] + *first
                                                                   : NULL;
    return (size_t)(number_at(array->buffers[1], type->width, place + 1) - *first);
}

static void gather(message *to, const struct ArrowSchema *field, const struct ArrowArray *array,
                   const int64_t *rows, size_t count);

static void gather_spans(message *to, const known_type *type, const struct ArrowSchema *field,
                         const struct ArrowArray *array, const int64_t *places, size_t count)
{
    const size_t offsets = buffer_fill(&to->body, 0, (count + 1) * sizeof(int32_t));
    g_auto(byte_buffer) elements = {0};
    size_t total = 0;

    end_buffer(to);
    for (size_t i = 0; i < count && !to->body.has_failed; i++) {
        const char *bytes = NULL;
        int64_t first = 0;
        const size_t size = places[i] >= 0 ? span_of(type, array, places[i], &first, &bytes) : 0;

        to->body.has_failed = (total += size) > INT32_MAX;
        if (bytes != NULL && !to->body.has_failed)
            buffer_append(&to->body, bytes, size);
        for (size_t n = 0; field->n_children > 0 && n < size && !to->body.has_failed; n++)
            buffer_append_number(&elements, (uint64_t)first + n, sizeof first);
        buffer_patch(&to->body, offsets + (i + 1) * sizeof(int32_t), total, sizeof(int32_t));
    }
    to->body.has_failed |= elements.has_failed;
    if (field->n_children == 0)
        end_buffer(to);
    else if (!to->body.has_failed)
        gather(to, field->children[0], array->children[0], (const int64_t *)elements.data, total);
}

static int64_t run_of(const struct ArrowArray *ends, size_t width, int64_t place)
{
    int64_t low = 0;

    for (int64_t high = ends->length; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (number_at(ends->buffers[1], width, ends->offset + middle) <= place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void gather(message *to, const struct ArrowSchema *field, const struct ArrowArray *array,
                   const int64_t *rows, size_t count)
{
    const bool has_runs = is_in_runs(field);
    const known_type type = type_of(has_runs ? field->children[0] : field);
    const void *validity = array->n_buffers > 0 && array->null_count != 0 ? array->buffers[0] : NULL;
    g_autofree int64_t *places = g_try_new(int64_t, count + 1);

    if (places == NULL) {
        to->body.has_failed = true;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const int64_t place = rows[i] + array->offset;
        const bool is_null = rows[i] < 0 || type.layout == AS_NOTHING ||
                             (validity != NULL && !bit_is_set(validity, (size_t)place));
        places[i] = is_null                     ? -1
                    : has_runs                  ? run_of(array->children[0], type.width, place)
                    : field->dictionary != NULL ? number_at(array->buffers[1], type.width, place)
                                                : place;
    }
    if (has_runs || field->dictionary != NULL) {
        gather(to, has_runs ? field->children[1] : field->dictionary,
               has_runs ? array->children[1] : array->dictionary, places, count);
        return;
    }

    buffer_append_number(&to->nodes, count, sizeof(int64_t));
    buffer_append_number(&to->nodes, type.layout == AS_NOTHING ? count : put_bits(to, NULL, places, count),
                         sizeof(int64_t));
    if (type.layout == AS_BITS) {
        put_bits(to, array->buffers[1], places, count);
    } else if (type.layout == AS_FIXED) {
        const size_t start = buffer_fill(&to->body, 0, count * type.width);
        for (size_t i = 0; i < count && type.width > 0 && !to->body.has_failed; i++) {
            if (places[i] >= 0)
                copy_bytes(to->body.data + start + i * type.width,
                           (const char *)array->buffers[1] + (size_t)places[i] * type.width, type.width);
        }
        end_buffer(to);
    } else if (type.layout == AS_STRUCT) {
        for (int64_t n = 0; n < field->n_children; n++)
            gather(to, field->children[n], array->children[n], places, count);
    } else if (type.layout != AS_NOTHING) {
        gather_spans(to, &type, field, array, places, count);
    }
}

/* False if they do not fit into one message, or into memory. */
static bool put_rows(message *to, const struct ArrowSchema *schema, const struct ArrowArray *rows,
                     int64_t first, size_t count)
{
    enum { LENGTH, NODES, BUFFERS, PAIR_BYTES = 2 * sizeof(int64_t) };
    flat_field table[] = {FLAT_SCALAR(int64_t, count), FLAT_REFERENCE, FLAT_REFERENCE};
    byte_buffer *const parts[] = {&to->nodes, &to->buffers, &to->body, &to->head};
    g_autofree int64_t *places = g_new(int64_t, count);

    for (size_t n = 0; n < G_N_ELEMENTS(parts); n++)
        buffer_empty(parts[n], 4 * MESSAGE_BYTES);
    to->buffer_start = 0;
    for (size_t i = 0; i < count; i++) {
        const int64_t place = rows->offset + first + (int64_t)i;
        const bool is_null =
            rows->null_count != 0 && rows->buffers[0] != NULL && !bit_is_set(rows->buffers[0], (size_t)place);
        places[i] = is_null ? -1 : place;
    }
    for (int64_t n = 0; n < schema->n_children; n++)
        gather(to, schema->children[n], rows->children[n], places, count);

    flat_table(&to->head, arrow_start_message(&to->head, HEADER_RECORD_BATCH, to->body.size), table,
               G_N_ELEMENTS(table));
    for (size_t n = NODES; n <= BUFFERS; n++) {
        flat_struct_vector(&to->head, table[n].link, parts[n - NODES]->size / PAIR_BYTES);
        buffer_append(&to->head, parts[n - NODES]->data, parts[n - NODES]->size);
    }
    arrow_end_message(&to->head, 0);
    return !to->nodes.has_failed && !to->buffers.has_failed && !to->body.has_failed && !to->head.has_failed;
}

static void release_schema(struct ArrowSchema *schema)
{
    if (schema->release != NULL)
        schema->release(schema);
}

static void release_array(struct ArrowArray *array)
{
    if (array->release != NULL)
        array->release(array);
}

static partread_status stream_error(struct ArrowArrayStream *stream, int code, partread_error *err)
{
    const char *said = stream->get_last_error(stream);
    g_autofree char *line = g_strndup(said != NULL ? said : g_strerror(code), sizeof err->message);

    line[strcspn(line, "\n")] = '\0';
    error_input(err, "the rows to write could not be read: %s", line);
    err->status = code == EIO || code == ENOMEM ? PARTREAD_ERR_SYSTEM : err->status;
    return err->status;
}

partread_status arrow_import(struct ArrowArrayStream *stream, arrow_write_fn write, void *context,
                             uint64_t *rows, partread_error *err)
{
    __attribute__((cleanup(release_schema))) struct ArrowSchema schema = {0};
    g_auto(message) next = {0};
    int code = stream->get_schema(stream, &schema);

    if (code != 0)
        return stream_error(stream, code, err);
    if (strcmp(schema.format, "+s") != 0 || schema.n_children == 0)
        return error_input(err,
                           "the data to write has no columns; give a table, and not one column's values");
    const size_t link = arrow_put_schema(&next.head, arrow_start_message(&next.head, HEADER_SCHEMA, 0),
                                         (size_t)schema.n_children);
    for (size_t n = 0; n < (size_t)schema.n_children; n++)
        TRY(put_field(&next.head, link + n * sizeof(uint32_t), schema.children[n], schema.children[n]->name,
                      0, err));
    arrow_end_message(&next.head, 0);
    TRY(write(context, &next.head, err));

    for (size_t step = FIRST_ROWS;;) {
        __attribute__((cleanup(release_array))) struct ArrowArray array = {0};
        if ((code = stream->get_next(stream, &array)) != 0)
            return stream_error(stream, code, err);
        if (array.release == NULL)
            break;
        if (array.n_children != schema.n_children)
            return error_input(err, "a batch of the rows to write does not have their schema's columns");
        for (int64_t first = 0; first < array.length;) {
            const size_t count = MIN(step, (size_t)(array.length - first));
            if (!put_rows(&next, &schema, &array, first, count)) {
                if ((step = count / 2) == 0)
                    return buffer_error(err);
                continue;
            }
            TRY(write(context, &next.head, err));
            TRY(write(context, &next.body, err));
            first += (int64_t)count;
            *rows += count;
            step = CLAMP(count * MESSAGE_BYTES / MAX(next.body.size, count), 1, MIN(16 * step, MOST_ROWS));
        }
    }
    buffer_empty(&next.head, 0);
    arrow_end_stream(&next.head);
    return write(context, &next.head, err);
}
