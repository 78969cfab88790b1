/* script.h - the SQL that makes a request's tables. */
#ifndef PARTREAD_DDL_SCRIPT_H
#define PARTREAD_DDL_SCRIPT_H
#include "result/result.h"

/* Appends to sql, and adds each warning to warnings, which frees them. */
partread_status ddl_script(const partread_request *request, const result_shape *shape, GString *sql,
                           GPtrArray *warnings, partread_error *err);

#endif
