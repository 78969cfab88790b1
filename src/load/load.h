/* load.h - a database's tables as a run's destination. */
#ifndef PARTREAD_LOAD_LOAD_H
#define PARTREAD_LOAD_LOAD_H
#include "result/destination.h"

/* url is the target, with any env: resolved. The request must outlive *out. */
partread_status load_open(const partread_request *request, const partread_driver *driver, const char *url,
                          destination **out, partread_error *err);

#endif
