/* contents.h - the types that a result's columns need. A source that enforces none is asked for its values.
 *
 * Nothing says whether a number in a column of dates counts seconds or days, or from when, so it stays one.
 */
#ifndef PARTREAD_SINK_DDL_CONTENTS_H
#define PARTREAD_SINK_DDL_CONTENTS_H
#include "plan/catalog/result.h"
#include "sink/ddl/target.h"

/* The arrays have an element for each column. */
typedef struct {
    partread_type *types;
    GPtrArray *given;     /* the declarations from --types, or NULL */
    const char **wishes;  /* NULL, or borrowed declarations that stand in the place of the type map's */
    const char *null_key; /* a column of the primary key that holds NULL, or NULL */
} result_contents;

/* Clear *out whatever this returns. */
partread_status contents_survey(const target_spec *spec, const result_shape *shape, const ddl_target *target,
                                result_contents *out, partread_error *err);
void contents_clear(result_contents *contents);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(result_contents, contents_clear)

#endif
