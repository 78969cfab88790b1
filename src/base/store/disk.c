#include "base/store/disk.h"

#include "base/error.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

partread_status disk_error(partread_error *err, int code, const char *action, const char *path)
{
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

int disk_move(int from, const char *name, int to, const char *new_name)
{
    return renameat(from, name, to, new_name) == 0 ? 0 : errno;
}

bool disk_names_folder(const char *path)
{
    return path != NULL && (g_str_has_suffix(path, "/") || g_file_test(path, G_FILE_TEST_IS_DIR));
}

bool disk_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* realpath stops at a link whose target is still to be made. NULL for a loop. */
static char *follow_links(const char *path)
{
    g_autofree char *at = g_strdup(path);

    for (int links = 0; links < MOST_LINKS; links++) {
        for (size_t size = strlen(at); size > 1 && at[size - 1] == '/'; size--)
            at[size - 1] = '\0';
        g_autofree char *target = g_file_read_link(at, NULL);
        if (target == NULL)
            return g_steal_pointer(&at);
        g_autofree char *parent = g_path_get_dirname(at);
        g_free(at);
        at = g_path_is_absolute(target) ? g_strdup(target) : g_build_filename(parent, target, NULL);
    }
    return NULL;
}

int disk_locate(const char *path, int *folder, char **name)
{
    char real[PATH_MAX];
    g_autofree char *target = realpath(path, real) != NULL ? g_strdup(real) : follow_links(path);

    if (target == NULL)
        return ELOOP;
    g_autofree char *parent = g_path_get_dirname(target);
    *name = g_path_get_basename(target);
    *folder = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return *folder < 0 ? errno : 0;
}

int disk_inherit(int fd, int folder, const char *name)
{
    struct stat old;

    if (fstatat(folder, name, &old, 0) != 0)
        return errno == ENOENT ? 0 : errno;
    mode_t mode = old.st_mode & (S_ISDIR(old.st_mode) ? 07777 : 0777);
    /* What one group was allowed must not pass to another. */
    if (fchown(fd, old.st_uid, old.st_gid) != 0 && fchown(fd, (uid_t)-1, old.st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    /* Some file systems have no modes. */
    return fchmod(fd, mode) == 0 || errno == EPERM || errno == EOPNOTSUPP ? 0 : errno;
}

char **disk_list(int folder)
{
    int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd >= 0 ? fdopendir(fd) : NULL;

    if (listing == NULL) {
        const int code = errno;
        disk_close(&fd);
        errno = code;
        return NULL;
    }
    GPtrArray *names = g_ptr_array_new();
    for (const struct dirent *entry; (errno = 0, entry = readdir(listing)) != NULL;) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            g_ptr_array_add(names, g_strdup(entry->d_name));
    }
    const int code = errno;
    closedir(listing);
    g_ptr_array_add(names, NULL);
    char **list = (char **)g_ptr_array_free(names, FALSE);
    if (code != 0)
        g_clear_pointer(&list, g_strfreev);
    errno = code;
    return list;
}

int disk_lock(int folder, const char *name, int *fd)
{
    struct stat held, named;
    int code = 0;

    *fd = openat(folder, name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (*fd < 0)
        return errno;
    if (flock(*fd, LOCK_EX | LOCK_NB) != 0)
        code = errno;
    else if (fstat(*fd, &held) != 0 || fstatat(folder, name, &named, AT_SYMLINK_NOFOLLOW) != 0 ||
             !disk_same_file(&held, &named))
        code = EWOULDBLOCK;
    if (code != 0)
        disk_close(fd);
    return code;
}

json_t *disk_load_json(int folder, const char *name)
{
    int fd = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    FILE *stream = fd >= 0 ? fdopen(fd, "r") : NULL;

    if (stream == NULL) {
        disk_close(&fd);
        return NULL;
    }
    json_t *json = json_loadf(stream, 0, NULL);
    (void)fclose(stream);
    return json;
}

static int append_text(const char *text, size_t size, void *string)
{
    g_string_append_len(string, text, (gssize)size);
    return 0;
}

int disk_save_json(int folder, const char *name, const json_t *json)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (json_dump_callback(json, append_text, text, JSON_INDENT(2)) != 0)
        return ENOMEM;
    g_string_append_c(text, '\n');

    int fd = openat(folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return errno;
    const int code = disk_write_at(fd, text->str, text->len, 0);
    const int closing = disk_close(&fd);
    return code != 0 ? code : closing;
}
