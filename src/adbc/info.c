/* info.c - the answer to GetInfo: one small batch, whose schema the specification fixes. */
#include "adbc/adbc.h"

#include <string.h>

enum { MOST_BUFFERS = 3, TYPE_STRING = 0, TYPE_INT64 = 2 };
enum { FIELD_ROOT = 0, FIELD_CODE = 1, FIELD_VALUE = 2, FIELD_STRING = 3, FIELD_INT64 = 5 };

/* Each field is followed by its children. */
static const struct {
    const char *name, *format;
    int64_t flags, children, buffers;
} fields[] = {
    {"", "+s", 0, 2, 1},
    {"info_name", "I", 0, 0, 2},
    {"info_value", "+ud:0,1,2,3,4,5", ARROW_FLAG_NULLABLE, 6, 2},
    {"string_value", "u", ARROW_FLAG_NULLABLE, 0, 3},
    {"bool_value", "b", ARROW_FLAG_NULLABLE, 0, 2},
    {"int64_value", "l", ARROW_FLAG_NULLABLE, 0, 2},
    {"int32_bitmask", "i", ARROW_FLAG_NULLABLE, 0, 2},
    {"string_list", "+l", ARROW_FLAG_NULLABLE, 1, 2},
    {"item", "u", ARROW_FLAG_NULLABLE, 0, 3},
    {"int32_to_int32_list_map", "+m", ARROW_FLAG_NULLABLE, 1, 2},
    {"entries", "+s", 0, 2, 1},
    {"key", "i", 0, 0, 2},
    {"value", "+l", ARROW_FLAG_NULLABLE, 1, 2},
    {"item", "i", ARROW_FLAG_NULLABLE, 0, 2},
};

typedef struct {
    int64_t length;
    GString *buffers[MOST_BUFFERS];
} column;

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
static size_t export_schema(size_t field, struct ArrowSchema *node)
{
    *node = (struct ArrowSchema){.format = fields[field].format,
                                 .name = fields[field].name,
                                 .flags = fields[field].flags,
                                 .n_children = fields[field].children,
                                 .children = g_new(struct ArrowSchema *, (size_t)fields[field].children),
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
    for (int64_t n = 0; n < node->n_buffers; n++)
        g_free((void *)node->buffers[n]);
    g_free(node->children);
    g_free(node->buffers);
    node->release = NULL;
}

/* Takes the columns' buffers. */
static size_t export_array(const column *columns, size_t field, struct ArrowArray *node)
{
    *node = (struct ArrowArray){.length = columns[field].length,
                                .n_buffers = fields[field].buffers,
                                .n_children = fields[field].children,
                                .buffers = g_new0(const void *, MOST_BUFFERS),
                                .children = g_new(struct ArrowArray *, (size_t)fields[field].children),
                                .release = release_array};
    /* No value is NULL, and only a union has something other than validity first. */
    for (int64_t n = field != FIELD_VALUE; n < node->n_buffers; n++) {
        GString *buffer = columns[field].buffers[n];
        node->buffers[n] = buffer != NULL ? g_string_free(buffer, FALSE) : g_malloc0(sizeof(int64_t));
    }
    field++;
    for (int64_t n = 0; n < node->n_children; n++)
        field = export_array(columns, field, node->children[n] = g_new(struct ArrowArray, 1));
    return field;
}

static void put(column *to, size_t buffer, const void *data, size_t size)
{
    if (to->buffers[buffer] == NULL)
        to->buffers[buffer] = g_string_new(NULL);
    g_string_append_len(to->buffers[buffer], data, (gssize)size);
}

/* The caller then puts the value into that member of the union. */
static column *start_row(column *columns, uint32_t code, int8_t type, size_t member)
{
    put(&columns[FIELD_CODE], 1, &code, sizeof code);
    put(&columns[FIELD_VALUE], 0, &type, sizeof type);
    put(&columns[FIELD_VALUE], 1, &(int32_t){(int32_t)columns[member].length++}, sizeof(int32_t));
    columns[FIELD_ROOT].length = columns[FIELD_CODE].length = ++columns[FIELD_VALUE].length;
    return &columns[member];
}

static void add_row(column *columns, uint32_t code)
{
    const char *text = code == ADBC_INFO_VENDOR_NAME || code == ADBC_INFO_DRIVER_NAME ? "partread"
                       : code == ADBC_INFO_DRIVER_VERSION                             ? partread_version()
                                                                                      : NULL;

    if (code == ADBC_INFO_DRIVER_ADBC_VERSION)
        put(start_row(columns, code, TYPE_INT64, FIELD_INT64), 1, &(int64_t){ADBC_VERSION_1_1_0},
            sizeof(int64_t));
    if (text == NULL)
        return;
    column *strings = start_row(columns, code, TYPE_STRING, FIELD_STRING);
    put(strings, 2, text, strlen(text));
    put(strings, 1, &(int32_t){(int32_t)strings->buffers[2]->len}, sizeof(int32_t));
}

static int get_schema(G_GNUC_UNUSED struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    export_schema(FIELD_ROOT, out);
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    struct ArrowArray *batch = stream->private_data;

    *out = *batch;
    batch->release = NULL;
    return 0;
}

static const char *get_last_error(G_GNUC_UNUSED struct ArrowArrayStream *stream)
{
    return NULL;
}

static void release(struct ArrowArrayStream *stream)
{
    struct ArrowArray *batch = stream->private_data;

    if (batch->release != NULL)
        batch->release(batch);
    g_free(batch);
    stream->release = NULL;
}

AdbcStatusCode info_get(G_GNUC_UNUSED AdbcHandle *handle, const uint32_t *codes, size_t count,
                        struct ArrowArrayStream *out, G_GNUC_UNUSED AdbcError *error)
{
    static const uint32_t all[] = {ADBC_INFO_VENDOR_NAME, ADBC_INFO_DRIVER_NAME, ADBC_INFO_DRIVER_VERSION,
                                   ADBC_INFO_DRIVER_ADBC_VERSION};
    column columns[G_N_ELEMENTS(fields)] = {0};
    struct ArrowArray *batch = g_new(struct ArrowArray, 1);

    put(&columns[FIELD_STRING], 1, &(int32_t){0}, sizeof(int32_t));
    for (size_t n = 0; n < (codes != NULL ? count : G_N_ELEMENTS(all)); n++)
        add_row(columns, codes != NULL ? codes[n] : all[n]);
    export_array(columns, FIELD_ROOT, batch);
    *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, batch};
    return ADBC_STATUS_OK;
}
