/* layout.h - the columns and primary key that every table of one target has. */
#ifndef PARTREAD_SINK_DDL_LAYOUT_H
#define PARTREAD_SINK_DDL_LAYOUT_H
#include "rows/route/router.h"
#include "sink/ddl/target.h"

typedef struct {
    char *columns;      /* their definitions, with commas between */
    char *key;          /* the primary key's definition, or NULL */
    char *routing_type; /* as declared there, or NULL */
    char *warning;      /* how the key differs from the source's, or NULL */
} table_layout;

/* partitioning is range, list or hash for a native table, and otherwise NULL. */
partread_status layout_make(const target_spec *spec, const result_shape *shape, const ddl_target *target,
                            size_t routing, const char *partitioning, table_layout *out, partread_error *err);
/* The SQL between a table's brackets. */
char *layout_definitions(const table_layout *layout, bool has_key);
void layout_clear(table_layout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(table_layout, layout_clear)

#endif
