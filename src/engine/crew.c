#include "engine/crew.h"

#include "base/store/disk.h"
#include "engine/resume.h"
#include "engine/snapshot.h"

static bool is_stopping(void *context)
{
    partread_run *run = context;

    pthread_mutex_lock(&run->lock);
    const bool stops = run->is_stopping;
    pthread_mutex_unlock(&run->lock);
    return stops;
}

partread_status crew_plan(partread_run *run, crew *team, const server_info *server, bool explains,
                          partread_error *err)
{
    team->planner = planner_new(&team->narrowed.request, (database){run->driver, team->leader}, explains);
    planner_heed(team->planner, is_stopping, run);
    return planner_prepare(team->planner, server, err);
}

partread_status crew_lead(partread_run *run, crew *team, bool explains, partread_error *err)
{
    g_autofree char *filter = NULL;
    server_info server;

    run->settings.is_planning = true;
    TRY(run_connect(run, &team->leader, err));
    TRY(run_lead(run, team->leader, &server, err));
    team->dialect = server.told.dialect;
    team->has_no_snapshots = server_has(&server, PARTREAD_SERVER_NO_SNAPSHOTS);
    run->is_source_spent = server_has(&server, PARTREAD_SERVER_READ_ONCE);

    const database db = {run->driver, team->leader};
    TRY(step_plan_open(run->request, db, &server, &team->steps, err));
    const step_plan *steps = team->steps;
    if (team->is_holding && (server_has(&server, PARTREAD_SERVER_READ_ONCE) ||
                             (steps != NULL && steps->request.query != run->request->query)))
        return error_input(err, "a saved plan cannot have hints, SORT BY or DISTRIBUTE BY, or read a pipe; "
                                "read it as one stream");
    if (run->sink != NULL && run->sink->type->prepare != NULL) {
        if (steps == NULL)
            TRY(result_describe(run->request, db, &server, &team->shape, err));
        TRY(run->sink->type->prepare(run->sink, steps != NULL ? &steps->shape : &team->shape, &filter, err));
    }
    narrow_request(steps != NULL ? &steps->request : run->request,
                   steps != NULL ? &steps->source : &team->shape, filter, &team->narrowed);
    return crew_plan(run, team, &server, explains, err);
}

void crew_disband(partread_run *run, crew *team)
{
    crew_disconnect(run, team);
    g_ptr_array_unref(team->connections);
    planner_free(team->planner);
    g_free(team->narrowed.text);
    result_clear(&team->shape);
    step_plan_free(team->steps);
    run_disconnect(run, team->leader);
}

partread_status crew_fit_steps(const partread_run *run, const crew *team, partread_error *err)
{
    const partread_request *request = run->request;
    const saved_slice *saved = run->saved;

    if (team->steps == NULL)
        return PARTREAD_OK;
    g_autoptr(GArray) key_places =
        saved == NULL && !team->has_earlier_cuts ? planner_key_places(team->planner) : NULL;
    planned_slices slices = {.plan = saved != NULL ? saved->plan : planner_plan(team->planner),
                             .columns =
                                 saved != NULL ? saved->setting.columns : planner_columns(team->planner),
                             .key_places = saved != NULL ? saved->setting.key_places : key_places,
                             .writes_files = disk_names_folder(request->output)};
    slices.slice_count = saved != NULL ? saved->slice_count : slices.plan->slices->len;
    slices.is_for_nodes =
        (request->has_slice || team->is_holding) && MAX(request->slices, slices.slice_count) > 1;
    return step_plan_fit(team->steps, &slices, (database){run->driver, team->leader}, err);
}

partread_status crew_assemble(partread_run *run, crew *team, partread_error *err)
{
    TRY(crew_lead(run, team, false, err));
    TRY(snapshot_assemble(run, team, err));
    team->plan = planner_plan(team->planner);
    team->columns = planner_columns(team->planner);
    team->scope = planner_scope(team->planner);
    TRY(resume_align(run, team, err));
    TRY(crew_fit_steps(run, team, err));
    run->settings.is_planning = false;
    return PARTREAD_OK;
}
