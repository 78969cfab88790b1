#include "engine/snapshot.h"

typedef struct {
    partread_run *run;
    partread_conn *conn;
    partread_error err;
} connect_job;

static bool wants_snapshot(const partread_request *request, const crew *team)
{
    return request->snapshot != SNAPSHOT_OFF && !request->has_slice && !team->has_no_snapshots;
}

static bool has_several_slices(const crew *team)
{
    return planner_cuts_in_snapshot(team->planner) || planner_plan(team->planner)->slices->len > 1;
}

void crew_disconnect(partread_run *run, crew *team)
{
    for (guint i = 0; i < team->connections->len; i++)
        run_disconnect(run, team->connections->pdata[i]);
    g_ptr_array_set_size(team->connections, 0);
}

/* With a cause other than PARTREAD_CAUSE_OTHER, the obstacle may be gone at a later try. */
static partread_status do_without(partread_run *run, const crew *team, const char *why, partread_cause cause,
                                  partread_error *err)
{
    read_plan *plan = planner_plan(team->planner);
    g_autofree char *reason =
        g_strdup_printf("the connections cannot share a snapshot, because %s; --snapshot off "
                        "reads in parallel without one",
                        why);

    if (run->request->snapshot == SNAPSHOT_REQUIRE) {
        if (cause == PARTREAD_CAUSE_OTHER)
            error_input(err, "%s", reason);
        else
            error_system(err, cause, "%s", reason);
        return error_hint(err, "--snapshot auto reads with one statement");
    }
    if (plan->user_decides)
        plan_warn(plan, "the slices share no snapshot, because %s", why);
    else
        plan_fall_back(plan, reason);
    return PARTREAD_OK;
}

/* Why there can be no snapshot, or NULL. */
static const char *obstacle(const partread_run *run, const crew *team)
{
    if (team->is_holding && !PARTREAD_DRIVER_HAS(run->driver, export_snapshot))
        return "this database lets no connection join one later";
    return planner_no_snapshot(team->planner);
}

partread_status snapshot_check_tables(partread_run *run, const crew *team, partread_error *err)
{
    const char *why = obstacle(run, team);

    if (team->has_no_snapshots && run->request->snapshot == SNAPSHOT_REQUIRE)
        return error_input(err,
                           "this source has no snapshots, so --snapshot require cannot be met; leave it out");
    return why != NULL && wants_snapshot(run->request, team) && has_several_slices(team)
               ? do_without(run, team, why, PARTREAD_CAUSE_OTHER, err)
               : PARTREAD_OK;
}

static void *dial(void *data)
{
    connect_job *call = data;

    if (run_connect(call->run, &call->conn, &call->err) == PARTREAD_OK &&
        call->run->snapshot != OBTAINED_SHARED &&
        call->run->driver->begin(call->conn, &call->err) != PARTREAD_OK)
        run_disconnect(call->run, g_steal_pointer(&call->conn));
    return NULL;
}

/* Connections that the server has no room for are left out, with the first refusal in *limit. */
static partread_status connect_jobs(partread_run *run, crew *team, size_t count, partread_error *limit,
                                    partread_error *err)
{
    g_autofree connect_job *calls = g_new0(connect_job, count);
    partread_status status = PARTREAD_OK;

    for (size_t i = 0; i < count; i++)
        calls[i].run = run;
    count = run_in_parallel(dial, calls, sizeof *calls, count);
    /* Connections that start together can all count each other against a limit, and all be refused. */
    for (size_t i = 0, refused = 0; i < count; i++) {
        if (calls[i].conn == NULL && calls[i].err.cause == PARTREAD_CAUSE_CONNECTION_LIMIT && refused == 0 &&
            run_back_off(run, 0)) {
            dial(&calls[i]);
            refused += calls[i].conn == NULL;
        }
        if (calls[i].conn != NULL)
            g_ptr_array_add(team->connections, calls[i].conn);
        else if (calls[i].err.cause == PARTREAD_CAUSE_CONNECTION_LIMIT)
            *limit = calls[i].err;
        else if (status == PARTREAD_OK)
            status = (*err = calls[i].err).status;
    }
    return status;
}

