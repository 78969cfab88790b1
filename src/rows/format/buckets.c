/* buckets.c - the rows' keys as one JSON array, in the form that a program for --split custom answers in.
 *
 * Each element starts with a comma, and the output leaves out the first. */
#include "base/bytes.h"
#include "base/error.h"
#include "base/json_text.h"
#include "rows/format/writer.h"

#include <stdlib.h>

enum { CHUNK_BYTES = 256 * 1024 };

typedef struct {
    row_encoder base;
    const output_format *format;
    const batch_schema *schema;
    char *name; /* as JSON */
    byte_buffer text, key;
    uint64_t rows;
} key_encoder;

static void reset(row_encoder *base)
{
    key_encoder *self = (key_encoder *)base;

    self->text.size = self->rows = 0;
}

static bool flush(row_encoder *base)
{
    key_encoder *self = (key_encoder *)base;
    const chunk made = {self->text.data, self->text.size, self->rows};

    reset(base);
    if (self->text.has_failed || self->key.has_failed)
        return buffer_error(&base->error) == PARTREAD_OK;
    return made.rows == 0 || base->deliver(base->context, &made, made.size);
}

static bool refuse(key_encoder *self, size_t n, const char *why)
{
    error_input(&self->base.error, "a value of the key %s %s",
                self->schema->columns[self->format->key_places[n]].name, why);
    return false;
}

static bool join_key(key_encoder *self, const partread_field *fields)
{
    const char *delimiter = self->format->key_delimiter;
    const size_t count = self->format->key_count, gap = strlen(delimiter);
    byte_buffer *key = &self->key;

    key->size = 0;
    for (size_t n = 0; n < count; n++) {
        const partread_field *value = &fields[self->format->key_places[n]];
        const size_t start = key->size;
        if (value->form == PARTREAD_FIELD_NULL)
            return refuse(self, n, "is NULL, which joined text cannot show; leave such rows out");
        char *to = (char *)buffer_room(key, 2 * value->size + 2 + gap);
        if (to == NULL)
            return buffer_error(&self->base.error) == PARTREAD_OK;
        char *end = value->form == PARTREAD_FIELD_BINARY ? hex_encode(to, value->data, value->size)
                                                         : mempcpy(to, value->data, value->size);
        const char *past = mempcpy(end, delimiter, gap);
        key->size = start + (size_t)((n + 1 < count ? past : end) - to);
        /* A reader cuts at the first delimiter, which may also start within the value. */
        if (count > 1 && memmem(to, key->size - start, delimiter, gap) != (n + 1 < count ? end : NULL))
            return refuse(self, n, "holds the delimiter; choose another with --key-delimiter");
    }
    return true;
}

static int append_json(const char *text, size_t size, void *to)
{
    buffer_append(to, text, size);
    return 0;
}

static bool take_row(partread_receiver *receiver, const partread_field *fields, G_GNUC_UNUSED size_t count)
{
    key_encoder *self = (key_encoder *)receiver;
    const bool is_null =
        self->format->key_count == 1 && fields[self->format->key_places[0]].form == PARTREAD_FIELD_NULL;

    if (!is_null && !join_key(self, fields))
        return false;
    json_t *value = is_null ? json_null() : json_stringn((const char *)self->key.data, self->key.size);
    if (value == NULL)
        return refuse(self, 0, "is not UTF-8 text; leave such rows out");
    buffer_append(&self->text, ",\n{", 3);
    buffer_append(&self->text, self->name, strlen(self->name));
    buffer_append(&self->text, ": ", 2);
    json_dump_callback(value, append_json, &self->text, JSON_ENCODE_ANY);
    json_decref(value);
    buffer_append_byte(&self->text, '}');
    self->rows++;
    return self->text.size < CHUNK_BYTES || flush(&self->base);
}

static void clear(row_encoder *base)
{
    key_encoder *self = (key_encoder *)base;

    buffer_clear(&self->text);
    buffer_clear(&self->key);
    free(self->name);
}

static row_encoder *new_encoder(const output_format *format, const batch_schema *schema, chunk_fn deliver,
                                void *context)
{
    static const row_encoder_type type = {flush, reset, clear};
    g_autoptr(GString) names = g_string_new(NULL);
    key_encoder *self = g_new(key_encoder, 1);

    for (size_t n = 0; n < format->key_count; n++)
        g_string_append_printf(names, "%s%s", n > 0 ? format->key_delimiter : "",
                               schema->columns[format->key_places[n]].name);
    json_t *name = text_to_json(names->str);
    *self = (key_encoder){.base = {{.row = take_row}, &type, deliver, context},
                          .format = format,
                          .schema = schema,
                          .name = json_dumps(name, JSON_ENCODE_ANY)};
    json_decref(name);
    return &self->base;
}

static partread_status begin(const output_format *format, batch_schema *schema, byte_buffer *header,
                             partread_error *err)
{
    for (size_t n = 0; n < format->key_count; n++) {
        if (format->key_places[n] >= schema->count)
            return error_system(err, PARTREAD_CAUSE_CONFLICT, "the columns changed while they were planned");
    }
    buffer_append_byte(header, '[');
    return PARTREAD_OK;
}

static void end(G_GNUC_UNUSED const output_format *format, G_GNUC_UNUSED const batch_schema *schema,
                G_GNUC_UNUSED const file_piece *pieces, G_GNUC_UNUSED size_t count, byte_buffer *footer)
{
    buffer_append(footer, "\n]\n", 3);
}

const file_writer buckets_writer = {
    .begin = begin, .new_encoder = new_encoder, .end = end, .separator_size = 1};
