/* exchange.h - the workers that end a stage. They sort rows by route into chunks for a spill file. */
#ifndef PARTREAD_ROWS_STEPS_EXEC_EXCHANGE_H
#define PARTREAD_ROWS_STEPS_EXEC_EXCHANGE_H
#include "base/spill/spill_file.h"
#include "rows/steps/exec/worker.h"

/* Says where rows go. */
typedef struct partitioner partitioner;
struct partitioner {
    /* Fills a number under count for each row. */
    bool (*deal)(partitioner *self, const row_batch *rows, uint32_t *answers);
    /* Optional. Frees what it holds. */
    void (*clear)(partitioner *self);
    uint32_t count;
};

typedef struct {
    chunk_fn deliver;
    void *context;
} chunk_outlet;

/* exchange.c */
/* Takes the partitioner; with none, all rows go to that route. places is as for row_bytes_append. */
worker *exchange_new(lane *home, partitioner *rule, uint32_t route, const GArray *places, chunk_outlet to);
/* Pushes the rows of a route to a worker. */
bool exchange_read(const spill_file *rows, uint32_t route, size_t width, worker *to);

/* partitioners.c. number is the lane's, and bounds are range_bounds' for a range. */
partitioner *partitioner_of_step(lane *home, const step *s, uint32_t number, const GPtrArray *bounds);
/* By a hash of each row's first value. Each seed deals differently. */
partitioner *partitioner_of_groups(uint32_t count, uint64_t seed);

/* range.c */
enum { SAMPLE_ROUTE = 0, FIRST_HELD_ROUTE = 1 };
/* Passes rows on, and at the end sends a sample of their keys to SAMPLE_ROUTE. */
worker *sampler_new(lane *home, const work_item *work, uint32_t number, chunk_outlet to, worker *next);
/* An array of GByteArray: each partition's highest sort key, but for the last. NULL after a fault. */
GPtrArray *range_bounds(lane *home, const spill_file *rows, uint32_t partitions);

#endif