/* MySQL and SQLite hold no lock from planning to the snapshot, so a table could change in between. */
static partread_status check_columns(const partread_run *run, const crew *team, const partread_scope *scope,
                                     partread_error *err)
{
    column_list columns;

    TRY(database_describe((database){run->driver, team->connections->pdata[0]}, scope->queries[0], &columns,
                          err));
    const bool is_same = columns_have_same_names(columns, planner_columns(team->planner));
    return is_same ? PARTREAD_OK
                   : error_system(err, PARTREAD_CAUSE_CONFLICT,
                                  "the table was altered while the read was starting");
}

static partread_status share(partread_run *run, crew *team, const partread_scope *scope, const char **refusal,
                             partread_error *limit, partread_error *err)
{
    GPtrArray *connections = team->connections;
    g_autofree bool *joined = g_new0(bool, connections->len);

    *err = (partread_error){0};
    TRY(run->driver->share(team->leader, (partread_conn *const *)connections->pdata, connections->len, scope,
                           joined, refusal, err));
    const bool says_why =
        err->cause == PARTREAD_CAUSE_CONNECTION_LIMIT || err->cause == PARTREAD_CAUSE_CONNECTION_LOST;
    for (guint i = connections->len; *refusal == NULL && i-- > 0;) {
        if (!joined[i]) {
            run_disconnect(run, g_ptr_array_remove_index(connections, i));
            error_system(limit, PARTREAD_CAUSE_CONNECTION_LIMIT, "%s",
                         says_why ? err->message : "a connection pooler kept the rest waiting");
        }
    }
    return *refusal == NULL && connections->len > 0 && team->planner != NULL
               ? check_columns(run, team, scope, err)
               : PARTREAD_OK;
}

static partread_status gather(partread_run *run, crew *team, size_t wanted, partread_error *err)
{
    const partread_scope scope = planner_scope(team->planner);
    read_plan *plan = planner_plan(team->planner);
    partread_error limit = {.message = "the system has no more threads"};
    const char *refusal = NULL;

    TRY(connect_jobs(run, team, wanted, &limit, err));
    if (run->snapshot == OBTAINED_SHARED && team->connections->len > 0)
        TRY(share(run, team, &scope, &refusal, &limit, err));
    if (refusal != NULL) {
        crew_disconnect(run, team);
        if (!plan->user_decides || wanted == 1 || run->request->snapshot == SNAPSHOT_REQUIRE)
            return do_without(run, team, refusal, err->cause, err);
        /* Only the user's own slices give the user's result, and one transaction can read them all. */
        plan_warn(plan,
                  "reading the slices on one connection, because %s; --snapshot off reads them in parallel",
                  refusal);
        return gather(run, team, 1, err);
    }
    if (team->connections->len == 0 && run->snapshot == OBTAINED_SHARED) {
        g_autofree char *why = g_strdup_printf("the server refuses a second connection (%s)", limit.message);
        if (plan->user_decides || run->request->snapshot == SNAPSHOT_REQUIRE)
            return do_without(run, team, why, PARTREAD_CAUSE_CONNECTION_LIMIT, err);
        plan_fall_back(plan, why);
    } else if (team->connections->len < wanted) {
        plan_warn(plan, "reading with %u of %zu jobs, because the server has no room for more (%s)",
                  MAX(team->connections->len, 1), wanted, limit.message);
    }
    return PARTREAD_OK;
}

/* One job is enough to cut in the snapshot, and to name it. */
static partread_status gather_to_hold(partread_run *run, crew *team, partread_error *err)
{
    partread_error failure;

    TRY(gather(run, team, 1, err));
    if (team->connections->len == 0 ||
        run->driver->export_snapshot(team->leader, team->connections->pdata[0], &team->snapshot_name,
                                     &failure) == PARTREAD_OK)
        return PARTREAD_OK;
    if (failure.status != PARTREAD_ERR_INPUT)
        return (*err = failure).status;
    crew_disconnect(run, team);
    return has_several_slices(team) ? do_without(run, team, failure.message, PARTREAD_CAUSE_OTHER, err)
                                    : PARTREAD_OK;
}

