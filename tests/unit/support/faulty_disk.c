#include "faulty_disk.h"

#include "wrap.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>

static atomic_int_fast64_t calls_left;
static int failure_code;
static const char *_Atomic failed_call;

void faulty_disk_arm(uint32_t nth, int code)
{
    failed_call = NULL;
    failure_code = code;
    calls_left = nth;
}

const char *faulty_disk_disarm(void)
{
    calls_left = 0;
    return failed_call;
}

static bool fails(const char *call)
{
    if (atomic_fetch_sub(&calls_left, 1) != 1)
        return false;
    failed_call = call;
    errno = failure_code;
    return true;
}

#define FAULTY(type, name, parameters, ...)                                                                  \
    WRAP(type, name, parameters)                                                                             \
    {                                                                                                        \
        return fails(#name) ? -1 : real_##name(__VA_ARGS__);                                                 \
    }

FAULTY(ssize_t, write, (int fd, const void *data, size_t size), fd, data, size)
FAULTY(ssize_t, pwrite, (int fd, const void *data, size_t size, off_t at), fd, data, size, at)
FAULTY(ssize_t, pread, (int fd, void *data, size_t size, off_t at), fd, data, size, at)
FAULTY(int, ftruncate, (int fd, off_t size), fd, size)
FAULTY(int, fchmod, (int fd, mode_t mode), fd, mode)
FAULTY(int, flock, (int fd, int operation), fd, operation)
FAULTY(int, mkdirat, (int folder, const char *name, mode_t mode), folder, name, mode)
FAULTY(int, rename, (const char *old, const char *name), old, name)
FAULTY(int, renameat, (int from, const char *old, int to, const char *name), from, old, to, name)
FAULTY(int, renameat2, (int from, const char *old, int to, const char *name, unsigned flags), from, old, to,
       name, flags)
FAULTY(int, linkat, (int from, const char *old, int to, const char *name, int flags), from, old, to, name,
       flags)

/* No test here can tell whether the disk has its bytes, so none waits for that. */
WRAP(int, fsync, (G_GNUC_UNUSED int fd))
{
    return fails("fsync") ? -1 : 0;
}

static mode_t mode_of(int flags, va_list rest)
{
    return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
}

WRAP(int, openat, (int folder, const char *name, int flags, ...))
{
    va_list rest;

    va_start(rest, flags);
    const mode_t mode = mode_of(flags, rest);
    va_end(rest);
    return fails("openat") ? -1 : real_openat(folder, name, flags, mode);
}

WRAP(int, open, (const char *name, int flags, ...))
{
    va_list rest;

    va_start(rest, flags);
    const mode_t mode = mode_of(flags, rest);
    va_end(rest);
    return fails("open") ? -1 : real_open(name, flags, mode);
}

size_t count_open_files(void)
{
    g_autoptr(GDir) files = g_dir_open("/proc/self/fd", 0, NULL);
    size_t count = 0;

    while (g_dir_read_name(files) != NULL)
        count++;
    return count;
}
