/* convert.h - one value as its column in the target takes it, exactly or not at all. */
#ifndef PARTREAD_LOAD_CONVERT_H
#define PARTREAD_LOAD_CONVERT_H
#include "load/likeness.h"
#include "load/mould.h"

/* What the target can hold, and how it wants values spelled. docs/ddl.md describes each. */
typedef struct {
    bool holds_nan, holds_infinity, holds_nul, holds_zero_dates, holds_far_dates, holds_long_times;
    bool rounds_json, rounds_numerics;
    bool is_tagged;
    bool zero_dates_are_null;
    const writing_style *written; /* of the source's text, if that is a file's */
    const char *utc_suffix;
} target_traits;

typedef struct {
    size_t source; /* the column's place in the result */
    partread_type from;
    const partread_column *to;
    const mould *mould; /* or NULL */
    bool is_verbatim;   /* the types are the same, so nothing can go wrong */
    bool is_loose;      /* a value need not be of the source's type */
    bool fills_null;    /* the target would put a number of its own in place of NULL */
    likeness ignored;   /* by the source; asked only for a key that the target compares loosely */
} pairing;

target_traits traits_of(const site *place, const partread_request *request);

/* Appends the value and a tab. Returns NULL, or else why the column cannot hold it: "is too large". */
const char *convert_value(const target_traits *traits, const pairing *pair, partread_field value,
                          GString *text);

#endif
