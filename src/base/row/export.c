/* export.c - a chunk is one vector_counts for each vector, and then the batch's body.
 *
 * A consumer may move a child out of its parent and release the two apart. So each node owns its own
 * description, and the arrays share the copy of the chunk by a count. */
#include "base/row/export.h"

#include "base/row/builder.h"

#include <inttypes.h>
#include <stdatomic.h>

typedef struct {
    size_t length, null_count, bytes;
} vector_counts;

static void describe(const batch *rows, byte_buffer *to)
{
    for (size_t n = 0; n < rows->vector_count; n++) {
        const batch_vector *vector = &rows->vectors[n];
        const vector_counts counts = {vector->length, vector->null_count, vector->bytes.size};
        buffer_append(to, &counts, sizeof counts);
    }
    /* A batch of no columns is still a chunk. */
    buffer_append_byte(to, 0);
}

row_encoder *batch_encoder_new(const batch_schema *schema, chunk_fn deliver, void *context)
{
    return batch_packer_new(schema, describe, deliver, context);
}

static char *format_of(const partread_type *type)
{
    static const char *const formats[PARTREAD_TYPE_BITS] = {
        [PARTREAD_TYPE_BOOLEAN] = "b",      [PARTREAD_TYPE_INT8] = "c",
        [PARTREAD_TYPE_INT16] = "s",        [PARTREAD_TYPE_INT32] = "i",
        [PARTREAD_TYPE_INT64] = "l",        [PARTREAD_TYPE_UINT8] = "C",
        [PARTREAD_TYPE_UINT16] = "S",       [PARTREAD_TYPE_UINT32] = "I",
        [PARTREAD_TYPE_UINT64] = "L",       [PARTREAD_TYPE_FLOAT32] = "f",
        [PARTREAD_TYPE_FLOAT64] = "g",      [PARTREAD_TYPE_BINARY] = "z",
        [PARTREAD_TYPE_DATE] = "tdD",       [PARTREAD_TYPE_TIME] = "ttu",
        [PARTREAD_TYPE_TIMESTAMP] = "tsu:", [PARTREAD_TYPE_INSTANT] = "tsu:UTC",
        [PARTREAD_TYPE_INTERVAL] = "tin",   [PARTREAD_TYPE_UUID] = "w:16"};

    if (type->id == PARTREAD_TYPE_DECIMAL)
        return g_strdup_printf("d:%" PRIu32 ",%" PRIu32 "%s", type->precision, type->scale,
                               type->precision > DECIMAL128_DIGITS ? ",256" : "");
    if (type_has_nanos(type))
        return g_strdelimit(g_strdup(formats[type->id]), "u", 'n');
    return g_strdup(formats[type->id] != NULL ? formats[type->id] : "u");
}

/* A count of pairs, and each key and value after its size. */
static char *metadata_of(const char *extension)
{
    const char *const texts[] = {EXTENSION_NAME_KEY, extension, EXTENSION_METADATA_KEY, ""};
    const int32_t pairs = G_N_ELEMENTS(texts) / 2;
    GString *metadata = g_string_new_len((const char *)&pairs, sizeof pairs);

    for (size_t n = 0; n < G_N_ELEMENTS(texts); n++) {
        const int32_t size = (int32_t)strlen(texts[n]);
        g_string_append(g_string_append_len(metadata, (const char *)&size, sizeof size), texts[n]);
    }
    return g_string_free(metadata, FALSE);
}

static void release_schema(struct ArrowSchema *node)
{
    for (int64_t n = 0; n < node->n_children; n++) {
        if (node->children[n]->release != NULL)
            node->children[n]->release(node->children[n]);
        g_free(node->children[n]);
    }
    g_free(node->children);
    g_free((char *)node->format);
    g_free((char *)node->name);
    g_free((char *)node->metadata);
    node->release = NULL;
}

/* Takes over format. */
static void start_schema(struct ArrowSchema *node, const char *name, const char *format, size_t children)
{
    *node = (struct ArrowSchema){.format = format,
                                 .name = g_strdup(name),
                                 .flags = ARROW_FLAG_NULLABLE,
                                 .n_children = (int64_t)children,
                                 .children = g_new(struct ArrowSchema *, children),
                                 .release = release_schema};
    for (size_t n = 0; n < children; n++)
        node->children[n] = g_new0(struct ArrowSchema, 1);
}

