/* type_map.h - the target's type for each of a result's columns. */
#ifndef PARTREAD_SINK_DDL_TYPE_MAP_H
#define PARTREAD_SINK_DDL_TYPE_MAP_H
#include "plan/catalog/result.h"
#include "sink/ddl/target.h"

/* keeps_declaration is for a target of the source's own kind. */
char *type_map(const ddl_target *target, const partread_type *type, bool keeps_declaration);
/* The type of an entry under [types], or PARTREAD_TYPE_OTHER. */
partread_type_id type_of_entry(const char *entry);
const char *type_entry(partread_type_id id);
/* Whether the target can index or partition by a type that it spells so. */
bool type_is_keyable(const ddl_target *target, const char *declaration);
/* Sets declarations[n] for each column that --types names. text may be NULL. */
partread_status type_overrides(const char *text, const result_shape *shape, char **declarations,
                               partread_error *err);

#endif
