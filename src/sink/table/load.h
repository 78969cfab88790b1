/* load.h - a database's tables as a run's sink. */
#ifndef PARTREAD_SINK_TABLE_LOAD_H
#define PARTREAD_SINK_TABLE_LOAD_H
#include "base/row/sink.h"

/* url is the target, with any env: resolved. The request must outlive *out. */
partread_status load_open(const partread_request *request, const partread_driver *driver, const char *url,
                          row_sink **out, partread_error *err);

#endif
