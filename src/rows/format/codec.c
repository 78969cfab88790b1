#include "rows/format/codec.h"

#define ZLIB_CONST
#include <limits.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

/* The fastest levels, since the jobs often share their cores with the server. */
enum { GZIP_LEVEL = 1, GZIP_WINDOW = MAX_WBITS + 16, GZIP_MEMORY = 8, ZSTD_LEVEL = 1 };

struct codec {
    codec_kind kind;
    bool is_ready;
    z_stream gzip;
    ZSTD_CCtx *zstd;
};

codec *codec_new(codec_kind kind)
{
    if (kind == CODEC_NONE)
        return NULL;
    codec *self = g_new0(codec, 1);

    self->kind = kind;
    self->is_ready = true;
    if (kind == CODEC_GZIP) {
        self->is_ready = deflateInit2(&self->gzip, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY,
                                      Z_DEFAULT_STRATEGY) == Z_OK;
    } else if (kind == CODEC_ZSTD) {
        self->zstd = ZSTD_createCCtx();
        self->is_ready =
            self->zstd != NULL &&
            !ZSTD_isError(ZSTD_CCtx_setParameter(self->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL)) &&
            !ZSTD_isError(ZSTD_CCtx_setParameter(self->zstd, ZSTD_c_checksumFlag, 1));
    }
    return self;
}

void codec_free(codec *self)
{
    if (self == NULL)
        return;
    if (self->kind == CODEC_GZIP)
        deflateEnd(&self->gzip);
    ZSTD_freeCCtx(self->zstd);
    g_free(self);
}

static size_t compress_gzip(z_stream *stream, uint8_t *to, size_t room, const uint8_t *from, size_t size)
{
    int result = Z_OK;

    stream->next_in = from;
    stream->next_out = to;
    /* zlib counts in 32 bits, and one row can be larger. */
    while (result == Z_OK) {
        const size_t left = size - stream->total_in;
        stream->avail_in = (uInt)MIN(left, UINT_MAX);
        stream->avail_out = (uInt)MIN(room - stream->total_out, UINT_MAX);
        result = deflate(stream, left == stream->avail_in ? Z_FINISH : Z_NO_FLUSH);
    }
    const size_t written = result == Z_STREAM_END ? stream->total_out : 0;
    deflateReset(stream);
    return written;
}

/* Returns the compressed size, or 0. */
static size_t compress_into(codec *self, uint8_t *to, size_t room, const void *from, size_t size)
{
    if (self->kind == CODEC_GZIP)
        return compress_gzip(&self->gzip, to, room, from, size);
    if (self->kind == CODEC_SNAPPY)
        return snappy_compress(from, size, (char *)to, &room) == SNAPPY_OK ? room : 0;
    const size_t written = ZSTD_compress2(self->zstd, to, room, from, size);
    return ZSTD_isError(written) ? 0 : written;
}

void codec_compress(codec *self, const void *from, size_t size, byte_buffer *to)
{
    const size_t room = self->kind == CODEC_GZIP     ? deflateBound(&self->gzip, size)
                        : self->kind == CODEC_SNAPPY ? snappy_max_compressed_length(size)
                                                     : ZSTD_compressBound(size);
    uint8_t *start = self->is_ready ? buffer_room(to, room) : NULL;
    const size_t written = start != NULL ? compress_into(self, start, room, size > 0 ? from : "", size) : 0;

    to->size += written;
    to->has_failed = to->has_failed || written == 0;
}
