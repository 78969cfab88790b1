/* api.c - the public functions, apart from those of a request. */
#include "base/host.h"
#include "command/command.h"
#include "command/follow/follow.h"
#include "command/verify/verify.h"
#include "engine/node.h"
#include "engine/reject_file.h"
#include "source/drivers.h"

#include <stdlib.h>

/* Takes json. */
static char *dump(json_t *json)
{
    SET_HOST_ASIDE();
    char *text = json_dumps(json, JSON_INDENT(2) | JSON_REAL_PRECISION(6));

    json_decref(json);
    return text;
}

const char *partread_version(void)
{
    return PACKAGE_VERSION;
}

char *partread_drivers_json(void)
{
    SET_HOST_ASIDE();

    return dump(drivers_to_json());
}

void partread_free(void *memory)
{
    free(memory);
}

/* The steps write to their error as they try things out, but the caller's is written on failure only. */
static partread_status conclude(partread_run *run, partread_status status, const partread_error *failure,
                                partread_error *err)
{
    if (status != PARTREAD_OK)
        *err = run->outcome = *failure;
    return status;
}

/* The same after a command that makes no attempts, and so leaves its leader open. */
static partread_status disconnect(partread_run *run, partread_status status, partread_error *failure,
                                  partread_error *err)
{
    if (run->sessions->len > 0)
        session_end(run->sessions->pdata[0]);
    return conclude(run, run_end(run, status, failure), failure, err);
}

static partread_status check_unused(const partread_run *run, partread_error *err)
{
    return run->sessions->len == 0 ? PARTREAD_OK : error_input(err, "this run has been used; make a new one");
}

static partread_status check_can_plan(const partread_run *run, partread_error *err)
{
    TRY(check_unused(run, err));
    return run->saved == NULL && run->request->node.plan == NULL
               ? PARTREAD_OK
               : error_input(err, "this run has a saved plan, and can only read its slice");
}

/* Rows outside the periods that are wanted may have been read, and dropped. */
static void count_written(partread_run *run)
{
    session *source = run->sessions->pdata[0];
    bool drops_rows = false;

    for (guint n = 0; n < source->transfers->len; n++) {
        const route_spec *route = &TRANSFER_AT(source, n)->request->route;
        drops_rows = drops_rows || route->from != NULL || route->keep > 0;
    }
    if (!drops_rows)
        return;
    pthread_mutex_lock(&run->lock);
    source->rows = 0;
    for (size_t i = 0; i < json_array_size(run->outputs); i++)
        source->rows +=
            (uint64_t)json_integer_value(json_object_get(json_array_get(run->outputs, i), "rows"));
    pthread_mutex_unlock(&run->lock);
}

static partread_status timed(partread_run *run, partread_status (*work)(partread_run *, partread_error *),
                             partread_error *err)
{
    partread_error failure;
    ENTER_RUN(run);

    TRY(check_unused(run, err));
    partread_status status = work(run, &failure);
    while (status != PARTREAD_OK && run_lists_again(run, &failure))
        status = work(run, &failure);
    status = reject_file_close(run, status, &failure);
    if (status != PARTREAD_OK)
        supply_reword(run, &failure);
    if (status == PARTREAD_OK)
        count_written(run);
    else if (run->sessions->len > 0)
        session_end(run->sessions->pdata[0]);
    return conclude(run, run_end(run, status, &failure), &failure, err);
}

partread_status partread_run_read(partread_run *run, partread_error *err)
{
    return timed(run, command_read, err);
}

partread_status partread_run_copy(partread_run *run, partread_error *err)
{
    return timed(run, command_copy, err);
}

partread_status partread_run_follow(partread_run *run, partread_error *err)
{
    return timed(run, command_follow, err);
}

partread_status partread_run_verify(partread_run *run, partread_difference_fn list, void *context,
                                    partread_error *err)
{
    partread_error failure;
    ENTER_RUN(run);

    TRY(check_can_plan(run, err));
    partread_status status = command_verify(run, list, context, &failure);
    while (status != PARTREAD_OK && run_lists_again(run, &failure))
        status = command_verify(run, list, context, &failure);
    return conclude(run, run_end(run, status, &failure), &failure, err);
}

static partread_status answer(partread_run *run,
                              partread_status (*work)(partread_run *, json_t **, partread_error *),
                              char **json, partread_error *err)
{
    json_t *made = NULL;
    partread_error failure;
    ENTER_RUN(run);

    TRY(check_can_plan(run, err));
    TRY(disconnect(run, work(run, &made, &failure), &failure, err));
    *json = dump(made);
    return PARTREAD_OK;
}

partread_status partread_run_plan(partread_run *run, char **json, partread_error *err)
{
    return answer(run, command_plan, json, err);
}

partread_status partread_run_tables(partread_run *run, char **json, partread_error *err)
{
    return answer(run, command_tables, json, err);
}

partread_status partread_run_ddl(partread_run *run, char **sql, partread_error *err)
{
    g_autoptr(GString) script = g_string_new(NULL);
    partread_error failure;
    ENTER_RUN(run);

    TRY(check_can_plan(run, err));
    TRY(disconnect(run, command_ddl(run, script, &failure), &failure, err));
    *sql = g_string_free(g_steal_pointer(&script), FALSE);
    return PARTREAD_OK;
}

partread_status partread_run_schema(partread_run *run, struct ArrowSchema *out, partread_error *err)
{
    partread_error failure;
    ENTER_RUN(run);

    TRY(check_can_plan(run, err));
    return disconnect(run, command_schema(run, out, &failure), &failure, err);
}

partread_status partread_run_stream(partread_run *run, struct ArrowArrayStream *out, partread_error *err)
{
    partread_error failure;
    ENTER_RUN(run);

    TRY(check_unused(run, err));
    return conclude(run, command_stream(run, out, &failure), &failure, err);
}

partread_status partread_run_hold(partread_run *run, char **plan, size_t *slice_count,
                                  struct ArrowSchema *schema, partread_error *err)
{
    json_t *saved = NULL;
    partread_error failure;
    ENTER_RUN(run);

    TRY(check_can_plan(run, err));
    TRY(conclude(run, command_hold(run, &saved, schema, &failure), &failure, err));
    *slice_count = json_array_size(json_object_get(saved, "slices"));
    *plan = dump(saved);
    return PARTREAD_OK;
}

partread_status partread_run_use_plan(partread_run *run, const char *plan, size_t size, size_t slice,
                                      partread_error *err)
{
    ENTER_RUN(run);

    TRY(check_unused(run, err));
    return node_use_slice(run, plan, size, slice, err);
}

partread_status partread_run_use_stream(partread_run *run, struct ArrowArrayStream *stream, uint64_t *rows,
                                        partread_error *err)
{
    uint64_t count = 0;

    if (stream == NULL || stream->release == NULL)
        return error_input(err, "the stream has been released, or read already");
    /* The stream's own code runs as its host has things. */
    const partread_status status =
        check_unused(run, err) == PARTREAD_OK ? supply_stream(run, stream, &count, err) : err->status;
    stream->release(stream);
    if (rows != NULL)
        *rows = count;
    return status;
}

char *partread_run_summary_json(partread_run *run)
{
    return dump(run_summary(run));
}

void partread_run_free(partread_run *run)
{
    if (run == NULL)
        return;
    SET_HOST_ASIDE();
    partread_run_set_log(run, NULL, NULL);
    run_release(run);
}
