/* column.h - one column of the row group that a job is building. Each batch becomes one page. */
#ifndef PARTREAD_ROWS_FORMAT_PARQUET_COLUMN_H
#define PARTREAD_ROWS_FORMAT_PARQUET_COLUMN_H
#include "rows/format/codec.h"
#include "rows/format/parquet/bounds.h"
#include "rows/format/parquet/dictionary.h"

enum { ENCODING_PLAIN = 0, ENCODING_RLE = 3, ENCODING_RLE_DICTIONARY = 8 };

/* What the footer says of it. Sizes include the pages' headers. */
typedef struct {
    uint64_t level_count; /* its values, NULLs and empty lists */
    uint64_t value_count;
    uint64_t size, plain_size;
    uint64_t dictionary_size; /* of its first page; 0 if it has no dictionary */
    value_bounds bounds;
} column_summary;

/* Shared by a job's columns. */
typedef struct {
    codec *compressor; /* or NULL */
    byte_buffer plain, numbers, page, packed;
} page_tools;

typedef struct {
    physical_type type;
    dictionary known;
    bool has_indexed; /* a page needs the dictionary */
    bool is_plain;    /* the dictionary has been given up */
    byte_buffer pages;
    column_summary summary;
} column_writer;

/* Both are false when memory runs out. vector is a list's or else the values' own. */
bool column_add_page(column_writer *column, const batch_vector *vector, page_tools *tools);
/* Appends the pages. The summary is then whole. */
bool column_finish(column_writer *column, page_tools *tools, byte_buffer *to);
size_t column_memory(const column_writer *column);
/* Frees its memory, and leaves it ready for a new row group. */
void column_clear(column_writer *column);

/* Memory past kept_bytes in any buffer is given back. */
void page_tools_empty(page_tools *tools, size_t kept_bytes);

#endif
