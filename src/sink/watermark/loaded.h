/* loaded.h - tell which rows of an overlap the last run has loaded, by its fingerprints. For any thread. */
#ifndef PARTREAD_SINK_WATERMARK_LOADED_H
#define PARTREAD_SINK_WATERMARK_LOADED_H
#include "sink/watermark/prints.h"

typedef struct loaded_rows loaded_rows;

/* What one slice has matched, which it gives back if it is read again. It starts zeroed. */
typedef struct {
    GPtrArray *claims;
    print_set counted;
} loaded_matches;

/* NULL if the saved prints are damaged. */
loaded_rows *loaded_new(const json_t *saved);
void loaded_free(loaded_rows *self);

/* False where only the buckets' counts were kept. Each row then counts as loaded. */
bool loaded_has_prints(const loaded_rows *self);
/* Before the read, for each row that has no key. A group that has as many rows as before has had none added.
 */
void loaded_count(loaded_rows *self, uint64_t group);

bool loaded_match(loaded_rows *self, row_print print, loaded_matches *matches);
/* For one thread at a time. Clears matches. */
void loaded_settle(loaded_rows *self, loaded_matches *matches, bool keeps);

typedef enum { LOADED_SURE, LOADED_UNSURE, LOADED_OUTDATED } loaded_verdict;
/* After the last slice. It is outdated if a group has changed since loaded_count. */
loaded_verdict loaded_judge(const loaded_rows *self);

#endif
