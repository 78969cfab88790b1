/* spool.h - the chunks of a slice that must wait for its turn: in memory while the budget lasts, then
 * in a file that has no name. One thread at a time uses a spool; the budget is shared. */
#ifndef PARTREAD_BASE_SPILL_SPOOL_H
#define PARTREAD_BASE_SPILL_SPOOL_H
#include "base/row/sink.h"

#include <stdatomic.h>

typedef struct {
    atomic_uint_fast64_t used;
    uint64_t limit;
    const char *folder;
} spool_budget;

typedef struct spool spool;

void spool_free(spool *held);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spool, spool_free)

/* A slice that has its turn writes what has waited, and then the rows. Any other adds them to its spool,
 * which starts as NULL. */
partread_status spool_write(spool **waiting, spool_budget *budget, bool has_turn, row_sink *sink,
                            uint32_t slice, const chunk *rows, partread_error *err);
/* Writes what has waited, in its order, and frees the spool. */
partread_status spool_drain(spool **waiting, row_sink *sink, uint32_t slice, partread_error *err);

#endif
