/* floor.h - the level below which the source can commit no further row, so that the next run starts there. */
#ifndef PARTREAD_SINK_WATERMARK_FLOOR_H
#define PARTREAD_SINK_WATERMARK_FLOOR_H
#include "sink/watermark/writers.h"

/* A state's floor, or NULL if rows of any level may still come. */
const char *floor_of(const json_t *state);
/* In any zone. */
bool floor_is_in_future(const json_t *state);

/* Waits for the source's writers, and sets the floor and the open transactions of next, which has its value.
 */
partread_status floor_find(const watermark_source *source, const target_spec *spec, bool is_counter,
                           const json_t *last, json_t *next, const row_sink *sink, partread_error *err);

#endif
