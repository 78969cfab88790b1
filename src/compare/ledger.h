/* ledger.h - one side's rows, kept on disk, and a tally of them in memory.
 *
 * A row is a sort_record whose key is all of its cells, those of the matching key first. Its own row part
 * is its side, and then any cells that are only for showing. A row's hash picks one of the tally's bins, and
 * is added to it. So rows that both sides have cancel out bin by bin, and only those in the other bins are
 * ever read back. Any thread may write, one at a time for each slice. */
#ifndef PARTREAD_COMPARE_LEDGER_H
#define PARTREAD_COMPARE_LEDGER_H
#include "base/request.h"
#include "lanes/runs.h"
#include "result/chunk.h"

typedef enum { SIDE_SOURCE, SIDE_TARGET, SIDE_COUNT } side_name;

typedef struct ledger ledger;

partread_status ledger_new(const partread_request *request, ledger **out, partread_error *err);
void ledger_free(ledger *book);

/* The chunk is records, as one piece for a heap. */
partread_status ledger_write(ledger *book, uint32_t slice, const chunk *rows, partread_error *err);
void ledger_finish_slice(ledger *book, uint32_t slice);
void ledger_retract(ledger *book, uint32_t slice);
/* In the finished slices. */
uint64_t ledger_rows(const ledger *book);

/* Hands over every finished row that the other side may lack, and some more, in the order of their cells.
 * It ends when take returns false, which has to fill err. Afterwards the ledgers can only be freed. */
partread_status ledger_unsettled(ledger *const books[SIDE_COUNT], record_fn take, void *context,
                                 const _Atomic bool *is_stopping, partread_error *err);

#endif
