/* arrow.c - Arrow's IPC stream, and its file, which is that stream between a mark and an index.
 *
 * Each chunk is one record batch. The tables and their fields are those of the specification's
 * Schema.fbs, Message.fbs and File.fbs. */
#include "base/bytes.h"
#include "base/row/builder.h"
#include "rows/format/arrow_message.h"
#include "rows/format/writer.h"

#define FILE_MARK "ARROW1"
#define MESSAGE_MARK UINT32_MAX

enum { METADATA_V5 = 4, MESSAGE_PREFIX = 8 };
enum {
    PRECISION_SINGLE = 1,
    PRECISION_DOUBLE = 2,
    UNIT_DAY = 0,
    UNIT_MICROSECOND = 2,
    UNIT_NANOSECOND = 3,
    UNIT_MONTH_DAY_NANO = 2
};

static type_table table_for(const partread_type *type)
{
    const partread_type_id id = type->id;
    const flat_field bits = FLAT_SCALAR(int32_t, 8 * batch_value_width(type));
    const flat_field unit = FLAT_SCALAR(int16_t, type_has_nanos(type) ? UNIT_NANOSECOND : UNIT_MICROSECOND);

    if (type->is_array)
        return (type_table){.tag = TYPE_LIST};
    if (id >= PARTREAD_TYPE_INT8 && id <= PARTREAD_TYPE_UINT64)
        return (type_table){TYPE_INT, {bits, FLAT_SCALAR(uint8_t, id <= PARTREAD_TYPE_INT64)}};
    switch (id) {
    case PARTREAD_TYPE_BOOLEAN:
        return (type_table){.tag = TYPE_BOOL};
    case PARTREAD_TYPE_FLOAT32:
        return (type_table){TYPE_FLOATING_POINT, {FLAT_SCALAR(int16_t, PRECISION_SINGLE)}};
    case PARTREAD_TYPE_FLOAT64:
        return (type_table){TYPE_FLOATING_POINT, {FLAT_SCALAR(int16_t, PRECISION_DOUBLE)}};
    case PARTREAD_TYPE_DECIMAL:
        return (type_table){TYPE_DECIMAL,
                            {FLAT_SCALAR(int32_t, type->precision), FLAT_SCALAR(int32_t, type->scale), bits}};
    case PARTREAD_TYPE_BINARY:
        return (type_table){.tag = TYPE_BINARY};
    case PARTREAD_TYPE_DATE:
        return (type_table){TYPE_DATE, {FLAT_SCALAR(int16_t, UNIT_DAY)}};
    case PARTREAD_TYPE_TIME:
        return (type_table){TYPE_TIME, {unit, bits}};
    case PARTREAD_TYPE_TIMESTAMP:
        return (type_table){TYPE_TIMESTAMP, {unit}};
    case PARTREAD_TYPE_INSTANT:
        return (type_table){TYPE_TIMESTAMP, {unit, FLAT_REFERENCE}};
    case PARTREAD_TYPE_INTERVAL:
        return (type_table){TYPE_INTERVAL, {FLAT_SCALAR(int16_t, UNIT_MONTH_DAY_NANO)}};
    case PARTREAD_TYPE_UUID:
        return (type_table){TYPE_FIXED_SIZE_BINARY, {FLAT_SCALAR(int32_t, batch_value_width(type))}};
    default:
        return (type_table){.tag = TYPE_UTF8};
    }
}

static void put_pair(byte_buffer *to, size_t link, const char *key, const char *value)
{
    flat_field pair[] = {FLAT_REFERENCE, FLAT_REFERENCE};

    flat_table(to, link, pair, G_N_ELEMENTS(pair));
    flat_string(to, pair[0].link, key);
    flat_string(to, pair[1].link, value);
}

