#include "events.h"

#include <inttypes.h>
#include <zlib.h>

enum { HEADER_BYTES = 19, SIZE_AT = 9, CHECKSUM_BYTES = 4, STEP_BYTES = 64 * 1024 };
enum { ROTATE = 4, FORMAT = 15, HEARTBEAT = 27, PAYLOAD = 40, NEW_HEARTBEAT = 41, MARIADB_GTID = 162 };
enum { USES_TEMPORARY = 0x04, IS_ARTIFICIAL = 0x20, IS_IGNORABLE = 0x80 };

typedef struct {
    uint32_t time, end;
    uint8_t type;
    uint16_t flags;
} header;

/* By the numbers of both servers. Each kind of rows has a first and a second form, and compressed ones. */
static event_kind kind_of(header head)
{
    static const uint8_t types[][20] = {
        [EVENT_ASIDE] = {3, 5, 9, 11, 13, 14, FORMAT, 17, 28, 29, 35, 36, 37, 160, 161, 163, 164},
        [EVENT_GTID] = {33, 34, 42, MARIADB_GTID},
        [EVENT_QUERY] = {2, 165},
        [EVENT_LOAD] = {18},
        [EVENT_TABLE_MAP] = {19},
        [EVENT_INSERT] = {23, 30, 166, 169},
        [EVENT_UPDATE] = {24, 31, 167, 170},
        [EVENT_PARTIAL_UPDATE] = {39},
        [EVENT_DELETE] = {25, 32, 168, 171},
        [EVENT_COMMIT] = {16},
        [EVENT_PREPARE] = {38},
    };
    const uint8_t *found = head.type != 0 ? memchr(types, head.type, sizeof types) : NULL;

    if (found == NULL)
        return (head.flags & IS_IGNORABLE) != 0 ? EVENT_ASIDE : EVENT_UNKNOWN;
    return (event_kind)((size_t)(found - (const uint8_t *)types) / sizeof types[0]);
}

partread_status events_malformed(const event_reader *log, partread_error *err)
{
    return error_input(err,
                       "the binary log has a damaged event near %s:%" PRIu64
                       "; follow under a new --name, which copies the tables afresh",
                       log->place.file, log->place.offset);
}

bool events_inflate(cursor packed, byte_buffer *to)
{
    enum { ZLIB = 8, IS_BARE = 0x08, SIZE_BYTES = 0x07, BEST_RATIO = 1040 };
    const uint64_t head = take_le(&packed, 1), size = take_be(&packed, head & SIZE_BYTES);

    if (head >> 4 != ZLIB || size > MOST_EVENT_BYTES || size > packed.left * BEST_RATIO)
        return false;
    z_stream stream = {.next_in = (Bytef *)packed.at,
                       .avail_in = (uInt)packed.left,
                       .next_out = buffer_room(to, size),
                       .avail_out = (uInt)size};
    if (stream.next_out == NULL ||
        inflateInit2(&stream, (head & IS_BARE) != 0 ? -MAX_WBITS : MAX_WBITS) != Z_OK)
        return false;
    const bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    to->size += is_whole ? size : 0;
    return is_whole;
}

static header take_header(cursor *event)
{
    const size_t size = event->left;
    header head = {.time = (uint32_t)take_le(event, 4)};

    head.type = (uint8_t)take_le(event, 1);
    take(event, 4);
    if (take_le(event, 4) != size)
        event->is_bad = true;
    head.end = (uint32_t)take_le(event, 4);
    head.flags = (uint16_t)take_le(event, 2);
    return head;
}

static binlog_event event_of(header head, cursor body)
{
    enum { GTID_FLAGS_AT = 12, STANDS_ALONE = 0x01, IS_XA = 0x40 };
    binlog_event event = {.kind = kind_of(head),
                          .is_compressed = head.type >= 165,
                          .has_extra = (head.type >= 30 && head.type <= 39) || head.type >= 169,
                          .uses_temporary = (head.flags & USES_TEMPORARY) != 0,
                          .time = head.time,
                          .body = body};

    if (head.type == MARIADB_GTID && body.left > GTID_FLAGS_AT) {
        event.opens = (body.at[GTID_FLAGS_AT] & STANDS_ALONE) == 0;
        event.opens_xa = (body.at[GTID_FLAGS_AT] & IS_XA) != 0;
    }
    return event;
}

static bool start_unpacking(event_reader *log, cursor body)
{
    enum { CODEC_FIELD = 2, ZSTD_CODEC = 0 };

    for (uint64_t field; (field = take_packed(&body)) != 0;) {
        cursor value = take(&body, take_packed(&body));
        if (field == CODEC_FIELD && take_packed(&value) != ZSTD_CODEC)
            return false;
    }
    if (log->zstd == NULL)
        log->zstd = ZSTD_createDCtx();
    log->packed = (ZSTD_inBuffer){body.at, body.left, 0};
    log->is_unpacking = true;
    return !body.is_bad && log->zstd != NULL &&
           !ZSTD_isError(ZSTD_DCtx_reset(log->zstd, ZSTD_reset_session_only));
}

/* Goes on until the buffer has that size, or the transaction ends. */
static bool unpack_to(event_reader *log, size_t size)
{
    while (log->unpacked.size < size) {
        const size_t step = MIN(size - log->unpacked.size, STEP_BYTES), before = log->packed.pos;
        ZSTD_outBuffer out = {buffer_room(&log->unpacked, step), step, 0};

        if (out.dst == NULL || ZSTD_isError(ZSTD_decompressStream(log->zstd, &out, &log->packed)))
            return false;
        if (out.pos == 0 && log->packed.pos == before)
            break;
        log->unpacked.size += out.pos;
    }
    return true;
}

