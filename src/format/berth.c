#include "format/berth.h"

#include "base/error.h"
#include "format/disk.h"
#include "format/sync.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#define EARLIER "old"

enum { LOCK_WAIT_US = 2000 };

partread_status berth_error(const berth *place, int code, partread_error *err)
{
    return code == 0 ? PARTREAD_OK : disk_error(err, code, "write to", place->path);
}

/* A mount point cannot be renamed, and a shell would be left in the folder that was replaced. */
static partread_status check_replaceable(const berth *place, partread_error *err)
{
    struct stat target, parent, working;
    struct statx extended;

    if (fstatat(place->parent, place->name, &target, 0) != 0 || !S_ISDIR(target.st_mode))
        return PARTREAD_OK;
    const bool is_mount = (fstat(place->parent, &parent) == 0 && parent.st_dev != target.st_dev) ||
                          (statx(place->parent, place->name, 0, 0, &extended) == 0 &&
                           (extended.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0);
    if (is_mount || (stat(".", &working) == 0 && disk_same_file(&target, &working)))
        return error_input(err, "%s is %s, which cannot be replaced whole; name a folder inside it",
                           place->path, is_mount ? "a mount point" : "the working folder");
    return PARTREAD_OK;
}

partread_status berth_locate(const partread_request *request, berth *out, partread_error *err)
{
    *out = (berth){.path = request->output, .parent = -1, .built = -1, .syncs = !request->never_syncs};
    TRY(berth_error(out, disk_locate(out->path, &out->parent, &out->name), err));
    return check_replaceable(out, err);
}

partread_status berth_stage(berth *place, partread_error *err)
{
    disk_close(&place->built);
    g_clear_pointer(&place->stage, staging_free);
    staging_sweep(place->parent);

    const int code = staging_new(place->parent, &place->stage);
    if (code != 0)
        return disk_error(err, code, "make a staging folder beside", place->path);
    if (mkdirat(place->stage->fd, BERTH_BUILT, 0777) == 0)
        place->built = openat(place->stage->fd, BERTH_BUILT, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return berth_error(place, place->built < 0 ? errno : 0, err);
}

void berth_clear(berth *place)
{
    disk_close(&place->built);
    staging_free(place->stage);
    disk_close(&place->parent);
    g_free(place->name);
}

int berth_open_target(const berth *place)
{
    return openat(place->parent, place->name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int berth_sync(const berth *place, int folder, const char *name)
{
    return place->syncs ? sync_named(folder, name) : 0;
}

int berth_seal(const berth *place)
{
    const int code = disk_inherit(place->built, place->parent, place->name);

    return code == 0 && place->syncs ? sync_tree(place->built) : code;
}

/* A folder whose name cannot be synced is taken back, or the run that follows would append its rows again. */
int berth_move_in(const berth *place)
{
    int code = disk_move(place->stage->fd, BERTH_BUILT, place->parent, place->name);

    if (code == 0 && (code = berth_sync(place, place->parent, ".")) != 0)
        disk_move(place->parent, place->name, place->stage->fd, BERTH_BUILT);
    return code == ENOTEMPTY ? EEXIST : code;
}

/* Doing it twice undoes it. */
static int exchange(const berth *place)
{
    const int stage = place->stage->fd;

    if (renameat2(stage, BERTH_BUILT, place->parent, place->name, RENAME_EXCHANGE) == 0)
        return 0;
    if (errno != EINVAL && errno != ENOSYS && errno != EOPNOTSUPP)
        return errno;
    int code = disk_move(place->parent, place->name, stage, EARLIER);
    if (code == 0 && (code = disk_move(stage, BERTH_BUILT, place->parent, place->name)) != 0)
        disk_move(stage, EARLIER, place->parent, place->name);
    else if (code == 0)
        disk_move(stage, EARLIER, stage, BERTH_BUILT);
    return code;
}

/* The earlier output ends up in staging, and goes with it. */
int berth_swap(const berth *place)
{
    int code = exchange(place);

    if (code == 0 && (code = berth_sync(place, place->parent, ".")) != 0)
        exchange(place);
    return code;
}

int berth_lock(int folder, const char *name, const atomic_bool *is_cancelled, int *fd)
{
    int code = disk_lock(folder, name, fd);

    while (code == EWOULDBLOCK) {
        g_usleep(LOCK_WAIT_US);
        code = atomic_load(is_cancelled) ? ECANCELED : disk_lock(folder, name, fd);
    }
    return code;
}
