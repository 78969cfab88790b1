/* sink.h - a sink that puts its rows through steps, and then into another sink. */
#ifndef PARTREAD_ROWS_STEPS_EXEC_SINK_H
#define PARTREAD_ROWS_STEPS_EXEC_SINK_H
#include "base/row/sink.h"
#include "rows/steps/plan/step_plan.h"

/* For one attempt. It neither inspects, prepares nor commits. The step plan has been fitted to its plan, and
 * must outlive it. Release it with its type's free, which leaves the sink alone. */
row_sink *steps_sink(const step_plan *steps, row_sink *sink);

/* After the last slice: runs the later stages. Turns order, the output_slice of the slices, into that of
 * the sink's. If there were such stages, *rows becomes the number that the sink has got. */
partread_status steps_finish(row_sink *base, GArray *order, uint64_t *rows, partread_error *err);

#endif
