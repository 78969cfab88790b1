/* stream.c - a run as an ArrowArrayStream. A thread of its own leads the run, into a queue. */
#include "base/host.h"
#include "base/row/export.h"
#include "engine/run.h"
#include "rows/steps/plan/step_plan.h"
#include "sink/arrow/queue.h"

#include <errno.h>
#include <signal.h>

typedef struct {
    partread_run *run; /* a share of it */
    batch_queue *queue;
    pthread_t leader;
    partread_error failure; /* the caller's thread's */
} arrow_stream;

static void *lead(void *data)
{
    const arrow_stream *self = data;
    partread_run *run = self->run;
    const double started = seconds_now();
    partread_error failure;
    SET_HOST_ASIDE();

    if (run_into(run, queue_sink(self->queue), &failure) != PARTREAD_OK)
        run->outcome = failure;
    run->seconds = seconds_now() - started;
    queue_end(self->queue, &run->outcome);
    return NULL;
}

/* The host goes on while a stream is open, and its signals belong on its own threads. */
static int start_leader(arrow_stream *self)
{
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int code = pthread_create(&self->leader, NULL, lead, self);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code;
}

static void free_stream(arrow_stream *self)
{
    queue_free(self->queue);
    run_release(self->run);
    g_free(self);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    queue_schema(((const arrow_stream *)stream->private_data)->queue, out);
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    arrow_stream *self = stream->private_data;
    const partread_status status = queue_take(self->queue, out, &self->failure);

    return status == PARTREAD_OK              ? 0
           : status == PARTREAD_ERR_INPUT     ? EINVAL
           : status == PARTREAD_ERR_CANCELLED ? ECANCELED
                                              : EIO;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    const arrow_stream *self = stream->private_data;

    return self->failure.status != PARTREAD_OK ? self->failure.message : NULL;
}

static void release(struct ArrowArrayStream *stream)
{
    arrow_stream *self = stream->private_data;

    partread_run_cancel(self->run);
    pthread_join(self->leader, NULL);
    free_stream(self);
    stream->release = NULL;
}

partread_status run_stream(partread_run *run, struct ArrowArrayStream *out, partread_error *err)
{
    TRY(run_load_for_caller(run, err));
    arrow_stream *self = g_new(arrow_stream, 1);
    *self = (arrow_stream){.run = run_share(run), .queue = queue_new(run->request)};

    const int code = start_leader(self);
    if (code != 0) {
        free_stream(self);
        return error_system(err, PARTREAD_CAUSE_OTHER, "cannot start a thread: %s", strerror(code));
    }
    struct ArrowArrayStream stream = {get_schema, get_next, get_last_error, release, self};
    const partread_status status = queue_await_schema(self->queue, err);
    if (status == PARTREAD_OK)
        *out = stream;
    else
        release(&stream);
    return status;
}

static partread_status describe(partread_run *run, partread_conn *leader, struct ArrowSchema *out,
                                partread_error *err)
{
    g_auto(result_shape) shape = {0};
    g_autoptr(step_plan) steps = NULL;
    g_autoptr(batch_schema) schema = NULL;
    server_info server;

    TRY(run_lead(run, leader, &server, err));
    TRY(step_plan_open(run->request, (database){run->driver, leader}, &server, &steps, err));
    if (steps == NULL)
        TRY(result_describe(run->request, (database){run->driver, leader}, &server, &shape, err));
    const column_list columns = steps != NULL ? steps->shape.columns : shape.columns;
    TRY(batch_schema_new(run->request, columns.at, columns.count, &schema, err));
    batch_export_schema(schema, out);
    return PARTREAD_OK;
}

partread_status run_schema(partread_run *run, struct ArrowSchema *out, partread_error *err)
{
    partread_conn *leader = NULL;

    TRY(run_load_for_caller(run, err));
    TRY(run_connect(run, &leader, err));
    const partread_status status = describe(run, leader, out, err);
    run_disconnect(run, leader);
    return status;
}
