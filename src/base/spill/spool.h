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

spool *spool_new(spool_budget *budget);
void spool_free(spool *held);
partread_status spool_add(spool *held, const chunk *rows, partread_error *err);
/* Writes the chunks in their order. After that the spool can only be freed. */
partread_status spool_drain(spool *held, row_sink *sink, uint32_t slice, partread_error *err);

#endif
