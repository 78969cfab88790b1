/* layout.h - the columns and primary key that every table of one target has. */
#ifndef PARTREAD_SINK_DDL_LAYOUT_H
#define PARTREAD_SINK_DDL_LAYOUT_H
#include "rows/route/router.h"
#include "sink/ddl/contents.h"

/* Between the parts of a table's definition. */
#define LAYOUT_SEPARATOR ",\n    "

typedef struct {
    char *key;          /* the primary key's definition, or NULL */
    char *routing_type; /* as declared there, or NULL */
    char *warning;      /* how the key differs from the source's, or NULL */
    GPtrArray *types;   /* the declaration for each of the result's columns */
    GArray *key_places; /* of size_t */
} table_layout;

/* partitioning is range, list or hash for a native table, and otherwise NULL. */
partread_status layout_make(const target_spec *spec, const result_shape *shape, const ddl_target *target,
                            size_t routing, const char *partitioning, table_layout *out, partread_error *err);
/* The same from contents that are known. */
partread_status layout_build(const target_spec *spec, const result_shape *shape, const ddl_target *target,
                             size_t routing, const char *partitioning, const result_contents *contents,
                             table_layout *out, partread_error *err);
/* Whether the table has no column for the result's at this place. */
bool layout_omits(const target_spec *spec, const ddl_target *target, size_t routing, const char *partitioning,
                  size_t place);
/* Whether the result's column has the values of the source table's column of its name. */
bool layout_is_source_column(const result_shape *shape, size_t place);
bool layout_is_not_null(const table_layout *layout, const result_shape *shape, size_t place);
void layout_clear(table_layout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(table_layout, layout_clear)

#endif
