#include "base/store/disk.h"

#include "base/error.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

partread_status disk_error(partread_error *err, int code, const char *action, const char *path)
{
    if (code == 0)
        return PARTREAD_OK;
    g_autofree char *reason = g_ascii_strdown(strerror(code), -1);
    g_autofree char *text = g_strdup_printf("could not %s %s: %s", action, path, reason);

    switch (code) {
    case ECANCELED:
        return error_cancelled(err);
    case EPIPE:
    case ECONNRESET:
        return error_system(err, PARTREAD_CAUSE_CLOSED_PIPE, "%s; its reader has gone", text);
    case ENOENT:
        return error_input(err, "%s; create the folder that is to hold it", text);
    case EACCES:
    case EPERM:
    case EROFS:
        return error_input(err, "%s; choose a place where you may write", text);
    case ENOTDIR:
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case EBADF:
    case ENXIO:
    case EBUSY:
    case EXDEV:
        return error_input(err, "%s; choose another output", text);
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return error_system(err, PARTREAD_CAUSE_OTHER, "%s; make room, or compress with .zst", text);
    default:
        return error_system(err, PARTREAD_CAUSE_OTHER, "%s", text);
    }
}

int disk_write_at(int fd, const void *data, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written = pwrite(fd, (const char *)data + done, size - done, (off_t)(offset + done));
        if (written > 0)
            done += (size_t)written;
        else if (written == 0)
            return ENOSPC;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

int disk_read_at(int fd, void *to, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got = pread(fd, (char *)to + done, size - done, (off_t)(offset + done));
        if (got == 0 || (got < 0 && errno != EINTR))
            return got == 0 ? EIO : errno;
        done += got > 0 ? (size_t)got : 0;
    }
    return 0;
}

int disk_close(int *fd)
{
    const int code = *fd >= 0 && close(*fd) != 0 && errno != EINTR ? errno : 0;

    *fd = -1;
    return code;
}

bool disk_names_folder(const char *path)
{
    return path != NULL && (g_str_has_suffix(path, "/") || g_file_test(path, G_FILE_TEST_IS_DIR));
}

bool disk_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
