/* destination.h - what a run needs of the place where its rows go: an output, tables or a caller.
 *
 * Each attempt calls prepare and begin, and then reads. A job's intake turns a driver's rows into
 * chunks, which are written under the id of their slice. Nothing shows until publish, which comes after
 * the source's connections are closed. While the jobs read, any of them may call, though only one at a
 * time for each slice. */
#ifndef PARTREAD_RESULT_DESTINATION_H
#define PARTREAD_RESULT_DESTINATION_H
#include "result/chunk.h"
#include "result/result.h"

#include <jansson.h>

typedef struct intake intake;
typedef struct {
    /* Delivers the rows still held, at the end of a slice. False if that or the intake has failed. */
    bool (*flush)(intake *self);
    /* The intake's own failure, if that is what stopped the statement; else NULL. */
    const partread_error *(*error)(const intake *self);
    /* Drops the rows still held, and any failure. */
    void (*reset)(intake *self);
    void (*free)(intake *self);
} intake_type;

struct intake {
    const intake_type *type;
    partread_receiver *receiver;
    uint32_t slice;             /* whose rows it takes; the run sets it before reset */
    const uint64_t *rows_taken; /* since then, where the chunks need not have as many; or NULL */
};

typedef struct destination destination;
typedef struct overlap overlap;

/* How a destination keeps finished slices, so that a later run can go on from them. key tells a slice's SQL.
 */
typedef struct {
    /* The note of a run that did not finish, or NULL. It lives until the next one is written. */
    const json_t *(*earlier_note)(destination *self);
    /* These two return 0 or an errno value. */
    int (*write_note)(destination *self, const json_t *note, bool drops_slices);
    int (*keep)(destination *self, uint32_t slice, uint64_t key);
    /* After begin: makes a kept slice the finished one with this id. False if there is none, or it is
     * damaged. */
    bool (*adopt)(destination *self, uint32_t slice, uint64_t key, uint64_t *rows);
} keeper_type;

typedef struct {
    /* Optional. Sees the result before it is planned, and may set *filter to a condition on its columns,
     * outside which it wants no row. The shape lives until publish would be called. */
    partread_status (*prepare)(destination *self, const result_shape *shape, char **filter,
                               partread_error *err);
    /* Starts with nothing written. The columns live until the jobs have ended. */
    partread_status (*begin)(destination *self, column_list columns, partread_error *err);
    bool (*can_restart)(destination *self);
    /* True where slices need not come in turn to keep an order. */
    bool (*keeps_slices_apart)(const destination *self);
    intake *(*new_intake)(destination *self, chunk_fn deliver, void *context);

    partread_status (*write)(destination *self, uint32_t slice, const chunk *rows, partread_error *err);
    partread_status (*finish_slice)(destination *self, uint32_t slice, partread_error *err);
    /* Takes back what an unfinished slice has written, after which its id can be used again. */
    bool (*can_retract)(destination *self, uint32_t slice);
    partread_status (*retract)(destination *self, uint32_t slice, partread_error *err);
    /* From any thread, without waiting: ends the calls that wait, in this attempt or, with is_final, in
     * every one. */
    void (*interrupt)(destination *self, bool is_final);

    /* Takes every finished slice, in order. Appends {"name", "rows"} to outputs for each thing written. */
    partread_status (*publish)(destination *self, const output_slice *slices, size_t count, json_t *outputs,
                               partread_error *err);
    /* Discards whatever was not published. */
    void (*free)(destination *self);
} destination_type;

/* The first member of each destination. */
struct destination {
    const destination_type *type;
    const keeper_type *keeper; /* NULL if it cannot be resumed */
    /* The run sets these before its first call. */
    void (*say)(void *context, partread_log_level level, const char *message);
    void *context;
    /* begin may set it: slices are written in turn although the query has no order. */
    bool wants_turns;
    /* prepare may set it: the source's rows pass through this first. */
    overlap *overlap;
};

/* For a type whose answer is always yes. */
bool destination_always_restarts(destination *self);
bool destination_always_keeps_apart(const destination *self);

void destination_say(const destination *self, partread_log_level level, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Appends to publish's outputs. action may be NULL. */
void output_report(json_t *outputs, const char *name, uint64_t rows, const char *action);
/* Adds to the last of them how many earlier rows have gone. */
void output_report_deleted(json_t *outputs, uint64_t rows);

#endif
