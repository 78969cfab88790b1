/* state.h - the state that the planner's files share, and what each of them does with it.
 *
 * Finding that a query cannot be split is no error. The step that finds it calls obstruct and
 * returns PARTREAD_OK, and the plan then has one slice with that reason. */
#ifndef PARTREAD_PLAN_SPLIT_STATE_H
#define PARTREAD_PLAN_SPLIT_STATE_H
#include "plan/catalog/statement.h"
#include "plan/split/planner.h"
#include "plan/split/program.h"
#include "plan/split/shape.h"
#include "plan/sql/flow.h"
#include "plan/sql/plain_select.h"

/* Below this many rows in its tables, any plan is quick, and its keys can be counted exactly. */
#define SMALL_SOURCE_ROWS 50000.0

struct planner {
    const read_spec *spec;
    database db;
    bool explains;
    GStringChunk *strings;
    read_plan *plan;

    program_call program;
    const char *dialect_name;
    sql_dialect *dialect;
    bool has_fragile_sets, buffers_results, has_snapshots, has_torn_tables, has_slow_logins;
    statement *select;
    char *unsplit_sql;
    column_list columns;
    catalog *catalog;
    const sql_tree *tree; /* of the user's query; NULL if its shape is unknown */
    GArray *order;        /* of sort_term; NULL if a wrapper cannot repeat it */

    partread_estimate
        whole;   /* of the unsplit query; negative where nobody has asked, or the server is silent */
    bool weighs; /* the split is auto's to choose, and must not add much to the server's work */
    uint32_t keys_weighed; /* by a sample of each */

    split_method method;
    bool uses_bounds;
    split_shape *shape;
    const char *obstacle;
    plain_select inner; /* where the dialect has a token; else empty */
};

/* A set of keys that could be split on. */
typedef struct {
    GArray *keys;
    split_method method;
    const char *reason;
} candidate;

