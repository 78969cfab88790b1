/* reduce.h - a part of a backlog as the last state of each key. */
#ifndef PARTREAD_SINK_FOLLOW_REDUCE_H
#define PARTREAD_SINK_FOLLOW_REDUCE_H
#include "base/row/sink.h"
#include "sink/follow/backlog.h"

typedef struct key_state key_state;

struct key_state {
    packed_fields key;
    const uint8_t *row;     /* packed; NULL if no row has the key in the end */
    partread_field *merged; /* in place of those, where an update has left values out; or NULL */
    key_state *origin;      /* the key that the row has in the target, or NULL if the row is new */
    const GPtrArray *owner;
    bool is_stored; /* the target has a row with this key */
    bool is_taken;  /* the writer's: that row is seen to with the one that comes from it */
};

typedef struct {
    uint32_t table;
    bool is_emptied; /* before all that the keys say */
    bool is_broken;  /* its changes contradict each other */
    GPtrArray *keys; /* of key_state, in the order of their first changes */
    row_changes counts;
} table_state;

typedef struct reducer reducer;

/* The outlines, one for each table, must outlive it. */
reducer *reducer_new(const row_outline *outlines, size_t count);
void reducer_free(reducer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(reducer, reducer_free)
/* An array of the table_state of each table that has changes. It lives until the next call, and points into
 * the part. */
const GPtrArray *reducer_run(reducer *self, backlog_part part);
/* Those that only the origin has are FIELD_UNCHANGED. */
void key_state_fields(const key_state *state, partread_field *fields, size_t width);

#endif
