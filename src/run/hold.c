#include "run/hold.h"

#include "batch/export.h"
#include "run/snapshot.h"

#include <inttypes.h>
#include <string.h>

partread_status hold_save(partread_run *run, crew *team, json_t **json, struct ArrowSchema *schema,
                          partread_error *err)
{
    const partread_request *request = run->request;
    g_autoptr(batch_schema) typed = NULL;
    plan_setting setting = {.dialect = team->dialect,
                            .columns = team->columns,
                            .types = request->types,
                            .zero_dates_are_null = request->zero_dates_are_null,
                            .setup_count = request->setup->len};

    if (run->snapshot == OBTAINED_SHARED)
        TRY(run->driver->export_snapshot(team->leader, team->connections->pdata[0], &setting.snapshot, err));
    /* A warning would not reach those who read the slices. */
    else if (team->plan->slices->len > 1 && request->snapshot != SNAPSHOT_OFF && !team->has_no_snapshots)
        return error_input(err, "the query's own slices cannot share a snapshot here; read them in one run, "
                                "or give --snapshot off");
    TRY(batch_schema_new(request, team->columns.at, team->columns.count, &typed, err));
    g_autofree char *warning = batch_schema_warning(typed);
    if (warning != NULL)
        run_warn(run, "%s", warning);
    TRY(plan_save(team->plan, request, &setting, json, err));
    if (schema != NULL)
        batch_export_schema(typed, schema);
    crew_disconnect(run, team);
    return PARTREAD_OK;
}

static void replace(char **member, const char *text)
{
    g_free(*member);
    *member = g_strdup(text);
}

partread_status hold_use_slice(partread_run *run, const char *text, size_t size, size_t index,
                               partread_error *err)
{
    partread_request *request = run->request;
    g_autoptr(saved_slice) saved = NULL;

    TRY(saved_slice_load(text, size, index, &saved, err));
    const plan_setting *setting = &saved->setting;
    if (setting->setup_count != request->setup->len)
        return error_input(
            err,
            "the plan was made with %" PRIu32
            " --setup and is read with %u; give the same ones, since a plan does not keep them",
            setting->setup_count, request->setup->len);
    if (request->snapshot == SNAPSHOT_REQUIRE && setting->snapshot == NULL && saved->slice_count > 1)
        return error_input(err,
                           "the plan was made with --snapshot off; plan again, or drop --snapshot require");

    /* The plan has settled the rows and their types. */
    replace(&request->query, ((const plan_slice *)saved->plan->slices->pdata[0])->sql);
    replace(&request->table, NULL);
    replace(&request->columns, NULL);
    replace(&request->where, NULL);
    replace(&request->exclude, NULL);
    replace(&request->types, setting->types);
    request->zero_dates_are_null = setting->zero_dates_are_null;
    request->snapshot = SNAPSHOT_AUTO;
    request->slices = saved->slice_count;
    request->slice = (uint32_t)index;
    request->has_slice = true;
    saved_slice_free(run->saved);
    run->saved = g_steal_pointer(&saved);
    return PARTREAD_OK;
}

static partread_status open_session(partread_run *run, partread_conn *conn, partread_server *server,
                                    partread_error *err)
{
    const plan_setting *setting = &run->saved->setting;

    if (setting->snapshot == NULL)
        TRY(run_lead(run, conn, server, err));
    else if (PARTREAD_DRIVER_HAS(run->driver, import_snapshot))
        TRY(run_import(run, conn, setting->snapshot, server, err));
    else
        return error_input(err,
                           "this source cannot join the plan's snapshot; give the source that was planned");
    if (strcmp(server->dialect, setting->dialect) != 0)
        return error_input(err, "the plan is for %s, and the source is %s; give the source that was planned",
                           setting->dialect, server->dialect);
    return PARTREAD_OK;
}

/* Without a snapshot, nothing has kept the table as it was planned. A split may rename columns. */
static partread_status check_columns(const saved_slice *saved, column_list found, partread_error *err)
{
    const column_list planned = saved->setting.columns;
    bool is_same = found.count == planned.count;

    for (size_t n = 0; is_same && saved->plan->method == METHOD_NONE && n < found.count; n++) {
        g_autofree char *name = g_utf8_make_valid(found.at[n].name, -1);
        is_same = strcmp(name, planned.at[n].name) == 0;
    }
    return is_same ? PARTREAD_OK
                   : error_input(err, "the slice does not have the columns of its plan; plan again");
}

partread_status hold_enter(partread_run *run, crew *team, partread_error *err)
{
    const saved_slice *saved = run->saved;
    plan_slice *slice = saved->plan->slices->pdata[0];
    result_shape *shape = &team->shape;
    partread_server server = {0};

    if (run->request->steps->len > 0)
        return error_input(err, "a saved plan's slice cannot go through steps; leave --then out");
    if (run->sink->type->prepare != NULL)
        return error_input(
            err, "a saved plan's slice can go to a stream or a file, but cannot be routed or copied");
    TRY(run_connect(run, &team->leader, err));
    TRY(open_session(run, team->leader, &server, err));
    /* The SQL is input, so none of it is sent before it has passed the checks of any query. */
    TRY(result_build(run->request, (database){run->driver, team->leader}, &server, shape, err));
    replace(&slice->sql, shape->sql);
    team->plan = saved->plan;
    team->columns = saved->setting.columns;
    team->scope = (partread_scope){.sql = slice->sql};

    run->snapshot = saved->setting.snapshot != NULL ? OBTAINED_SHARED
                    : saved->slice_count == 1       ? OBTAINED_SINGLE
                                                    : OBTAINED_NONE;
    if (run->snapshot == OBTAINED_SHARED)
        TRY(run->driver->join(team->leader, team->leader, &team->scope, err));
    TRY(database_describe(shape->db, shape->sql, &shape->columns, err));
    return check_columns(saved, shape->columns, err);
}
