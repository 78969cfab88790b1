#include "sink/follow/backlog.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/store/disk.h"
#include "base/store/scratch.h"

#include <errno.h>

/* Two backlogs are in use at once, and a part that is applied takes several times its size. */
enum { SHARE_OF_MEMORY = 16, SMALLEST_PART = 4096, FIELD_HEAD = 1 + sizeof(uint32_t) };

typedef struct {
    uint32_t table;
    uint16_t kind, has_unchanged;
    uint32_t old_key, key, row; /* their sizes; an update that keeps its key has no old one */
} change_head;

struct backlog {
    const char *temp_dir;
    size_t part_size;
    byte_buffer last;
    GArray *ends; /* of uint64_t: those of the parts in the file */
    int file;
};

backlog *backlog_new(const resource_spec *resources)
{
    return g_memdup2(&(backlog){.temp_dir = resources->temp_dir,
                                .part_size = MAX(resources->memory / SHARE_OF_MEMORY, SMALLEST_PART),
                                .ends = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                                .file = -1},
                     sizeof(backlog));
}

void backlog_empty(backlog *self)
{
    buffer_empty(&self->last, 2 * self->part_size);
    g_array_set_size(self->ends, 0);
    disk_close(&self->file);
}

void backlog_free(backlog *self)
{
    if (self == NULL)
        return;
    disk_close(&self->file);
    buffer_clear(&self->last);
    g_array_unref(self->ends);
    g_free(self);
}

static uint64_t start_of(const backlog *self, guint part)
{
    return part > 0 ? g_array_index(self->ends, uint64_t, part - 1) : 0;
}

uint64_t backlog_size(const backlog *self)
{
    return start_of(self, self->ends->len) + self->last.size;
}

bool backlog_is_full(const backlog *self)
{
    return backlog_size(self) >= self->part_size / 2;
}

void backlog_cut(backlog *self, uint64_t size)
{
    self->last.size = (size_t)(size - MIN(size, start_of(self, self->ends->len)));
    while (self->ends->len > 0 && start_of(self, self->ends->len - 1) >= size)
        g_array_set_size(self->ends, self->ends->len - 1);
    if (start_of(self, self->ends->len) > size)
        g_array_index(self->ends, uint64_t, self->ends->len - 1) = size;
}

static partread_status spill(backlog *self, partread_error *err)
{
    const uint64_t end = backlog_size(self);

    if (self->file < 0)
        self->file = scratch_open(self->temp_dir);
    const int code = self->file < 0
                         ? errno
                         : disk_write_at(self->file, self->last.data, self->last.size, end - self->last.size);
    if (code != 0)
        return scratch_error(self->temp_dir, code, err);
    g_array_append_val(self->ends, end);
    buffer_empty(&self->last, 2 * self->part_size);
    return PARTREAD_OK;
}

static inline void pack(byte_buffer *to, const partread_field *value, bool is_unchanged)
{
    const uint32_t size = is_unchanged || value->form == PARTREAD_FIELD_NULL ? 0 : (uint32_t)value->size;
    uint8_t *at = buffer_room(to, FIELD_HEAD + (size_t)size);

    if (at == NULL)
        return;
    *at = (uint8_t)(is_unchanged ? FIELD_UNCHANGED : value->form);
    memcpy(at + 1, &size, sizeof size);
    if (size > 0)
        memcpy(at + FIELD_HEAD, value->data, size);
    to->size += FIELD_HEAD + (size_t)size;
}

static uint32_t pack_key(byte_buffer *to, const row_outline *outline, const partread_field *row)
{
    const size_t start = to->size;

    for (size_t k = 0; row != NULL && k < outline->key_count; k++)
        pack(to, &row[outline->key[k]], false);
    return (uint32_t)(to->size - start);
}

partread_status backlog_add(backlog *self, const row_outline *outline, const partread_change *change,
                            partread_error *err)
{
    const bool has_row = change->kind == PARTREAD_CHANGE_INSERT || change->kind == PARTREAD_CHANGE_UPDATE;
    const bool has_old = change->kind == PARTREAD_CHANGE_DELETE || change->kind == PARTREAD_CHANGE_UPDATE;
    change_head head = {.table = (uint32_t)change->table, .kind = (uint16_t)change->kind};
    byte_buffer *to = &self->last;

    if (to->size >= self->part_size)
        TRY(spill(self, err));
    const size_t start = buffer_fill(to, 0, sizeof head);
    head.old_key = pack_key(to, outline, has_old ? change->old_row : NULL);
    head.key = pack_key(to, outline, has_row ? change->row : NULL);
    const size_t row_start = to->size;
    for (size_t n = 0; has_row && n < outline->width; n++) {
        const bool is_unchanged = change->is_unchanged != NULL && change->is_unchanged[n];
        head.has_unchanged |= is_unchanged;
        pack(to, &change->row[n], is_unchanged);
    }
    if (to->has_failed)
        return buffer_error(err);
    if (to->size - start > UINT32_MAX)
        return error_input(err, "a changed row is larger than the limit of 4 GB; leave its table out");
    head.row = (uint32_t)(to->size - row_start);
    memcpy(to->data + start, &head, sizeof head);
    return PARTREAD_OK;
}

partread_status backlog_read(const backlog *self,
                             partread_status (*take)(void *context, backlog_part part, partread_error *err),
                             void *context, partread_error *err)
{
    g_auto(byte_buffer) room = {0};

    for (guint n = 0; n < self->ends->len; n++) {
        const size_t size = (size_t)(start_of(self, n + 1) - start_of(self, n));
        uint8_t *data = buffer_room(&room, size);
        if (data == NULL)
            return buffer_error(err);
        const int code = disk_read_at(self->file, data, size, start_of(self, n));
        if (code != 0)
            return scratch_error(self->temp_dir, code, err);
        TRY(take(context, (backlog_part){data, data + size}, err));
    }
    return self->last.size > 0
               ? take(context, (backlog_part){self->last.data, self->last.data + self->last.size}, err)
               : PARTREAD_OK;
}

bool backlog_next(backlog_part *part, logged_change *out)
{
    change_head head;

    if (part->at == part->end)
        return false;
    memcpy(&head, part->at, sizeof head);
    const uint8_t *old_key = part->at + sizeof head, *key = old_key + head.old_key, *row = key + head.key;
    *out = (logged_change){.kind = (partread_change_kind)head.kind,
                           .table = head.table,
                           .has_unchanged = head.has_unchanged != 0,
                           .old_key = {old_key, head.old_key},
                           .key = {key, head.key},
                           .row = {row, head.row}};
    if (out->kind == PARTREAD_CHANGE_UPDATE && head.old_key == 0)
        out->old_key = out->key;
    part->at = row + head.row;
    return true;
}

void fields_unpack(const uint8_t *data, partread_field *fields, size_t count)
{
    for (size_t n = 0; n < count; n++) {
        uint32_t size = 0;
        memcpy(&size, data + 1, sizeof size);
        fields[n] = (partread_field){(const char *)data + FIELD_HEAD, size, (partread_field_form)*data};
        data += FIELD_HEAD + (size_t)size;
    }
}
