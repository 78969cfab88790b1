#include "engine/transfer.h"

#include "base/store/disk.h"
#include "engine/node.h"
#include "engine/record.h"
#include "engine/reject_file.h"
#include "engine/resume.h"
#include "plan/catalog/narrow.h"
#include "rows/steps/exec/sink.h"

transfer *transfer_new(session *s, const partread_request *request, const read_spec *spec)
{
    transfer *t = g_new(transfer, 1);

    *t = (transfer){.from = s,
                    .request = request,
                    .spec = *spec,
                    .label = s->label,
                    .order = g_array_new(FALSE, FALSE, sizeof(output_slice)),
                    .names = g_string_chunk_new(256),
                    .slices = g_array_new(FALSE, FALSE, sizeof(slice_report)),
                    .method = METHOD_NONE,
                    .key = g_ptr_array_new()};
    /* A file is its own table. */
    if (spec->query.table == NULL && spec->query.sql == NULL)
        t->spec.query.table = s->own_table;
    s->context.table = t->spec.query.table;
    pthread_mutex_lock(&s->run->lock);
    g_ptr_array_add(s->transfers, t);
    pthread_mutex_unlock(&s->run->lock);
    return t;
}

void transfer_free(transfer *t)
{
    json_decref(t->recorded);
    json_decref(t->watermark);
    g_array_unref(t->order);
    g_string_chunk_free(t->names);
    g_array_unref(t->slices);
    g_ptr_array_unref(t->key);
    g_free(t);
}

static void say(void *context, partread_log_level level, const char *message)
{
    const transfer *t = context;

    run_say(t->from->run, level, t->label, message);
}

static void enter_phase(void *context, const char *phase)
{
    run_enter_phase(((const transfer *)context)->from->run, phase);
}

static void set_sinks(transfer *t, row_sink *sink, row_sink *front)
{
    partread_run *run = t->from->run;

    pthread_mutex_lock(&run->lock);
    t->sink = sink;
    t->front = front;
    if (front != NULL && run->is_cancelled)
        front->type->interrupt(front, true);
    pthread_mutex_unlock(&run->lock);
}

void transfer_set_sink(transfer *t, row_sink *sink)
{
    if (sink != NULL) {
        sink->say = say;
        sink->enter_phase = enter_phase;
        sink->context = t;
        sink->not_carried = t->from->run->not_carried;
    }
    set_sinks(t, sink, sink);
}

partread_status transfer_blame(const transfer *t, partread_status status, partread_error *err)
{
    return status != PARTREAD_OK && status != PARTREAD_ERR_CANCELLED && t->spec.is_one_of_several
               ? error_prefix(err, "%s", t->label)
               : status;
}

static bool is_stopping(void *context)
{
    const session *s = context;

    pthread_mutex_lock(&s->run->lock);
    const bool stops = s->is_stopping;
    pthread_mutex_unlock(&s->run->lock);
    return stops;
}

partread_status transfer_plan_rows(transfer *t, const read_spec *spec, const result_shape *shape,
                                   const char *filter, bool explains, partread_error *err)
{
    transfer_attempt *now = &t->now;

    t->from->settings.is_planning = true;
    now->narrowed = *spec;
    now->narrowed_text = narrow_query(&now->narrowed.query, shape, filter);
    now->planner = planner_new(&now->narrowed, session_leader(t->from), explains, is_stopping, t->from);
    now->plan = planner_plan(now->planner);
    TRY(planner_prepare(now->planner, &t->from->server, err));
    now->columns = planner_columns(now->planner);
    now->scope = planner_scope(now->planner);
    return PARTREAD_OK;
}

partread_status transfer_plan(transfer *t, bool explains, partread_error *err)
{
    session *s = t->from;
    g_autofree char *filter = NULL;

    s->settings.is_planning = true;
    TRY(step_plan_open(&t->spec, session_leader(s), &s->server, &t->now.steps, err));
    const step_plan *steps = t->now.steps;
    if (s->is_holding && (s->is_spent || (steps != NULL && steps->spec.query.sql != t->spec.query.sql)))
        return error_input(err, "a saved plan cannot have hints, SORT BY or DISTRIBUTE BY, or read a pipe; "
                                "read it as one stream");
    const bool inspects = t->sink != NULL && t->sink->type->inspect != NULL;
    const result_shape *shape = steps != NULL ? &steps->shape : &t->now.shape;
    if (steps == NULL && (inspects || t->recorded != NULL))
        TRY(result_describe(&t->spec.query, session_leader(s), &s->server, &t->now.shape, err));
    /* A routed folder begins its files as it inspects, and they go by the record. */
    if (t->recorded != NULL)
        TRY(record_source(t, shape, err));
    if (inspects)
        TRY(t->sink->type->inspect(t->sink, shape, &filter, err));
    return transfer_plan_rows(t, steps != NULL ? &steps->spec : &t->spec,
                              steps != NULL ? &steps->source : &t->now.shape, filter, explains, err);
}

