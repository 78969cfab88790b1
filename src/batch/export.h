/* export.h - give batches to a caller through Arrow's C data interface.
 *
 * A job's intake delivers each batch as a chunk of plain bytes, which can wait in a spool or a queue.
 * What is exported owns its memory, outlives the schema, and may be released on any thread. */
#ifndef PARTREAD_BATCH_EXPORT_H
#define PARTREAD_BATCH_EXPORT_H
#include "api/partread_arrow.h"
#include "batch/schema.h"
#include "result/destination.h"

/* Each chunk is one batch of about a megabyte. The schema must outlive the intake. */
intake *batch_intake_new(const batch_schema *schema, chunk_fn deliver, void *context);

/* A struct with one field for each column. */
void batch_export_schema(const batch_schema *schema, struct ArrowSchema *out);
/* Copies such a chunk into a struct array. Fails only for want of memory. */
partread_status batch_export_array(const batch_schema *schema, const chunk *rows, struct ArrowArray *out,
                                   partread_error *err);

#endif
