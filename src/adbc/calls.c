/* calls.c - the runs in progress, and whose they are.
 *
 * A stream can outlive its statement and its connection, and a cancel comes from any thread. So one list
 * holds every call, under one lock. A run's log takes that lock, so no run is freed with it held. */
#include "adbc/adbc.h"

#include <pthread.h>

struct call {
    partread_run *run;
    struct ArrowArrayStream stream;
    /* Under the lock, and NULL once they have been released. */
    const object *owner, *connection;
    bool ends_with_connection;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GList *calls;

static void note_warning(void *context, partread_log_level level, const char *message)
{
    const call *self = context;

    pthread_mutex_lock(&lock);
    if (level == PARTREAD_LOG_WARNING && self->owner != NULL)
        g_string_append_printf(self->owner->warnings, "%s\n", message);
    pthread_mutex_unlock(&lock);
}

call *call_start(object *owner, const partread_request *request)
{
    call *self = g_new(call, 1);

    *self = (call){.run = partread_run_new(request),
                   .owner = owner,
                   .connection = owner->connection != NULL ? owner->connection : owner};
    partread_run_set_log(self->run, note_warning, self);
    pthread_mutex_lock(&lock);
    g_string_truncate(owner->warnings, 0);
    calls = g_list_prepend(calls, self);
    pthread_mutex_unlock(&lock);
    return self;
}

partread_run *call_run(const call *self)
{
    return self->run;
}

void call_end(call *self)
{
    pthread_mutex_lock(&lock);
    calls = g_list_remove(calls, self);
    pthread_mutex_unlock(&lock);
    partread_run_free(self->run);
    g_free(self);
}

static struct ArrowArrayStream *inner(const struct ArrowArrayStream *stream)
{
    return &((call *)stream->private_data)->stream;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    return inner(stream)->get_schema(inner(stream), out);
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    return inner(stream)->get_next(inner(stream), out);
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    return inner(stream)->get_last_error(inner(stream));
}

static void release(struct ArrowArrayStream *stream)
{
    inner(stream)->release(inner(stream));
    call_end(stream->private_data);
    stream->release = NULL;
}

void call_end_with_stream(call *self, struct ArrowArrayStream *stream)
{
    self->stream = *stream;
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, self};
}

void call_end_with_connection(call *self)
{
    pthread_mutex_lock(&lock);
    self->ends_with_connection = true;
    pthread_mutex_unlock(&lock);
}

AdbcStatusCode calls_cancel(AdbcHandle *handle, AdbcError *error)
{
    bool has_cancelled = false;
    object *self;

    ADBC_TRY(object_of(handle, &self, error));
    pthread_mutex_lock(&lock);
    for (const GList *node = calls; node != NULL; node = node->next) {
        const call *each = node->data;
        if (!each->ends_with_connection && (each->owner == self || each->connection == self)) {
            partread_run_cancel(each->run);
            has_cancelled = true;
        }
    }
    pthread_mutex_unlock(&lock);
    return has_cancelled ? ADBC_STATUS_OK
                         : adbc_fail(error, ADBC_STATUS_INVALID_STATE, "there is nothing to cancel");
}

void calls_leave(const object *owner)
{
    g_autoptr(GPtrArray) ending = g_ptr_array_new_with_free_func((GDestroyNotify)call_end);

    pthread_mutex_lock(&lock);
    for (const GList *node = calls; node != NULL; node = node->next) {
        call *each = node->data;
        if (each->owner == owner)
            each->owner = NULL;
        if (each->connection != owner)
            continue;
        each->connection = NULL;
        if (each->ends_with_connection)
            g_ptr_array_add(ending, each);
    }
    pthread_mutex_unlock(&lock);
}

char *calls_warnings(const object *owner)
{
    pthread_mutex_lock(&lock);
    char *text = g_strdup(owner->warnings->str);
    pthread_mutex_unlock(&lock);
    return text;
}
