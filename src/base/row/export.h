/* export.h - give batches to a caller through Arrow's C data interface.
 *
 * A job's encoder delivers each batch as a chunk of plain bytes, which can wait in a spool or a queue.
 * What is exported owns its memory, outlives the schema, and may be released on any thread. */
#ifndef PARTREAD_BASE_ROW_EXPORT_H
#define PARTREAD_BASE_ROW_EXPORT_H
#include "base/row/schema.h"
#include "base/row/sink.h"
#include "include/partread_arrow.h"

/* Each chunk is one batch of about a megabyte. The schema must outlive the encoder. */
row_encoder *batch_encoder_new(const batch_schema *schema, chunk_fn deliver, void *context);

/* A struct with one field for each column. */
void batch_export_schema(const batch_schema *schema, struct ArrowSchema *out);

/* Such a chunk in memory of its own. Export it, or release it with g_free. */
typedef struct batch_copy batch_copy;
/* NULL for want of memory. */
batch_copy *batch_copy_new(const chunk *rows);
/* A struct array, which takes over the copy. */
void batch_export_array(const batch_schema *schema, batch_copy *copy, struct ArrowArray *out);

#endif
