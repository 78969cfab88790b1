/* backlog.h - the changes that wait for a commit in the target, in the log's order and spelling.
 *
 * They are kept in parts. The last is in memory, and those of a large transaction go to a scratch file. */
#ifndef PARTREAD_SINK_FOLLOW_BACKLOG_H
#define PARTREAD_SINK_FOLLOW_BACKLOG_H
#include "base/options/spec.h"
#include "include/partread_follower.h"

/* A value that an update has left alone, and that the log does not repeat. */
#define FIELD_UNCHANGED ((partread_field_form)0x7F)

typedef struct {
    size_t width;
    const size_t *key;
    size_t key_count;
} row_outline;

/* Fields one after another. Equal keys have equal bytes. */
typedef struct {
    const uint8_t *data;
    uint32_t size;
} packed_fields;

typedef struct {
    partread_change_kind kind;
    uint32_t table;
    bool has_unchanged;
    packed_fields old_key, key, row; /* each empty where the kind has none */
} logged_change;

typedef struct backlog backlog;

backlog *backlog_new(const resource_spec *resources);
void backlog_free(backlog *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(backlog, backlog_free)
void backlog_empty(backlog *self);

/* Takes an insert, an update, a delete or a truncate. */
partread_status backlog_add(backlog *self, const row_outline *outline, const partread_change *change,
                            partread_error *err);
uint64_t backlog_size(const backlog *self);
/* Whether it has as much as one commit should take. */
bool backlog_is_full(const backlog *self);
/* Drops what was added since it had this size. */
void backlog_cut(backlog *self, uint64_t size);

typedef struct {
    const uint8_t *at, *end;
} backlog_part;

/* A part lives during the call only. */
partread_status backlog_read(const backlog *self,
                             partread_status (*take)(void *context, backlog_part part, partread_error *err),
                             void *context, partread_error *err);
/* False at the part's end. */
bool backlog_next(backlog_part *part, logged_change *out);
void fields_unpack(const uint8_t *data, partread_field *fields, size_t count);

#endif