/* An instant is the same in every zone. */
size_t arrow_put_field(byte_buffer *to, size_t link, const char *name, type_table type, bool is_nullable,
                       const char *extension, size_t children)
{
    enum { NAME, NULLABLE, TYPE_TAG, TYPE, DICTIONARY, CHILDREN, METADATA, TIME_ZONE = 1 };
    flat_field field[] = {[NAME] = FLAT_REFERENCE,
                          [NULLABLE] = FLAT_SCALAR(uint8_t, is_nullable),
                          [TYPE_TAG] = FLAT_SCALAR(uint8_t, type.tag),
                          [TYPE] = FLAT_REFERENCE,
                          [CHILDREN] = FLAT_REFERENCE,
                          [METADATA] = extension != NULL ? FLAT_REFERENCE : (flat_field){0}};

    flat_table(to, link, field, G_N_ELEMENTS(field));
    flat_string(to, field[NAME].link, name);
    flat_table(to, field[TYPE].link, type.fields, G_N_ELEMENTS(type.fields));
    if (type.tag == TYPE_TIMESTAMP && type.fields[TIME_ZONE].size > 0)
        flat_string(to, type.fields[TIME_ZONE].link, "UTC");
    const size_t child = flat_table_vector(to, field[CHILDREN].link, children);
    if (extension != NULL) {
        const size_t pairs = flat_table_vector(to, field[METADATA].link, 2);
        put_pair(to, pairs, EXTENSION_NAME_KEY, extension);
        put_pair(to, pairs + sizeof(uint32_t), EXTENSION_METADATA_KEY, "");
    }
    return child;
}

static void put_field(byte_buffer *to, size_t link, const char *name, partread_type type)
{
    const size_t child = arrow_put_field(to, link, name, table_for(&type), true,
                                         type.is_array ? NULL : batch_extension_name(type.id), type.is_array);

    if (type.is_array) {
        type.is_array = false;
        put_field(to, child, LIST_ITEM_NAME, type);
    }
}

size_t arrow_put_schema(byte_buffer *to, size_t link, size_t count)
{
    enum { ENDIANNESS, FIELDS };
    flat_field table[] = {[FIELDS] = FLAT_REFERENCE};

    flat_table(to, link, table, G_N_ELEMENTS(table));
    return flat_table_vector(to, table[FIELDS].link, count);
}

static void put_schema(byte_buffer *to, size_t link, const batch_schema *schema)
{
    link = arrow_put_schema(to, link, schema->count);
    for (size_t n = 0; n < schema->count; n++)
        put_field(to, link + n * sizeof(uint32_t), schema->columns[n].name, schema->columns[n].type);
}

size_t arrow_start_message(byte_buffer *to, uint8_t kind, size_t body_size)
{
    enum { HEADER = 2 };
    flat_field message[] = {FLAT_SCALAR(int16_t, METADATA_V5), FLAT_SCALAR(uint8_t, kind), FLAT_REFERENCE,
                            FLAT_SCALAR(int64_t, body_size)};

    buffer_append_number(to, MESSAGE_MARK, MESSAGE_PREFIX);
    flat_table(to, flat_start(to), message, G_N_ELEMENTS(message));
    return message[HEADER].link;
}

/* The padding lets a reader that maps the file use each buffer where it lies. */
void arrow_end_message(byte_buffer *to, size_t start)
{
    buffer_align(to, BATCH_ALIGNMENT);
    buffer_patch(to, start + sizeof(uint32_t), to->size - start - MESSAGE_PREFIX, sizeof(uint32_t));
}

void arrow_end_stream(byte_buffer *to)
{
    buffer_append_number(to, MESSAGE_MARK, MESSAGE_PREFIX);
}

