#include "cli/summary.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool summary_is_stream(const char *path)
{
    struct stat status;

    return g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/") ||
           g_str_has_prefix(path, "/proc/self/fd/") || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

bool summary_is_database(const char *path)
{
    static const char magic[] = "SQLite format 3";
    char head[sizeof magic];
    const int fd = summary_is_stream(path) ? -1 : open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;
    const bool has_magic =
        read(fd, head, sizeof head) == sizeof head && memcmp(head, magic, sizeof head) == 0;
    close(fd);
    return has_magic;
}

static char *resolve(const char *path)
{
    char real[PATH_MAX];

    return g_strdup(realpath(path, real) != NULL ? real : path);
}

int summary_check(const char *path)
{
    if (g_str_has_suffix(path, "/") || g_file_test(path, G_FILE_TEST_IS_DIR))
        return EISDIR;
    if (*path == '\0')
        return ENOENT;
    g_autofree char *target = resolve(path);
    g_autofree char *folder = g_path_get_dirname(target);
    return access(summary_is_stream(path) ? path : folder, W_OK) == 0 ? 0 : errno;
}

static int write_and_close(int fd, const char *json)
{
    if (fd < 0)
        return errno;
    const int code = dprintf(fd, "%s%s", json, g_str_has_suffix(json, "\n") ? "" : "\n") < 0 ? errno : 0;
    return close(fd) != 0 && code == 0 ? errno : code;
}

/* A second opening of a redirected stream has its own offset, so the two would overwrite each other. */
static int open_stream(const char *path)
{
    struct stat wanted, inherited;

    for (int fd = STDERR_FILENO; fd >= STDOUT_FILENO && stat(path, &wanted) == 0; fd--) {
        if (fstat(fd, &inherited) == 0 && inherited.st_dev == wanted.st_dev &&
            inherited.st_ino == wanted.st_ino)
            return fcntl(fd, F_DUPFD_CLOEXEC, 0);
    }
    return open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
}

int summary_write(const char *path, const char *json)
{
    if (summary_is_stream(path))
        return write_and_close(open_stream(path), json);

    g_autofree char *target = resolve(path);
    g_autofree char *staged = g_strconcat(target, ".XXXXXX", NULL);
    const int fd = g_mkstemp_full(staged, O_WRONLY | O_CLOEXEC, 0666);
    struct stat earlier;
    if (fd < 0)
        return errno;
    if (stat(target, &earlier) == 0)
        fchmod(fd, earlier.st_mode & 0777);

    int code = write_and_close(fd, json);
    if (code == 0 && rename(staged, target) != 0)
        code = errno;
    if (code != 0)
        unlink(staged);
    return code;
}

char *summary_of_refusal(const char *message)
{
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    json_t *summary =
        json_pack("{si ss ss si si sf ss s[] si ss si s[] s[] s[]}", "version", 1, "status", "error", "error",
                  valid, "rows", 0, "bytes", 0, "seconds", 0.0, "split", "none", "key", "jobs", 0, "snapshot",
                  "none", "retries", 0, "slices", "outputs", "warnings");
    char *dumped = json_dumps(summary, JSON_INDENT(2));
    char *text = g_strdup(dumped);

    free(dumped);
    json_decref(summary);
    return text;
}
