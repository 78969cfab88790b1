#include "sink/files/staged_folder.h"

#include "base/error.h"
#include "base/store/disk.h"
#include "base/store/sync.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#define EARLIER "old"

enum { LOCK_WAIT_US = 2000 };

partread_status staged_folder_error(const staged_folder *place, int code, partread_error *err)
{
    return code == 0 ? PARTREAD_OK : disk_error(err, code, "write to", place->path);
}

/* A mount point cannot be renamed, and a shell would be left in the folder that was replaced. */
static partread_status check_replaceable(const staged_folder *place, partread_error *err)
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

partread_status staged_folder_locate(const output_spec *spec, staged_folder *out, partread_error *err)
{
    *out =
        (staged_folder){.path = spec->file.path, .parent = -1, .built = -1, .syncs = !spec->file.never_syncs};
    TRY(staged_folder_error(out, disk_locate(out->path, &out->parent, &out->name), err));
    return check_replaceable(out, err);
}

partread_status staged_folder_stage(staged_folder *place, partread_error *err)
{
    disk_close(&place->built);
    g_clear_pointer(&place->stage, work_folder_free);
    work_folder_sweep(place->parent);

    const int code = work_folder_new(place->parent, &place->stage);
    if (code != 0)
        return disk_error(err, code, "make a staging folder beside", place->path);
    if (mkdirat(place->stage->fd, BERTH_BUILT, 0777) == 0)
        place->built = openat(place->stage->fd, BERTH_BUILT, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return staged_folder_error(place, place->built < 0 ? errno : 0, err);
}

void staged_folder_clear(staged_folder *place)
{
    disk_close(&place->built);
    work_folder_free(place->stage);
    disk_close(&place->parent);
    g_free(place->name);
}

int staged_folder_open_target(const staged_folder *place)
{
    return openat(place->parent, place->name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int staged_folder_sync(const staged_folder *place, int folder, const char *name)
{
    return place->syncs ? sync_named(folder, name) : 0;
}

int staged_folder_seal(const staged_folder *place)
{
    const int code = disk_inherit(place->built, place->parent, place->name);

    return code == 0 && place->syncs ? sync_tree(place->built) : code;
}

/* A folder whose name cannot be synced is taken back, or the run that follows would append its rows again. */
int staged_folder_move_in(const staged_folder *place)
{
    int code = disk_move(place->stage->fd, BERTH_BUILT, place->parent, place->name);

    if (code == 0 && (code = staged_folder_sync(place, place->parent, ".")) != 0)
        disk_move(place->parent, place->name, place->stage->fd, BERTH_BUILT);
    return code == ENOTEMPTY ? EEXIST : code;
}

/* Doing it twice undoes it. */
static int exchange(const staged_folder *place)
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
int staged_folder_swap(const staged_folder *place)
{
    int code = exchange(place);

    if (code == 0 && (code = staged_folder_sync(place, place->parent, ".")) != 0)
        exchange(place);
    return code;
}

int staged_folder_lock(int folder, const char *name, const atomic_bool *is_cancelled, int *fd)
{
    int code = disk_lock(folder, name, fd);

    while (code == EWOULDBLOCK) {
        g_usleep(LOCK_WAIT_US);
        code = atomic_load(is_cancelled) ? ECANCELED : disk_lock(folder, name, fd);
    }
    return code;
}
