/* verify.c - the order of a verification's steps. */
#include "command/verify/verify.h"

#include "command/verify/comparison.h"

typedef struct {
    verification *whole;
    comparison *one; /* NULL for a step that is the whole session's */
    partread_status (*take)(const verification *whole, comparison *one, side_name name, partread_error *err);
} both_sides;

static partread_status blame(side_name name, partread_status status, partread_error *err)
{
    return status == PARTREAD_OK || status == PARTREAD_ERR_CANCELLED
               ? status
               : error_prefix(err, "the %s", name == SIDE_SOURCE ? "source" : "target");
}

static partread_status take_step(void *context, size_t name, partread_error *err)
{
    const both_sides *call = context;

    return blame((side_name)name, call->take(call->whole, call->one, (side_name)name, err), err);
}

static void stop_sides(void *context)
{
    verification *whole = ((both_sides *)context)->whole;

    pthread_mutex_lock(&whole->run->lock);
    whole->is_stopping = true;
    for (size_t n = 0; n < SIDE_COUNT; n++)
        session_stop(whole->sessions[n]);
    pthread_mutex_unlock(&whole->run->lock);
}

static partread_status on_both(both_sides call, partread_error *err)
{
    return try_in_parallel(take_step, stop_sides, &call, SIDE_COUNT, err);
}

static partread_status plan_and_enter(const verification *whole, G_GNUC_UNUSED comparison *one,
                                      side_name name, partread_error *err)
{
    for (guint n = 0; n < whole->comparisons->len; n++) {
        side *self = &((comparison *)whole->comparisons->pdata[n])->sides[name];
        TRY(transfer_blame(self->rows, side_plan(self, err), err));
    }
    return session_enter(whole->sessions[name], err);
}

static partread_status sum_up(G_GNUC_UNUSED const verification *whole, comparison *one, side_name name,
                              partread_error *err)
{
    return digest_take(&one->sides[name], err);
}

static partread_status read_rows(const verification *whole, G_GNUC_UNUSED comparison *one, side_name name,
                                 partread_error *err)
{
    return session_read(whole->sessions[name], err);
}

static void comparison_free(void *data)
{
    comparison *all = data;

    for (size_t n = 0; n < SIDE_COUNT; n++) {
        side_clear(&all->sides[n]);
        json_decref(all->alone[n]);
    }
    routed_clear(&all->tables);
    json_decref(all->key);
    g_ptr_array_unref(all->owned);
    g_free(all);
}

static partread_status lead_target(verification *whole, partread_error *err)
{
    session *target = whole->sessions[SIDE_TARGET];

    TRY(session_lead(target, err));
    if (!session_reads_files(target) && target_load(target->server.told.dialect, target->server.templates,
                                                    &whole->target, &(partread_error){0}) != PARTREAD_OK) {
        target_clear(&whole->target);
        whole->target = (ddl_target){0};
    }
    return PARTREAD_OK;
}

static partread_status add_comparison(verification *whole, guint place, partread_error *err)
{
    comparison *all = g_new(comparison, 1);
    side *source = &all->sides[SIDE_SOURCE];

    *all = (comparison){.whole = whole,
                        .run = whole->run,
                        .request = TRANSFER_AT(whole->sessions[SIDE_SOURCE], place)->request,
                        .owned = g_ptr_array_new_with_free_func(g_free),
                        .key = json_array(),
                        .alone = {json_array(), json_array()}};
    g_ptr_array_add(whole->comparisons, all);
    TRY(side_start(all, SIDE_SOURCE, place, err));
    TRY(side_start(all, SIDE_TARGET, place, err));
    TRY(blame(SIDE_SOURCE, side_open(source, err), err));
    TRY(router_column(&all->request->route, &source->rows->now.shape, &all->routing, err));
    if (place == 0)
        TRY(blame(SIDE_TARGET, lead_target(whole, err), err));
    TRY(blame(SIDE_TARGET, side_open(&all->sides[SIDE_TARGET], err), err));
    return columns_pair(all, err);
}

static partread_status narrow(comparison *all, partread_error *err)
{
    if (all->bucket_count == 0)
        return PARTREAD_OK;
    TRY(on_both((both_sides){all->whole, all, sum_up}, err));
    digest_narrow(all);
    return PARTREAD_OK;
}

static partread_status read_both(verification *whole, partread_error *err)
{
    session *source = whole->sessions[SIDE_SOURCE];

    run_enter_phase(whole->run, "planning");
    TRY(blame(SIDE_SOURCE, session_lead(source, err), err));
    for (guint n = 0; n < source->transfers->len; n++)
        TRY(transfer_blame(TRANSFER_AT(source, n), add_comparison(whole, n, err), err));
    TRY(on_both((both_sides){whole, NULL, plan_and_enter}, err));
    for (guint n = 0; n < source->transfers->len; n++)
        TRY(transfer_blame(TRANSFER_AT(source, n), digest_choose(whole->comparisons->pdata[n], err), err));
    TRY(trial_run(whole, err));
    run_enter_phase(whole->run, "summing up");
    for (guint n = 0; n < source->transfers->len; n++)
        TRY(transfer_blame(TRANSFER_AT(source, n), narrow(whole->comparisons->pdata[n], err), err));
    return on_both((both_sides){whole, NULL, read_rows}, err);
}

static partread_status attempt(partread_run *run, void *context, partread_error *err)
{
    const match_rules *listing = context;
    verification whole = {.run = run,
                          .sessions = {run->sessions->pdata[SIDE_SOURCE], run->sessions->pdata[SIDE_TARGET]},
                          .comparisons = g_ptr_array_new_with_free_func(comparison_free),
                          .claimed = g_hash_table_new(g_str_hash, g_str_equal)};
    partread_status status = read_both(&whole, err);

    if (status == PARTREAD_OK)
        status = findings_report(&whole, listing->list, listing->context, err);
    for (size_t n = SIDE_COUNT; n-- > 0;) {
        session_end(whole.sessions[n]);
        session_drop_sinks(whole.sessions[n]);
    }
    g_ptr_array_unref(whole.comparisons);
    g_hash_table_unref(whole.claimed);
    target_clear(&whole.target);
    return status;
}

partread_status command_verify(partread_run *run, partread_difference_fn list, void *context,
                               partread_error *err)
{
    TRY(sides_open(run, err));
    return run_attempts(run, attempt, &(match_rules){.list = list, .context = context}, err);
}
