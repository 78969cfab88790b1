/* overtake.h - a load with no watermark can bring rows that an append with one has yet to add. */
#ifndef PARTREAD_SINK_WATERMARK_OVERTAKE_H
#define PARTREAD_SINK_WATERMARK_OVERTAKE_H
#include "rows/route/router.h"

#include <jansson.h>

/* Notes in that append's state if the result has such rows, in the periods that are loaded. routing is the
 * column of those. */
partread_status overtake_note(json_t *state, const result_shape *shape, const router *routes, size_t routing,
                              partread_error *err);

#endif
