/* queue.h - a sink that holds a few batches until a caller takes them.
 *
 * Jobs wait while it is full, so a slow caller slows the server. A batch that has entered is never taken
 * back: from then on its slice cannot be read again, nor the run start again. */
#ifndef PARTREAD_SINK_ARROW_QUEUE_H
#define PARTREAD_SINK_ARROW_QUEUE_H
#include "base/options/spec.h"
#include "base/row/sink.h"
#include "include/partread.h"

typedef struct batch_queue batch_queue;

/* The spec must outlive it. With chooses_numbers, see numbers.h. */
batch_queue *queue_new(const type_spec *spec, bool chooses_numbers);
void queue_free(batch_queue *queue);

/* For the run. It has nothing to commit. */
row_sink *queue_sink(batch_queue *queue);
/* The run is over, and this is how it went. */
void queue_end(batch_queue *queue, const partread_error *outcome);

/* For the caller, one thread at a time. Each waits until it has an answer. A warning is released with g_free.
 */
partread_status queue_await_schema(batch_queue *queue, char **warning, partread_error *err);
/* Only after queue_await_schema has succeeded. */
void queue_schema(const batch_queue *queue, struct ArrowSchema *out);
/* After the last batch of a run that succeeded, *out has no release. */
partread_status queue_take(batch_queue *queue, struct ArrowArray *out, partread_error *err);

#endif
