/* arrow_import.c - each column is gathered from a list of its rows' places, in which NULL is negative. That
 * one way undoes slices, views, dictionaries and runs, and cuts a large batch into messages that jobs can
 * share. */
#include "rows/format/arrow_import.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/row/batch.h"
#include "rows/format/arrow_import_types.h"

#include <errno.h>

enum {

    FIRST_ROWS = 16,
    MOST_ROWS = 65536,
    MESSAGE_BYTES = 1024 * 1024,
    VIEW_BYTES = 16,
    INLINE_BYTES = 12
};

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
    const bool has_runs = imported_has_runs(field);
    const known_type type = imported_type(has_runs ? field->children[0] : field);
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
    /* pyarrow goes on with a traceback. */
    char *detail = strstr(line, ". Detail: Python exception");
    if (detail != NULL)
        *detail = '\0';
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
        TRY(imported_put_field(&next.head, link + n * sizeof(uint32_t), schema.children[n],
                               schema.children[n]->name, 0, err));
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