/* One event at a time, since the whole can be far larger than memory. */
static bool unpack(event_reader *log, binlog_event *out)
{
    buffer_empty(&log->unpacked, KEPT_BYTES);
    if (!unpack_to(log, HEADER_BYTES))
        return false;
    log->is_unpacking = log->unpacked.size > 0;
    if (log->unpacked.size < HEADER_BYTES)
        return !log->is_unpacking;

    const uint32_t size = load_le32(log->unpacked.data + SIZE_AT);
    if (size > MOST_EVENT_BYTES || !unpack_to(log, size))
        return false;
    cursor body = {log->unpacked.data, log->unpacked.size, false};
    const header head = take_header(&body);
    *out = event_of(head, body);
    return !body.is_bad;
}

static bool strip_checksum(cursor whole, cursor *body)
{
    const size_t size = whole.left - CHECKSUM_BYTES;

    if (body->left < CHECKSUM_BYTES || crc32_z(0, whole.at, size) != load_le32(whole.at + size))
        return false;
    body->left -= CHECKSUM_BYTES;
    return true;
}

/* The server makes one up before each file, when nothing has said yet whether events have checksums. */
static bool rotate(event_reader *log, cursor whole, cursor body)
{
    strip_checksum(whole, &body);
    take(&body, sizeof(uint64_t));
    if (body.left == 0 || body.left >= sizeof log->place.file ||
        !g_utf8_validate_len((const char *)body.at, body.left, NULL))
        return false;
    if (!cursor_is(body, log->place.file)) {
        memcpy(log->place.file, body.at, body.left);
        log->place.file[body.left] = '\0';
        log->place.offset = BINLOG_FIRST_OFFSET;
        log->place.birth = 0;
        log->skips_to = 0;
    }
    log->has_format = false;
    return true;
}

static partread_status take_format(event_reader *log, header head, cursor body, partread_error *err)
{
    if (body.left <= CHECKSUM_BYTES)
        return events_malformed(log, err);
    if (log->place.birth != 0 && log->place.birth != head.time)
        return error_system(err, PARTREAD_CAUSE_CONFLICT, "the binary log has been reset");
    log->place.birth = head.time;
    log->has_checksums = body.at[body.left - CHECKSUM_BYTES - 1] == 1;
    log->has_format = true;
    return PARTREAD_OK;
}

/* An event says where it ends in 32 bits, which a huge transaction overflows. Newer MariaDB leaves that out
 * within a transaction. False for an event that is not the next in the file. */
static bool advance(event_reader *log, header head, size_t size)
{
    if ((head.flags & IS_ARTIFICIAL) != 0 || (head.type == FORMAT && log->place.offset > BINLOG_FIRST_OFFSET))
        return false;
    if (head.end != 0 && head.end <= log->place.offset && log->place.offset + size <= UINT32_MAX)
        return false;
    if (kind_of(head) == EVENT_GTID)
        log->group_offset = log->place.offset;
    log->place.offset += head.end != 0 ? (uint32_t)(head.end - log->place.offset) : size;
    return log->place.offset > log->skips_to;
}

void events_seek(event_reader *log, const binlog_place *place)
{
    log->place = *place;
    log->is_open = log->has_format = log->is_unpacking = false;
}

/* A dump cannot be asked to start past 4 GiB. */
static partread_status open_log(event_reader *log, partread_error *err)
{
    log->skips_to = log->place.offset;
    if (log->place.offset > UINT32_MAX)
        log->place.offset = BINLOG_FIRST_OFFSET;
    log->is_open = true;
    return log->source.open(log->source.context, log->place.file, (uint32_t)log->place.offset, err);
}

partread_status events_next(event_reader *log, binlog_event *out, partread_error *err)
{
    cursor whole = {0};

    *out = (binlog_event){0};
    if (log->is_unpacking)
        return unpack(log, out) ? PARTREAD_OK : events_malformed(log, err);
    if (!log->is_open)
        TRY(open_log(log, err));
    TRY(log->source.fetch(log->source.context, &whole.at, &whole.left, err));

    cursor body = whole;
    const header head = take_header(&body);
    if (body.is_bad)
        return events_malformed(log, err);
    if (head.type == HEARTBEAT || head.type == NEW_HEARTBEAT)
        return PARTREAD_OK;
    if (head.type == ROTATE)
        return rotate(log, whole, body) ? PARTREAD_OK : events_malformed(log, err);
    if (head.type == FORMAT)
        TRY(take_format(log, head, body, err));
    else if (!log->has_format || (log->has_checksums && !strip_checksum(whole, &body)))
        return events_malformed(log, err);
    if (!advance(log, head, whole.left))
        return PARTREAD_OK;
    if (head.type == PAYLOAD)
        return start_unpacking(log, body) ? PARTREAD_OK : events_malformed(log, err);
    *out = event_of(head, body);
    return PARTREAD_OK;
}

void events_clear(event_reader *log)
{
    ZSTD_freeDCtx(log->zstd);
    buffer_clear(&log->unpacked);
}

partread_status binlog_read_birth(const binlog_source *source, binlog_place *place, partread_error *err)
{
    g_auto(event_reader) log = {.source = *source, .place = *place};
    binlog_event event;

    while (!log.has_format)
        TRY(events_next(&log, &event, err));
    place->birth = log.place.birth;
    return PARTREAD_OK;
}
