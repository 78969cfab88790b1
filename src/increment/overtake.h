/* overtake.h - a load with no watermark can bring rows that an append with one has yet to add. */
#ifndef PARTREAD_INCREMENT_OVERTAKE_H
#define PARTREAD_INCREMENT_OVERTAKE_H
#include "result/result.h"

#include <jansson.h>

/* Notes in that append's state if the result has such rows among those that pass the filter, which may be
 * NULL. */
partread_status overtake_note(json_t *state, const result_shape *shape, const char *filter,
                              partread_error *err);

#endif