/* planner.c */
/* Formats a string that lives as long as the planner. */
const char *keep(const planner *p, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The first obstacle stands. */
void obstruct(planner *p, const char *reason);
/* Whether the user left both the method and the number of slices to partread. */
bool planner_is_free(const planner *p);
/* The number of slices for a method that gains nothing from more slices than jobs. */
uint32_t fixed_slice_count(const planner *p);
/* Refuses a number of slices whose SQL would together pass the limit. */
partread_status check_plan_size(const planner *p, size_t slices, partread_error *err);
void warn_of_scans(planner *p, const char *because);

/* obstacles.c */
/* If it finds none, it also gives every reading of the clock in the statement one time. */
partread_status find_obstacles(planner *p, partread_error *err);
/* Whether any --setup has the regular expression, in any letter case. */
bool setup_matches(const planner *p, const char *pattern);

/* choose.c: sets the method and the shape, trying one candidate after another. */
partread_status choose_split(planner *p, partread_error *err);

/* styles.c */
partread_status check_styles(const planner *p, partread_error *err);

/* literals.c */
bool literal_is_garbled(const planner *p, const char *literal);
bool literal_changes_rule(const planner *p, const split_key *key, const char *literal);
/* The longest value that the server sorts by all of its bytes. */
partread_status longest_sorted_value(const planner *p, database db, size_t *out, partread_error *err);

/* cost.c */
/* Comes before the catalog is read, which would be most of a lookup's cost. */
partread_status check_for_lookup(planner *p, bool *is_lookup, partread_error *err);
/* Sets whole and weighs. */
partread_status estimate_whole(planner *p, partread_error *err);
/* Whether two more connections would cost too much beside the query. */
partread_status is_too_light_to_split(const planner *p, bool *out, partread_error *err);
/* Samples are work too, so a light query gets few. */
bool may_weigh_another_key(const planner *p);
void refuse_costly_split(planner *p);
bool reads_whole_table(const planner *p);
/* The rest are about the shape's key. */
bool reaches_rows_directly(const planner *p);
bool reads_each_row_once(const planner *p);
bool looks_affordable(const planner *p, size_t slices);
/* For the plan's ranges, which were cut from these keys of the key's table. */
partread_status slices_are_affordable(const planner *p, const char *key_rows, bool *out, partread_error *err);

/* scans.c */
typedef struct {
    const char *source;         /* what stands after FROM for all of the rows */
    sql_span place;             /* in the statement; if it is empty, the key is only checked */
    const char *before, *after; /* with a slice's condition between them, they take that place */
} scanned_rows;
partread_status cut_scans(planner *p, const scanned_rows *rows, const char *key, partread_error *err);
void add_slice_with(planner *p, sql_span place, const char *sql, double rows);

/* pieces.c: all of the planning for a driver that has pieces. */
partread_status split_by_pieces(planner *p, bool is_read_once, partread_error *err);

/* given_keys.c: the keys that the user named. */
partread_status keys_given(planner *p, GArray **out, partread_error *err);
GArray *keys_new(void);
split_key key_from_name(const planner *p, const char *qualifier, const char *name);
split_key key_from_position(const planner *p, size_t position);
/* Whether the list can be selected from the block's FROM alone. */
bool server_accepts(const planner *p, const sql_text *text, const sql_block *block, const char *list,
                    bool with_where);
flow_oracle planner_oracle(const planner *p);

/* found_keys.c: an array of candidate, the best first. */
partread_status keys_found(planner *p, GArray **out, partread_error *err);

/* trace.c */
void key_trace(const planner *p, split_key *key);
/* The best index that starts with the key's column, or NULL. */
const partread_index *key_index(const planner *p, const split_key *key);
/* Whether the key may come from an expression that fails on some values, or parts equal ones. */
bool key_is_delicate(const planner *p, const split_key *key);

/* ties.c and unstable.c: why rows could fall into different slices on different connections, or
 * NULL. flow is that of the slots, or NULL where the query is wrapped. */
const char *ties_problem(const planner *p, const split_key *key, const sql_flow *flow);
const char *hidden_ties_problem(const planner *p);
const char *unstable_problem(const planner *p, const split_key *key);

/* in_place.c and wrapped.c: each sets the shape, or an obstacle. Keys get their types here. */
partread_status shape_in_place(planner *p, GArray *keys, partread_error *err);
partread_status shape_wrapped(planner *p, GArray *keys, partread_error *err);
/* The block whose FROM the first placeholder's key is looked up in. */
const sql_block *first_slot_block(const planner *p);

/* key_types.c: refuses a type that the method cannot split, and sets each key's sql from its spelling. */
partread_status keys_finish(planner *p, GArray *keys, partread_error *err);

/* Whether the key's ORDER BY may disagree with its comparisons. */
bool key_is_unordered(const planner *p, const split_key *key);

/* fences.c */
/* Whether the server must be kept from pushing a predicate on the typed key down into the query. */
partread_status key_needs_fence(const planner *p, const split_key *key, bool *out, partread_error *err);
/* Sets an obstacle where a wrapper would change the values or the order of a set operation. */
partread_status check_loose_branches(planner *p, partread_error *err);

/* repeated_hours.c: sets an obstacle where a change of the clocks makes the rows depend on the plan. */
partread_status check_repeated_hours(planner *p, partread_error *err);

/* tokens.c: in place of choose_split, where the dialect has a token. */
partread_status split_by_tokens(planner *p, partread_error *err);
/* ring.c: count - 1 ascending tokens, with the rows expected in each range after them in rows, or -1. */
partread_status cut_ring(planner *p, const partread_relation *table, uint32_t count, int64_t *cuts,
                         double *rows, partread_error *err);

/* The methods. Each fills the plan's slices, or sets an obstacle. */
partread_status cut_range(planner *p, bool *rescans, partread_error *err);
partread_status cut_bounds(planner *p, size_t parts, GPtrArray **cuts, partread_error *err);
void cut_buckets(planner *p);
partread_status cut_values(planner *p, database db, bool is_in_snapshot, partread_error *err);
partread_status cut_custom(planner *p, database db, partread_error *err);
partread_status cut_partitions(planner *p, database db, partread_error *err);

#endif
