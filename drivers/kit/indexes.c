#include "indexes.h"

enum { INDEX_NAME, INDEX_IS_PRIMARY, INDEX_IS_UNIQUE, INDEX_COLUMN };

const char *const *indexes_build(driver_base *base, const rowset *rows, partread_relation *relation)
{
    partread_index *indexes = BASE_NEW(base, partread_index, rows->count);
    const char **names = BASE_NEW(base, const char *, rows->count);
    const char **columns = BASE_NEW(base, const char *, rows->count);
    size_t count = 0;

    for (size_t first = 0, end = 0; first < rows->count; first = end) {
        const char *name = rowset_text(rows, first, INDEX_NAME);
        while (end < rows->count && rowset_is(rows, end, INDEX_NAME, name))
            end++;

        size_t plain = first;
        for (; plain < end && rowset_text(rows, plain, INDEX_COLUMN) != NULL; plain++)
            columns[plain] = base_copy(base, rowset_text(rows, plain, INDEX_COLUMN));
        if (plain == first)
            continue;
        names[count] = base_copy(base, name);
        indexes[count++] = (partread_index){
            .columns = columns + first,
            .column_count = plain - first,
            .is_primary = plain == end && rowset_flag(rows, first, INDEX_IS_PRIMARY),
            .is_unique = plain == end && rowset_flag(rows, first, INDEX_IS_UNIQUE),
        };
    }
    relation->indexes = indexes;
    relation->index_count = count;
    return names;
}

size_t indexes_match(const partread_relation *relation, const partread_column *columns, size_t count,
                     size_t *which)
{
    size_t best = 0;

    for (size_t i = 0; i < relation->index_count; i++) {
        const partread_index *index = &relation->indexes[i];
        size_t depth = 0;
        while (depth < MIN(count, index->column_count) &&
               g_ascii_strcasecmp(index->columns[depth], columns[depth].name) == 0)
            depth++;
        if (depth > best) {
            best = depth;
            *which = i;
        }
    }
    return best;
}
