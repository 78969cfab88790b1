#include "base/store/work_folder.h"

#include "base/store/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define PREFIX ".partread-staging-"
#define LOCK "lock"

enum { ID_DIGITS = 12, MOST_ATTEMPTS = 100, DEEPEST = 3 };

static int open_folder(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Staging holds folders of folders, in which files may have staging of their own. Anything deeper is not
 * ours, and stays. */
static void remove_contents(int folder, int depth)
{
    g_auto(GStrv) names = disk_list(folder);

    for (char **name = names; name != NULL && *name != NULL; name++) {
        if ((depth == 0 && strcmp(*name, LOCK) == 0) || unlinkat(folder, *name, 0) == 0 || depth == DEEPEST)
            continue;
        int inner = open_folder(folder, *name);
        if (inner < 0)
            continue;
        remove_contents(inner, depth + 1);
        disk_close(&inner);
        unlinkat(folder, *name, AT_REMOVEDIR);
    }
}

static void discard(work_folder *stage)
{
    if (stage->fd >= 0) {
        remove_contents(stage->fd, 0);
        unlinkat(stage->fd, LOCK, 0);
    }
    disk_close(&stage->lock);
    disk_close(&stage->fd);
    unlinkat(stage->parent, stage->name, AT_REMOVEDIR);
}

static int create(work_folder *stage)
{
    const uint64_t id = ((uint64_t)getpid() << 24 ^ (uint64_t)g_get_real_time()) & 0xFFFFFFFFFFFF;

    g_snprintf(stage->name, sizeof stage->name, PREFIX "%0*" PRIx64, ID_DIGITS, id);
    if (mkdirat(stage->parent, stage->name, 0700) != 0)
        return errno;
    stage->fd = open_folder(stage->parent, stage->name);
    const int code = stage->fd < 0 ? errno : disk_lock(stage->fd, LOCK, &stage->lock);
    /* Where the file system has no locks, no sweep gets one either. */
    if (code == 0 || code == ENOLCK || code == ENOSYS || code == EOPNOTSUPP)
        return 0;
    discard(stage);
    return code;
}

int work_folder_new(int parent, work_folder **out)
{
    g_autofree work_folder *stage = g_new(work_folder, 1);
    int code = 0;

    /* Another run's sweep can take the folder before it is locked. */
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        *stage = (work_folder){.parent = parent, .fd = -1, .lock = -1};
        code = create(stage);
        if (code != EEXIST && code != ENOENT && code != EWOULDBLOCK)
            break;
    }
    if (code == 0)
        *out = g_steal_pointer(&stage);
    return code;
}

void work_folder_free(work_folder *stage)
{
    if (stage != NULL)
        discard(stage);
    g_free(stage);
}

static bool is_staging_name(const char *name)
{
    return g_str_has_prefix(name, PREFIX) && strlen(name) == strlen(PREFIX) + ID_DIGITS &&
           strspn(name + strlen(PREFIX), "0123456789abcdef") == ID_DIGITS;
}

void work_folder_sweep(int parent)
{
    g_auto(GStrv) names = disk_list(parent);

    for (char **name = names; name != NULL && *name != NULL; name++) {
        if (!is_staging_name(*name))
            continue;
        work_folder stale = {.parent = parent, .fd = open_folder(parent, *name), .lock = -1};
        struct stat status;
        g_strlcpy(stale.name, *name, sizeof stale.name);
        if (stale.fd >= 0 && fstat(stale.fd, &status) == 0 && status.st_uid == geteuid() &&
            disk_lock(stale.fd, LOCK, &stale.lock) == 0)
            discard(&stale);
        disk_close(&stale.fd);
    }
}
