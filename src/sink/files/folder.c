/* folder.c - a folder with one file for each slice, and a manifest.
 *
 * The folder is built in staging, and then changes places with the earlier output. A node that reads
 * one slice does the same if it is the first. A later node moves its file in and rewrites the
 * manifest, under the manifest's lock. Slices share no state, so writing needs no lock. */
#include "base/error.h"
#include "base/store/disk.h"
#include "base/store/sync.h"
#include "rows/format/manifest.h"
#include "sink/files/kind.h"
#include "sink/files/staged_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

typedef struct {
    char name[24]; /* in staging */
    int fd;
    uint64_t size;
    XXH64_state_t *checksum; /* while it is written */
    uint64_t digest;         /* afterwards */
} part;

typedef struct {
    output_kind base;
    const char *ending;
    bool is_node;
    bool leaves_journal;
    bool syncs_journal; /* and so each slice before it is kept there */
    staged_folder place;
    json_t *manifest;
} folder;

static int append(part *file, const void *data, size_t size)
{
    XXH64_update(file->checksum, data, size);
    file->size += size;
    return disk_write_at(file->fd, data, size, file->size - size);
}

static part *new_part(uint32_t id)
{
    part *file = g_new0(part, 1);

    file->fd = -1;
    g_snprintf(file->name, sizeof file->name, "slice-%" PRIu32, id);
    return file;
}

