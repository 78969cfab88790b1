/* dialect_file.h - the entries of NAME/dialect.ini, as the library and the ODBC driver both read them. */
#ifndef PARTREAD_PLAN_SQL_DIALECT_FILE_H
#define PARTREAD_PLAN_SQL_DIALECT_FILE_H
#include "base/error.h"

#include <stdbool.h>

/* Either folder may be NULL. */
bool dialect_file_exists(const char *folder, const char *name);
/* Those of the dialect that it is based on, then the folder's, then those among the user's overrides. */
partread_status dialect_file_load(const char *folder, const char *overrides, const char *name, GKeyFile **out,
                                  partread_error *err);
/* Adds a version 1 template's entries to those that are there. Without groups, any group is allowed. */
partread_status template_file_merge(GKeyFile *merged, const char *path, const char *const *groups,
                                    partread_error *err);

#endif
