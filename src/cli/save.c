#include "cli/save.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* EINVAL is from a file system that cannot do it. */
static int sync_descriptor(int fd)
{
    return fsync(fd) == 0 || errno == EINVAL ? 0 : EIO;
}

/* A drop folder may be written to but not opened, and so cannot be synced. */
static int sync_folder_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd < 0)
        return errno == EACCES ? 0 : EIO;
    const int code = sync_descriptor(fd);
    close(fd);
    return code;
}

int save_text(const arguments *args, const char *path, const char *text)
{
    const bool syncs = arguments_value(args, "no-sync") == NULL;
    g_autofree char *staged = g_strconcat(path, ".XXXXXX", NULL);
    const int fd = g_mkstemp_full(staged, O_WRONLY | O_CLOEXEC, 0666);
    struct stat earlier;

    if (fd < 0)
        return errno;
    if (stat(path, &earlier) == 0)
        fchmod(fd, earlier.st_mode & 0777);

    int code = dprintf(fd, "%s%s", text, g_str_has_suffix(text, "\n") ? "" : "\n") < 0 ? errno : 0;
    if (code == 0 && syncs)
        code = sync_descriptor(fd);
    if (close(fd) != 0 && code == 0)
        code = errno;
    if (code == 0 && rename(staged, path) != 0)
        code = errno;
    if (code != 0)
        unlink(staged);
    return code == 0 && syncs ? sync_folder_of(path) : code;
}
