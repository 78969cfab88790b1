/* spill_file.h - rows that wait on disk until all have come, to be read back one route at a time.
 *
 * Each route's pieces are chained in an index file, so memory does not grow with the rows. Any thread
 * may add or retract, one at a time for each slice. After spill_seal, any thread may read. */
#ifndef PARTREAD_BASE_SPILL_SPILL_FILE_H
#define PARTREAD_BASE_SPILL_SPILL_FILE_H
#include "base/buffer.h"
#include "base/options/spec.h"
#include "base/row/chunk.h"

/* A chunk for the spill file is the rows, then one of these for each route in them, then their count in 64
 * bits. */
typedef struct {
    uint64_t size;
    uint32_t route;
    uint32_t rows;
} spill_piece;

typedef struct {
    uint64_t size;
    uint32_t route;
} spill_row;

/* Makes such a chunk of a buffer that holds this many rows of one route. */
void spill_end_chunk(byte_buffer *rows, uint32_t route, uint32_t count);
/* Fills an empty buffer with one, from rows that lie end to end. Each route's rows keep their order. */
void spill_sort_chunk(const void *data, const spill_row *rows, size_t count, uint32_t routes,
                      byte_buffer *to);

typedef struct spill_file spill_file;
typedef struct spill_pool spill_pool;

/* The spill files whose resources have it share two descriptors. Release it with g_free, after them. */
spill_pool *spill_pool_new(void);

/* Without keeps_rows it only counts them. */
partread_status spill_new(const resource_spec *resources, bool keeps_rows, spill_file **out,
                          partread_error *err);
void spill_free(spill_file *rows);

partread_status spill_add(spill_file *rows, uint32_t slice, const chunk *sorted, partread_error *err);
void spill_retract(spill_file *rows, uint32_t slice);
/* Keeps these slices, in this order. */
void spill_seal(spill_file *rows, const output_slice *slices, size_t count);

partread_status spill_count(const spill_file *rows, uint32_t route, uint64_t *count, partread_error *err);
/* Hands over the route's rows in their order, a megabyte or so at a time. */
typedef partread_status (*spill_reader)(void *context, const chunk *rows, partread_error *err);
partread_status spill_read(const spill_file *rows, uint32_t route, spill_reader take, void *context,
                           partread_error *err);

#endif
