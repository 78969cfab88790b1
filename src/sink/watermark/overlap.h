/* overlap.h - the rows that two runs in a row both read, so that the second passes on only the new ones.
 *
 * A run reads again from the floor of the last, below which nothing can come any more, and the rows that have
 * no level. It drops those whose fingerprint the last run has kept, and keeps its own for the next. It sees
 * the source's rows before any step does. */
#ifndef PARTREAD_SINK_WATERMARK_OVERLAP_H
#define PARTREAD_SINK_WATERMARK_OVERLAP_H
#include "base/row/sink.h"
#include "sink/watermark/source.h"

/* Texts are levels, or NULL for no bound. They and the source outlive the overlap. */
typedef struct {
    const watermark_source *source;
    const char *low, *high; /* rows outside them are dropped */
    const char *last;       /* the last run's highest, up to which a row may have been loaded */
    const char *floor;      /* this run's */
    bool is_first;
    bool has_no_levels;    /* some rows have none */
    bool may_repeat;       /* the target takes a row again without doubling it */
    bool must_repeat;      /* and is to get each one */
    bool counts_groups;    /* rows with no key may have been updated; if not, any other row is a new one */
    const GArray *key;     /* the places of the columns that tell rows apart; none for all of them */
    const json_t *kept;    /* what overlap_finish gave the last run, or NULL */
    uint64_t rows_at_last; /* without that, how many rows with its highest were loaded; or 0 if unknown */
} overlap_rules;

partread_status overlap_new(const overlap_rules *rules, overlap **out, partread_error *err);
void overlap_free(overlap *self);

/* With no overlap, these two pass everything on and do nothing. The first takes inner. */
row_encoder *overlap_encoder(overlap *self, row_encoder *inner);
void overlap_end_slice(overlap *self, uint32_t slice, bool keeps);

/* After the last slice. *is_sure is false if new rows could not be told from loaded ones. */
partread_status overlap_finish(overlap *self, json_t **kept, bool *is_sure, partread_error *err);

#endif
