/* supply.c - a caller's rows as a run's source. They wait in a scratch file, so that jobs can read them side
 * by side, and an attempt can start again. */
#include "base/store/scratch.h"
#include "command/command.h"
#include "rows/format/arrow_import.h"

#include <errno.h>
#include <unistd.h>

static const char *folder_of(const partread_run *run)
{
    return run->request->resources.temp_dir != NULL ? run->request->resources.temp_dir : g_get_tmp_dir();
}

static partread_status write_bytes(void *context, const byte_buffer *bytes, partread_error *err)
{
    const partread_run *run = context;

    if (atomic_load(&run->is_cancelled))
        return error_cancelled(err);
    if (bytes->has_failed)
        return buffer_error(err);
    for (size_t done = 0; done < bytes->size;) {
        const ssize_t size = write(run->supplied, bytes->data + done, bytes->size - done);
        if (size < 0 && errno != EINTR)
            return scratch_error(folder_of(run), errno, err);
        done += (size_t)MAX(size, 0);
    }
    return PARTREAD_OK;
}

void supply_reword(const partread_run *run, partread_error *failure)
{
    if (run->supplied < 0 || run->request->connection.source.url == NULL)
        return;
    g_autoptr(GString) message = g_string_new(failure->message);
    g_string_replace(message, run->request->connection.source.url, "the data", 0);
    g_strlcpy(failure->message, message->str, sizeof failure->message);
}

partread_status supply_stream(partread_run *run, struct ArrowArrayStream *stream, uint64_t *rows,
                              partread_error *err)
{
    partread_request *request = (partread_request *)run->request;

    if (request->connection.source.url != NULL || run->supplied >= 0)
        return error_input(err, "this run has a source already; leave the option source out");
    if (request->connection.target.url != NULL && request->load.into == NULL &&
        request->route.into_field == NULL)
        return error_input(err, "the rows have no name of their own; name their table with the option into");
    run->supplied = scratch_open(folder_of(run));
    if (run->supplied < 0)
        return scratch_error(folder_of(run), errno, err);
    TRY(arrow_import(stream, write_bytes, run, rows, err));

    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", run->supplied);
    TRY(partread_request_set(request, "in-format", "arrow", err));
    return partread_request_set(request, "source", path, err);
}
