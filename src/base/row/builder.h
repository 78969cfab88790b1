/* builder.h - one job's encoder that gathers a driver's rows into batches. */
#ifndef PARTREAD_BASE_ROW_BUILDER_H
#define PARTREAD_BASE_ROW_BUILDER_H
#include "base/row/batch.h"
#include "base/row/sink.h"

/* What becomes of the batches. A call that returns false stops the statement, and fills err if the
 * failure is its own. */
typedef struct batch_consumer batch_consumer;
struct batch_consumer {
    /* The batch has rows, and is valid during the call only. */
    bool (*take)(batch_consumer *self, const batch *rows, partread_error *err);
    /* Both optional, and as for an encoder. */
    bool (*flush)(batch_consumer *self, partread_error *err);
    void (*reset)(batch_consumer *self);
    void (*free)(batch_consumer *self);
};

/* Makes batches of about that many bytes. It owns the consumer, and the schema must outlive it. */
row_encoder *batch_builder_new(const batch_schema *schema, size_t batch_bytes, batch_consumer *consumer);

/* A builder that delivers each batch as one chunk: what describe appends, and then the body. */
row_encoder *batch_packer_new(const batch_schema *schema,
                              void (*describe)(const batch *rows, byte_buffer *to), chunk_fn deliver,
                              void *context);

#endif