static void put_record_batch(const batch *rows, byte_buffer *to)
{
    enum { LENGTH, NODES, BUFFERS };
    flat_field table[] = {FLAT_SCALAR(int64_t, rows->rows), FLAT_REFERENCE, FLAT_REFERENCE};
    vector_buffer buffers[VECTOR_MOST_BUFFERS];
    size_t buffer_count = 0, offset = 0;

    flat_table(to, arrow_start_message(to, HEADER_RECORD_BATCH, batch_size(rows)), table,
               G_N_ELEMENTS(table));
    flat_struct_vector(to, table[NODES].link, rows->vector_count);
    for (size_t n = 0; n < rows->vector_count; n++) {
        buffer_append_number(to, rows->vectors[n].length, sizeof(int64_t));
        buffer_append_number(to, rows->vectors[n].null_count, sizeof(int64_t));
        buffer_count += vector_buffers(&rows->vectors[n], buffers);
    }
    flat_struct_vector(to, table[BUFFERS].link, buffer_count);
    for (size_t n = 0; n < rows->vector_count; n++) {
        const size_t count = vector_buffers(&rows->vectors[n], buffers);
        for (size_t i = 0; i < count; offset += batch_padded(buffers[i++].size)) {
            buffer_append_number(to, offset, sizeof(int64_t));
            buffer_append_number(to, buffers[i].size, sizeof(int64_t));
        }
    }
    arrow_end_message(to, 0);
}

static row_encoder *new_encoder(G_GNUC_UNUSED const output_format *format, const batch_schema *schema,
                                chunk_fn deliver, void *context)
{
    return batch_packer_new(schema, put_record_batch, deliver, context);
}

static partread_status begin_stream(G_GNUC_UNUSED const output_format *format, batch_schema *schema,
                                    byte_buffer *header, G_GNUC_UNUSED partread_error *err)
{
    const size_t start = header->size;

    put_schema(header, arrow_start_message(header, HEADER_SCHEMA, 0), schema);
    arrow_end_message(header, start);
    return PARTREAD_OK;
}

static void end_stream(G_GNUC_UNUSED const output_format *format, G_GNUC_UNUSED const batch_schema *schema,
                       G_GNUC_UNUSED const file_piece *pieces, G_GNUC_UNUSED size_t count,
                       byte_buffer *footer)
{
    arrow_end_stream(footer);
}

static partread_status begin_file(const output_format *format, batch_schema *schema, byte_buffer *header,
                                  partread_error *err)
{
    buffer_append(header, FILE_MARK, strlen(FILE_MARK));
    buffer_align(header, MESSAGE_PREFIX);
    return begin_stream(format, schema, header, err);
}

/* The note is the message's prefix, which has the size of its metadata. */
static file_piece piece_of(const chunk *rows)
{
    return (file_piece){
        .size = rows->size, .rows = rows->rows, .note = rows->data, .note_size = MESSAGE_PREFIX};
}

static void end_file(const output_format *format, const batch_schema *schema, const file_piece *pieces,
                     size_t count, byte_buffer *footer)
{
    enum { SCHEMA = 1, DICTIONARIES, RECORD_BATCHES };
    flat_field table[] = {FLAT_SCALAR(int16_t, METADATA_V5), FLAT_REFERENCE, FLAT_REFERENCE, FLAT_REFERENCE};

    end_stream(format, schema, pieces, count, footer);
    const size_t start = flat_start(footer);
    flat_table(footer, start, table, G_N_ELEMENTS(table));
    put_schema(footer, table[SCHEMA].link, schema);
    flat_struct_vector(footer, table[DICTIONARIES].link, 0);
    flat_struct_vector(footer, table[RECORD_BATCHES].link, count);
    for (size_t n = 0; n < count; n++) {
        const size_t metadata = MESSAGE_PREFIX + load_le32((const uint32_t *)pieces[n].note + 1);
        buffer_append_number(footer, pieces[n].start, sizeof(int64_t));
        buffer_append_number(footer, metadata, sizeof(int64_t));
        buffer_append_number(footer, pieces[n].size - metadata, sizeof(int64_t));
    }
    buffer_append_number(footer, footer->size - start, sizeof(int32_t));
    buffer_append(footer, FILE_MARK, strlen(FILE_MARK));
}

const file_writer arrow_stream_writer = {
    .begin = begin_stream, .new_encoder = new_encoder, .end = end_stream};
const file_writer arrow_file_writer = {
    .begin = begin_file, .new_encoder = new_encoder, .piece_of = piece_of, .end = end_file};
