/* file.c - one file that all jobs write at once, and that has no name until it is whole.
 *
 * A job takes its offset under the lock, and writes outside it. An unfinished slice remembers where
 * its bytes are. Taking it back turns those places into holes, which publish closes. */
#include "base/error.h"
#include "base/store/disk.h"
#include "base/store/sync.h"
#include "base/store/work_folder.h"
#include "sink/files/kind.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define STAGED "output"
#define EARLIER "earlier"

enum { MOVE_BYTES = 1024 * 1024 };

typedef struct {
    uint64_t start;
    uint64_t end;
} extent;

typedef struct {
    output_kind base;
    int parent;
    char *name;
    int fd;
    char unnamed[32]; /* the path through /proc, or empty if the file is in stage */
    work_folder *stage;
    bool is_final;        /* it has replaced a file that cannot be put back */
    pthread_mutex_t lock; /* over size and holes */
    uint64_t size;
    GArray *holes; /* of extent */
} file;

static int file_begin(output_kind *base)
{
    file *self = (file *)base;

    g_array_set_size(self->holes, 0);
    /* Not without need: ext4 flushes a file on close once it has been truncated. */
    if (self->size > 0 && ftruncate(self->fd, 0) != 0)
        return errno;
    self->size = base->header->size;
    return disk_write_at(self->fd, base->header->data, base->header->size, 0);
}

static int file_write(output_kind *base, written_slice *slice, const void *data, size_t size)
{
    file *self = (file *)base;

    pthread_mutex_lock(&self->lock);
    const extent place = {self->size, self->size + size};
    self->size = place.end;
    pthread_mutex_unlock(&self->lock);

    slice->place = place.start;
    if (slice->state == NULL)
        slice->state = g_array_new(FALSE, FALSE, sizeof(extent));
    GArray *places = slice->state;
    if (places->len > 0 && g_array_index(places, extent, places->len - 1).end == place.start)
        g_array_index(places, extent, places->len - 1).end = place.end;
    else
        g_array_append_val(places, place);
    const int code = disk_write_at(self->fd, data, size, place.start);
    if (base->syncs != SYNC_NONE)
        sync_behind(self->fd, place.start, size);
    return code;
}

static void file_forget(G_GNUC_UNUSED output_kind *base, written_slice *slice)
{
    if (slice->state != NULL)
        g_array_unref(g_steal_pointer(&slice->state));
}

static int file_finish(output_kind *base, written_slice *slice)
{
    file_forget(base, slice);
    return 0;
}

static int file_retract(output_kind *base, written_slice *slice)
{
    file *self = (file *)base;
    const GArray *places = slice->state;

    if (places != NULL) {
        pthread_mutex_lock(&self->lock);
        g_array_append_vals(self->holes, places->data, places->len);
        pthread_mutex_unlock(&self->lock);
    }
    return 0;
}

static int compare_extents(const void *a, const void *b)
{
    const extent *left = a, *right = b;

    return (left->start > right->start) - (left->start < right->start);
}

static int move_down(file *self, extent kept, uint64_t *to, char *block)
{
    while (kept.start < kept.end) {
        if (atomic_load(&self->base.is_cancelled))
            return ECANCELED;
        const ssize_t size =
            pread(self->fd, block, MIN(kept.end - kept.start, MOVE_BYTES), (off_t)kept.start);
        if (size <= 0)
            return size == 0 ? EIO : errno;
        const int code = disk_write_at(self->fd, block, (size_t)size, *to);
        if (code != 0)
            return code;
        kept.start += (uint64_t)size;
        *to += (uint64_t)size;
    }
    return 0;
}

static int close_holes(file *self)
{
    const size_t count = self->holes->len;

    if (count == 0)
        return 0;
    g_array_sort(self->holes, compare_extents);
    const extent *holes = &g_array_index(self->holes, extent, 0);
    g_autofree char *block = g_malloc(MOVE_BYTES);
    uint64_t to = holes[0].start;
    for (size_t n = 0; n < count; n++) {
        const extent kept = {holes[n].end, n + 1 < count ? holes[n + 1].start : self->size};
        const int code = move_down(self, kept, &to, block);
        if (code != 0)
            return code;
    }
    return ftruncate(self->fd, (off_t)to) == 0 ? 0 : errno;
}

