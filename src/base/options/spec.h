/* spec.h - what each layer is told of a request: groups of parsed options, and the few that it needs
 * together.
 *
 * A spec borrows its text and lists, so it can be copied and changed freely. Text is NULL and a count is 0
 * where the user gave none and table.c has no default. */
#ifndef PARTREAD_BASE_OPTIONS_SPEC_H
#define PARTREAD_BASE_OPTIONS_SPEC_H
#include "base/spelling.h"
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

typedef enum { MODE_DEFAULT, MODE_APPEND, MODE_REPLACE, MODE_OVERWRITE, MODE_UPSERT, MODE_MIRROR } load_mode;

typedef enum { CARRY_DEFAULT, CARRY_ALL, CARRY_KEYS } carry_mode;

typedef enum { COMPRESSION_DEFAULT, COMPRESSION_SNAPPY, COMPRESSION_ZSTD, COMPRESSION_NONE } page_compression;

/* From ESCAPES_EITHER on, a backslash in a file is an escape. */
typedef enum {
    ESCAPES_UNSTATED,
    ESCAPES_NONE,
    ESCAPES_EITHER,
    ESCAPES_POSTGRESQL,
    ESCAPES_MYSQL
} escape_style;

typedef enum {
    SOURCE_NONE,
    SOURCE_CSV,
    SOURCE_PARQUET,
    SOURCE_DELTA,
    SOURCE_ARROW,
    SOURCE_JSONL
} source_format;

/* Indexed by those, and ended by NULL. */
extern const char *const method_names[], *const period_names[], *const mode_names[];

typedef struct {
    const char *url;  /* as given, so possibly env:NAME */
    GPtrArray *setup; /* of char * */
    const char *dialect;
} endpoint;

typedef struct {
    endpoint source, target;
    const char *templates;
    double timeout, lock_timeout, deadline;
    bool has_lock_timeout;
    uint64_t max_rate; /* bytes a second, or 0 */
    snapshot_mode snapshot;
    uint32_t retries;
} connection_spec;

typedef struct {
    uint32_t jobs; /* the user's, or else the number of cores held between 2 and 8 */
    bool has_jobs;
    uint64_t memory;
    const char *temp_dir;
    struct spill_pool *pool;     /* where a run of several tables keeps the rows of all; or NULL */
    struct row_rejects *rejects; /* takes the bad rows, so that the run goes on; or NULL */
} resource_spec;

/* Names are SQL, as they were typed. */
typedef struct {
    const char *table;
    const char *sql;    /* also a query file's text, without its BOM */
    const char *file;   /* the path, when sql came from one */
    GHashTable *params; /* name to value */
    const char *columns, *where, *exclude;
    const char *filter; /* of the library, where the database cannot take it beside where */
} query_spec;

/* The tables that are found in the source's catalog. */
typedef struct {
    GPtrArray *globs, *excluded; /* of char * */
    bool takes_all;
} selection_spec;

typedef struct {
    const char *match, *in_encoding, *in_types;
    GPtrArray *in_nulls; /* of char * */
    uint32_t in_skip;
    source_format in_format;
    const char *in_file_column;
    escape_style in_escape;
    char in_delimiter;
    char in_quote; /* 0 for none */
    bool has_in_quote, has_in_skip, in_no_header, in_infer, has_empty_rows, keeps_empty_rows;
} csv_spec;

typedef struct {
    const char *overrides; /* col:type,... as typed */
    writing_style style;   /* of a file's text */
    name_style names;      /* of an output's columns */
    bool zero_dates_are_null;
    bool keeps_numbers_as_text; /* in a stream, where the source gives them no type */
    bool is_for_hive, is_for_spark;
} type_spec;

/* Whom Parquet files are meant for. */
typedef enum { READER_ANY, READER_HIVE, READER_SPARK } parquet_reader;

static inline parquet_reader reader_of(const type_spec *spec)
{
    return spec->is_for_hive ? READER_HIVE : spec->is_for_spark ? READER_SPARK : READER_ANY;
}

/* As in the option --for-NAME, or NULL. */
static inline const char *reader_name(parquet_reader reader)
{
    return reader == READER_HIVE ? "hive" : reader == READER_SPARK ? "spark" : NULL;
}

