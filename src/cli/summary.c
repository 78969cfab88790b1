#include "cli/summary.h"

#include "cli/call.h"
#include "cli/save.h"
#include "cli/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_stream(const char *path)
{
    struct stat status;

    return g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/") ||
           g_str_has_prefix(path, "/proc/self/fd/") || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

static bool is_database(const char *path)
{
    static const char magic[] = "SQLite format 3";
    char head[sizeof magic];
    const int fd = is_stream(path) ? -1 : open(path, O_RDONLY | O_CLOEXEC);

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

static int check_writable(const char *path)
{
    if (g_str_has_suffix(path, "/") || g_file_test(path, G_FILE_TEST_IS_DIR))
        return EISDIR;
    if (*path == '\0')
        return ENOENT;
    g_autofree char *target = resolve(path);
    g_autofree char *folder = g_path_get_dirname(target);
    return access(is_stream(path) ? path : folder, W_OK) == 0 ? 0 : errno;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;

    if (b == NULL)
        return false;
    if (stat(a, &first) == 0 && stat(b, &second) == 0)
        return (S_ISREG(first.st_mode) || S_ISDIR(first.st_mode)) && first.st_dev == second.st_dev &&
               first.st_ino == second.st_ino;
    g_autofree char *full_a = g_canonicalize_filename(a, NULL);
    g_autofree char *full_b = g_canonicalize_filename(b, NULL);
    return strcmp(full_a, full_b) == 0;
}

partread_status summary_check(const arguments *args, const char *path, partread_error *err)
{
    const char *output = arguments_value(args, "output");
    const bool may_replace_stdout =
        (arguments_print_rows(args) || args->which == COMMAND_VERIFY) && !is_stream(path);
    g_autofree char *folder = g_path_get_dirname(path);
    char why[128];

    if (strstr(path, "://") != NULL || strcmp(path, "-") == 0)
        return call_fail(err, PARTREAD_ERR_INPUT,
                         "--summary needs a local path; give a file, or /dev/stderr");
    if (is_same_file(path, may_replace_stdout ? "/dev/stdout" : output) ||
        is_same_file(path, arguments_value(args, "query-file")) ||
        is_same_file(path, arguments_value(args, "rejects")) ||
        arguments_have(args, "state", is_same_file, path) ||
        is_same_file(path, arguments_value(args, "config")) ||
        is_same_file(path, arguments_value(args, "plan")) ||
        is_same_file(path, args->target != NULL ? args->target : arguments_value(args, "target")) ||
        (args->which == COMMAND_VERIFY &&
         is_same_file(path, args->source != NULL ? args->source : arguments_value(args, "source"))))
        return call_fail(err, PARTREAD_ERR_INPUT,
                         "--summary would replace the output, the state, the plan, the config or the query "
                         "file; choose another path");
    /* By its contents, since a --summary that lacks its value takes the source for it. */
    if (is_database(path))
        return call_fail(err, PARTREAD_ERR_INPUT,
                         "--summary would replace the database %s; write --summary FILE.json", path);
    if (is_same_file(folder, output))
        return call_fail(err, PARTREAD_ERR_INPUT,
                         "--summary is inside the output folder, which holds nothing else; put it beside it");
    const int code = check_writable(path);
    if (code != 0)
        return call_fail(err, PARTREAD_ERR_INPUT, "could not write the summary %s: %s; choose another path",
                         path, call_reason(code, why));
    return PARTREAD_OK;
}

static int write_and_close(int fd, const char *json)
{
    if (fd < 0)
        return errno;
    g_autofree char *shown = terminal_text_for(fd, json);
    const int code = dprintf(fd, "%s%s", shown, g_str_has_suffix(json, "\n") ? "" : "\n") < 0 ? errno : 0;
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

int summary_write(const arguments *args, const char *path, const char *json)
{
    g_autofree char *target = resolve(path);

    return is_stream(path) ? write_and_close(open_stream(path), json) : save_text(args, target, json);
}

char *summary_of_refusal(const char *message)
{
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    g_autoptr(GDateTime) now = g_date_time_new_from_unix_utc(g_get_real_time() / G_USEC_PER_SEC);
    g_autofree char *started = g_date_time_format_iso8601(now);
    json_t *summary = json_pack("{si ss ss si si sf ss s[] si ss si s[] s[] s[] ss s{}}", "version", 1,
                                "status", "error", "error", valid, "rows", 0, "bytes", 0, "seconds", 0.0,
                                "split", "none", "key", "jobs", 0, "snapshot", "none", "retries", 0, "slices",
                                "outputs", "warnings", "started", started, "phases");
    char *dumped = json_dumps(summary, JSON_INDENT(2));
    char *text = g_strdup(dumped);

    free(dumped);
    json_decref(summary);
    return text;
}