static int start_part(const folder *self, written_slice *slice)
{
    if (slice->state != NULL)
        return 0;
    XXH64_state_t *checksum = XXH64_createState();
    if (checksum == NULL)
        return ENOMEM;
    XXH64_reset(checksum, 0);

    part *file = slice->state = new_part(slice->id);
    file->checksum = checksum;
    file->fd = openat(self->place.stage->fd, file->name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return file->fd < 0 ? errno : append(file, self->base.header->data, self->base.header->size);
}

static int folder_write(output_kind *base, written_slice *slice, const void *data, size_t size)
{
    int code = start_part((folder *)base, slice);
    part *file = slice->state;

    slice->place++;
    if (code == 0 && (code = append(file, data, size)) == 0 && base->syncs != SYNC_NONE)
        sync_behind(file->fd, file->size - size, size);
    return code;
}

static int folder_finish(output_kind *base, written_slice *slice)
{
    int code = start_part((folder *)base, slice);
    part *file = slice->state;

    if (code != 0)
        return code;
    file->digest = XXH64_digest(file->checksum);
    if (base->syncs != SYNC_NONE)
        sync_start(file->fd);
    code = ((folder *)base)->syncs_journal ? sync_file(file->fd) : 0;
    return code != 0 ? code : disk_close(&file->fd);
}

int folder_keep(output_kind *base, const written_slice *slice, uint64_t key)
{
    const part *file = slice->state;
    const journal_entry entry = {.key = key, .rows = slice->rows, .checksum = file->digest};

    return journal_keep(base->kept, &entry, ((folder *)base)->place.stage->fd, file->name);
}

bool folder_adopt(output_kind *base, written_slice *slice, uint64_t key)
{
    g_autofree part *file = new_part(slice->id);
    journal_entry entry = {.key = key};

    if (!journal_take(base->kept, &entry, ((folder *)base)->place.stage->fd, file->name))
        return false;
    file->size = entry.size;
    file->digest = entry.checksum;
    slice->rows = entry.rows;
    slice->state = g_steal_pointer(&file);
    return true;
}

/* Forgetting a slice removes its file. */
static int folder_retract(G_GNUC_UNUSED output_kind *base, G_GNUC_UNUSED written_slice *slice)
{
    return 0;
}

static void folder_forget(output_kind *base, written_slice *slice)
{
    const folder *self = (folder *)base;
    g_autofree part *file = g_steal_pointer(&slice->state);

    if (file == NULL)
        return;
    disk_close(&file->fd);
    if (self->place.stage != NULL)
        unlinkat(self->place.stage->fd, file->name, 0);
    XXH64_freeState(file->checksum);
}

/* Refuses a folder that is neither empty nor an output that this run may replace or add to. */
static partread_status check_contents(const folder *self, int target, partread_error *err)
{
    g_auto(GStrv) names = disk_list(target);

    if (names == NULL)
        return staged_folder_error(&self->place, errno, err);
    if (names[0] == NULL)
        return PARTREAD_OK;
    g_autoptr(json_t) earlier = manifest_load(target);
    if (json_object_get(earlier, "routing") != NULL)
        return error_input(err, "%s is a routed output; give its --by and a --mode, or choose another folder",
                           self->base.path);
    const char *stranger = earlier != NULL ? manifest_find_stranger(earlier, names) : names[0];
    if (stranger != NULL)
        return error_input(err,
                           "%s holds %s, which is not from a partread output; choose a new or empty folder",
                           self->base.path, stranger);
    if (self->is_node && !manifest_same_read(self->manifest, earlier))
        return error_input(
            err,
            "%s holds the slices of a read with other rows, --slices, --plan or format; give every "
            "node the same options, or choose a new folder",
            self->base.path);
    return PARTREAD_OK;
}

static partread_status check_target(const folder *self, partread_error *err)
{
    int target = staged_folder_open_target(&self->place);

    if (target < 0)
        return staged_folder_error(&self->place, errno == ENOENT ? 0 : errno, err);
    const partread_status status = faccessat(target, ".", W_OK, AT_EACCESS) == 0
                                       ? check_contents(self, target, err)
                                       : staged_folder_error(&self->place, errno, err);
    disk_close(&target);
    return status;
}

char *folder_file_name(const written_slice *slice, const char *ending)
{
    return slice->name != NULL ? g_strconcat(slice->name, ".", ending, NULL)
                               : manifest_part_name(slice->number, ending);
}

static int gather_parts(const folder *self, written_slice *const *slices, size_t count)
{
    for (size_t n = 0; n < count; n++) {
        const part *file = slices[n]->state;
        g_autofree char *name = folder_file_name(slices[n], self->ending);
        const int code = disk_move(self->place.stage->fd, file->name, self->place.built, name);
        if (code != 0)
            return code;
        manifest_add(self->manifest, name, slices[n]->rows, file->size, file->digest);
    }
    return manifest_save(self->manifest, self->place.built);
}

/* The manifest never names a file that a power cut could take. The first node may not have lived to sync the
 * folder's own name. */
static int move_in(const folder *self, int target, written_slice *const *slices, size_t count)
{
    const staged_folder *place = &self->place;
    g_autoptr(json_t) earlier = manifest_load(target);

    /* A manifest that could not be read would lose the other nodes' entries. */
    if (earlier == NULL && faccessat(target, MANIFEST_NAME, F_OK, 0) == 0)
        return EIO;
    manifest_merge(self->manifest, earlier);
    int code = manifest_save(self->manifest, place->built);
    if (code == 0)
        code = staged_folder_sync(place, place->built, MANIFEST_NAME);
    if (code == 0)
        code = staged_folder_sync(place, place->parent, ".");
    for (size_t n = 0; code == 0 && n < count; n++) {
        g_autofree char *name = folder_file_name(slices[n], self->ending);
        code = disk_move(place->built, name, target, name);
    }
    if (code == 0)
        code = staged_folder_sync(place, target, ".");
    if (code == 0)
        code = disk_move(place->built, MANIFEST_NAME, target, MANIFEST_NAME);
    return code != 0 ? code : staged_folder_sync(place, target, ".");
}

static partread_status join_nodes(const folder *self, written_slice *const *slices, size_t count,
                                  partread_error *err)
{
    int target = staged_folder_open_target(&self->place), lock = -1;
    const int code =
        target < 0 ? errno : staged_folder_lock(target, MANIFEST_LOCK, &self->base.is_cancelled, &lock);

    partread_status status = staged_folder_error(&self->place, code, err);
    if (code == 0) {
        status = check_contents(self, target, err);
        if (status == PARTREAD_OK)
            status = staged_folder_error(&self->place, move_in(self, target, slices, count), err);
        unlinkat(target, MANIFEST_LOCK, 0);
    }
    disk_close(&lock);
    disk_close(&target);
    return status;
}

static partread_status put_in_place(const folder *self, written_slice *const *slices, size_t count,
                                    partread_error *err)
{
    TRY(staged_folder_error(&self->place, gather_parts(self, slices, count), err));
    TRY(staged_folder_error(&self->place, staged_folder_seal(&self->place), err));
    TRY(check_target(self, err));
    if (atomic_load(&self->base.is_cancelled))
        return error_cancelled(err);
    /* Now, so that the sync of the new name covers it: kept slices that a power cut brought back would pass
     * for those of an unfinished read. */
    journal_remove(self->base.kept);

    const int code = staged_folder_move_in(&self->place);
    if (code != EEXIST)
        return staged_folder_error(&self->place, code, err);
    return self->is_node ? join_nodes(self, slices, count, err)
                         : staged_folder_error(&self->place, staged_folder_swap(&self->place), err);
}

static partread_status folder_publish(output_kind *base, written_slice *const *slices, size_t count,
                                      partread_error *err)
{
    folder *self = (folder *)base;
    const partread_status status = put_in_place(self, slices, count, err);

    g_clear_pointer(&self->place.stage, work_folder_free);
    return status;
}

static void folder_free(output_kind *base)
{
    folder *self = (folder *)base;

    journal_free(base->kept, self->leaves_journal);
    staged_folder_clear(&self->place);
    json_decref(self->manifest);
    g_free(self);
}

static const output_kind_type folder_type = {
    .write = folder_write,
    .finish = folder_finish,
    .retract = folder_retract,
    .forget = folder_forget,
    .publish = folder_publish,
    .free = folder_free,
};

static partread_status prepare(folder *self, const output_spec *spec, partread_error *err)
{
    TRY(staged_folder_locate(spec, &self->place, err));
    TRY(check_target(self, err));
    TRY(staged_folder_stage(&self->place, err));
    if (self->is_node)
        return PARTREAD_OK;
    self->base.kept = journal_open(self->place.parent, self->place.name, self->syncs_journal);
    /* A run that fails without --resume leaves nothing of its own, and takes nothing from an earlier one. */
    self->leaves_journal = self->leaves_journal || journal_note(self->base.kept) != NULL;
    return PARTREAD_OK;
}

partread_status folder_open(const output_spec *spec, const output_format *format, output_kind **out,
                            partread_error *err)
{
    folder *self = g_new(folder, 1);

    *self = (folder){
        .base = {.type = &folder_type, .path = spec->file.path},
        .ending = format->ending,
        .is_node = spec->node.has_slice,
        .leaves_journal = spec->file.resumes,
        .syncs_journal = spec->file.resumes && !spec->file.never_syncs,
        .manifest = manifest_new(spec, format),
    };
    const partread_status status = prepare(self, spec, err);
    if (status == PARTREAD_OK)
        *out = &self->base;
    else
        folder_free(&self->base);
    return status;
}
