/* sink.h - what a run needs of the place where its rows go: an output, tables or a caller.
 *
 * Each attempt calls inspect and begin, and then reads. A job's encoder turns a driver's rows into
 * chunks, which are written under the id of their slice. Once the source's connections are closed, each sink
 * prepares, and the command commits. Nothing shows until then. While the jobs read, any of them may call,
 * though only one at a time for each slice. */
#ifndef PARTREAD_BASE_ROW_SINK_H
#define PARTREAD_BASE_ROW_SINK_H
#include "base/row/columns.h"
#include "base/row/encoder.h"
#include "base/row/schema.h"

#include <jansson.h>

typedef struct row_sink row_sink;
typedef struct overlap overlap;
typedef struct sieve_rules sieve_rules;

/* How a sink keeps finished slices, so that a later run can go on from them. key tells a slice's SQL.
 */
typedef struct {
    /* The note of a run that did not finish, or NULL. It lives until the next one is written. */
    const json_t *(*earlier_note)(row_sink *self);
    /* These two return 0 or an errno value. */
    int (*write_note)(row_sink *self, const json_t *note, bool drops_slices);
    int (*keep)(row_sink *self, uint32_t slice, uint64_t key);
    /* After begin: makes a kept slice the finished one with this id. False if there is none, or it is
     * damaged. */
    bool (*adopt)(row_sink *self, uint32_t slice, uint64_t key, uint64_t *rows);
} keeper_type;

typedef struct {
    /* Optional. Sees the result before it is planned, and may set *filter to a condition on its columns,
     * outside which it wants no row. The shape lives until the jobs have ended. */
    partread_status (*inspect)(row_sink *self, const result_shape *shape, char **filter, partread_error *err);
    /* Starts with nothing written. The columns live until the jobs have ended. */
    partread_status (*begin)(row_sink *self, column_list columns, partread_error *err);
    row_encoder *(*new_encoder)(row_sink *self, chunk_fn deliver, void *context);

    partread_status (*write)(row_sink *self, uint32_t slice, const chunk *rows, partread_error *err);
    /* Finishes a slice, or else takes back what it has written, after which its id can be used again. */
    partread_status (*end_slice)(row_sink *self, uint32_t slice, bool keeps, partread_error *err);
    /* From any thread, without waiting: ends the calls that wait, in this attempt or, with is_final, in
     * every one. */
    void (*interrupt)(row_sink *self, bool is_final);

    /* The rest are optional. Without these two, all rows and any one slice's can always be taken back. */
    bool (*can_restart)(row_sink *self);
    bool (*can_retract)(row_sink *self, uint32_t slice);
    /* Takes every finished slice, in order, and does what can be done unseen. */
    partread_status (*prepare)(row_sink *self, const output_slice *slices, size_t count, partread_error *err);
    /* Makes the rows visible and durable, and appends {"name", "rows"} to outputs for each thing written. A
     * sink that is one of a set leaves this to the set. */
    partread_status (*commit)(row_sink *self, json_t *outputs, partread_error *err);
    /* Discards whatever was not committed. */
    void (*free)(row_sink *self);
} sink_type;

/* What a commit has done to the rows of a sink's tables or folders. */
typedef struct {
    uint64_t inserted, updated, deleted;
} row_changes;

static inline void row_changes_add(row_changes *sum, row_changes more)
{
    sum->inserted += more.inserted;
    sum->updated += more.updated;
    sum->deleted += more.deleted;
}

/* The first member of each sink. */
struct row_sink {
    const sink_type *type;
    const keeper_type *keeper; /* NULL if it cannot be resumed */
    /* The run sets these before its first call. */
    void (*say)(void *context, partread_log_level level, const char *message);
    void (*enter_phase)(void *context, const char *phase); /* from any thread; the text is a constant */
    void *context;
    json_t *not_carried; /* the run's list, for the thread that leads; each attempt starts with it empty */
    const sieve_rules *sieve; /* by begin, where bad rows are set aside; or NULL */
    /* The commit sets these, unless all that it does is to add each row that was read. */
    bool counts_changes;
    row_changes changes;
    json_t *watermark;     /* by the commit, for the summary, which takes it; or NULL */
    uint64_t split_digest; /* by begin: how a node with no saved plan has split the rows; or 0 */
    /* Slices need not come in turn to keep an order. Known once it has begun. */
    bool keeps_slices_apart;
    /* A slice's file is named by its id, so the slices of an ordered read are not cut again. */
    bool names_slices_early;
    const GPtrArray *slice_names; /* by begin: the names that steps give the slices of these ids; or NULL */
    /* begin may set it: slices are written in turn although the query has no order. */
    bool wants_turns;
    /* inspect may set it: the result's columns as a table of files has them, which each row must fit. */
    const batch_schema *fitted;
    /* inspect may set it: the source's rows pass through this first. */
    overlap *overlap;
};

bool sink_can_restart(row_sink *self);
bool sink_can_retract(row_sink *self, uint32_t slice);

void sink_say(const row_sink *self, partread_log_level level, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Lists a part of the source's schema that the target does not get. kind is a word such as "index". */
void not_carried_add(json_t *list, const char *kind, const char *name, const char *reason);
/* Appends to a commit's outputs. action may be NULL. */
void output_report(json_t *outputs, const char *name, uint64_t rows, const char *action);
/* Adds to the last of them how many earlier rows have gone. */
void output_report_deleted(json_t *outputs, uint64_t rows);

#endif
