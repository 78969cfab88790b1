#include "rows/steps/exec/exchange.h"

#include "rows/steps/exec/row_bytes.h"

enum { LEAST_BYTES = 256 * 1024, MOST_BYTES = 16 * 1024 * 1024, PIECE_BYTES = 32 * 1024 };

typedef struct {
    uint64_t size;
    uint32_t answer;
} row_note;

/* One lane's buffers for all partitions are one block, so the busy ones use the room of the idle. */
typedef struct {
    worker base;
    partitioner *rule;
    uint32_t count, first_route;
    const GArray *places;
    chunk_outlet to;
    size_t limit;
    byte_buffer rows, notes, sorted;
    spill_piece *pieces; /* one for each partition */
    size_t *offsets;
} exchange;

static void sort_rows(exchange *self, uint8_t *to)
{
    const row_note *notes = (const void *)self->notes.data;
    const uint8_t *from = self->rows.data;

    for (size_t n = 0, offset = 0; n < self->count; offset += self->pieces[n++].size)
        self->offsets[n] = offset;
    for (size_t n = 0; n < self->notes.size / sizeof *notes; from += notes[n++].size) {
        copy_bytes(to + self->offsets[notes[n].answer], from, notes[n].size);
        self->offsets[notes[n].answer] += notes[n].size;
    }
    self->sorted.size = self->rows.size;
}

static bool flush(worker *base)
{
    exchange *self = (exchange *)base;
    uint8_t *to = self->count > 1
                      ? buffer_room(&self->sorted, self->rows.size + self->count * sizeof(spill_piece))
                      : NULL;
    byte_buffer *made = self->count > 1 ? &self->sorted : &self->rows;
    uint64_t used = 0;

    if (!lane_check(base->home, &self->rows) || !lane_check(base->home, &self->notes))
        return false;
    if (to != NULL)
        sort_rows(self, to);
    for (uint32_t n = 0; n < self->count; n++) {
        self->pieces[n].route = self->first_route + n;
        used += self->pieces[n].rows > 0;
        buffer_append(made, &self->pieces[n], self->pieces[n].rows > 0 ? sizeof(spill_piece) : 0);
        self->pieces[n] = (spill_piece){0};
    }
    buffer_append(made, &used, sizeof used);

    const bool goes_on =
        lane_check(base->home, made) &&
        (used == 0 || self->to.deliver(self->to.context, &(chunk){made->data, made->size, 0}, made->size));
    buffer_empty(&self->rows, 4 * self->limit);
    buffer_empty(&self->sorted, 4 * self->limit);
    self->notes.size = 0;
    return goes_on;
}

static bool push(worker *base, const row_batch *rows)
{
    exchange *self = (exchange *)base;
    uint32_t answers[BATCH_ROWS] = {0};

    if (self->rule != NULL && !self->rule->deal(self->rule, rows, answers))
        return false;
    for (size_t row = 0; row < rows->count; row++) {
        const size_t start = self->rows.size;
        row_bytes_append(&self->rows, base->home, rows, row, self->places);
        const row_note note = {self->rows.size - start, answers[row]};
        buffer_append(&self->notes, &note, sizeof note);
        self->pieces[note.answer].size += note.size;
        self->pieces[note.answer].rows++;
    }
    return self->rows.size + self->notes.size < self->limit || flush(base);
}

static void free_exchange(worker *base)
{
    exchange *self = (exchange *)base;

    if (self->rule != NULL)
        self->rule->free(self->rule);
    buffer_clear(&self->rows);
    buffer_clear(&self->notes);
    buffer_clear(&self->sorted);
    g_free(self->pieces);
    g_free(self->offsets);
    g_free(self);
}

worker *exchange_new(lane *home, partitioner *rule, uint32_t first_route, const GArray *places,
                     chunk_outlet to)
{
    const uint32_t count = rule != NULL ? rule->count : 1;
    const size_t wanted = MIN((uint64_t)count * PIECE_BYTES, home->memory / 4);

    return g_memdup2(&(exchange){{push, flush, free_exchange, home, NULL},
                                 rule,
                                 count,
                                 first_route,
                                 places,
                                 to,
                                 CLAMP(wanted, LEAST_BYTES, MOST_BYTES),
                                 .pieces = g_new0(spill_piece, count),
                                 .offsets = g_new(size_t, count)},
                     sizeof(exchange));
}

typedef struct {
    worker *to;
    size_t width;
} row_unpacker;

static partread_status unpack(void *context, const chunk *rows, partread_error *err)
{
    const row_unpacker *job = context;

    return row_bytes_push(job->to, rows, job->width) ? PARTREAD_OK : error_cancelled(err);
}

bool exchange_read(const spill_file *rows, uint32_t route, size_t width, worker *to)
{
    partread_error err;
    const partread_status status = spill_read(rows, route, unpack, &(row_unpacker){to, width}, &err);

    if (status != PARTREAD_OK && status != PARTREAD_ERR_CANCELLED)
        to->home->fault.error = err;
    return status == PARTREAD_OK;
}