void batch_export_schema(const batch_schema *schema, struct ArrowSchema *out)
{
    start_schema(out, "", g_strdup("+s"), schema->count);
    out->flags = 0;
    for (size_t n = 0; n < schema->count; n++) {
        const batch_column *column = &schema->columns[n];
        const char *extension = batch_extension_name(column->type.id);
        struct ArrowSchema *node = out->children[n];

        if (column->type.is_array) {
            start_schema(node, column->name, g_strdup("+l"), 1);
            node = node->children[0];
        }
        start_schema(node, column->type.is_array ? LIST_ITEM_NAME : column->name, format_of(&column->type),
                     0);
        node->metadata = extension != NULL ? metadata_of(extension) : NULL;
    }
}

struct batch_copy {
    atomic_size_t users;
    chunk rows;
    uint8_t room[];
};

/* Aligned by hand: aligned_alloc cannot reuse a freed block of the same size, so its heap keeps growing. */
batch_copy *batch_copy_new(const chunk *rows)
{
    batch_copy *copy = g_try_malloc(sizeof *copy + BATCH_ALIGNMENT + rows->size);

    if (copy == NULL)
        return NULL;
    uint8_t *data = copy->room + -(uintptr_t)copy->room % BATCH_ALIGNMENT;
    atomic_init(&copy->users, 0);
    copy->rows = (chunk){memcpy(data, rows->data, rows->size), rows->size, rows->rows};
    return copy;
}

static void release_array(struct ArrowArray *node)
{
    batch_copy *copy = node->private_data;

    for (int64_t n = 0; n < node->n_children; n++) {
        if (node->children[n]->release != NULL)
            node->children[n]->release(node->children[n]);
        g_free(node->children[n]);
    }
    g_free(node->children);
    g_free(node->buffers);
    if (atomic_fetch_sub(&copy->users, 1) == 1)
        g_free(copy);
    node->release = NULL;
}

static void start_array(struct ArrowArray *node, batch_copy *copy, size_t length, size_t children)
{
    atomic_fetch_add(&copy->users, 1);
    *node = (struct ArrowArray){.length = (int64_t)length,
                                .n_buffers = 1,
                                .n_children = (int64_t)children,
                                .buffers = g_new0(const void *, VECTOR_MOST_BUFFERS),
                                .children = g_new(struct ArrowArray *, children),
                                .release = release_array,
                                .private_data = copy};
    for (size_t n = 0; n < children; n++)
        node->children[n] = g_new0(struct ArrowArray, 1);
}

/* Moves *body past the vector's buffers and, for a list, those of its elements. */
static void export_vector(struct ArrowArray *node, batch_copy *copy, const batch_vector *shape,
                          const vector_counts *counts, const uint8_t **body)
{
    const bool is_list = shape->layout == LAYOUT_LIST;
    batch_vector vector = *shape;
    vector_buffer buffers[VECTOR_MOST_BUFFERS];

    vector.length = counts->length;
    vector.null_count = counts->null_count;
    vector.bytes.size = counts->bytes;
    start_array(node, copy, vector.length, is_list);
    node->null_count = (int64_t)vector.null_count;
    node->n_buffers = (int64_t)vector_buffers(&vector, buffers);
    for (int64_t n = 0; n < node->n_buffers; n++) {
        node->buffers[n] = n > 0 || vector.null_count > 0 ? *body : NULL;
        *body += batch_padded(buffers[n].size);
    }
    if (is_list)
        export_vector(node->children[0], copy, shape + 1, counts + 1, body);
}

void batch_export_array(const batch_schema *schema, batch_copy *copy, struct ArrowArray *out)
{
    const vector_counts *counts = copy->rows.data;
    batch shape = batch_new(schema);
    const uint8_t *body = (const uint8_t *)counts + batch_padded(shape.vector_count * sizeof *counts + 1);

    start_array(out, copy, (size_t)copy->rows.rows, schema->count);
    for (size_t column = 0, n = 0; column < schema->count; column++, n++) {
        export_vector(out->children[column], copy, &shape.vectors[n], &counts[n], &body);
        n += shape.vectors[n].layout == LAYOUT_LIST;
    }
    batch_clear(&shape);
}
