/* histogram.h - the rows that sample sends: a key's values, and then a number of rows. */
#ifndef PARTREAD_KIT_HISTOGRAM_H
#define PARTREAD_KIT_HISTOGRAM_H
#include "rowset.h"

/* NULL values stand for a key that is NULL throughout. */
void histogram_add(rowset *histogram, const partread_field *values, size_t count, double rows);
/* Whether one value holds so much that cuts need the key's next column. */
bool histogram_has_heavy_value(const rowset *histogram);
partread_status histogram_send(const rowset *histogram, partread_receiver *receiver, partread_error *err);

#endif
