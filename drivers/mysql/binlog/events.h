/* events.h - the log as a series of checked and unpacked events, and the place after each. */
#ifndef PARTREAD_MYSQL_BINLOG_EVENTS_H
#define PARTREAD_MYSQL_BINLOG_EVENTS_H
#include "base/buffer.h"
#include "binlog.h"
#include "cursor.h"

#include <zstd.h>

enum { MOST_EVENT_BYTES = 1 << 30, KEPT_BYTES = 1 << 20 };

typedef enum {
    EVENT_NOTHING, /* a heartbeat, or anything else that leaves the place as it was */
    EVENT_UNKNOWN,
    EVENT_ASIDE, /* says nothing of any table */
    EVENT_GTID,  /* starts a transaction, or a statement that stands alone */
    EVENT_QUERY,
    EVENT_LOAD,
    EVENT_TABLE_MAP,
    EVENT_INSERT,
    EVENT_UPDATE,
    EVENT_PARTIAL_UPDATE,
    EVENT_DELETE,
    EVENT_COMMIT,
    EVENT_PREPARE
} event_kind;

typedef struct {
    event_kind kind;
    bool is_compressed, has_extra; /* for its rows or its SQL */
    bool opens, opens_xa;          /* a GTID that stands for BEGIN, or for XA START too */
    bool uses_temporary;
    uint32_t time;
    cursor body;
} binlog_event;

typedef struct {
    binlog_source source;
    binlog_place place;
    uint64_t group_offset; /* of the last GTID */
    uint64_t skips_to;
    bool is_open, has_format, has_checksums;
    ZSTD_DCtx *zstd;
    ZSTD_inBuffer packed; /* a compressed transaction */
    bool is_unpacking;
    byte_buffer unpacked;
} event_reader;

void events_seek(event_reader *log, const binlog_place *place);
/* The body lives until the next call. */
partread_status events_next(event_reader *log, binlog_event *out, partread_error *err);
void events_clear(event_reader *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(event_reader, events_clear)
partread_status events_malformed(const event_reader *log, partread_error *err);
/* Appends what MariaDB has compressed, in an event or a column. */
bool events_inflate(cursor packed, byte_buffer *to);

#endif
