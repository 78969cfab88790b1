/* start.h - choose the state from which a run goes on. The target holds it, and the file is a copy. */
#ifndef PARTREAD_SINK_WATERMARK_START_H
#define PARTREAD_SINK_WATERMARK_START_H
#include "base/row/sink.h"
#include "sink/watermark/state.h"

/* What the target says of earlier runs. */
typedef struct {
    const char *name;         /* for messages */
    const json_t *checkpoint; /* the state that was committed with its rows, or NULL */
    bool has_lost_rows;       /* it lacks some that it had then */
    bool is_empty;
    bool reads_all; /* it wants every row again, and takes them without doubling any */
    /* Where watermark_needs_highest: the column's highest value there or NULL, and how many rows have it. */
    const char *highest;
    uint64_t highest_rows;
} target_record;

/* The routing that a state names, so that new tables do not pass for those that were filled. */
char *start_routing(const target_spec *spec);
/* The same for --where and --exclude, as a checksum. */
char *start_filter(const target_spec *spec);
/* The names of a result's columns, as a state holds them. */
json_t *start_columns(const result_shape *shape);
bool start_lacks_columns(const target_spec *spec, const json_t *checkpoint, json_t *columns);
partread_status start_choose(const state_file *file, const target_record *record, const row_sink *sink,
                             json_t **out, partread_error *err);

#endif
