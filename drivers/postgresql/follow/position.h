/* position.h - a place in one server's log, as the target stores it. It needs no libpq. */
#ifndef PARTREAD_DRIVERS_POSTGRESQL_FOLLOW_POSITION_H
#define PARTREAD_DRIVERS_POSTGRESQL_FOLLOW_POSITION_H
#include "base/error.h"

#include <stdbool.h>

#define PG_LSN_FORMAT "%X/%X"
#define PG_LSN(lsn) (unsigned)((lsn) >> 32), (unsigned)(lsn)

typedef struct {
    uint64_t lsn;
    uint64_t system, timeline;
    uint64_t publication; /* the OID of its row, and the transaction that wrote that */
    uint64_t newest;      /* no table with a higher OID has given the target a row */
} pg_place;

enum { PG_PLACE_ROOM = 6 * 17 };

const char *pg_place_text(const pg_place *place, char room[PG_PLACE_ROOM]);
partread_status pg_place_parse(const char *text, pg_place *place, partread_error *err);
/* From the server's spelling, which may have more after it. 0 for NULL. */
uint64_t pg_lsn(const char *text);

static inline uint64_t pg_hex(const char *text)
{
    return text != NULL ? g_ascii_strtoull(text, NULL, 16) : 0;
}

/* Whether the timeline that has this history file has all that lies before the place. */
bool pg_history_has(const char *history, const pg_place *place);

#endif