partread_status transfer_fit_steps(const transfer *t, partread_error *err)
{
    const partread_run *run = t->from->run;
    const saved_slice *saved = run->saved;

    if (t->now.steps == NULL)
        return PARTREAD_OK;
    g_autoptr(GArray) key_places =
        saved == NULL && !t->now.has_earlier_cuts ? planner_key_places(t->now.planner) : NULL;
    planned_slices slices = {.plan = saved != NULL ? saved->plan : planner_plan(t->now.planner),
                             .columns = t->now.columns,
                             .key_places = saved != NULL ? saved->context.key_places : key_places,
                             .writes_files = disk_names_folder(run->request->file.path)};
    slices.slice_count = saved != NULL ? saved->slice_count : slices.plan->slices->len;
    slices.is_for_nodes =
        (t->spec.node.has_slice || t->from->is_holding) && MAX(t->spec.split.slices, slices.slice_count) > 1;
    return step_plan_fit(t->now.steps, &slices, session_leader(t->from), err);
}

void transfer_announce(transfer *t)
{
    const read_plan *plan = t->now.plan;
    const bool is_split = plan->method != METHOD_NONE;

    for (guint n = 0; n < plan->warnings->len; n++)
        say(t, PARTREAD_LOG_WARNING, plan->warnings->pdata[n]);
    for (guint n = 0; n < plan->notes->len; n++)
        say(t, PARTREAD_LOG_DETAIL, plan->notes->pdata[n]);
    run_log(t->from->run, PARTREAD_LOG_DETAIL, t->label, "%u slice%s%s%s: %s", plan->slices->len,
            plan->slices->len == 1 ? "" : "s", is_split ? " by " : "",
            is_split ? method_names[plan->method] : "", plan->reason);
    t->method = plan->method;
    g_ptr_array_unref(t->key);
    t->key = g_ptr_array_ref(plan->key);
}

partread_status transfer_begin(transfer *t, partread_error *err)
{
    TRY(node_check_cuts(t, err));
    t->sink->split_digest = node_split_digest(t);
    TRY(reject_file_begin(t, err));
    t->sink->slice_names = t->now.steps != NULL ? t->now.steps->physical.names : NULL;
    if (t->now.steps != NULL)
        set_sinks(t, t->sink, steps_sink(t->now.steps, t->sink));
    return t->front->type->begin(t->front, t->now.columns, err);
}

void transfer_schedule(transfer *t, size_t jobs)
{
    partread_run *run = t->from->run;
    const GPtrArray *slices = t->now.plan->slices;
    const node_spec *node = &t->spec.node;
    const bool picks_slice = node->has_slice && run->saved == NULL;
    const bool is_idle = picks_slice ? node->slice >= slices->len : run->saved != NULL && run->saved->is_idle;
    const bool in_turn = t->front->wants_turns || (t->now.plan->is_ordered && !t->front->keeps_slices_apart);
    const plan_slice *const *all = (const plan_slice *const *)slices->pdata;
    schedule *work = schedule_new(picks_slice && !is_idle ? all + node->slice : all,
                                  is_idle       ? 0
                                  : picks_slice ? 1
                                                : slices->len,
                                  in_turn, jobs);

    for (task *each = work->first; each != NULL && t->sink->names_slices_early && t->now.plan->is_ordered;
         each = each->next)
        each->was_examined = true;
    resume_adopt(t, work);
    pthread_mutex_lock(&run->lock);
    t->is_read = work->unwritten == 0;
    t->bytes = 0;
    for (size_t n = 0; n < t->now.scope.table_count; n++)
        t->bytes += MAX(t->now.scope.tables[n]->bytes, 0);
    t->work = work;
    pthread_mutex_unlock(&run->lock);
}

void transfer_tally(transfer *t)
{
    const uint32_t first = t->spec.node.slice;

    g_array_set_size(t->order, 0);
    t->rows = 0;
    for (const task *each = t->work->first; each != NULL; each = each->next) {
        const slice_report report = {first + t->order->len, each->rows, each->seconds, each->is_resumed};
        g_array_append_val(t->slices, report);
        g_array_append_vals(t->order, &(output_slice){each->id, report.index, NULL}, 1);
        t->rows += each->rows;
    }
    /* A node that has no share of an unsplit query still leaves its file. */
    if (t->order->len == 0)
        g_array_append_vals(t->order, &(output_slice){0, first, NULL}, 1);
    pthread_mutex_lock(&t->from->run->lock);
    g_clear_pointer(&t->work, schedule_free);
    pthread_mutex_unlock(&t->from->run->lock);
}

partread_status transfer_finish(transfer *t, partread_error *err)
{
    const uint64_t read = t->rows;

    if (t->front == t->sink)
        return PARTREAD_OK;
    TRY(steps_finish(t->front, t->order, &t->rows, err));
    for (guint n = 0; n < t->order->len; n++) {
        output_slice *part = &g_array_index(t->order, output_slice, n);
        part->name = part->name != NULL ? g_string_chunk_insert(t->names, part->name) : NULL;
    }
    pthread_mutex_lock(&t->from->run->lock);
    t->from->rows += t->rows - read;
    pthread_mutex_unlock(&t->from->run->lock);
    return PARTREAD_OK;
}

void transfer_end(transfer *t)
{
    row_sink *steps = t->front != t->sink ? t->front : NULL;

    if (steps != NULL) {
        set_sinks(t, t->sink, t->sink);
        steps->type->free(steps);
    }
    planner_free(t->now.planner);
    g_free(t->now.narrowed_text);
    result_clear(&t->now.shape);
    step_plan_free(t->now.steps);
    t->now = (transfer_attempt){0};
}
