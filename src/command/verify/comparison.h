/* comparison.h - one attempt at a verification, and its steps.
 *
 * The source and the target are a session each. A comparison is one table's, and each of its sides is a
 * transfer whose sink is a row store. The leading thread takes the steps in turn. Most are taken for both
 * sides at once, each on a thread that touches only its own side. */
#ifndef PARTREAD_COMMAND_VERIFY_COMPARISON_H
#define PARTREAD_COMMAND_VERIFY_COMPARISON_H
#include "engine/transfer.h"
#include "rows/compare/match.h"
#include "sink/ddl/fields.h"

typedef struct comparison comparison;

typedef struct {
    partread_run *run;
    session *sessions[SIDE_COUNT];
    GPtrArray *comparisons;
    ddl_target target;   /* how the target names its tables; without entries if it has no such templates */
    GHashTable *claimed; /* from the sql_name of each of its tables that is compared, to its comparison */
    _Atomic bool is_stopping;
} verification;

typedef struct {
    uint64_t rows, low, high;
} digest;

typedef struct {
    row_sink base; /* first, so that its address is the side's */
    comparison *all;
    side_name name;
    session *from;
    transfer *rows; /* its shape has every column, though only the needed ones are read */
    read_spec spec; /* what it plans */
    char *table;    /* the name that the target takes from the source, or NULL */
    char *filter;   /* on the shape's columns, or NULL */

    read_plan *own_plan; /* in place of the planner's, or NULL */

    GArray *items;     /* of compared_field */
    GString *selected; /* the columns that a table gives for those */
    row_form form;
    recorder_rules rules;
    row_store *stored;
    digest *digests; /* one for each bucket, or NULL */
} side;

/* The target's tables, where rows are routed. */
typedef struct {
    table_home home;
    GPtrArray *names;     /* of the members, as the rows' items have them; NULL if the target is one table */
    GPtrArray *relations; /* theirs */
    GPtrArray *expected;  /* owns the names of the routes' tables */
    GArray *columns;      /* of partread_column: those that the members have in common */
    GHashTable *gaps;     /* from a column of the source that only some members have, to one that lacks it */
    bool folds_names;
} routed_target;

struct comparison {
    verification *whole;
    partread_run *run;
    const partread_request *request; /* with the table's own options */
    GPtrArray *owned;
    column_list spelled; /* the source's columns, as --names has them */
    bool lacks_table;    /* the target does */
    side sides[SIDE_COUNT];
    routed_target tables;
    size_t routing; /* the place of that column among the source's, or NOT_ROUTED */
    size_t key_count;
    json_t *key;               /* the names of the key's columns */
    json_t *alone[SIDE_COUNT]; /* and of the columns that the other side lacks */
    uint32_t bucket_count, fetched_buckets;
    double expected_rows; /* where there are buckets; negative if unknown */
};

/* Names the table, if it is one of several. */
#define comparison_warn(all, ...)                                                                            \
    run_log((all)->run, PARTREAD_LOG_WARNING,                                                                \
            (all)->sides[SIDE_SOURCE].spec.is_one_of_several ? (all)->sides[SIDE_SOURCE].rows->label : NULL, \
            __VA_ARGS__)

/* side.c */
/* Gives the run its two sessions. */
partread_status sides_open(partread_run *run, partread_error *err);
partread_status side_start(comparison *all, side_name name, guint place, partread_error *err);
/* After its session has ended. */
void side_clear(side *self);
/* Learns the columns of all but a routed target. */
partread_status side_open(side *self, partread_error *err);
partread_status side_plan(side *self, partread_error *err);

/* naming.c */
/* Where the target's tables are, as copy would have put them. */
partread_status naming_home(const comparison *all, table_home *out, partread_error *err);
/* Follows side_open for the source: names the target's table after that, unless the user has named it. */
partread_status naming_choose(side *target, partread_error *err);
/* For a target that is one table, before it is described. Sets lacks_table where that is no mistake. */
partread_status naming_check(const side *target, partread_error *err);

/* columns.c: pairs the columns, chooses the key, and sets each side's form and what it selects. */
partread_status columns_pair(comparison *all, partread_error *err);

/* routed.c */
/* Follows side_open for the source. Finds the target's tables, and the columns that they have. */
partread_status routed_find(comparison *all, partread_error *err);
/* In place of the planner: a slice for each table. */
partread_status routed_plan(side *target, partread_error *err);
/* A member that lacks this column of the source although others have it, or NULL. */
const char *routed_member_without(const routed_target *tables, const char *column);
void routed_clear(routed_target *tables);

/* findings.c: matches the rows of every comparison, lists those that differ, and adds to the summary. */
partread_status findings_report(verification *whole, partread_difference_fn list, void *context,
                                partread_error *err);

/* trial.c: times both ways on a sample, and takes the buckets away if sending the rows is quicker. */
partread_status trial_run(verification *whole, partread_error *err);

/* digest.c */
/* Sets bucket_count where the servers can sum their rows up, and that is worth it. */
partread_status digest_choose(comparison *all, partread_error *err);
/* The statement that sums up a query with the side's columns. */
char *digest_over(const side *self, const char *sql);
partread_status digest_take(side *self, partread_error *err);
/* Narrows both plans to the buckets that differ. */
void digest_narrow(comparison *all);

#endif
