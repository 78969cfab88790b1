/* limits.h - what a target's column holds, where its partread_type does not say enough to keep values exact.
 */
#ifndef PARTREAD_SINK_TABLE_CONVERT_LIMITS_H
#define PARTREAD_SINK_TABLE_CONVERT_LIMITS_H
#include "sink/target/target.h"

typedef enum {
    LIMITS_PLAIN,      /* a part of another, which its column's type describes */
    LIMITS_ARRAY,      /* of its one part */
    LIMITS_RANGE,      /* the same, also several in braces */
    LIMITS_RECORD,     /* a part for each field, or NULL for one that nothing can change */
    LIMITS_SCALED,     /* a decimal whose scale, in size, is below zero */
    LIMITS_MONEY,      /* size is its scale */
    LIMITS_ZONED_TIME, /* size is its digits of a second */
    LIMITS_INTERVAL,   /* the same */
    LIMITS_SHORT_TEXT, /* cut to size bytes */
    LIMITS_SHORT_YEAR, /* shows no century */
    LIMITS_FLOATS,     /* doubles among brackets and commas */
    LIMITS_LINE,       /* the same: three in braces, which the server would compute from two points */
    LIMITS_BITS,       /* for a source of numbers, whose digits are no bits */
    LIMITS_ENUM,
    LIMITS_SET,
    LIMITS_ANY /* keeps each value in its own type */
} limits_kind;

typedef struct {
    limits_kind kind;
    partread_column column;
    int32_t size;
    const char *unit;   /* an interval's smallest, or NULL */
    GPtrArray *parts;   /* of column_limits, or NULL */
    GHashTable *labels; /* GBytes to their places from 1, or NULL */
    guint label_count;
    bool has_doubtful_labels; /* a catalog shows ? or hex for what it cannot spell */
    bool is_discrete;         /* a range whose bounds the server moves, to write it as [a,b) */
    bool is_endless;          /* is or has an interval whose largest and smallest value mean infinity */
} column_limits;

/* Each gives NULL if the column needs none. rows is the answer to the template parts, and must outlive it.
 * from is the type of the source's values, or of their elements. */
column_limits *limits_from_parts(const GPtrArray *rows, const char *column, partread_type_id from);
/* oddity is from the template oddities, and may be NULL. */
column_limits *limits_from_oddity(const char *oddity);
/* Reads doubtful labels back from a temporary copy of this column of the connection's {table}, if the user
 * may make one. */
partread_status limits_confirm_labels(column_limits *m, target_conn *conn, const char *column,
                                      partread_error *err);
void limits_free(column_limits *m);

#endif
