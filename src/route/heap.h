/* heap.h - rows that wait on disk until all have come, to be read back one route at a time.
 *
 * Each route's pieces are chained in an index file, so memory does not grow with the rows. Any thread
 * may add or retract, one at a time for each slice. After heap_seal, any thread may read. */
#ifndef PARTREAD_ROUTE_HEAP_H
#define PARTREAD_ROUTE_HEAP_H
#include "base/request.h"
#include "result/chunk.h"

/* A chunk for the heap is the rows, then one of these for each route in them, then their count in 64 bits. */
typedef struct {
    uint64_t size;
    uint32_t route;
    uint32_t rows;
} heap_piece;

typedef struct heap heap;

/* Without keeps_rows it only counts them. */
partread_status heap_new(const partread_request *request, bool keeps_rows, heap **out, partread_error *err);
void heap_free(heap *rows);

partread_status heap_add(heap *rows, uint32_t slice, const chunk *sorted, partread_error *err);
void heap_retract(heap *rows, uint32_t slice);
/* Keeps these slices, in this order. */
void heap_seal(heap *rows, const output_slice *slices, size_t count);

partread_status heap_count(const heap *rows, uint32_t route, uint64_t *count, partread_error *err);
/* Hands over the route's rows in their order, a megabyte or so at a time. */
typedef partread_status (*heap_reader)(void *context, const chunk *rows, partread_error *err);
partread_status heap_read(const heap *rows, uint32_t route, heap_reader take, void *context,
                          partread_error *err);

#endif
