#include "engine/throttle.h"

/* A job waits about this often in a second, so that the lock is seldom taken. */
enum { PAUSES_A_SECOND = 50 };
/* Time that the jobs have not used counts for this long. */
static const double BURST_SECONDS = 0.1;

typedef struct {
    row_encoder base;
    session *from;
    uint64_t uncounted, step;
} throttle;

double throttle_count(session *s, uint64_t bytes)
{
    s->paid_until = MAX(s->paid_until, seconds_now() - BURST_SECONDS) +
                    (double)bytes / (double)s->run->request->connection.max_rate;
    return s->paid_until;
}

static bool pay(throttle *self, uint64_t bytes, bool is_taken)
{
    session *s = self->from;

    self->base.receiver.culprit = self->base.inner->receiver.culprit;
    self->uncounted += bytes;
    if (!is_taken || self->uncounted < self->step)
        return is_taken;
    pthread_mutex_lock(&s->run->lock);
    const double until = throttle_count(s, self->uncounted);
    while (!s->is_stopping && seconds_now() < until)
        run_wait(s->run, until - seconds_now());
    const bool goes_on = !s->is_stopping;
    pthread_mutex_unlock(&s->run->lock);
    self->uncounted = 0;
    return goes_on;
}

/* Each has at least a separator. */
static uint64_t size_of(const partread_field *fields, size_t count)
{
    uint64_t size = count;

    for (size_t n = 0; n < count; n++)
        size += fields[n].form != PARTREAD_FIELD_NULL ? fields[n].size : 0;
    return size;
}

#define INNER(outer) (&((row_encoder *)(outer))->inner->receiver)

static bool take_row(partread_receiver *self, const partread_field *fields, size_t count)
{
    return pay((throttle *)self, size_of(fields, count), INNER(self)->row(INNER(self), fields, count));
}

static bool take_rows(partread_receiver *self, const partread_field *fields, const uint64_t *origins,
                      size_t count, size_t width)
{
    return pay((throttle *)self, size_of(fields, count * width),
               INNER(self)->rows(INNER(self), fields, origins, count, width));
}

static bool take_csv(partread_receiver *self, const char *lines, size_t size, uint64_t rows)
{
    return pay((throttle *)self, size, INNER(self)->csv(INNER(self), lines, size, rows));
}

static bool take_binary(partread_receiver *self, const char *data, const size_t *starts, size_t rows)
{
    return pay((throttle *)self, starts[rows] - starts[0],
               INNER(self)->binary(INNER(self), data, starts, rows));
}

static void reset(G_GNUC_UNUSED row_encoder *self)
{
}

row_encoder *throttle_encoder(session *s, row_encoder *inner)
{
    static const row_encoder_type type = {.reset = reset};
    const uint64_t rate = s->run->request->connection.max_rate;
    partread_receiver receiver = inner->receiver;

    if (rate == 0)
        return inner;
    receiver.row = take_row;
    receiver.rows = receiver.rows != NULL ? take_rows : NULL;
    receiver.csv = receiver.csv != NULL ? take_csv : NULL;
    receiver.binary = receiver.binary != NULL ? take_binary : NULL;
    /* A typed batch has no plain size, so a file's rows come as fields. */
    receiver.batch = NULL;
    throttle *self = g_new(throttle, 1);
    *self = (throttle){.base = {receiver, &type, .inner = inner, .rows_taken = inner->rows_taken},
                       .from = s,
                       .step = rate / PAUSES_A_SECOND / MAX(s->job_count, 1)};
    return &self->base;
}
