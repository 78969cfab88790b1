/* codec.h - compress a chunk as a gzip member or a zstd frame of its own.
 *
 * Members and frames can be joined in any order, so each job compresses alone. */
#ifndef PARTREAD_FORMAT_CODEC_H
#define PARTREAD_FORMAT_CODEC_H
#include "format/format.h"

typedef struct codec codec;

/* Not for CODEC_NONE. */
codec *codec_new(codec_kind kind);
void codec_free(codec *self);

size_t codec_bound(codec *self, size_t size);
/* to has room for codec_bound. Returns the compressed size, or 0 when memory runs out. */
size_t codec_compress(codec *self, void *to, const void *from, size_t size);

#endif
