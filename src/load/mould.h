/* mould.h - what a target's column holds, where its partread_type does not say enough to keep values exact.
 */
#ifndef PARTREAD_LOAD_MOULD_H
#define PARTREAD_LOAD_MOULD_H
#include "load/site.h"

typedef enum {
    MOULD_PLAIN,      /* a part of another, which its column's type describes */
    MOULD_ARRAY,      /* of its one part */
    MOULD_RANGE,      /* the same, also several in braces */
    MOULD_RECORD,     /* a part for each field, or NULL for one that nothing can change */
    MOULD_SCALED,     /* a decimal whose scale, in size, is below zero */
    MOULD_MONEY,      /* size is its scale */
    MOULD_ZONED_TIME, /* size is its digits of a second */
    MOULD_INTERVAL,   /* the same */
    MOULD_SHORT_TEXT, /* cut to size bytes */
    MOULD_SHORT_YEAR, /* shows no century */
    MOULD_FLOATS,     /* doubles among brackets and commas */
    MOULD_LINE,       /* the same: three in braces, which the server would compute from two points */
    MOULD_BITS,       /* for a source of numbers, whose digits are no bits */
    MOULD_ENUM,
    MOULD_SET,
    MOULD_ANY /* keeps each value in its own type */
} mould_kind;

typedef struct {
    mould_kind kind;
    partread_column column;
    int32_t size;
    const char *unit;   /* an interval's smallest, or NULL */
    GPtrArray *parts;   /* of mould, or NULL */
    GHashTable *labels; /* GBytes to their places from 1, or NULL */
    guint label_count;
    bool has_doubtful_labels; /* a catalog shows ? or hex for what it cannot spell */
    bool is_discrete;         /* a range whose bounds the server moves, to write it as [a,b) */
    bool is_endless;          /* is or has an interval whose largest and smallest value mean infinity */
} mould;

/* Each gives NULL if the column needs none. rows is the answer to the template parts, and must outlive it.
 * from is the type of the source's values, or of their elements. */
mould *mould_from_parts(const GPtrArray *rows, const char *column, partread_type_id from);
/* oddity is from the template oddities, and may be NULL. */
mould *mould_from_oddity(const char *oddity);
/* Reads doubtful labels back from a temporary copy of this column of the hand's {table}, if the user may make
 * one. */
partread_status mould_confirm_labels(mould *m, hand *h, const char *column, partread_error *err);
void mould_free(mould *m);

#endif
