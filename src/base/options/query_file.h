/* query_file.h - read SQL from a file, or from standard input for "-". */
#ifndef PARTREAD_BASE_OPTIONS_QUERY_FILE_H
#define PARTREAD_BASE_OPTIONS_QUERY_FILE_H
#include "include/partread.h"

#include <glib.h>

/* The caller frees *sql with g_free. It is UTF-8 without a BOM, and within the size limit. */
partread_status query_file_read(const char *path, char **sql, partread_error *err);

/* The same for a saved plan, which is not checked here. */
partread_status plan_file_read(const char *path, GString *text, partread_error *err);

#endif
