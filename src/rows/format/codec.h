/* codec.h - compress a chunk as a gzip member, a zstd frame or a snappy block of its own.
 *
 * Members and frames can be joined in any order, so each job compresses alone. */
#ifndef PARTREAD_ROWS_FORMAT_CODEC_H
#define PARTREAD_ROWS_FORMAT_CODEC_H
#include "base/buffer.h"
#include "rows/format/format.h"

typedef struct codec codec;

/* NULL for CODEC_NONE. */
codec *codec_new(codec_kind kind);
void codec_free(codec *self);

/* Appends to the buffer, which fails when memory runs out. */
void codec_compress(codec *self, const void *from, size_t size, byte_buffer *to);

#endif
