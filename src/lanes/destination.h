/* destination.h - a destination that puts its rows through steps, and then into another destination. */
#ifndef PARTREAD_LANES_DESTINATION_H
#define PARTREAD_LANES_DESTINATION_H
#include "result/destination.h"
#include "steps/recipe.h"

/* For one attempt. It neither prepares nor publishes the sink. The recipe has been fitted to its plan, and
 * must outlive it. Release it with its type's free, which leaves the sink alone. */
destination *lanes_destination(const recipe *steps, destination *sink);

/* After the last slice: runs the later stages. Turns order, the output_slice of the slices, into that of
 * the sink's. If there were such stages, *rows becomes the number that the sink has got. */
partread_status lanes_complete(destination *lanes, GArray *order, uint64_t *rows, partread_error *err);

#endif
