/* writer.h - what each file format does: a file is a header, chunks in any order, and a footer. */
#ifndef PARTREAD_ROWS_FORMAT_WRITER_H
#define PARTREAD_ROWS_FORMAT_WRITER_H
#include "base/buffer.h"
#include "base/row/schema.h"
#include "base/row/sink.h"
#include "rows/format/format.h"

/* What a footer needs to know of a chunk. */
typedef struct {
    uint64_t start; /* in the file */
    size_t size;    /* how many of the chunk's bytes, from its first, go into the file */
    uint64_t rows;
    const void *note;
    size_t note_size;
} file_piece;

struct file_writer {
    /* Refuses columns that the format cannot hold, or changes their types, and appends the header. */
    partread_status (*begin)(const output_format *format, batch_schema *schema, byte_buffer *header,
                             partread_error *err);
    row_encoder *(*new_encoder)(const output_format *format, const batch_schema *schema, chunk_fn deliver,
                                void *context);
    /* Optional, for a footer that lists the chunks. The note points into the chunk. */
    file_piece (*piece_of)(const chunk *rows);
    /* Optional. The pieces are in the file's order. */
    void (*end)(const output_format *format, const batch_schema *schema, const file_piece *pieces,
                size_t count, byte_buffer *footer);
    /* Each chunk starts with this many bytes that the first in a file must not have. */
    size_t separator_size;
};

extern const file_writer csv_writer, jsonl_writer, arrow_file_writer, arrow_stream_writer, parquet_writer,
    buckets_writer;

#endif
