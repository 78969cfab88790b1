#include "base/options/option_file.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/value/utf8.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

/* Stops a little past the limit, since the file may never end. Returns an errno value. */
static int read_bounded(int fd, size_t limit, GString *text)
{
    char block[16384];

    while (text->len <= limit + strlen(BYTE_ORDER_MARK)) {
        const ssize_t size = read(fd, block, sizeof block);
        if (size == 0)
            break;
        if (size > 0)
            g_string_append_len(text, block, size);
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

static const char *shown(const char *path)
{
    return strcmp(path, "-") == 0 ? "on standard input" : path;
}

static partread_status read_text(const char *kind, const char *path, size_t limit, GString *text,
                                 partread_error *err)
{
    const bool is_stdin = strcmp(path, "-") == 0;
    const int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    const int failure = fd < 0 ? errno : read_bounded(fd, limit, text);

    if (fd >= 0 && !is_stdin)
        close(fd);
    if (failure != 0) {
        g_autofree char *reason = g_ascii_strdown(strerror(failure), -1);
        return error_input(err, "could not read the %s %s: %s; check the path", kind, shown(path), reason);
    }
    if (g_str_has_prefix(text->str, BYTE_ORDER_MARK))
        g_string_erase(text, 0, (gssize)strlen(BYTE_ORDER_MARK));
    return PARTREAD_OK;
}

partread_status plan_file_read(const char *path, GString *text, partread_error *err)
{
    /* JSON's escapes add to the SQL. */
    const size_t limit = 2 * (size_t)LIMIT_PLAN_BYTES;

    TRY(read_text("plan", path, limit, text, err));
    return text->len <= limit
               ? PARTREAD_OK
               : error_input(
                     err, "the plan %s is over the limit of %zu MB; give the file that partread hold saved",
                     shown(path), limit >> 20);
}

static partread_status read_utf8(const char *kind, const char *path, size_t limit, const char *way_out,
                                 char **out, partread_error *err)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *end = NULL;

    TRY(read_text(kind, path, limit, text, err));
    if (text->len > limit)
        return error_input(err, "the %s %s is over the limit of %zu MB; %s", kind, shown(path), limit >> 20,
                           way_out);
    if (!g_utf8_validate_len(text->str, text->len, &end))
        return error_input(err,
                           "the %s %s is not UTF-8 text (at byte %td; it may be UTF-16 or Latin-1); "
                           "save it as UTF-8",
                           kind, shown(path), end - text->str);
    *out = g_string_free(g_steal_pointer(&text), FALSE);
    return PARTREAD_OK;
}

partread_status query_file_read(const char *path, char **sql, partread_error *err)
{
    return read_utf8("query file", path, LIMIT_SQL_BYTES, "move long lists into a table", sql, err);
}

partread_status config_file_read(const char *path, char **text, partread_error *err)
{
    return read_utf8("config file", path, LIMIT_CONFIG_BYTES, "name its tables with tables = GLOB", text,
                     err);
}
