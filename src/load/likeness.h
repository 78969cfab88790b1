/* likeness.h - which spellings a source's column takes for one value.
 *
 * Where a target matches two spellings of a key, this tells a row whose key was respelled from another row.
 */
#ifndef PARTREAD_LOAD_LIKENESS_H
#define PARTREAD_LOAD_LIKENESS_H
#include "result/result.h"

/* What it ignores. With none of them, each spelling is a value of its own. */
typedef struct {
    bool ascii_case, any_case, accents, closing_spaces;
} likeness;

/* About one of the result's columns. What the source will not say counts as not ignored. */
partread_status likeness_ask(const result_shape *shape, size_t column, likeness *out, partread_error *err);
/* For two texts that the target takes for equal. */
bool likeness_holds(likeness ignored, partread_field a, partread_field b);

#endif
