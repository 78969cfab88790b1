/* script.h - the SQL that makes a request's tables. */
#ifndef PARTREAD_SINK_SCRIPT_SCRIPT_H
#define PARTREAD_SINK_SCRIPT_SCRIPT_H
#include "plan/catalog/result.h"

typedef struct {
    target_spec spec;
    const result_shape *shape;
} script_source;

/* Appends to sql, and adds each warning to warnings, which frees them. */
partread_status ddl_script(const script_source *sources, size_t count, GString *sql, GPtrArray *warnings,
                           partread_error *err);

#endif
