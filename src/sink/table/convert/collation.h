/* collation.h - which spellings a source's column takes for one value.
 *
 * Where a target matches two spellings of a key, this tells a row whose key was respelled from another row.
 */
#ifndef PARTREAD_SINK_TABLE_CONVERT_COLLATION_H
#define PARTREAD_SINK_TABLE_CONVERT_COLLATION_H
#include "plan/catalog/result.h"

/* What it ignores. With none of them, each spelling is a value of its own. */
typedef struct {
    bool ascii_case, any_case, accents, closing_spaces;
} collation;

/* About one of the result's columns. What the source will not say counts as not ignored. */
partread_status collation_ask(const result_shape *shape, size_t column, collation *out, partread_error *err);
/* For two texts that the target takes for equal. */
bool collation_holds(collation ignored, partread_field a, partread_field b);

#endif
