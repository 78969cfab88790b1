#include "base/store/sync.h"

#include "base/parallel.h"
#include "base/store/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdatomic.h>
#include <unistd.h>

/* Syncs that wait side by side share the journal's commits and the disk's flushes. Each has a file open. */
enum { WINDOW_BYTES = 4 * 1024 * 1024, MOST_WAITERS = 16 };

typedef struct {
    int folder;
    const GPtrArray *paths;
    atomic_uint next;
    atomic_int code; /* of any failure */
} backlog;

void sync_behind(int fd, uint64_t offset, size_t size)
{
    const uint64_t start = offset - offset % WINDOW_BYTES,
                   end = offset + size - (offset + size) % WINDOW_BYTES;

    /* A failure shows again in fsync. */
    if (end > start)
        (void)sync_file_range(fd, (off_t)start, (off_t)(end - start), SYNC_FILE_RANGE_WRITE);
}

void sync_start(int fd)
{
    (void)sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

/* EINVAL is from a pipe, or from a file system that cannot sync a folder. */
int sync_file(int fd)
{
    if (fsync(fd) == 0 || errno == EINVAL)
        return 0;
    return errno == ENOSPC || errno == EDQUOT ? errno : EIO;
}

/* A drop folder may be written to but not opened, and so cannot be synced. */
int sync_named(int folder, const char *name)
{
    int fd = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const int code = fd >= 0 ? sync_file(fd) : errno == EACCES ? 0 : errno == EMFILE ? EMFILE : EIO;

    disk_close(&fd);
    return code;
}

/* Adds the paths in a subfolder. A file has none. */
static int list_inside(int folder, const char *name, GPtrArray *paths)
{
    int inner = openat(folder, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    g_auto(GStrv) names = inner >= 0 ? disk_list(inner) : NULL;
    const int code = names != NULL || errno == ENOTDIR || errno == EACCES ? 0 : EIO;

    for (char **each = names; each != NULL && *each != NULL; each++)
        g_ptr_array_add(paths, g_build_filename(name, *each, NULL));
    disk_close(&inner);
    return code;
}

static void *work_off(void *data)
{
    backlog *all = *(backlog **)data;

    for (guint n; atomic_load(&all->code) == 0 && (n = atomic_fetch_add(&all->next, 1)) < all->paths->len;) {
        const int code = sync_named(all->folder, all->paths->pdata[n]);
        if (code != 0)
            atomic_store(&all->code, code);
    }
    return NULL;
}

int sync_tree(int folder)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    backlog all = {.folder = folder, .paths = paths}, *waiters[MOST_WAITERS];

    all.code = list_inside(folder, ".", paths);
    for (guint n = 0, top = paths->len; all.code == 0 && n < top; n++)
        all.code = list_inside(folder, paths->pdata[n], paths);
    g_ptr_array_add(paths, g_strdup("."));
    for (size_t n = 0; n < MOST_WAITERS; n++)
        waiters[n] = &all;
    run_in_parallel(work_off, waiters, sizeof(backlog *), MIN(paths->len, MOST_WAITERS));
    return all.code;
}
