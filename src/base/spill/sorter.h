/* sorter.h - a stable sort of records by their keys' bytes: in memory while that lasts, and else in runs. */
#ifndef PARTREAD_BASE_SPILL_SORTER_H
#define PARTREAD_BASE_SPILL_SORTER_H
#include "base/spill/runs.h"

#include <glib.h>

typedef struct sorter sorter;

/* The calls return false after they have filled *err, which must outlive the sorter, or when take has. */
sorter *sorter_new(const char *temp_dir, size_t memory, partread_error *err);
void sorter_free(sorter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sorter, sorter_free)

bool sorter_add(sorter *self, const sort_record *record);
bool sorter_finish(sorter *self, record_fn take, void *context);

#endif
