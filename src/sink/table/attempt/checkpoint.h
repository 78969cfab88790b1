/* checkpoint.h - the record in the target of a watermark or a node. */
#ifndef PARTREAD_SINK_TABLE_ATTEMPT_CHECKPOINT_H
#define PARTREAD_SINK_TABLE_ATTEMPT_CHECKPOINT_H
#include "sink/table/attempt/attempt.h"

bool checkpoint_is_needed(const load_attempt *load);
/* Narrows the read to a watermark's rows. */
partread_status checkpoint_start(load_attempt *load, const result_shape *shape, bool reads_all, char **filter,
                                 partread_error *err);
/* After the last slice: sets the load's checkpoint. */
partread_status checkpoint_finish(load_attempt *load, const GPtrArray *list, partread_error *err);
partread_status checkpoint_make_table(const load_attempt *load, partread_error *err);
partread_status checkpoint_write(const load_attempt *load, const GPtrArray *list, partread_error *err);
void checkpoint_clear(load_attempt *load);

#endif
