/* watermark.h - read only the rows that earlier runs have not, and say where the next one goes on.
 *
 * The highest value is found first, and no row above it is passed on. Then the transactions that have written
 * are waited for, so the snapshot has all of their rows. Whatever can still come below the highest lies above
 * the state's floor, from which the next run reads again. */
#ifndef PARTREAD_SINK_WATERMARK_WATERMARK_H
#define PARTREAD_SINK_WATERMARK_WATERMARK_H
#include "sink/watermark/start.h"

typedef struct watermark watermark;

/* Locks and reads the state file. *out is NULL where the spec has no watermark. */
partread_status watermark_open(const target_spec *spec, watermark **out, partread_error *err);
void watermark_free(watermark *mark);

/* The same for every run with this state file, also the first. */
const char *watermark_id(const watermark *mark);
/* Whether a target with this checkpoint, or NULL, has to give its highest value. A state with no floor has no
 * fingerprints either and, if it is an upsert's, no checkpoint, so the target's own rows have to vouch for
 * it. */
bool watermark_needs_highest(const watermark *mark, const json_t *checkpoint);

/* Starts an attempt: adds the condition for its rows to *filter, and sets the sink's overlap. */
partread_status watermark_narrow(watermark *mark, const target_record *record, const result_shape *shape,
                                 row_sink *sink, char **filter, partread_error *err);
/* After that, for a mirror: whether it has added none. */
bool watermark_reads_all(const watermark *mark);
/* After the last slice. *checkpoint is the state to commit with the rows, or NULL if there is no need. */
partread_status watermark_finish(watermark *mark, bool has_rows, json_t **checkpoint, partread_error *err);
/* After the rows are published, so a failure is only a warning. A dry run saves nothing. */
void watermark_save(const watermark *mark, row_sink *sink);

#endif