static int link_unnamed(const file *self, int folder, const char *name)
{
    return linkat(AT_FDCWD, self->unnamed, folder, name, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
}

static int give_name(file *self)
{
    int code = 0;

    if (self->unnamed[0] != '\0') {
        /* A link cannot replace a file, so that case goes through staging. */
        code = link_unnamed(self, self->parent, self->name);
        if (code != EEXIST)
            return code;
        code = work_folder_new(self->parent, &self->stage);
        if (code == 0)
            code = link_unnamed(self, self->stage->fd, STAGED);
    }
    if (code == 0)
        code = disk_close(&self->fd);
    /* For take_back. Where the file system has no links, the earlier file is gone with the rename. */
    if (code == 0 && self->base.syncs == SYNC_WHOLE)
        self->is_final =
            linkat(self->parent, self->name, self->stage->fd, EARLIER, 0) != 0 && errno != ENOENT;
    return code != 0 ? code : disk_move(self->stage->fd, STAGED, self->parent, self->name);
}

/* Leaves the place as it was before give_name. */
static void take_back(const file *self)
{
    if (!self->is_final &&
        (self->stage == NULL || disk_move(self->stage->fd, EARLIER, self->parent, self->name) == ENOENT))
        unlinkat(self->parent, self->name, 0);
}

static partread_status file_publish(output_kind *base, G_GNUC_UNUSED written_slice *const *slices,
                                    G_GNUC_UNUSED size_t count, partread_error *err)
{
    file *self = (file *)base;
    int code = close_holes(self);

    if (code == 0)
        code = disk_inherit(self->fd, self->parent, self->name);
    if (code == 0 && base->syncs == SYNC_BEGUN)
        sync_start(self->fd);
    if (code == 0 && base->syncs == SYNC_WHOLE)
        code = sync_file(self->fd);
    if (code == 0)
        code = atomic_load(&base->is_cancelled) ? ECANCELED : give_name(self);
    if (code == 0 && base->syncs == SYNC_WHOLE && (code = sync_named(self->parent, ".")) != 0)
        take_back(self);
    g_clear_pointer(&self->stage, work_folder_free);
    return code == 0 ? PARTREAD_OK : disk_error(err, code, "write to", base->path);
}

static void file_free(output_kind *base)
{
    file *self = (file *)base;

    disk_close(&self->fd);
    work_folder_free(self->stage);
    disk_close(&self->parent);
    g_free(self->name);
    g_array_unref(self->holes);
    pthread_mutex_destroy(&self->lock);
    g_free(self);
}

static const output_kind_type file_type = {
    .begin = file_begin,
    .write = file_write,
    .finish = file_finish,
    .retract = file_retract,
    .forget = file_forget,
    .publish = file_publish,
    .free = file_free,
};

static int create(file *self)
{
    if (faccessat(self->parent, self->name, W_OK, AT_EACCESS) != 0 && errno != ENOENT)
        return errno;
    work_folder_sweep(self->parent);

    self->fd = openat(self->parent, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    g_snprintf(self->unnamed, sizeof self->unnamed, "/proc/self/fd/%d", self->fd);
    if (self->fd >= 0 && access(self->unnamed, F_OK) == 0)
        return 0;

    disk_close(&self->fd);
    self->unnamed[0] = '\0';
    const int code = work_folder_new(self->parent, &self->stage);
    if (code != 0)
        return code;
    self->fd = openat(self->stage->fd, STAGED, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    return self->fd < 0 ? errno : 0;
}

partread_status file_open(const char *path, output_kind **out, partread_error *err)
{
    file *self = g_new(file, 1);

    *self = (file){.base = {.type = &file_type, .path = path}, .parent = -1, .fd = -1};
    self->holes = g_array_new(FALSE, FALSE, sizeof(extent));
    pthread_mutex_init(&self->lock, NULL);

    int code = disk_locate(path, &self->parent, &self->name);
    if (code == 0)
        code = create(self);
    if (code != 0) {
        file_free(&self->base);
        return disk_error(err, code, "write to", path);
    }
    *out = &self->base;
    return PARTREAD_OK;
}
