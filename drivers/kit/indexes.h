/* indexes.h - a relation's indexes: built from catalog rows, and searched by their columns. */
#ifndef PARTREAD_KIT_INDEXES_H
#define PARTREAD_KIT_INDEXES_H
#include "rowset.h"

/* Takes rows of (index name, is primary, is unique, column name), in the order wanted. An index ends
 * before its first NULL column, which stands for anything but a plain one. Returns the names of the
 * indexes that were kept. */
const char *const *indexes_build(driver_base *base, const rowset *rows, partread_relation *relation);

/* How many of the columns the best index starts with, and in *which its position. */
size_t indexes_match(const partread_relation *relation, const partread_column *columns, size_t count,
                     size_t *which);

#endif
