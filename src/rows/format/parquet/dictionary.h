/* dictionary.h - the distinct values of one column in one row group. All zeros is an empty one. */
#ifndef PARTREAD_ROWS_FORMAT_PARQUET_DICTIONARY_H
#define PARTREAD_ROWS_FORMAT_PARQUET_DICTIONARY_H
#include "rows/format/parquet/plain.h"

typedef struct {
    byte_buffer values; /* plain, in the order of their indexes */
    size_t count;
    byte_buffer entries;
    uint32_t *slots; /* an index + 1, or 0 */
    unsigned slot_bits;
    size_t seen_count, seen_bytes; /* of all that it has indexed */
} dictionary;

/* Gives each value its index. False if the dictionary would grow too large, or has not paid its way:
 * it then has its earlier values, and takes no more. */
bool dictionary_index(dictionary *known, size_t width, const plain_values *values, uint32_t *indexes);
unsigned dictionary_index_bits(const dictionary *known);
size_t dictionary_memory(const dictionary *known);
void dictionary_clear(dictionary *known);

#endif
