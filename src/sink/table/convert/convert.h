/* convert.h - one value as its column in the target takes it, exactly or not at all. */
#ifndef PARTREAD_SINK_TABLE_CONVERT_CONVERT_H
#define PARTREAD_SINK_TABLE_CONVERT_CONVERT_H
#include "sink/table/convert/collation.h"
#include "sink/table/convert/limits.h"

/* What the target can hold, and how it wants values spelled. docs/ddl-templates.md describes each. */
typedef struct {
    bool holds_nan, holds_infinity, holds_nul, holds_zero_dates, holds_far_dates, holds_long_times;
    bool rounds_json, rounds_numerics;
    bool is_tagged;
    bool checks_syntax; /* of what the server would refuse by itself, but with all other rows */
    bool zero_dates_are_null;
    const writing_style *written; /* of the source's text, if that is a file's */
    const char *utc_suffix;
} target_traits;

typedef struct {
    size_t source; /* the column's place in the result */
    partread_type from;
    const partread_column *to;
    const column_limits *column_limits; /* or NULL */
    bool is_verbatim;                   /* the types are the same, so nothing can go wrong */
    bool is_loose;                      /* a value need not be of the source's type */
    bool fills_null;                    /* the target would put a number of its own in place of NULL */
    collation ignored; /* by the source; asked only for a key that the target compares loosely */
} conversion;

target_traits traits_of(const target_db *db, const target_spec *spec);

/* Appends the value and a tab. Returns NULL, or else why the column cannot hold it: "is too large". */
const char *convert_value(const target_traits *traits, const conversion *pair, partread_field value,
                          GString *text);

#endif
