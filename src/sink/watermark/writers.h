/* writers.h - wait for the source's transactions that could still commit a value below a run's highest. */
#ifndef PARTREAD_SINK_WATERMARK_WRITERS_H
#define PARTREAD_SINK_WATERMARK_WRITERS_H
#include "base/row/sink.h"
#include "sink/watermark/source.h"

/* Those that are left, which have written none of the rows so far. */
typedef struct {
    json_t *names; /* an array of texts, by which a later run knows them again */
    double oldest; /* in seconds, or negative if the server does not tell of one */
    /* Seconds, for as long as a statement may have run that the server does not show; or 0. */
    double unseen;
    bool is_replica; /* so it shows little of the transactions that it gets its rows from */
} open_transactions;

/* For the rows from low to high. With is_counter, only a transaction that has drawn a number can have a lower
 * one. Release out->names whatever this returns. */
partread_status writers_await(const watermark_source *source, const char *low, const char *high,
                              bool is_counter, const row_sink *sink, open_transactions *out,
                              partread_error *err);

#endif
