/* zone.h - a session's time zone, for a server that writes and reads instants as local times.
 *
 * The offsets are measured on the server, since its rules need not be this machine's, and it may have no
 * name for them. Times are seconds since 1970, and a local one is counted as if it were in UTC. */
#ifndef PARTREAD_KIT_ZONE_H
#define PARTREAD_KIT_ZONE_H
#include "inquiry.h"

/* From start up to the next one's, the local time is offset ahead of UTC. */
typedef struct {
    int64_t start;
    int64_t offset;
} zone_period;

/* All zeros is UTC. */
typedef struct {
    const zone_period *periods; /* they live as long as the connection; the first has no start */
    size_t count;
    bool repeats;        /* some local times stand for two instants */
    bool loses_instants; /* then the server can mix those two up, in all but a table's own column */
} session_zone;

partread_status zone_learn(const inquiry *server, session_zone *out, partread_error *err);

static inline bool zone_is_utc(const session_zone *zone)
{
    return zone->count == 0;
}

/* As partread_driver has it. */
static inline uint32_t zone_traits(const session_zone *zone)
{
    return PARTREAD_ZONE_LOCAL | (zone->repeats ? PARTREAD_ZONE_REPEATS : 0);
}

int64_t zone_offset_at(const session_zone *zone, int64_t instant);
/* As +01:00, with seconds only where it has some. Returns the end. */
char *zone_write_offset(int64_t offset, char *to);

/* The offsets that a local time can have, and their number: 0 where clocks skip it, 2 where they repeat it.
 */
size_t zone_offsets(const session_zone *zone, int64_t local, int64_t offsets[2]);

/* The text by which SQL means that value of the column, or NULL if a local time cannot say it. A value with
 * no offset is local already. The caller frees it. */
char *zone_local_text(const session_zone *zone, const partread_column *column, const partread_field *value);

/* The PARTREAD_SERVER_... bits that follow from it. */
uint32_t zone_capabilities(const session_zone *zone);

#endif
