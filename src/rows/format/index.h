/* index.h - the chunks of a file whose footer lists them. */
#ifndef PARTREAD_ROWS_FORMAT_INDEX_H
#define PARTREAD_ROWS_FORMAT_INDEX_H
#include "rows/format/writer.h"

/* Of file_piece. Release it with g_array_unref. */
GArray *index_new(void);
/* Copies the piece's note. */
void index_add(GArray *index, file_piece piece);
/* Puts pieces of several indexes in the order in which they were written, and gives each the start that
 * it has once the chunks that were taken back are gone. */
void index_settle(file_piece *pieces, size_t count, uint64_t header_size);

#endif
