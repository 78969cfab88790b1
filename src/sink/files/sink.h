/* sink.h - a pipe, a file or a folder of slices as a run's sink. */
#ifndef PARTREAD_SINK_FILES_SINK_H
#define PARTREAD_SINK_FILES_SINK_H
#include "base/options/spec.h"
#include "base/row/sink.h"

/* Checks the path and the format before any server is asked. */
partread_status output_sink_open(const output_spec *spec, row_sink **out, partread_error *err);

#endif
