#include "source/files/input.h"

#include "base/error.h"
#include "base/store/disk.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum { STAGE_BYTES = 128 * 1024, POLL_MILLISECONDS = 50, GZIP_WINDOW = 15 + 16 };

/* Bytes that one stage has made, and the next has not taken yet. */
typedef struct {
    byte_buffer bytes;
    size_t taken;
} backlog;

struct csv_input {
    input_options options;
    int fd;
    int64_t offset;
    z_stream gzip;
    ZSTD_DStream *zstd;
    bool is_inside_frame;
    GIConv converter;
    backlog packed, foreign, ready;
    const char *damage;
};

typedef partread_status (*stage_fn)(csv_input *input, void *to, size_t room, size_t *got,
                                    partread_error *err);

static size_t left_in(const backlog *log)
{
    return log->bytes.size - log->taken;
}

partread_status input_open(int fd, int64_t offset, const input_options *options, csv_input **out,
                           partread_error *err)
{
    g_autoptr(csv_input) input = g_memdup2(&(csv_input){*options, fd, .offset = offset}, sizeof *input);

    if (options->encoding != NULL) {
        GIConv converter = g_iconv_open("UTF-8", options->encoding);
        if ((intptr_t)converter == -1)
            return error_input(err, "--in-encoding is not a character set known here; give one such as "
                                    "windows-1252, latin1 or utf-16");
        input->converter = converter;
    }
    if ((options->packing == PACKING_GZIP && inflateInit2(&input->gzip, GZIP_WINDOW) != Z_OK) ||
        (options->packing == PACKING_ZSTD && (input->zstd = ZSTD_createDStream()) == NULL))
        return buffer_error(err);
    *out = g_steal_pointer(&input);
    return PARTREAD_OK;
}

void input_free(csv_input *input)
{
    if (input == NULL)
        return;
    disk_close(&input->fd);
    inflateEnd(&input->gzip);
    ZSTD_freeDStream(input->zstd);
    if (input->converter != NULL)
        g_iconv_close(input->converter);
    buffer_clear(&input->packed.bytes);
    buffer_clear(&input->foreign.bytes);
    buffer_clear(&input->ready.bytes);
    g_free(input);
}

int input_descriptor(const csv_input *input)
{
    return input->fd;
}

const char *input_damage(const csv_input *input)
{
    return left_in(&input->ready) == 0 ? input->damage : NULL;
}

static partread_status read_raw(csv_input *input, void *to, size_t room, size_t *got, partread_error *err)
{
    const gint64 start = g_get_monotonic_time();
    const double timeout = input->options.timeout;

    while (!atomic_load(input->options.is_cancelled)) {
        if (input->offset < 0 && poll(&(struct pollfd){input->fd, POLLIN, 0}, 1, POLL_MILLISECONDS) <= 0) {
            if (timeout > 0 && (double)(g_get_monotonic_time() - start) > timeout * G_USEC_PER_SEC)
                return error_system(err, PARTREAD_CAUSE_TIMEOUT, "%s was silent for longer than --timeout",
                                    input->options.label);
            continue;
        }
        const ssize_t size =
            input->offset < 0 ? read(input->fd, to, room) : pread(input->fd, to, room, input->offset);
        if (size < 0 && errno != EINTR && errno != EAGAIN)
            return disk_error(err, errno, "read", input->options.label);
        if (size >= 0) {
            input->offset += input->offset >= 0 ? size : 0;
            *got = (size_t)size;
            return PARTREAD_OK;
        }
    }
    return error_cancelled(err);
}

static partread_status refill(csv_input *input, backlog *log, stage_fn source, size_t *got,
                              partread_error *err)
{
    if (log->bytes.data != NULL)
        memmove(log->bytes.data, log->bytes.data + log->taken, left_in(log));
    log->bytes.size = left_in(log);
    log->taken = 0;
    uint8_t *room = buffer_room(&log->bytes, STAGE_BYTES);
    if (room == NULL)
        return buffer_error(err);
    TRY(source(input, room, STAGE_BYTES, got, err));
    log->bytes.size += *got;
    return PARTREAD_OK;
}

