/* arrow_import.h - write a caller's ArrowArrayStream as an IPC stream, which the reader of Arrow's files
 * takes. */
#ifndef PARTREAD_ROWS_FORMAT_ARROW_IMPORT_H
#define PARTREAD_ROWS_FORMAT_ARROW_IMPORT_H
#include "base/buffer.h"

typedef partread_status (*arrow_write_fn)(void *context, const byte_buffer *bytes, partread_error *err);

/* Reads the stream to its end, and does not release it. Adds its rows to *rows. */
partread_status arrow_import(struct ArrowArrayStream *stream, arrow_write_fn write, void *context,
                             uint64_t *rows, partread_error *err);

#endif
