/* transfer.h - one query on its way to one sink. It reads, and leaves the commit to the command. */
#ifndef PARTREAD_ENGINE_TRANSFER_H
#define PARTREAD_ENGINE_TRANSFER_H
#include "engine/schedule.h"
#include "engine/session.h"
#include "plan/split/planner.h"
#include "rows/steps/plan/step_plan.h"

typedef struct {
    uint32_t index;
    uint64_t rows;
    double seconds;
    bool is_resumed;
} slice_report;

/* What lasts for one attempt. */
typedef struct {
    step_plan *steps;   /* NULL if there are none */
    result_shape shape; /* only for a sink that inspects it */
    read_spec narrowed; /* what is planned */
    char *narrowed_text;
    planner *planner;      /* NULL where the plan is another's */
    bool has_earlier_cuts; /* the slices are those of a read that is resumed, and not the planner's */
    bool goes_on;          /* from an unfinished read, and so with its clock */
    bool keeps_slices;     /* for a later run */

    /* What the jobs read, borrowed from the planner or from whoever has made the plan. */
    const read_plan *plan;
    column_list columns;
    partread_scope scope;
} transfer_attempt;

typedef struct {
    session *from;
    const partread_request *request; /* with its table's own options */
    read_spec spec;
    const char *label; /* for messages, or NULL */
    row_sink *sink;    /* lock, to set it; NULL where no row is read */
    row_sink *front;   /* likewise: what the jobs write to, which is the steps or else the sink */
    json_t *recorded;  /* what a manifest is to keep of the source, or NULL */
    schedule *work;    /* lock: while the jobs read */
    bool is_read;      /* lock: all its rows have reached the sink */
    double bytes;      /* lock: that its tables are expected to hold */
    bool is_companion; /* a second read for another's sink, which counts as no table */
    bool has_adopted;  /* slices of an earlier run are part of the output */
    bool has_noted;    /* the kept slices may be those of this run's earlier attempt */
    transfer_attempt now;

    /* What the last attempt has read. */
    GArray *order;       /* of output_slice */
    GStringChunk *names; /* of those */
    GArray *slices;      /* of slice_report */
    uint64_t rows;
    row_changes changes; /* by its commit */
    json_t *watermark;   /* likewise; or NULL */
    split_method method;
    GPtrArray *key;
} transfer;

#define TRANSFER_AT(s, n) ((transfer *)(s)->transfers->pdata[n])

/* The session owns it. */
transfer *transfer_new(session *s, const partread_request *request, const read_spec *spec);
void transfer_free(transfer *t);
/* sink may be NULL. */
void transfer_set_sink(transfer *t, row_sink *sink);
/* Says which of several tables a failure is about. Returns the status. */
partread_status transfer_blame(const transfer *t, partread_status status, partread_error *err);

/* The steps of an attempt, in order. The leader is connected. */
/* Lets the sink inspect the result, and plans the rows that it wants. */
partread_status transfer_plan(transfer *t, bool explains, partread_error *err);
/* The last part of that. filter is a condition on the shape's columns, or NULL. */
partread_status transfer_plan_rows(transfer *t, const read_spec *spec, const result_shape *shape,
                                   const char *filter, bool explains, partread_error *err);
/* Once the plan has its slices. */
partread_status transfer_fit_steps(const transfer *t, partread_error *err);
/* Logs the plan's warnings and notes, and keeps its method and key for the summary. */
void transfer_announce(transfer *t);
partread_status transfer_begin(transfer *t, partread_error *err);
/* Before the jobs: sets work, without the slices that an earlier run has left. */
void transfer_schedule(transfer *t, size_t jobs);
/* After them, whatever their outcome: notes what they have read, and frees work. */
void transfer_tally(transfer *t);
/* Runs the steps' later stages. */
partread_status transfer_finish(transfer *t, partread_error *err);
void transfer_end(transfer *t);

#endif
