/* spec.h - what the user asked for, after each value has been parsed. */
#ifndef PARTREAD_BASE_OPTIONS_SPEC_H
#define PARTREAD_BASE_OPTIONS_SPEC_H
#include "base/value/written.h"
#include "include/partread.h"

#include <glib.h>
#include <stdbool.h>

typedef enum {
    METHOD_AUTO,
    METHOD_RANGE,
    METHOD_MODULUS,
    METHOD_HASH,
    METHOD_VALUE,
    METHOD_PHYSICAL,
    METHOD_CUSTOM,
    METHOD_NONE
} split_method;

typedef enum { SNAPSHOT_AUTO, SNAPSHOT_REQUIRE, SNAPSHOT_OFF } snapshot_mode;

typedef enum { PERIOD_NONE, PERIOD_DAY, PERIOD_MONTH, PERIOD_YEAR } period_unit;

typedef enum { MODE_DEFAULT, MODE_APPEND, MODE_REPLACE, MODE_OVERWRITE, MODE_UPSERT } load_mode;

typedef enum { COMPRESSION_DEFAULT, COMPRESSION_SNAPPY, COMPRESSION_ZSTD, COMPRESSION_NONE } page_compression;

typedef enum { PURPOSE_READ, PURPOSE_COPY, PURPOSE_DDL, PURPOSE_VERIFY } request_purpose;

/* From ESCAPES_EITHER on, a backslash in a file is an escape. */
typedef enum {
    ESCAPES_UNSTATED,
    ESCAPES_NONE,
    ESCAPES_EITHER,
    ESCAPES_POSTGRESQL,
    ESCAPES_MYSQL
} escape_style;

/* Text is NULL and a count is 0 where the user gave none. */
struct partread_request {
    GPtrArray *given; /* each option's name and then its value, as they were set */
    char *source;     /* as given, so possibly env:NAME */
    GPtrArray *setup; /* of char * */
    char *dialect;

    char *table;
    char *query;        /* also a query file's text, without its BOM */
    char *query_file;   /* the path, when query came from one */
    GHashTable *params; /* name to value */
    char *columns;      /* SQL names with commas between, as typed; so is key */
    char *where;
    char *exclude;

    char *match;
    char *in_encoding;
    char *in_types;
    char *in_null;
    writing_style in_style;
    uint32_t in_skip;
    escape_style in_escape;
    char in_delimiter;
    char in_quote; /* 0 for none */
    bool has_in_quote, has_in_skip, in_no_header, has_empty_rows, keeps_empty_rows;

    GPtrArray *steps; /* of char * */
    bool never_optimizes;

    char *key;
    split_method method;
    uint32_t jobs;
    uint32_t slices;
    uint32_t slice;
    char *plan;           /* the path */
    uint64_t plan_digest; /* of the saved plan that the request reads a slice of, or 0 */
    char *lower;
    char *upper;
    char *bounds_table;
    char *bounds_column;
    char *split_with;
    char *key_delimiter;
    GPtrArray *values; /* of char *, with a NULL element for SQL's NULL; NULL when not given */

    double lock_timeout;
    double timeout;
    snapshot_mode snapshot;
    uint32_t retries;
    uint64_t memory;
    char *temp_dir;

    char *output;
    char *format;
    char *null_text;
    page_compression compression;
    char delimiter;

    char *into;  /* an SQL name, as typed */
    char *types; /* col:type,... as typed */
    char *target_dialect;
    char *templates;
    char *by; /* a column's name, as typed; so is into_field */
    char *into_field;
    char *zone;
    char *from;
    char *to;
    period_unit per;
    uint32_t ahead;
    uint32_t partitions;
    uint32_t max_tables;

    char *target;            /* as given, like source */
    GPtrArray *target_setup; /* of char * */
    char *match_key;
    char *watermark;
    char *state;
    char *lookback;
    load_mode mode;

    char *target_table;
    char *target_query;
    char *target_where;
    char *ignore_columns;
    char *tolerance; /* a number, as typed */
    uint32_t max_differences;
    bool verifies, shows_values, never_digests;

    bool has_slice, no_header, for_spreadsheet, is_native, drops_by, resumes;
    bool zero_dates_are_null, never_creates, is_dry_run, allows_empty, allows_filter, never_syncs;
};

partread_request *request_copy(const partread_request *request);
/* An option that is kept as it was typed, or NULL. */
const char *request_text(const partread_request *request, const char *name);

/* The first option that was set of those in a list with a space between names, or NULL. */
const char *request_first_given(const partread_request *request, const char *names);
bool option_is_among(const char *name, const char *names);
/* Frees the member's text, and takes the new one. */
void request_replace(char **member, char *text);

const char *split_method_name(split_method method);
/* False for a name that is NULL or unknown. */
bool split_method_find(const char *name, split_method *out);
const char *period_unit_name(period_unit unit);
const char *load_mode_name(load_mode mode);

/* Refuses options that are missing or contradict each other. Needs no server. */
partread_status request_check(const partread_request *request, partread_error *err);
/* The same for the options about tables, routing and loading. */
partread_status request_check_routing(const partread_request *request, request_purpose purpose,
                                      partread_error *err);

/* Whether a step starts with this word. */
bool request_has_step(const partread_request *request, const char *word);
/* Refuses to replace the rows of one period or value, in the table or subfolder of this name, with filtered
 * ones. */
partread_status request_check_filter(const partread_request *request, const char *name, uint64_t rows,
                                     partread_error *err);

/* For a source that is no file. */
partread_status request_refuse_file_options(const partread_request *request, partread_error *err);

/* The user's --jobs, or the number of cores held between 2 and 8. */
uint32_t request_jobs(const partread_request *request);
const char *request_temp_dir(const partread_request *request);
const char *request_key_delimiter(const partread_request *request);

#endif
