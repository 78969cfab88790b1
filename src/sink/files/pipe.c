/* pipe.c - output that cannot be taken back: standard output, a pipe, a socket or a device.
 *
 * A write must never sleep in the kernel, where a cancel could not reach it. O_NONBLOCK on an
 * inherited descriptor would also change it for the shell and the rest of the pipeline. So a pipe is
 * opened a second time, a socket is told not to wait, and where neither works only as much is written
 * as poll has promised room for. */
#include "base/store/disk.h"
#include "base/whole_number.h"
#include "sink/files/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PIPE_BYTES = 1024 * 1024, TERMINAL_ROOM = 256, READER_WAIT_MS = 20 };

typedef struct {
    output base;
    int wake_fd;
    pthread_mutex_t lock; /* held for a whole chunk, and over all below */
    int fd;               /* negative while a named pipe has no reader */
    bool is_socket;
    size_t promised_room; /* 0 unless a write could sleep */
    uint64_t chunks;
    bool has_header;
    int failure; /* nothing may follow a torn chunk */
} pipe_output;

int pipe_descriptor(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    uint32_t number = 0;

    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    for (size_t n = 0; n < G_N_ELEMENTS(folders); n++) {
        if (g_str_has_prefix(path, folders[n]) &&
            whole_number(path + strlen(folders[n]), 0, INT_MAX, &number))
            return (int)number;
    }
    return -1;
}

static int open_unshared(pipe_output *self, const char *path)
{
    self->fd = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (self->fd < 0)
        return errno;
    /* Only a pipe takes this, and is then woken less often. */
    fcntl(self->fd, F_SETPIPE_SZ, PIPE_BYTES);
    return 0;
}

static int adopt(pipe_output *self, int fd)
{
    struct stat status;
    char path[32];

    if (fstat(fd, &status) != 0 || (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
        return EBADF;
    if (S_ISFIFO(status.st_mode)) {
        g_snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
        if (open_unshared(self, path) == 0)
            return 0;
        fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES);
        self->promised_room = PIPE_BUF;
    } else if (isatty(fd)) {
        self->promised_room = TERMINAL_ROOM;
    }
    self->is_socket = S_ISSOCK(status.st_mode);
    self->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return self->fd < 0 ? errno : 0;
}

static int await_room(const pipe_output *self, int timeout_ms)
{
    struct pollfd watched[] = {{.fd = self->fd, .events = POLLOUT}, {.fd = self->wake_fd, .events = POLLIN}};

    while (poll(watched, G_N_ELEMENTS(watched), timeout_ms) < 0) {
        if (errno != EINTR)
            return errno;
    }
    return watched[1].revents != 0 ? ECANCELED : 0;
}

static int await_reader(pipe_output *self)
{
    int code = 0;

    while (code == 0 && self->fd < 0) {
        code = open_unshared(self, self->base.path);
        if (code == ENXIO)
            code = await_room(self, READER_WAIT_MS);
    }
    return code;
}

static int send_all(const pipe_output *self, const uint8_t *data, size_t size)
{
    for (bool must_wait = self->promised_room != 0; size > 0;) {
        const int code = must_wait ? await_room(self, -1) : 0;
        if (code != 0)
            return code;
        const size_t offered = self->promised_room != 0 ? MIN(size, self->promised_room) : size;
        const ssize_t sent =
            self->is_socket ? send(self->fd, data, offered, MSG_DONTWAIT) : write(self->fd, data, offered);
        if (sent < 0 && errno != EAGAIN && errno != EINTR)
            return errno;
        must_wait = self->promised_room != 0 || sent != (ssize_t)offered;
        if (sent > 0) {
            data += sent;
            size -= (size_t)sent;
        }
    }
    return 0;
}

static int send_chunk(pipe_output *self, const void *data, size_t size)
{
    int code = atomic_load(&self->base.is_cancelled) ? ECANCELED : await_reader(self);

    /* The header waits for the first chunk, so that an early error leaves the output empty. */
    if (code == 0 && !self->has_header)
        code = send_all(self, self->base.header.data, self->base.header.size);
    self->has_header = true;
    return code != 0 ? code : send_all(self, data, size);
}

/* SIGPIPE belongs to the calling program, so it is held off and taken back instead of ignored. */
static int pipe_write(output *base, written_slice *slice, const void *data, size_t size)
{
    pipe_output *self = (pipe_output *)base;
    sigset_t broken_pipe, before;

    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    pthread_mutex_lock(&self->lock);
    slice->place = self->chunks++;
    if (self->failure == 0) {
        self->failure = send_chunk(self, data, size);
        if (self->failure == EPIPE)
            sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    }
    const int code = self->failure;
    pthread_mutex_unlock(&self->lock);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code;
}

static void pipe_wake(output *base)
{
    eventfd_write(((pipe_output *)base)->wake_fd, 1);
}

static partread_status pipe_prepare(row_sink *sink, const output_slice *slices, size_t count,
                                    partread_error *err)
{
    output *base = (output *)sink;

    TRY(output_finish(base, slices, count, err));
    /* A result without rows still gets its header. */
    return output_error(base, pipe_write(base, &(written_slice){0}, NULL, 0), err);
}

static partread_status pipe_commit(row_sink *sink, json_t *outputs, partread_error *err)
{
    pipe_output *self = (pipe_output *)sink;

    TRY(output_error(&self->base, disk_close(&self->fd), err));
    output_report(outputs, self->base.spec.file.path, self->base.rows, NULL);
    return PARTREAD_OK;
}

static void pipe_free(row_sink *sink)
{
    pipe_output *self = (pipe_output *)sink;

    output_clear(&self->base);
    disk_close(&self->fd);
    disk_close(&self->wake_fd);
    g_free(self);
}

static int attach(pipe_output *self, const char *path)
{
    const int inherited = pipe_descriptor(path);
    int code = inherited >= 0 ? adopt(self, inherited) : open_unshared(self, path);
    struct stat status;

    if (code == ENXIO && stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        code = 0;
    if (code != 0)
        return code;
    self->wake_fd = eventfd(0, EFD_CLOEXEC);
    return self->wake_fd < 0 ? errno : 0;
}

partread_status pipe_open(const output_spec *spec, row_sink **out, partread_error *err)
{
    static const output_kind kind = {.write = pipe_write, .wake = pipe_wake};
    static const sink_type own = {.prepare = pipe_prepare, .commit = pipe_commit, .free = pipe_free};
    const char *path = spec->file.path;
    pipe_output *self = g_new(pipe_output, 1);
    const output_format *format = &self->base.format;

    *self = (pipe_output){.wake_fd = -1, .lock = PTHREAD_MUTEX_INITIALIZER, .fd = -1};
    *out = &self->base.sink;
    TRY(output_init(&self->base, &kind, &own, spec, pipe_descriptor(path) < 0 ? path : NULL, err));
    self->base.path = strcmp(path, "-") == 0 ? "standard output" : path;
    TRY(output_error(&self->base, attach(self, path), err));
    if ((format->is_binary || format->codec != CODEC_NONE) && isatty(self->fd))
        return error_input(err, "%s output would go to a terminal; redirect it, or give --output",
                           format->is_binary ? "binary" : "compressed");
    return PARTREAD_OK;
}
