/* shape.h - the SQL of a slice with holes in it, and the keys whose predicate fills them.
 *
 * A shape holds only text and never changes once it is built, so any thread may render it. */
#ifndef PARTREAD_PLAN_SPLIT_SHAPE_H
#define PARTREAD_PLAN_SPLIT_SHAPE_H
#include "plan/split/key.h"

typedef enum {
    HOLE_PREDICATE = 'p',
    HOLE_VALUE = 'v',
    HOLE_PARTITIONS = 't',
    HOLE_NODE_NUMBER = 'n',
    HOLE_NODE_NUMBER_BASE_ONE = 'b',
    HOLE_NODE_COUNT = 'c'
} hole_kind;

typedef struct {
    GArray *keys;
    char *marker; /* stands for a hole while the text is put together */
    GStrv pieces; /* each but the first starts with its hole's kind */
    /* Where each predicate has a column of its own, as in COL = [[part-value]], their SQL. */
    GPtrArray *hole_columns;
    /* A SELECT of the keys of the rows to be split, as k1, k2 and so on. */
    char *key_rows;
    bool key_rows_match_result; /* one for each row of it */
} split_shape;

typedef struct {
    const char *const *predicates; /* one for all holes, or one for each of hole_columns */
    const char *value;
    const char *partitions;
    uint32_t index, count;
} hole_values;

/* Takes a reference to keys. */
split_shape *shape_new(GArray *keys);
void shape_free(split_shape *shape);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(split_shape, shape_free)

/* Text that marks a hole, and then the SQL that holds such marks. */
char *shape_hole(const split_shape *shape, hole_kind kind);
void shape_set_sql(split_shape *shape, const char *sql);

char *shape_render(const split_shape *shape, const hole_values *filling);
char *shape_render_predicate(const split_shape *shape, const char *predicate, size_t index, size_t count);

#endif