/* One step. Several frames may follow each other. False for bytes that are no such frames. */
static bool unpack(csv_input *input, void *to, size_t room, size_t *got)
{
    backlog *log = &input->packed;

    if (input->zstd != NULL) {
        ZSTD_inBuffer from = {log->bytes.data, log->bytes.size, log->taken};
        ZSTD_outBuffer made = {to, room, 0};
        const size_t code = ZSTD_decompressStream(input->zstd, &made, &from);
        log->taken = from.pos;
        *got = made.pos;
        input->is_inside_frame = code != 0;
        return ZSTD_isError(code) == 0;
    }
    input->gzip.next_in = log->bytes.data + log->taken;
    input->gzip.avail_in = (uInt)left_in(log);
    input->gzip.next_out = to;
    input->gzip.avail_out = (uInt)room;
    const int code = inflate(&input->gzip, Z_NO_FLUSH);
    log->taken = log->bytes.size - input->gzip.avail_in;
    *got = room - input->gzip.avail_out;
    input->is_inside_frame = code != Z_STREAM_END;
    return code == Z_OK || code == Z_BUF_ERROR ||
           (code == Z_STREAM_END && inflateReset(&input->gzip) == Z_OK);
}

static partread_status read_plain(csv_input *input, void *to, size_t room, size_t *got, partread_error *err)
{
    if (input->options.packing == PACKING_NONE)
        return read_raw(input, to, room, got, err);
    for (*got = 0; *got == 0 && input->damage == NULL;) {
        size_t added = left_in(&input->packed);
        if (added == 0)
            TRY(refill(input, &input->packed, read_raw, &added, err));
        if (added == 0 && !input->is_inside_frame)
            break;
        if (!unpack(input, to, room, got))
            input->damage = "the compressed data is damaged, or is not what the file's ending says";
        else if (added == 0 && *got == 0)
            input->damage = "the compressed data ends early, so the file is incomplete";
    }
    return PARTREAD_OK;
}

static partread_status read_converted(csv_input *input, void *to, size_t room, size_t *got,
                                      partread_error *err)
{
    backlog *log = &input->foreign;

    for (size_t added = 1;;) {
        char *from = log->bytes.data != NULL ? (char *)log->bytes.data + log->taken : NULL, *end = to;
        gsize left = left_in(log), free_room = room;
        const bool is_invalid = left > 0 &&
                                g_iconv(input->converter, &from, &left, &end, &free_room) == (gsize)-1 &&
                                errno == EILSEQ;
        log->taken = log->bytes.size - left;
        *got = room - free_room;
        if (*got == 0 && input->damage == NULL && (is_invalid || (added == 0 && left > 0)))
            input->damage = "these bytes are not text in the character set of --in-encoding";
        if (*got > 0 || is_invalid || added == 0)
            return PARTREAD_OK;
        TRY(refill(input, log, read_plain, &added, err));
    }
}

partread_status input_read(csv_input *input, size_t size, byte_buffer *to, partread_error *err)
{
    backlog *ready = &input->ready;

    if (buffer_room(to, size) == NULL)
        return buffer_error(err);
    for (size_t got = 1; size > 0 && got > 0; size -= got) {
        /* A character could be wider than the room that is left. */
        if (input->converter != NULL && left_in(ready) == 0)
            TRY(refill(input, ready, read_converted, &got, err));
        got = MIN(left_in(ready), size);
        if (got > 0)
            memcpy(to->data + to->size, ready->bytes.data + ready->taken, got);
        ready->taken += got;
        if (got == 0 && input->converter == NULL)
            TRY(read_plain(input, to->data + to->size, size, &got, err));
        to->size += got;
    }
    return PARTREAD_OK;
}

void input_unread(csv_input *input, const void *data, size_t size)
{
    byte_buffer joined = {0};

    buffer_append(&joined, data, size);
    if (left_in(&input->ready) > 0)
        buffer_append(&joined, input->ready.bytes.data + input->ready.taken, left_in(&input->ready));
    if (joined.has_failed)
        input->damage = "there is no memory left";
    buffer_clear(&input->ready.bytes);
    input->ready = (backlog){joined, 0};
}
