/* chunk.h - whole rows on their way from a job to the sink, in the sink's own form. */
#ifndef PARTREAD_BASE_ROW_CHUNK_H
#define PARTREAD_BASE_ROW_CHUNK_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Encoded, and compressed if the output is. */
typedef struct {
    const void *data;
    size_t size;
    uint64_t rows;
} chunk;

/* Takes a chunk that is valid during the call only; plain_size is its size before compression.
 * False stops the statement. */
typedef bool (*chunk_fn)(void *context, const chunk *rows, size_t plain_size);

typedef struct {
    uint32_t id;
    uint32_t number;  /* in a folder, the N of part-N */
    const char *name; /* in place of part-N, or NULL */
} output_slice;

#endif
