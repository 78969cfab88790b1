/* watermark.h - read only the rows past the last run's, and keep that place in a state file.
 *
 * The highest value is asked for before the snapshot is taken, and no row above it is read. So partread
 * compares no values itself, and each row up to it that was committed by then is in the result. */
#ifndef PARTREAD_INCREMENT_WATERMARK_H
#define PARTREAD_INCREMENT_WATERMARK_H
#include "result/destination.h"

typedef struct watermark watermark;

/* Locks and reads the state file. *out is NULL where the request has no watermark. */
partread_status watermark_open(const partread_request *request, watermark **out, partread_error *err);
void watermark_free(watermark *mark);

/* The same for every run with this state file, also the first. */
const char *watermark_id(const watermark *mark);
/* How many runs have brought rows. */
uint32_t watermark_runs(const watermark *mark);
/* Goes on from a state that watermark_next gave to an earlier run. */
partread_status watermark_adopt(watermark *mark, const char *state, partread_error *err);

/* Finds this run's highest value, and adds the condition for its rows to *filter. */
partread_status watermark_narrow(watermark *mark, const result_shape *shape, const destination *sink,
                                 char **filter, partread_error *err);
/* The state after this run, as one line of JSON. Release it with g_free. */
char *watermark_next(const watermark *mark);
/* After the rows are published, so a failure is only a warning. A dry run saves nothing. */
void watermark_save(watermark *mark, bool has_rows, const destination *sink);
/* For a table or folder that does not exist yet. Warns if earlier runs have read rows. */
void watermark_warn_of_gap(const watermark *mark, const char *place, const destination *sink);

#endif
