/* scratch.h - a temporary file with no name, for rows that have to wait. */
#ifndef PARTREAD_BASE_STORE_SCRATCH_H
#define PARTREAD_BASE_STORE_SCRATCH_H
#include "include/partread.h"

/* The descriptor, or -1 with errno set. */
int scratch_open(const char *folder);
partread_status scratch_error(const char *folder, int code, partread_error *err);

#endif
