/* stage.h - a run of work that needs no exchange. The first stage runs in the jobs, a lane for each slice;
 * each later one reads the spill file that the one before has filled, on a pool of threads. */
#ifndef PARTREAD_ROWS_STEPS_EXEC_STAGE_H
#define PARTREAD_ROWS_STEPS_EXEC_STAGE_H
#include "base/row/sink.h"
#include "rows/steps/exec/exchange.h"

typedef struct {
    const work_item *work;
    size_t count;
    lane model;              /* of each of its lanes */
    const GPtrArray *bounds; /* for an exchange by range */
    row_sink *sink;          /* gets the rows of the last stage */
} stage;

/* stage.c */
/* The stage that starts with the plan's work of that index, for as many threads. */
stage stage_at(const physical_plan *plan, size_t first, const lane *model, uint32_t threads, row_sink *sink);
/* The work that ends it, or NULL for the last stage. */
const work_item *stage_end(const stage *s);
/* The workers for the work from first up to end, before next. */
worker *stage_workers(const stage *s, lane *home, size_t first, size_t end, worker *next);
/* What follows those in the lane of that number: the stage's end, or else the sink's encoder. */
worker *stage_outlet(const stage *s, lane *home, uint32_t number, chunk_outlet to, row_encoder *out);

/* entry.c: a job's encoder for the first stage, which must outlive it. */
row_encoder *entry_new(const stage *s, size_t width, chunk_fn deliver, void *context);

/* pool.c */
typedef struct {
    const spill_file *rows;
    const GArray *routes; /* of uint32_t: one for each lane */
    size_t width;
} stage_input;

typedef struct {
    spill_file *rows; /* for the next stage, or NULL */
    uint32_t lanes;
    uint64_t written; /* rows that the sink has got */
    row_fault fault;
} stage_outcome;

/* The caller sets out->rows. A lane that fails sets *is_stopping. False with no fault means cancelled. */
bool pool_run(const stage *s, stage_input input, uint32_t threads, atomic_bool *is_stopping,
              stage_outcome *out);

#endif
