/* option_file.h - read a file that an option names. The path - is standard input. */
#ifndef PARTREAD_BASE_OPTIONS_OPTION_FILE_H
#define PARTREAD_BASE_OPTIONS_OPTION_FILE_H
#include "include/partread.h"

#include <glib.h>

/* The caller frees *sql with g_free. It is UTF-8 without a BOM, and within the size limit. */
partread_status query_file_read(const char *path, char **sql, partread_error *err);
partread_status config_file_read(const char *path, char **text, partread_error *err);

/* The same for a saved plan, which is not checked here. */
partread_status plan_file_read(const char *path, GString *text, partread_error *err);

#endif
