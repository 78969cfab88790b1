/* loose_dates.h - find the numbers in the date columns of a source that enforces no types.
 *
 * Nothing says whether such a number counts seconds, milliseconds or days, or from when, so it stays one. */
#ifndef PARTREAD_SINK_DDL_LOOSE_DATES_H
#define PARTREAD_SINK_DDL_LOOSE_DATES_H
#include "plan/catalog/result.h"

/* types has one for each column. Those of dates and times change to what holds the result's first rows. */
partread_status loose_dates_retype(const result_shape *shape, partread_type *types, partread_error *err);

#endif
