/* destination.h - a stream, a file or a folder of slices as a run's destination. */
#ifndef PARTREAD_FORMAT_DESTINATION_H
#define PARTREAD_FORMAT_DESTINATION_H
#include "result/destination.h"

/* Checks the path and the format before any server is asked. The request must outlive *out. */
partread_status output_destination_open(const partread_request *request, destination **out,
                                        partread_error *err);

#endif
