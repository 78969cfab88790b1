#include "rows/route/gather.h"

#include "base/row/row_text.h"
#include "base/spill/spill_file.h"

enum {
    STREAMED_BYTES = 1000 * 1000, /* just under a buffer of a power of two */
    /* For all jobs together. The larger a chunk, the fewer pieces a route is read back in. */
    SORTED_BYTES = 16 * STREAMED_BYTES,
    ROW_OVERHEAD = 16
};

typedef struct {
    uint32_t route;
    uint32_t start; /* under the chunk's size, though the last row may end far past it */
} row_mark;

typedef struct {
    row_encoder base;
    const gather_rules *rules;
    route_finder *finder;
    size_t limit;
    GString *text, *marks, *sorted;
    uint64_t rows; /* read, and so also those that no route takes */
    uint32_t route_count;
} gatherer;

static void empty(GString **buffer, size_t limit)
{
    if ((*buffer)->allocated_len > 4 * limit) {
        g_string_free(*buffer, TRUE);
        *buffer = g_string_new(NULL);
    }
    (*buffer)->len = 0;
}

static void reset(row_encoder *base)
{
    gatherer *self = (gatherer *)base;

    empty(&self->text, self->limit);
    empty(&self->sorted, self->limit);
    self->marks->len = self->rows = self->route_count = 0;
}

static void append(GString *text, const void *data, size_t size)
{
    memcpy(row_text_room(text, size), data, size);
    text->len += size;
}

/* A counting sort, which keeps each route's rows in their order. */
static void sort_rows(const gatherer *self)
{
    const row_mark *marks = (const void *)self->marks->str;
    const size_t count = self->marks->len / sizeof(row_mark);
    g_autofree spill_piece *pieces = g_new0(spill_piece, self->route_count + 1);
    g_autofree char **ends = g_new(char *, self->route_count + 1);
    char *next = row_text_room(self->sorted, self->text->len);
    uint64_t used = 0;

    for (size_t i = 0; i < count; i++) {
        pieces[marks[i].route].size +=
            (i + 1 < count ? marks[i + 1].start : self->text->len) - marks[i].start;
        pieces[marks[i].route].rows++;
    }
    for (uint32_t id = 0; id < self->route_count; id++) {
        ends[id] = next;
        next += pieces[id].size;
        if (pieces[id].rows > 0)
            pieces[used++] = (spill_piece){pieces[id].size, id, pieces[id].rows};
    }
    for (size_t i = 0; i < count; i++)
        ends[marks[i].route] =
            mempcpy(ends[marks[i].route], self->text->str + marks[i].start,
                    (i + 1 < count ? marks[i + 1].start : self->text->len) - marks[i].start);
    self->sorted->len = self->text->len;
    append(self->sorted, pieces, used * sizeof(spill_piece));
    append(self->sorted, &used, sizeof used);
}

static bool flush(row_encoder *base)
{
    gatherer *self = (gatherer *)base;
    const GString *made = self->rules->is_for_spill ? self->sorted : self->text;

    if (self->rows == 0)
        return true;
    if (self->rules->is_for_spill)
        sort_rows(self);
    const bool goes_on =
        base->deliver(base->context, &(chunk){made->str, made->len, self->rows}, self->text->len);
    reset(base);
    return goes_on;
}

/* *to is NULL for a row that is to be dropped. */
static inline bool start_row(gatherer *self, const partread_field *value, route **to)
{
    if (finder_find(self->finder, value, to, &self->base.error) != PARTREAD_OK)
        return false;
    self->rows++;
    if (*to != NULL && self->rules->is_for_spill) {
        append(self->marks, &(row_mark){(*to)->id, (uint32_t)self->text->len}, sizeof(row_mark));
        self->route_count = MAX(self->route_count, (*to)->id + 1);
    }
    return true;
}

static inline bool end_row(gatherer *self)
{
    return self->text->len + self->rows * ROW_OVERHEAD < self->limit || flush(&self->base);
}

static const partread_field no_value = {"", 0, PARTREAD_FIELD_NULL};

static bool take_row(partread_receiver *receiver, const partread_field *fields, size_t count)
{
    gatherer *self = (gatherer *)receiver;
    const gather_rules *rules = self->rules;
    route *to = NULL;

    if (G_UNLIKELY(rules->packer != NULL)) {
        error_system(&self->base.error, PARTREAD_CAUSE_CONFLICT,
                     "a column's type has changed since the read was planned");
        return false;
    }
    return start_row(self, rules->column != NOT_ROUTED ? &fields[rules->column] : &no_value, &to) &&
           (to == NULL ||
            rules->put(rules->context, to, fields, count, self->text, &self->base.error) == PARTREAD_OK) &&
           end_row(self);
}

static bool take_packed(partread_receiver *receiver, const char *data, const size_t *starts, size_t count)
{
    gatherer *self = (gatherer *)receiver;
    const gather_rules *rules = self->rules;
    char room[PARTREAD_WATCH_ROOM];

    for (size_t i = 0; i < count; i++) {
        const partread_field value =
            rules->column != NOT_ROUTED
                ? rules->packer->watch(data + starts[i], rules->column, &rules->types[rules->column], room)
                : no_value;
        route *to = NULL;
        if (!start_row(self, &value, &to))
            return false;
        if (to != NULL)
            append(self->text, data + starts[i], starts[i + 1] - starts[i]);
        if (!end_row(self))
            return false;
    }
    return true;
}

static void clear(row_encoder *base)
{
    gatherer *self = (gatherer *)base;

    g_string_free(self->text, TRUE);
    g_string_free(self->marks, TRUE);
    g_string_free(self->sorted, TRUE);
    g_free(self->finder);
}

row_encoder *gather_new(const gather_rules *rules, chunk_fn deliver, void *context)
{
    static const row_encoder_type type = {flush, reset, clear};
    gatherer *self = g_new(gatherer, 1);
    const partread_receiver receiver = {.row = take_row,
                                        .binary = rules->packer != NULL ? take_packed : NULL,
                                        .binary_types = rules->types,
                                        .binary_count = rules->width};

    *self = (gatherer){.base = {receiver, &type, deliver, context},
                       .rules = rules,
                       .finder = finder_new(rules->routes),
                       .limit = rules->is_for_spill && rules->column != NOT_ROUTED
                                    ? CLAMP(SORTED_BYTES / rules->jobs, STREAMED_BYTES, 4 * STREAMED_BYTES)
                                    : STREAMED_BYTES,
                       .text = g_string_new(NULL),
                       .marks = g_string_new(NULL),
                       .sorted = g_string_new(NULL)};
    return &self->base;
}
