/* sorter.h - records in the order of their keys' bytes, within a part of --memory. */
#ifndef PARTREAD_BASE_SPILL_SORTER_H
#define PARTREAD_BASE_SPILL_SORTER_H
#include "base/options/spec.h"
#include "base/spill/runs.h"

typedef struct sorter sorter;

/* The calls return false after they have filled *err, which must outlive the sorter, or when take has. */
sorter *sorter_new(const resource_spec *resources, partread_error *err);
void sorter_free(sorter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sorter, sorter_free)

bool sorter_add(sorter *self, const sort_record *record);
bool sorter_finish(sorter *self, record_fn take, void *context);

#endif
