/* instant.h - compare a column with an instant, on a server whose SQL reads times in its own zone.
 *
 * An instant is microseconds since 1970. Results are freed with g_free. */
#ifndef PARTREAD_PLAN_CATALOG_INSTANT_H
#define PARTREAD_PLAN_CATALOG_INSTANT_H
#include "plan/catalog/result.h"

bool instant_is_local(const result_shape *shape, size_t index);

/* Text with no offset is in UTC. False if it is no time in the years 1 to 9999. */
bool instant_read(const char *text, size_t size, int64_t *instant);
/* In UTC, with no offset. */
char *instant_write(int64_t instant);

/* The literal of the instant if it has one, or else of a near one before or after it. NULL if none has. */
char *instant_literal_before(const result_shape *shape, size_t index, int64_t instant);
char *instant_literal_after(const result_shape *shape, size_t index, int64_t instant);

#endif
