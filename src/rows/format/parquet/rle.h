/* rle.h - Parquet's mix of runs and packed bits, for levels and dictionary indexes. */
#ifndef PARTREAD_ROWS_FORMAT_PARQUET_RLE_H
#define PARTREAD_ROWS_FORMAT_PARQUET_RLE_H
#include "base/buffer.h"

/* Each value fits in that many bits, from 1 to 24. */
void rle_append(byte_buffer *to, const uint32_t *values, size_t count, unsigned bits);
void rle_append_run(byte_buffer *to, uint32_t value, size_t count, unsigned bits);

#endif
