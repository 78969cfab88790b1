#include "base/store/scratch.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int scratch_open(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "partread-XXXXXX", NULL);
    const int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);

    if (fd >= 0)
        unlink(path);
    return fd;
}

partread_status scratch_error(const char *folder, int code, partread_error *err)
{
    error_system(err, PARTREAD_CAUSE_OTHER, "cannot keep rows that wait for their turn in %s: %s; %s", folder,
                 strerror(code),
                 code == EMFILE ? "raise ulimit -n, or take fewer tables" : "give another --temp-dir");
    if (code == ENOENT || code == ENOTDIR || code == EACCES)
        err->status = PARTREAD_ERR_INPUT;
    return err->status;
}
