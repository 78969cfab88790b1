/* row_store.h - one side's rows, kept on disk, and a tally of them in memory.
 *
 * A row is a sort_record whose key is all of its items, those of the matching key first. Its own row part
 * is its side, and then any items that are only for showing. A row's hash picks one of the tally's bins, and
 * is added to it. So rows that both sides have cancel out bin by bin, and only those in the other bins are
 * ever read back. Any thread may write, one at a time for each slice. */
#ifndef PARTREAD_ROWS_COMPARE_ROW_STORE_H
#define PARTREAD_ROWS_COMPARE_ROW_STORE_H
#include "base/options/spec.h"
#include "base/row/chunk.h"
#include "base/spill/runs.h"

typedef enum { SIDE_SOURCE, SIDE_TARGET, SIDE_COUNT } side_name;

typedef struct row_store row_store;

partread_status row_store_new(const resource_spec *resources, row_store **out, partread_error *err);
void row_store_free(row_store *stored);

/* The chunk is records, as one piece for a spill file. */
partread_status row_store_write(row_store *stored, uint32_t slice, const chunk *rows, partread_error *err);
void row_store_end_slice(row_store *stored, uint32_t slice, bool keeps);
/* In the finished slices. */
uint64_t row_store_rows(const row_store *stored);

/* Hands over every finished row that the other side may lack, and some more, in the order of their items.
 * It ends when take returns false, which has to fill err. Afterwards the row stores can only be freed. */
partread_status row_store_unsettled(row_store *const stores[SIDE_COUNT], record_fn take, void *context,
                                    const _Atomic bool *is_stopping, partread_error *err);

#endif
