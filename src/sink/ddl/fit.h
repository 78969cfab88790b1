/* fit.h - keep a table within the target's limits on the bytes of a key and of a row. */
#ifndef PARTREAD_SINK_DDL_FIT_H
#define PARTREAD_SINK_DDL_FIT_H
#include "sink/ddl/target.h"

typedef struct {
    char **type; /* its declaration, which fitting replaces */
    bool is_binary;
    bool is_in_key;
    bool is_given; /* by the user, so it stays */
    bool is_partitioned_by;
} fitted_column;

/* Whether fit_columns gives a length to a key's column that has none. */
bool fit_sizes_keys(const ddl_target *target);
/* Shortens the key's longest columns, and takes the length from as many others as the row needs. */
void fit_columns(const ddl_target *target, const fitted_column *columns, size_t count);

#endif
