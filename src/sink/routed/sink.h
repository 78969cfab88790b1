/* sink.h - a folder with a subfolder for each period or value, as a run's sink. */
#ifndef PARTREAD_SINK_ROUTED_SINK_H
#define PARTREAD_SINK_ROUTED_SINK_H
#include "base/options/spec.h"
#include "base/row/sink.h"

/* Checks the path and the format before any server is asked. */
partread_status routed_folder_open(const target_spec *spec, const output_spec *files, row_sink **out,
                                   partread_error *err);

#endif
