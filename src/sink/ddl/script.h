/* script.h - the SQL that makes a request's tables. */
#ifndef PARTREAD_SINK_DDL_SCRIPT_H
#define PARTREAD_SINK_DDL_SCRIPT_H
#include "plan/catalog/result.h"

/* Appends to sql, and adds each warning to warnings, which frees them. */
partread_status ddl_script(const target_spec *spec, const result_shape *shape, GString *sql,
                           GPtrArray *warnings, partread_error *err);

#endif
