/* binlog_files.h - a binary log in memory, which is served as a server would. The fuzz target uses it too. */
#ifndef PARTREAD_TESTS_BINLOG_FILES_H
#define PARTREAD_TESTS_BINLOG_FILES_H
#include "../../../drivers/mysql/binlog/events.h"

#include <zlib.h>

enum { LOG_HEADER = 19, LOG_BIRTH = 1000, LOG_FORMAT = 15, LOG_FORMAT_END = 4 + LOG_HEADER + 5 };

typedef struct {
    byte_buffer bytes; /* of its one file */
    bool has_checksums;
    size_t at, opens;
    bool owes_format;
    uint8_t *event; /* a copy of the exact size, for the sanitizers */
} memory_log;

static inline void log_add(memory_log *log, uint8_t type, const void *body, size_t body_size)
{
    const bool has_checksum = log->has_checksums && type != LOG_FORMAT;
    const size_t start = log->bytes.size, size = LOG_HEADER + body_size + (has_checksum ? 4 : 0);

    buffer_append_number(&log->bytes, LOG_BIRTH, 4);
    buffer_append_number(&log->bytes, type, 5);
    buffer_append_number(&log->bytes, size, 4);
    buffer_append_number(&log->bytes, start + size, 6);
    buffer_append(&log->bytes, body, body_size);
    if (has_checksum)
        buffer_append_number(&log->bytes, crc32_z(0, log->bytes.data + start, size - 4), 4);
}

static inline memory_log log_new(bool has_checksums)
{
    memory_log log = {.has_checksums = has_checksums};

    buffer_fill(&log.bytes, 0, BINLOG_FIRST_OFFSET);
    log_add(&log, LOG_FORMAT, (uint8_t[]){has_checksums, 0, 0, 0, 0}, 5);
    return log;
}

static inline void log_clear(memory_log *log)
{
    buffer_clear(&log->bytes);
    g_free(log->event);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(memory_log, log_clear)

static inline binlog_place log_place(size_t offset)
{
    return (binlog_place){"1", "log.000002", LOG_BIRTH, offset};
}

static inline partread_status log_open(void *context, const char *file, uint32_t offset, partread_error *err)
{
    memory_log *log = context;

    log->opens++;
    log->at = offset;
    log->owes_format = offset > BINLOG_FIRST_OFFSET;
    return strcmp(file, "log.000002") == 0 ? PARTREAD_OK
                                           : error_system(err, PARTREAD_CAUSE_CONFLICT, "purged");
}

static inline partread_status log_fetch(void *context, const uint8_t **event, size_t *size,
                                        partread_error *err)
{
    memory_log *log = context;
    const size_t at = log->owes_format ? BINLOG_FIRST_OFFSET : log->at;

    if (at + LOG_HEADER > log->bytes.size)
        return error_system(err, PARTREAD_CAUSE_CONNECTION_LOST, "the log has ended");
    *size = CLAMP(load_le32(log->bytes.data + at + 9), 1, log->bytes.size - at);
    g_free(log->event);
    *event = log->event = g_memdup2(log->bytes.data + at, *size);
    log->at += log->owes_format ? 0 : *size;
    log->owes_format = false;
    return PARTREAD_OK;
}

#endif
