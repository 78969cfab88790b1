/* stream.c - a run as an ArrowArrayStream. A thread of its own leads the run, into a queue. */
#include "base/row/export.h"
#include "command/command.h"
#include "engine/reject_file.h"
#include "sink/arrow/numbers.h"
#include "sink/arrow/queue.h"

#include <errno.h>

typedef struct {
    partread_run *run; /* a share of it */
    batch_queue *queue;
    pthread_t leader;
    partread_error failure; /* the caller's thread's */
} arrow_stream;

static partread_status attempt(partread_run *run, G_GNUC_UNUSED void *context, partread_error *err)
{
    return session_transfer(run->sessions->pdata[0], err);
}

static void *lead(void *data)
{
    const arrow_stream *self = data;
    partread_run *run = self->run;
    partread_error failure;
    ENTER_RUN(run);

    transfer_set_sink(TRANSFER_AT((session *)run->sessions->pdata[0], 0), queue_sink(self->queue));
    const partread_status status =
        reject_file_close(run, run_attempts(run, attempt, NULL, &failure), &failure);
    session_drop_sinks(run->sessions->pdata[0]);
    run_end(run, status, &failure);
    queue_end(self->queue, &run->outcome);
    return NULL;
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
    const partread_status status = self->failure.status != PARTREAD_OK
                                       ? self->failure.status
                                       : queue_take(self->queue, out, &self->failure);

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
    if (self->failure.status != PARTREAD_OK)
        self->run->outcome = self->failure;
    free_stream(self);
    stream->release = NULL;
}

partread_status check_for_caller(const partread_run *run, command which, partread_error *err)
{
    const GPtrArray *sections = run->request->sections;
    const option *stranger = request_find(run->request, OPTION_FILES, 0);

    for (guint n = 0; stranger == NULL && n < sections->len; n++)
        stranger = request_find(sections->pdata[n], OPTION_FILES, 0);
    if (stranger != NULL)
        return error_input(err, "the option %s is for files, and these rows go to the caller; leave it out",
                           stranger->name);
    if (request_has_several(run->request) && which != COMMAND_HOLD)
        return error_input(err, "rows that go to the caller are those of one table; make a run for each");
    return PARTREAD_OK;
}

partread_status command_stream(partread_run *run, struct ArrowArrayStream *out, partread_error *err)
{
    session *source = NULL;

    TRY(run_configure(run, COMMAND_READ, err));
    TRY(check_for_caller(run, COMMAND_READ, err));
    TRY(session_open(run, COMMAND_READ, &source, err));
    arrow_stream *self = g_new(arrow_stream, 1);
    /* The slices of a saved plan must all have its types. */
    *self =
        (arrow_stream){.run = run_share(run),
                       .queue = queue_new(&TRANSFER_AT(source, 0)->spec.types,
                                          run->saved == NULL && !run->request->types.keeps_numbers_as_text)};

    const int code = start_unsignalled(&self->leader, lead, self);
    if (code != 0) {
        free_stream(self);
        return error_system(err, PARTREAD_CAUSE_OTHER, "cannot start a thread: %s", strerror(code));
    }
    struct ArrowArrayStream stream = {get_schema, get_next, get_last_error, release, self};
    g_autofree char *warning = NULL;
    const partread_status status = queue_await_schema(self->queue, &warning, err);
    if (warning != NULL)
        run_warn(run, "%s", warning);
    if (status == PARTREAD_OK)
        *out = stream;
    else
        release(&stream);
    return status;
}

partread_status command_schema(partread_run *run, struct ArrowSchema *out, partread_error *err)
{
    g_autoptr(batch_schema) schema = NULL;
    session *s = NULL;

    TRY(run_configure(run, COMMAND_READ, err));
    TRY(check_for_caller(run, COMMAND_READ, err));
    TRY(session_open(run, COMMAND_READ, &s, err));
    transfer *t = TRANSFER_AT(s, 0);
    TRY(session_lead(s, err));
    TRY(step_plan_open(&t->spec, session_leader(s), &s->server, &t->now.steps, err));
    if (t->now.steps == NULL)
        TRY(result_describe(&t->spec.query, session_leader(s), &s->server, &t->now.shape, err));
    const column_list columns = t->now.steps != NULL ? t->now.steps->shape.columns : t->now.shape.columns;
    TRY(batch_schema_new(&t->spec.types, columns.at, columns.count, &schema, err));
    if (t->spec.types.keeps_numbers_as_text || !numbers_watch(schema)) {
        batch_export_schema(schema, out);
        return PARTREAD_OK;
    }
    struct ArrowArrayStream stream = {0};
    session_end(s);
    run_drop_sessions(run, false);
    TRY(command_stream(run, &stream, err));
    if (stream.release != NULL) {
        stream.get_schema(&stream, out);
        stream.release(&stream);
    }
    return PARTREAD_OK;
}
