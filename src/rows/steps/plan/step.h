/* step.h - the steps that rows go through, as a logical plan. docs/steps.md has their meaning.
 *
 * Each column has an id, which it keeps for as long as steps pass it on unchanged, under whatever name.
 * The source's columns have the first ids, in their order. */
#ifndef PARTREAD_ROWS_STEPS_PLAN_STEP_H
#define PARTREAD_ROWS_STEPS_PLAN_STEP_H
#include "base/options/spec.h"
#include "include/partread_partitioner.h"
#include "plan/db/database.h"
#include "rows/steps/expr/bind.h"
#include "rows/steps/expr/parse.h"

enum { DEFAULT_PARTITIONS = 200 };

typedef enum {
    STEP_FILTER,
    STEP_SELECT,
    STEP_AGGREGATE,
    STEP_SORT,
    STEP_REPARTITION,
    STEP_COALESCE
} step_kind;
typedef enum {
    DISTRIBUTE_IN_TURN,
    DISTRIBUTE_SPARK,
    DISTRIBUTE_REMAINDER,
    DISTRIBUTE_RANGE,
    DISTRIBUTE_PLUGIN
} distribution;
typedef enum { TOTAL_NONE, TOTAL_COUNT, TOTAL_SUM, TOTAL_AVG, TOTAL_MIN, TOTAL_MAX, TOTAL_KINDS } total_kind;

extern const char *const total_names[TOTAL_KINDS];

typedef struct {
    expression *value; /* NULL for the * of select and of count */
    const char *name;
    bool has_alias;
    uint32_t id;
    total_kind total;
    value_type type; /* of what it gives */
    bool is_descending, nulls_last;
} step_item;

#define STEP_ITEM(items, n) (&g_array_index(items, step_item, n))
#define ID_AT(ids, n) g_array_index(ids, uint32_t, n)
#define OUTPUT_AT(chain, n) (&g_array_index((chain)->outputs, bound_column, n))
#define STEP_AT(chain, n) ((step *)(chain)->steps->pdata[n])

typedef struct {
    step_kind kind;
    quoted_text source;
    bool is_hidden; /* nobody wrote it, so no plan shows it */
    expression *condition;
    GArray *keys;  /* of step_item: what is sorted, dealt or grouped by */
    GArray *items; /* of step_item: what is selected, or an aggregate's totals */

    uint32_t count; /* of partitions */
    bool has_count;
    distribution how;
    GPtrArray *names;        /* of the partitions; empty if they are numbered */
    const char *partitioner; /* as it was named, or NULL */
    uint32_t partitioner_at;
    const partread_partitioner *plugin;
    partread_partitioning partitioning; /* for the plug-in */

    /* Set by chain_lay_out. */
    size_t width; /* of the rows that it gets */
    GArray *kept; /* of uint32_t: the places in those that a sort or a repartition passes on */
} step;

typedef struct {
    arena memory;
    GPtrArray *steps;
    GArray *columns; /* of partread_column, by id */
    size_t source_count;
    GArray *outputs; /* of bound_column: what the last step gives */
    GPtrArray *warnings;
    value_rules rules;
    bool is_empty; /* no row of the source can make a difference */
} step_chain;

/* chain.c */
step *step_new(step_kind kind, quoted_text source);
void step_free(step *s);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(step, step_free)
/* The source's columns must outlive it. */
step_chain *chain_new(const type_spec *spec, column_list source, bool is_written);
void chain_free(step_chain *chain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(step_chain, chain_free)
/* Binds a parsed step to the chain's outputs, and appends it. It takes the step in any case. */
partread_status chain_add(step_chain *chain, step *s, partread_error *err);
/* Whether each position that a parsed step orders by, as in sort by 2, is one of count columns. */
partread_status step_check_positions(const step *s, size_t count, partread_error *err);
/* Appends a hidden select of the first count outputs. */
void chain_keep_outputs(step_chain *chain, size_t count);
/* Calls visit for each expression of the step. */
void step_expressions(step *s, void (*visit)(expression **tree, void *context), void *context);

/* grammar.c. The trees go into the reader's memory. */
step *step_read(word_reader *reader);
/* EXPR [as NAME],... or with totals count(*) [as NAME],... */
void step_read_items(word_reader *reader, GArray *items, bool has_totals);
/* EXPR,... and if they are ordered, each with [asc|desc] [nulls first|last] */
void step_read_keys(word_reader *reader, GArray *keys, bool are_ordered);
uint32_t step_read_count(word_reader *reader);
bool reader_sees_total(const word_reader *reader);

/* partitioner.c: settles how a bound repartition deals its rows. */
partread_status step_find_partitioner(step *s, arena *memory, partread_error *err);
partread_status step_open_plugin(const step *s, void **state, partread_error *err);
/* A plug-in's own failure as an error of the run. */
partread_status step_blame_plugin(const step *s, partread_status status, const partread_error *refusal,
                                  partread_error *err);

/* optimize.c */
void chain_optimize(step_chain *chain);

/* layout.c */
/* The ids of the source's columns that the steps need; at least one, and in their order. With prunes, it
 * first drops from the steps whatever no later one uses. */
GArray *chain_needs(step_chain *chain, bool prunes);
/* Gives every column its place, for a source whose rows have the columns of these ids. The chain is then
 * ready to run, and can no longer be changed. */
void chain_lay_out(step_chain *chain, const GArray *source_ids, bool prunes);

/* describe.c */
void step_describe(GString *to, const step *s);
void step_describe_keys(GString *to, const step *s);
/* An array with a line for each step that is not hidden. */
GPtrArray *chain_describe(const step_chain *chain);

#endif
