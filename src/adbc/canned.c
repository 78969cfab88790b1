/* canned.c - streams of one batch: the answers whose schemas the specification fixes, and a batch that is
 * bound. */
#include "adbc/adbc.h"

#include <errno.h>
#include <string.h>

enum { MOST_BUFFERS = 3 };

typedef struct {
    const canned_field *fields; /* or NULL, and then the schema is given away once */
    struct ArrowSchema schema;
    struct ArrowArray batch;
} canned;

static void release_schema(struct ArrowSchema *node)
{
    for (int64_t n = 0; n < node->n_children; n++) {
        if (node->children[n]->release != NULL)
            node->children[n]->release(node->children[n]);
        g_free(node->children[n]);
    }
    g_free(node->children);
    node->release = NULL;
}

/* Returns the field after this one's last descendant. So does export_array. */
static const canned_field *export_schema(const canned_field *field, struct ArrowSchema *node)
{
    *node = (struct ArrowSchema){.format = field->format,
                                 .name = field->name,
                                 .flags = field->is_required ? 0 : ARROW_FLAG_NULLABLE,
                                 .n_children = field->children,
                                 .children = g_new(struct ArrowSchema *, field->children),
                                 .release = release_schema};
    field++;
    for (int64_t n = 0; n < node->n_children; n++)
        field = export_schema(field, node->children[n] = g_new(struct ArrowSchema, 1));
    return field;
}

static void release_array(struct ArrowArray *node)
{
    for (int64_t n = 0; n < node->n_children; n++) {
        if (node->children[n]->release != NULL)
            node->children[n]->release(node->children[n]);
        g_free(node->children[n]);
    }
    for (size_t n = 0; n < MOST_BUFFERS; n++)
        g_free((void *)node->buffers[n]);
    g_free(node->children);
    g_free(node->buffers);
    node->release = NULL;
}

static const canned_field *export_array(const canned_field *field, const json_t *values,
                                        struct ArrowArray *node);

/* A list's child has the elements of all its values, and a struct's the member of its name from each. A
 * union's has only those that are there. */
static const canned_field *export_children(const canned_field *parent, const json_t *values,
                                           struct ArrowArray *node)
{
    const char kind = parent->format[1];
    const canned_field *field = parent + 1;

    for (int64_t n = 0; n < node->n_children; n++) {
        json_auto_t *own = json_array();
        for (size_t row = 0; row < json_array_size(values); row++) {
            json_t *value = json_array_get(values, row), *member = json_object_get(value, field->name);
            if (kind == 'u' && member != NULL) {
                ((int8_t *)node->buffers[0])[row] = (int8_t)n;
                ((int32_t *)node->buffers[1])[row] = (int32_t)json_array_size(own);
            }
            if (kind == 'l' || kind == 'm')
                json_array_extend(own, value);
            else if (kind == 's' || member != NULL)
                json_array_append(own, member != NULL ? member : json_null());
        }
        field = export_array(field, own, node->children[n] = g_new(struct ArrowArray, 1));
    }
    return field;
}

/* Its booleans can only be NULL. */
static const canned_field *export_array(const canned_field *field, const json_t *values,
                                        struct ArrowArray *node)
{
    const size_t count = json_array_size(values);
    const char *format = field->format;
    const size_t width = format[0] == 'l' ? 8 : format[0] == 's' ? 2 : 4;
    uint8_t *validity = g_malloc0(count + 1), *slots = g_malloc0_n(count + 1, width);
    GString *text = g_string_new(NULL);
    int64_t nulls = 0, elements = 0;

    for (size_t row = 0; row < count && !g_str_has_prefix(format, "+u"); row++) {
        const json_t *value = json_array_get(values, row);
        const int64_t number = json_integer_value(value);

        nulls += json_is_null(value);
        validity[row / 8] |= (uint8_t)(!json_is_null(value) << row % 8);
        g_string_append(text, json_is_string(value) ? json_string_value(value) : "");
        elements += (int64_t)json_array_size(value);
        if (format[0] == 'u' || format[0] == '+')
            ((int32_t *)slots)[row + 1] = (int32_t)(format[0] == 'u' ? (int64_t)text->len : elements);
        else
            memcpy(slots + row * width, &number, width);
    }
    const void *buffers[MOST_BUFFERS] = {validity, slots, g_string_free(text, FALSE)};
    *node = (struct ArrowArray){.length = (int64_t)count,
                                .null_count = nulls,
                                .n_buffers = format[0] == 'u'            ? 3
                                             : strcmp(format, "+s") == 0 ? 1
                                                                         : 2,
                                .n_children = field->children,
                                .buffers = g_memdup2(buffers, sizeof buffers),
                                .children = g_new(struct ArrowArray *, field->children),
                                .release = release_array};
    return export_children(field, values, node);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    canned *self = stream->private_data;

    if (self->fields != NULL)
        export_schema(self->fields, &self->schema);
    *out = self->schema;
    self->schema.release = NULL;
    return out->release != NULL ? 0 : EINVAL;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    canned *self = stream->private_data;

    *out = self->batch;
    self->batch.release = NULL;
    return 0;
}

static const char *get_last_error(G_GNUC_UNUSED struct ArrowArrayStream *stream)
{
    return NULL;
}

static void release(struct ArrowArrayStream *stream)
{
    canned *self = stream->private_data;

    if (self->schema.release != NULL)
        self->schema.release(&self->schema);
    if (self->batch.release != NULL)
        self->batch.release(&self->batch);
    g_free(self);
    stream->release = NULL;
}

static canned *start(struct ArrowArrayStream *out)
{
    *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, g_new0(canned, 1)};
    return out->private_data;
}

void canned_rows(const canned_field *fields, const json_t *rows, struct ArrowArrayStream *out)
{
    canned *self = start(out);

    self->fields = fields;
    export_array(fields, rows, &self->batch);
}

void canned_batch(struct ArrowSchema *schema, struct ArrowArray *batch, struct ArrowArrayStream *out)
{
    *start(out) = (canned){NULL, *schema, *batch};
    schema->release = NULL;
    batch->release = NULL;
}