typedef struct {
    GPtrArray *texts; /* of char * */
    bool never_optimizes;
} step_spec;

typedef struct {
    split_method method;
    uint32_t slices;
    const char *key, *key_delimiter, *program;
    const char *lower, *upper, *bounds_table, *bounds_column;
    GPtrArray *values; /* of char *, with a NULL element for SQL's NULL; NULL when not given */
} split_spec;

/* For a run that reads only one slice. */
typedef struct {
    bool has_slice;
    uint32_t slice, count;
    const char *plan;     /* the path */
    uint64_t plan_digest; /* of the saved plan that it reads, or 0 */
} node_spec;

typedef struct {
    const char *path, *format, *null_text;
    page_compression compression;
    char delimiter;
    bool no_header, for_spreadsheet, resumes, never_syncs;
} file_spec;

static inline bool file_is_delta(const file_spec *file)
{
    return file->format != NULL && g_ascii_strcasecmp(file->format, "delta") == 0;
}

typedef struct {
    const char *by, *into_field, *zone, *from, *to;
    period_unit per;
    uint32_t ahead, partitions, max_tables, keep;
    bool is_native, drops_by;
} route_spec;

typedef struct {
    const char *into, *into_schema, *match_key;
    load_mode mode;
    carry_mode carry;
    name_style names;
    bool evolves, verifies, never_creates, is_dry_run, allows_empty, allows_filter;
} load_spec;

typedef struct {
    const char *path;
    uint32_t most;
    bool has_most;
} reject_spec;

typedef struct {
    const char *column, *state, *lookback;
} watermark_spec;

typedef struct {
    const char *name;
    bool is_once, shows_status, drops;
} follow_spec;

typedef struct {
    const char *table, *sql, *where; /* the target's */
    const char *ignore_columns, *tolerance;
    uint32_t max_differences;
    bool shows_values, never_digests, always_digests;
} compare_spec;

/* For the planner and the steps. */
typedef struct {
    query_spec query;
    split_spec split;
    node_spec node;
    step_spec steps;
    type_spec types;
    resource_spec resources;
    connection_spec connection;
    bool resumes;
    bool is_one_of_several; /* of a run's tables */
} read_spec;

/* For the formats, and the files that they go into. */
typedef struct {
    file_spec file;
    type_spec types;
    node_spec node;
    resource_spec resources;
    uint64_t fingerprint; /* of what nodes must agree on */
    bool is_routed;
    const char *key, *key_delimiter; /* for buckets, like the next */
    bool has_chosen_columns;
    struct json_t *recorded; /* for a manifest, and filled once the result is known; or NULL */
    const char *source, *match, *query_file; /* what must not be overwritten */
} output_spec;

/* For tables and routed folders, which hold rows from one run to the next. */
typedef struct {
    load_spec load;
    route_spec route;
    watermark_spec watermark;
    query_spec query;
    step_spec steps;
    type_spec types;
    node_spec node;
    resource_spec resources;
    const char *dialect, *templates;
    const char *filter; /* the option that leaves rows of a route out, or NULL */
    bool is_database, is_one_of_several, never_syncs;
    bool is_listed;         /* the run's tables come from --all or --tables */
    bool is_whole_database; /* from --all */
    bool is_followed;
} target_spec;

/* What stands behind a driver's settings. */
typedef struct {
    const partread_request *request; /* for request_text alone */
    const char *dialect;
    /* The rest is for the sources that are part of the library. */
    csv_spec csv;
    type_spec types;
    resource_spec resources;
    const char *table;
    bool holds_tables;       /* it is an export of several */
    const char *date_column; /* that periods are taken from, or NULL */
    /* For note_session. */
    partread_run *run;
    const void *driver;
} driver_spec;

/* An option that is kept as it was typed, or NULL. */
const char *request_text(const partread_request *request, const char *name);

/* False for a name that is NULL or unknown. */
bool split_method_find(const char *name, split_method *out);
/* Whether a step starts with this word. */
bool steps_include(const step_spec *steps, const char *word);
/* Refuses to replace the rows of one period or value, in the table or subfolder of this name, with filtered
 * ones. */
partread_status target_check_filter(const target_spec *spec, const char *name, uint64_t rows,
                                    partread_error *err);

#endif
