/* folder.c - a folder with one file for each slice, and a manifest.
 *
 * The folder is built in staging, and then changes places with the earlier output. A node that reads
 * one slice does the same if it is the first. A later node moves its file in and rewrites the
 * manifest, under the manifest's lock. Slices share no state, so writing needs no lock. */
#include "base/error.h"
#include "format/disk.h"
#include "format/manifest.h"
#include "format/sink.h"
#include "format/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

#define BUILT "new"
#define EARLIER "old"

enum { LOCK_WAIT_US = 2000 };

typedef struct {
    char name[24]; /* in staging */
    int fd;
    uint64_t size;
    XXH64_state_t *checksum;
} part;

typedef struct {
    sink base;
    const char *ending;
    bool is_node;
    int parent;
    char *name;
    staging *stage;
    int built; /* BUILT, in stage */
    json_t *manifest;
} folder;

static int append(part *file, const void *data, size_t size)
{
    XXH64_update(file->checksum, data, size);
    file->size += size;
    return disk_write_at(file->fd, data, size, file->size - size);
}

static int start_part(const folder *self, sink_slice *slice)
{
    if (slice->state != NULL)
        return 0;
    XXH64_state_t *checksum = XXH64_createState();
    if (checksum == NULL)
        return ENOMEM;
    XXH64_reset(checksum, 0);

    part *file = slice->state = g_new0(part, 1);
    file->checksum = checksum;
    g_snprintf(file->name, sizeof file->name, "slice-%" PRIu32, slice->id);
    file->fd = openat(self->stage->fd, file->name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return file->fd < 0 ? errno : append(file, self->base.header->data, self->base.header->size);
}

static int folder_write(sink *base, sink_slice *slice, const void *data, size_t size)
{
    const int code = start_part((folder *)base, slice);

    slice->place++;
    return code != 0 ? code : append(slice->state, data, size);
}

static int folder_finish(sink *base, sink_slice *slice)
{
    const int code = start_part((folder *)base, slice);

    return code != 0 ? code : disk_close(&((part *)slice->state)->fd);
}

/* Forgetting a slice removes its file. */
static int folder_retract(G_GNUC_UNUSED sink *base, G_GNUC_UNUSED sink_slice *slice)
{
    return 0;
}

static void folder_forget(sink *base, sink_slice *slice)
{
    const folder *self = (folder *)base;
    g_autofree part *file = g_steal_pointer(&slice->state);

    if (file == NULL)
        return;
    disk_close(&file->fd);
    if (self->stage != NULL)
        unlinkat(self->stage->fd, file->name, 0);
    XXH64_freeState(file->checksum);
}

static partread_status fail(const folder *self, int code, partread_error *err)
{
    return code == 0 ? PARTREAD_OK : disk_error(err, code, "write to", self->base.path);
}

static int open_target(const folder *self)
{
    return openat(self->parent, self->name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* Refuses a folder that is neither empty nor an output that this run may replace or add to. */
static partread_status check_contents(const folder *self, int target, partread_error *err)
{
    g_auto(GStrv) names = disk_list(target);

    if (names == NULL)
        return fail(self, errno, err);
    if (names[0] == NULL)
        return PARTREAD_OK;
    g_autoptr(json_t) earlier = manifest_load(target);
    const char *stranger = earlier != NULL ? manifest_find_stranger(earlier, names) : names[0];
    if (stranger != NULL)
        return error_input(err,
                           "%s holds %s, which is not from a partread output; choose a new or empty folder",
                           self->base.path, stranger);
    if (self->is_node && !manifest_same_read(self->manifest, earlier))
        return error_input(err,
                           "%s holds the slices of a read with other rows, --slices or format; give every "
                           "node the same options, or choose a new folder",
                           self->base.path);
    return PARTREAD_OK;
}

static partread_status check_target(const folder *self, partread_error *err)
{
    int target = open_target(self);

    if (target < 0)
        return fail(self, errno == ENOENT ? 0 : errno, err);
    const partread_status status = faccessat(target, ".", W_OK, AT_EACCESS) == 0
                                       ? check_contents(self, target, err)
                                       : fail(self, errno, err);
    disk_close(&target);
    return status;
}

static int move(int from, const char *name, int to, const char *new_name)
{
    return renameat(from, name, to, new_name) == 0 ? 0 : errno;
}

static int gather_parts(const folder *self, sink_slice *const *slices, size_t count)
{
    for (size_t n = 0; n < count; n++) {
        const part *file = slices[n]->state;
        g_autofree char *name = manifest_part_name(slices[n]->number, self->ending);
        const int code = move(self->stage->fd, file->name, self->built, name);
        if (code != 0)
            return code;
        manifest_add(self->manifest, name, slices[n]->rows, file->size, XXH64_digest(file->checksum));
    }
    return manifest_save(self->manifest, self->built);
}

/* The earlier output ends up in staging, and goes with it. */
static int swap(const folder *self)
{
    const int stage = self->stage->fd;

    if (renameat2(stage, BUILT, self->parent, self->name, RENAME_EXCHANGE) == 0)
        return 0;
    if (errno != EINVAL && errno != ENOSYS && errno != EOPNOTSUPP)
        return errno;
    int code = move(self->parent, self->name, stage, EARLIER);
    if (code == 0 && (code = move(stage, BUILT, self->parent, self->name)) != 0)
        move(stage, EARLIER, self->parent, self->name);
    return code;
}

static int move_in(const folder *self, int target, sink_slice *const *slices, size_t count)
{
    g_autoptr(json_t) earlier = manifest_load(target);

    manifest_merge(self->manifest, earlier);
    int code = manifest_save(self->manifest, self->built);
    for (size_t n = 0; code == 0 && n < count; n++) {
        g_autofree char *name = manifest_part_name(slices[n]->number, self->ending);
        code = move(self->built, name, target, name);
    }
    return code != 0 ? code : move(self->built, MANIFEST_NAME, target, MANIFEST_NAME);
}

static partread_status join_nodes(const folder *self, sink_slice *const *slices, size_t count,
                                  partread_error *err)
{
    int target = open_target(self), lock = -1;
    int code = target < 0 ? errno : disk_lock(target, MANIFEST_LOCK, &lock);

    while (code == EWOULDBLOCK) {
        g_usleep(LOCK_WAIT_US);
        code = atomic_load(&self->base.is_cancelled) ? ECANCELED : disk_lock(target, MANIFEST_LOCK, &lock);
    }
    partread_status status = fail(self, code, err);
    if (code == 0) {
        status = check_contents(self, target, err);
        if (status == PARTREAD_OK)
            status = fail(self, move_in(self, target, slices, count), err);
        unlinkat(target, MANIFEST_LOCK, 0);
    }
    disk_close(&lock);
    disk_close(&target);
    return status;
}

static partread_status put_in_place(const folder *self, sink_slice *const *slices, size_t count,
                                    partread_error *err)
{
    TRY(fail(self, gather_parts(self, slices, count), err));
    TRY(check_target(self, err));
    TRY(fail(self, disk_inherit(self->built, self->parent, self->name), err));

    const int code = move(self->stage->fd, BUILT, self->parent, self->name);
    if (code != ENOTEMPTY && code != EEXIST)
        return fail(self, code, err);
    return self->is_node ? join_nodes(self, slices, count, err) : fail(self, swap(self), err);
}

static partread_status folder_publish(sink *base, sink_slice *const *slices, size_t count,
                                      partread_error *err)
{
    folder *self = (folder *)base;
    const partread_status status = put_in_place(self, slices, count, err);

    g_clear_pointer(&self->stage, staging_free);
    return status;
}

static void folder_free(sink *base)
{
    folder *self = (folder *)base;

    disk_close(&self->built);
    staging_free(self->stage);
    disk_close(&self->parent);
    json_decref(self->manifest);
    g_free(self->name);
    g_free(self);
}

static const sink_type folder_type = {
    .write = folder_write,
    .finish = folder_finish,
    .retract = folder_retract,
    .forget = folder_forget,
    .publish = folder_publish,
    .free = folder_free,
};

/* A mount point cannot be renamed, and a shell would be left in the folder that was replaced. */
static partread_status check_replaceable(const folder *self, partread_error *err)
{
    struct stat target, parent, working;
    struct statx extended;

    if (fstatat(self->parent, self->name, &target, 0) != 0 || !S_ISDIR(target.st_mode))
        return PARTREAD_OK;
    const bool is_mount = (fstat(self->parent, &parent) == 0 && parent.st_dev != target.st_dev) ||
                          (statx(self->parent, self->name, 0, 0, &extended) == 0 &&
                           (extended.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0);
    if (is_mount || (stat(".", &working) == 0 && disk_same_file(&target, &working)))
        return error_input(err, "%s is %s, which cannot be replaced whole; name a folder inside it",
                           self->base.path, is_mount ? "a mount point" : "the working folder");
    return PARTREAD_OK;
}

static partread_status prepare(folder *self, partread_error *err)
{
    TRY(fail(self, disk_locate(self->base.path, &self->parent, &self->name), err));
    TRY(check_replaceable(self, err));
    TRY(check_target(self, err));
    staging_sweep(self->parent);

    const int code = staging_new(self->parent, &self->stage);
    if (code != 0)
        return disk_error(err, code, "make a staging folder beside", self->base.path);
    if (mkdirat(self->stage->fd, BUILT, 0777) == 0)
        self->built = openat(self->stage->fd, BUILT, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fail(self, self->built < 0 ? errno : 0, err);
}

partread_status folder_open(const partread_request *request, const output_format *format, sink **out,
                            partread_error *err)
{
    folder *self = g_new(folder, 1);

    *self = (folder){
        .base = {.type = &folder_type, .path = request->output},
        .ending = format->ending,
        .is_node = request->has_slice,
        .parent = -1,
        .built = -1,
        .manifest = manifest_new(request, format),
    };
    const partread_status status = prepare(self, err);
    if (status == PARTREAD_OK)
        *out = &self->base;
    else
        folder_free(&self->base);
    return status;
}
