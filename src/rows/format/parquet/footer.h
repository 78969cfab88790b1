/* footer.h - a Parquet file's schema, and the index of its row groups. */
#ifndef PARTREAD_ROWS_FORMAT_PARQUET_FOOTER_H
#define PARTREAD_ROWS_FORMAT_PARQUET_FOOTER_H
#include "rows/format/writer.h"

#define PARQUET_MARK "PAR1"

/* Each piece is a row group, and its note a column_summary for each column. */
void parquet_footer(const output_format *format, const batch_schema *schema, const file_piece *groups,
                    size_t count, byte_buffer *footer);

#endif
