/* file.c - one file that all jobs write at once, and that has no name until it is whole.
 *
 * A job takes its offset under the lock, and writes outside it. An unfinished slice remembers where
 * its bytes are. Taking it back turns those places into holes, which prepare closes. */
#include "base/store/work_folder.h"
#include "sink/files/output.h"

#include <errno.h>

#define STAGED "output"
#define EARLIER "earlier"

enum { MOVE_BYTES = 1024 * 1024 };

typedef struct {
    uint64_t start;
    uint64_t end;
} extent;

typedef struct {
    output base;
    store *parent;
    char *name;
    store_file *content;
    work_folder stage;    /* has the content, unless that is unnamed */
    pthread_mutex_t lock; /* over size and holes */
    uint64_t size;
    GArray *holes; /* of extent */
} file;

static int file_begin(output *base)
{
    file *self = (file *)base;
    /* Not without need: ext4 flushes a file on close once it has been truncated. */
    const int code = self->size > 0 ? store_truncate(self->content, 0) : 0;

    g_array_set_size(self->holes, 0);
    self->size = base->header.size;
    return code != 0 ? code : store_write(self->content, base->header.data, base->header.size, 0);
}

static int file_write(output *base, written_slice *slice, const void *data, size_t size)
{
    file *self = (file *)base;

    pthread_mutex_lock(&self->lock);
    const extent place = {self->size, self->size + size};
    self->size = place.end;
    pthread_mutex_unlock(&self->lock);

    slice->place = place.start;
    if (slice->state == NULL && !slice->is_finished)
        slice->state = g_array_new(FALSE, FALSE, sizeof(extent));
    GArray *places = slice->state;
    if (places != NULL && places->len > 0 &&
        g_array_index(places, extent, places->len - 1).end == place.start)
        g_array_index(places, extent, places->len - 1).end = place.end;
    else if (places != NULL)
        g_array_append_val(places, place);
    return store_write(self->content, data, size, place.start);
}

static int file_finish(G_GNUC_UNUSED output *base, written_slice *slice)
{
    if (slice->state != NULL)
        g_array_unref(g_steal_pointer(&slice->state));
    return 0;
}

static void file_discard(output *base, written_slice *slice)
{
    file *self = (file *)base;
    g_autoptr(GArray) places = g_steal_pointer(&slice->state);

    if (places != NULL) {
        pthread_mutex_lock(&self->lock);
        g_array_append_vals(self->holes, places->data, places->len);
        pthread_mutex_unlock(&self->lock);
    }
}

static int compare_extents(const void *a, const void *b)
{
    const extent *left = a, *right = b;

    return (left->start > right->start) - (left->start < right->start);
}

static int move_down(file *self, extent kept, uint64_t *to, char *block)
{
    int code = 0;

    for (size_t size; code == 0 && (size = MIN(kept.end - kept.start, MOVE_BYTES)) > 0; kept.start += size) {
        code = atomic_load(&self->base.is_cancelled) ? ECANCELED
                                                     : store_read(self->content, block, size, kept.start);
        if (code == 0)
            code = store_write(self->content, block, size, *to);
        *to += size;
    }
    return code;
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
    return store_truncate(self->content, to);
}

static partread_status file_prepare(row_sink *sink, const output_slice *slices, size_t count,
                                    partread_error *err)
{
    file *self = (file *)sink;

    TRY(output_finish(&self->base, slices, count, err));
    TRY(output_error(&self->base, close_holes(self), err));
    TRY(output_error(&self->base, store_inherit(self->content, self->parent, self->name), err));
    return output_error(&self->base, store_sync_file(self->content), err);
}

/* Keeps a file that it replaces as EARLIER. Where the store has no links, that one is gone for good. */
static int give_name(file *self, bool *displaces, bool *is_final)
{
    int code = 0;

    if (self->stage.folder == NULL) {
        /* A link cannot replace a file, so that case goes through staging. */
        code = store_name(self->content, self->parent, self->name);
        if (code != EEXIST)
            return code;
        code = work_folder_stage(self->parent, &self->stage);
        if (code == 0)
            code = store_name(self->content, self->stage.folder, STAGED);
    }
    if (code != 0 || (code = store_close(&self->content)) != 0)
        return code;
    code = store_link(self->parent, self->name, self->stage.folder, EARLIER);
    *displaces = code != ENOENT;
    *is_final = *displaces && code != 0;
    return store_move(self->stage.folder, STAGED, self->parent, self->name);
}

static partread_status file_commit(row_sink *sink, json_t *outputs, partread_error *err)
{
    file *self = (file *)sink;
    const node_spec *node = &self->base.spec.node;
    bool displaces = false, is_final = false;
    int code = atomic_load(&self->base.is_cancelled) ? ECANCELED : give_name(self, &displaces, &is_final);

    /* A name that cannot be synced is taken back. */
    if (code == 0 && (code = store_sync(self->parent, ".")) != 0 && !is_final) {
        if (displaces)
            store_move(self->stage.folder, EARLIER, self->parent, self->name);
        else
            store_remove(self->parent, self->name);
    }
    TRY(output_error(&self->base, code, err));
    if (displaces && node->has_slice && node->count > 1)
        sink_say(sink, PARTREAD_LOG_WARNING,
                 "this one slice has replaced the file %s; nodes that share a path need -o DIR/, with "
                 "the slash, or only the last one's rows are left",
                 self->base.path);
    output_report(outputs, self->base.path, self->base.rows, NULL);
    return PARTREAD_OK;
}

static void file_free(row_sink *sink)
{
    file *self = (file *)sink;

    output_clear(&self->base);
    store_close(&self->content);
    work_folder_close(&self->stage, true);
    store_free(self->parent);
    g_free(self->name);
    g_array_unref(self->holes);
    g_free(self);
}

static int create(file *self, const file_spec *spec)
{
    int code = store_locate(spec->path, !spec->never_syncs, &self->parent, &self->name);

    if (code != 0 || (code = store_check_writable(self->parent, self->name)) != 0)
        return code;
    work_folder_sweep_staging(self->parent);
    code = store_create(self->parent, NULL, &self->content);
    if (code == ENOTSUP && (code = work_folder_stage(self->parent, &self->stage)) == 0)
        code = store_create(self->stage.folder, STAGED, &self->content);
    return code;
}

partread_status file_open(const output_spec *spec, row_sink **out, partread_error *err)
{
    static const output_kind kind = {
        .begin = file_begin, .write = file_write, .finish = file_finish, .discard = file_discard};
    static const sink_type own = {.prepare = file_prepare, .commit = file_commit, .free = file_free};
    file *self = g_new(file, 1);

    *self = (file){.lock = PTHREAD_MUTEX_INITIALIZER, .holes = g_array_new(FALSE, FALSE, sizeof(extent))};
    *out = &self->base.sink;
    TRY(output_init(&self->base, &kind, &own, spec, spec->file.path, err));
    return output_error(&self->base, create(self, &spec->file), err);
}
