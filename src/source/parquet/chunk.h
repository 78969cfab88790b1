/* chunk.h - one column chunk, page by page, as levels and exact text. */
#ifndef PARTREAD_SOURCE_PARQUET_CHUNK_H
#define PARTREAD_SOURCE_PARQUET_CHUNK_H
#include "source/files/runs.h"
#include "source/parquet/decoding.h"

/* A file's bytes. */
typedef struct parquet_input parquet_input;
struct parquet_input {
    partread_status (*read)(const parquet_input *self, void *to, size_t size, uint64_t offset,
                            partread_error *err);
    uint64_t size;
};

/* seam.c. Refuses files that were joined end to end, as by cat. The last one's footer would pass for that of
 * the first, whose data it takes to end there. The seam is their closing and opening marks. */
partread_status input_check_seam(const parquet_input *input, const char *seam, uint64_t data_end,
                                 uint64_t footer, partread_error *err);

/* chunk.c */
/* All zeros is one that can be started. */
typedef struct {
    const parquet_input *input;
    const schema_node *leaf;
    field_giving gives; /* set before it starts */
    column_chunk chunk; /* with what is left of it */
    byte_buffer window; /* the file's bytes from window_start on */
    uint64_t window_start;
    byte_buffer page, dictionary_page;
    arena texts, dictionary_texts;
    const partread_field *dictionary;
    uint64_t dictionary_count;
    uint64_t page_left;
    run_decoder repetitions, definitions, indexes;
    value_decoder values;
    bool uses_dictionary;

    /* The block that was taken last. It is good until the next call. Levels that the leaf lacks stay 0. */
    uint32_t repeated[BLOCK_VALUES], defined[BLOCK_VALUES];
    partread_field fields[BLOCK_VALUES];
    size_t count, at;
} chunk_reader;

void chunk_start(chunk_reader *self, const parquet_input *input, const schema_node *leaf,
                 const column_chunk *chunk);
void chunk_clear(chunk_reader *self);
/* Lowers *count to the values that one block can have. It is 0 at the chunk's end. */
partread_status chunk_prepare(chunk_reader *self, size_t *count, partread_error *err);
partread_status chunk_take(chunk_reader *self, size_t count, partread_error *err);

/* nested.c: appends the next row's value of a column that has parts. readers has one for each of its leaves.
 */
partread_status nested_take(const schema_node *column, chunk_reader *readers, byte_buffer *to, bool *is_null,
                            partread_error *err);

#endif
