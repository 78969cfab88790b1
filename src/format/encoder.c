/* encoder.c - gather one job's rows into chunks. */
#include "format/encoder.h"

#include "base/error.h"
#include "format/codec.h"
#include "format/csv.h"

#include <string.h>

enum {
    CHUNK_BYTES = 256 * 1024, /* few system calls, and still within the processor's cache */
    USUAL_CAPACITY = 2 * CHUNK_BYTES,
    KEPT_CAPACITY = 8 * CHUNK_BYTES, /* a buffer that grew past this is given back */
    PASS_THROUGH_BYTES = 32 * 1024   /* a driver's block of this size is a chunk as it stands */
};

typedef struct {
    char *data;
    size_t capacity;
} buffer;

struct encoder {
    partread_receiver receiver; /* first, so that its address is the encoder's */
    csv_style style;
    buffer plain;
    size_t size; /* of the rows held in plain */
    uint64_t rows;
    codec *compressor;
    buffer packed;
    chunk_fn deliver;
    void *context;
    partread_error error;
};

static bool fail(encoder *enc, size_t size)
{
    error_system(&enc->error, PARTREAD_CAUSE_OTHER,
                 "out of memory for %zu bytes of output; free some, or use fewer --jobs", size);
    return false;
}

/* Drops the contents if it has to grow. */
static bool reserve(encoder *enc, buffer *room, size_t size)
{
    if (room->data != NULL && size <= room->capacity)
        return true;
    size = MAX(size, USUAL_CAPACITY);
    g_free(room->data);
    room->data = g_try_malloc(size);
    room->capacity = room->data != NULL ? size : 0;
    return room->data != NULL || fail(enc, size);
}

static void shrink(buffer *room)
{
    if (room->capacity > KEPT_CAPACITY) {
        g_free(room->data);
        *room = (buffer){0};
    }
}

static bool emit(encoder *enc, const char *lines, size_t size, uint64_t rows)
{
    chunk made = {lines, size, rows};

    if (enc->compressor != NULL) {
        if (!reserve(enc, &enc->packed, codec_bound(enc->compressor, size)))
            return false;
        made.data = enc->packed.data;
        made.size = codec_compress(enc->compressor, enc->packed.data, lines, size);
        if (made.size == 0)
            return fail(enc, size);
    }
    const bool goes_on = enc->deliver(enc->context, &made, size);
    shrink(&enc->packed);
    return goes_on;
}

static void drop_rows(encoder *enc)
{
    enc->size = 0;
    enc->rows = 0;
    shrink(&enc->plain);
}

bool encoder_flush(encoder *enc)
{
    const bool goes_on = enc->error.status == PARTREAD_OK &&
                         (enc->size == 0 || emit(enc, enc->plain.data, enc->size, enc->rows));
    drop_rows(enc);
    return goes_on;
}

static inline bool make_room(encoder *enc, size_t size)
{
    return G_LIKELY(size <= enc->plain.capacity - enc->size) ||
           (encoder_flush(enc) && reserve(enc, &enc->plain, size));
}

static bool take_row(partread_receiver *self, const partread_field *fields, size_t count)
{
    encoder *enc = (encoder *)self;

    if (!make_room(enc, csv_row_bound(&enc->style, fields, count)))
        return false;
    const char *end = csv_put_row(&enc->style, enc->plain.data + enc->size, fields, count);
    enc->size = (size_t)(end - enc->plain.data);
    enc->rows++;
    return enc->size < CHUNK_BYTES || encoder_flush(enc);
}

static bool take_lines(partread_receiver *self, const char *lines, size_t size, uint64_t rows)
{
    encoder *enc = (encoder *)self;

    if (size == 0)
        return true;
    if (size >= PASS_THROUGH_BYTES)
        return encoder_flush(enc) && emit(enc, lines, size, rows);
    if (!make_room(enc, size))
        return false;
    memcpy(enc->plain.data + enc->size, lines, size);
    enc->size += size;
    enc->rows += rows;
    return enc->size < CHUNK_BYTES || encoder_flush(enc);
}

encoder *encoder_for_format(const output_format *format, chunk_fn deliver, void *context)
{
    encoder *enc = g_new0(encoder, 1);

    enc->receiver = (partread_receiver){
        .row = take_row,
        .csv = format->for_spreadsheet ? NULL : take_lines,
        .csv_delimiter = format->delimiter,
        .csv_null = format->null_text,
    };
    enc->style = csv_style_of(format);
    enc->compressor = format->codec != CODEC_NONE ? codec_new(format->codec) : NULL;
    enc->deliver = deliver;
    enc->context = context;
    return enc;
}

partread_receiver *encoder_receiver(encoder *enc)
{
    return &enc->receiver;
}

const partread_error *encoder_error(const encoder *enc)
{
    return enc->error.status != PARTREAD_OK ? &enc->error : NULL;
}

void encoder_reset(encoder *enc)
{
    drop_rows(enc);
    enc->error.status = PARTREAD_OK;
}

void encoder_free(encoder *enc)
{
    if (enc == NULL)
        return;
    codec_free(enc->compressor);
    g_free(enc->plain.data);
    g_free(enc->packed.data);
    g_free(enc);
}

static bool append_chunk(void *context, const chunk *made, G_GNUC_UNUSED size_t plain_size)
{
    g_string_append_len(context, made->data, (gssize)made->size);
    return true;
}

partread_status encoder_make_header(const output_format *format, const char *const *names, size_t count,
                                    GString *header, partread_error *err)
{
    g_autofree partread_field *fields = g_new(partread_field, count + 1);
    for (size_t n = 0; n < count; n++)
        fields[n] = (partread_field){names[n], strlen(names[n]), PARTREAD_FIELD_TEXT};

    encoder *enc = encoder_for_format(format, append_chunk, g_string_truncate(header, 0));
    const char *bom = format->for_spreadsheet ? "\xEF\xBB\xBF" : "";
    g_autofree char *text = g_malloc(strlen(bom) + csv_row_bound(&enc->style, fields, count));
    char *end = g_stpcpy(text, bom);
    if (format->has_header)
        end = csv_put_row(&enc->style, end, fields, count);

    const bool is_made = emit(enc, text, (size_t)(end - text), 0);
    if (!is_made)
        *err = enc->error;
    encoder_free(enc);
    return is_made ? PARTREAD_OK : err->status;
}
