#include "request/query_file.h"

#include "base/error.h"
#include "base/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#define BOM "\xEF\xBB\xBF"

/* Stops a little past the limit, since the file may never end. Returns an errno value. */
static int read_bounded(int fd, GString *text)
{
    char block[16384];

    while (text->len <= LIMIT_SQL_BYTES + strlen(BOM)) {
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

partread_status query_file_read(const char *path, char **sql, partread_error *err)
{
    const bool is_stdin = strcmp(path, "-") == 0;
    const char *name = is_stdin ? "on standard input" : path;
    g_autoptr(GString) text = g_string_new(NULL);

    const int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    const int failure = fd < 0 ? errno : read_bounded(fd, text);
    if (fd >= 0 && !is_stdin)
        close(fd);
    if (failure != 0) {
        g_autofree char *reason = g_ascii_strdown(strerror(failure), -1);
        return error_input(err, "could not read the query file %s: %s; check the path", name, reason);
    }

    if (g_str_has_prefix(text->str, BOM))
        g_string_erase(text, 0, (gssize)strlen(BOM));
    if (text->len > LIMIT_SQL_BYTES)
        return error_input(err, "the query file %s is over the limit of %d MB; move long lists into a table",
                           name, LIMIT_SQL_BYTES >> 20);
    const char *end = NULL;
    if (!g_utf8_validate_len(text->str, text->len, &end))
        return error_input(err,
                           "the query file %s is not UTF-8 text (at byte %td; it may be UTF-16 or Latin-1); "
                           "save it as UTF-8",
                           name, end - text->str);
    *sql = g_string_free(g_steal_pointer(&text), FALSE);
    return PARTREAD_OK;
}