/* Only the user's own slices need a job to be read in one snapshot. */
static partread_status gather_few(partread_run *run, crew *team, partread_error *err)
{
    read_plan *plan = planner_plan(team->planner);

    if (run->snapshot != OBTAINED_SHARED)
        return PARTREAD_OK;
    if (plan->user_decides || run->request->snapshot == SNAPSHOT_REQUIRE)
        return gather(run, team, 1, err);
    plan_fall_back(plan, "the server had no room for the jobs");
    return PARTREAD_OK;
}

partread_status snapshot_enter(partread_run *run, crew *team, size_t wanted, partread_error *err)
{
    const char *refusal = NULL;
    partread_error limit = {0};

    run->snapshot = wants_snapshot(run->request, team) ? OBTAINED_SHARED : OBTAINED_NONE;
    for (size_t i = 0; i < team->scope.table_count && run->snapshot == OBTAINED_SHARED; i++) {
        const partread_relation *table = team->scope.tables[i];
        if (table->no_snapshot == NULL)
            continue;
        if (run->request->snapshot == SNAPSHOT_REQUIRE)
            return error_input(err, "no snapshot covers %s, which %s; leave --snapshot require out",
                               table->name, table->no_snapshot);
        run_warn(run, "no snapshot covers %s, which %s", table->name, table->no_snapshot);
        run->snapshot = OBTAINED_NONE;
    }
    TRY(connect_jobs(run, team, wanted, &limit, err));
    if (run->snapshot == OBTAINED_SHARED && team->connections->len > 0)
        TRY(share(run, team, &team->scope, &refusal, &limit, err));
    if (refusal == NULL && team->connections->len > 0)
        return PARTREAD_OK;
    if (refusal == NULL || wanted == 1)
        return error_system(err, PARTREAD_CAUSE_CONNECTION_LIMIT, "no connection can enter a snapshot: %s",
                            refusal != NULL ? refusal : limit.message);
    run_warn(run, "reading on one connection, because %s; --snapshot off reads in parallel", refusal);
    crew_disconnect(run, team);
    return snapshot_enter(run, team, 1, err);
}

partread_status snapshot_assemble(partread_run *run, crew *team, partread_error *err)
{
    const partread_request *request = run->request;
    const read_plan *plan = planner_plan(team->planner);

    TRY(snapshot_check_tables(run, team, err));
    run->snapshot =
        wants_snapshot(request, team) && obstacle(run, team) == NULL ? OBTAINED_SHARED : OBTAINED_NONE;
    if (team->is_holding) {
        if (run->snapshot == OBTAINED_SHARED)
            TRY(gather_to_hold(run, team, err));
    } else if (has_several_slices(team) && !request->has_slice) {
        const size_t slices = plan->slices->len > 0 ? plan->slices->len
                              : request->slices > 0 ? request->slices
                                                    : SIZE_MAX;
        TRY(run->is_crowded ? gather_few(run, team, err)
                            : gather(run, team, MIN(request_jobs(request), slices), err));
    }
    if (team->connections->len == 0)
        run->snapshot = OBTAINED_NONE;

    const bool is_shared = run->snapshot == OBTAINED_SHARED;
    TRY(planner_cut(team->planner,
                    (database){run->driver, is_shared ? team->connections->pdata[0] : team->leader},
                    is_shared, err));
    while (team->connections->len > plan->slices->len)
        run_disconnect(run, g_ptr_array_remove_index(team->connections, team->connections->len - 1));
    if (plan->slices->len == 1 && !request->has_slice && team->connections->len == 0 &&
        !team->has_no_snapshots)
        run->snapshot = OBTAINED_SINGLE;
    return PARTREAD_OK;
}
