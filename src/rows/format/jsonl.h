/* jsonl.h - one row as a JSON object on a line of its own. */
#ifndef PARTREAD_ROWS_FORMAT_JSONL_H
#define PARTREAD_ROWS_FORMAT_JSONL_H
#include "base/buffer.h"
#include "base/row/schema.h"

typedef struct jsonl_style jsonl_style;

/* The schema must outlive it. */
jsonl_style *jsonl_style_new(const batch_schema *schema);
void jsonl_style_free(jsonl_style *style);

/* There is a field for each of the schema's columns. */
partread_status jsonl_append_row(jsonl_style *style, const partread_field *fields, byte_buffer *to,
                                 partread_error *err);

#endif
