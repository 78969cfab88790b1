/* start.c - the order of an attempt's steps, which every command shares. */
#include "engine/node.h"
#include "engine/reject_file.h"
#include "engine/resume.h"
#include "engine/selection.h"
#include "engine/snapshot.h"
#include "source/files/listing.h"

static bool reads_files(const partread_run *run)
{
    for (guint n = 0; n < run->sessions->len; n++)
        if (session_reads_files(run->sessions->pdata[n]))
            return true;
    return false;
}

static partread_status check_requests(const session *s, command which, bool reads_text, partread_error *err)
{
    const partread_request *request = s->run->request;
    const GPtrArray *sections = request->sections;
    const option *listing = request_find(request, OPTION_LISTING, 0);

    if (listing != NULL && !reads_files(s->run))
        return error_input(err, "--%s describes files, and the source is a database; leave it out",
                           listing->name);
    if (s->own_table != NULL && (request_has_several(request) || sections->len > 0))
        return error_input(err, "a file is one table; give --table once, or leave it out");
    if (session_reads_files(s) && s->own_table == NULL && request->query.table == NULL &&
        request->query.sql == NULL && !request_lists_tables(request) && sections->len == 0)
        return error_input(
            err, "%s holds several tables; name the folder of one of them, or give --table or --all", s->url);
    TRY(request_check_several(request, which, err));
    for (guint n = 0; n < sections->len; n++) {
        const partread_request *own = sections->pdata[n];
        if (request_check(own, which, false, reads_text, err) != PARTREAD_OK)
            return error_prefix(err, "[table %s]", own->query.table);
    }
    /* Beside sections, it need not be whole until a table that has none takes it. */
    return sections->len == 0 ? request_check(request, which, s->own_table != NULL, reads_text, err)
                              : PARTREAD_OK;
}

partread_status session_add_tables(session *s, command which, bool reads_text, partread_error *err)
{
    g_autoptr(GArray) chosen = NULL;
    bool is_checked = s->run->request->sections->len == 0;

    TRY(check_requests(s, which, reads_text, err));
    TRY(selection_choose(s, &chosen, err));
    for (guint n = 0; n < chosen->len; n++) {
        const chosen_table *table = &g_array_index(chosen, chosen_table, n);
        read_spec spec = request_read_spec(table->request);
        if (!is_checked && table->request == s->run->request) {
            is_checked = true;
            if (request_check(table->request, which, false, reads_text, err) != PARTREAD_OK)
                return error_prefix(err, "%s", table->label);
        }
        spec.query.table = table->name;
        /* The slices keep the rows and columns that the steps drop, since it is their readers who run the
         * steps. */
        spec.steps.never_optimizes |= s->is_holding;
        transfer *t = transfer_new(s, table->request, &spec);
        t->label = spec.is_one_of_several ? table->label : t->label;
    }
    return PARTREAD_OK;
}

partread_status session_open(partread_run *run, command which, session **out, partread_error *err)
{
    TRY(run_configure(run, which, err));
    if (run->request->node.plan != NULL && run->request->sections->len > 0)
        return error_input(err,
                           "--plan already names the rows; leave the config file's [table] sections out");
    if (run->request->node.plan != NULL)
        TRY(node_open_plan(run, which, err));
    if (which == COMMAND_READ || which == COMMAND_COPY)
        TRY(reject_file_open(run, err));
    TRY(session_new(run, &run->request->connection.source, NULL, out, err));
    if (run->request->rejects.path != NULL && PARTREAD_CAPABLE((*out)->driver, PARTREAD_DRIVER_READS_FILES))
        TRY(source_check_output((*out)->url, &run->request->csv, run->request->rejects.path, err));
    (*out)->is_holding = which == COMMAND_HOLD;
    return session_add_tables(*out, which, PARTREAD_CAPABLE((*out)->driver, PARTREAD_DRIVER_PARSES_TEXT),
                              err);
}

static partread_status for_each(const session *s, partread_status (*work)(transfer *, partread_error *),
                                partread_error *err)
{
    for (guint n = 0; n < s->transfers->len; n++)
        TRY(transfer_blame(TRANSFER_AT(s, n), work(TRANSFER_AT(s, n), err), err));
    return PARTREAD_OK;
}

static partread_status settle(transfer *t, partread_error *err)
{
    const session *s = t->from;
    const bool is_shared = s->snapshot == OBTAINED_SHARED;

    if (t->now.planner == NULL)
        return PARTREAD_OK;
    TRY(planner_cut(t->now.planner, is_shared ? session_reader(s) : session_leader(s), is_shared, err));
    TRY(resume_align(t, err));
    TRY(transfer_fit_steps(t, err));
    resume_check_steps(t);
    transfer_announce(t);
    return PARTREAD_OK;
}

partread_status session_enter(session *s, partread_error *err)
{
    guint slices = 0;

    if (s->before_snapshot != NULL)
        TRY(s->before_snapshot(s->follower_context, err));
    TRY(snapshot_assemble(s, err));
    TRY(selection_confirm(s, err));
    if (s->in_snapshot != NULL)
        TRY(s->in_snapshot(s->follower_context, err));
    TRY(for_each(s, settle, err));
    for (guint n = 0; n < s->transfers->len; n++)
        slices += MAX(TRANSFER_AT(s, n)->now.plan->slices->len, 1);
    while (s->jobs->len > slices)
        session_disconnect(s, g_ptr_array_remove_index(s->jobs, s->jobs->len - 1));
    if (slices == 1 && s->jobs->len == 0 && !s->run->request->node.has_slice && !snapshot_is_impossible(s))
        s->snapshot = OBTAINED_SINGLE;
    s->settings.is_planning = false;
    return PARTREAD_OK;
}

partread_status session_start(session *s, partread_error *err)
{
    if (s->run->saved != NULL)
        return node_start(TRANSFER_AT(s, 0), err);
    run_enter_phase(s->run, "planning");
    s->settings.is_planning = true;
    TRY(session_lead(s, err));
    for (guint n = 0; n < s->transfers->len; n++)
        TRY(transfer_blame(TRANSFER_AT(s, n), transfer_plan(TRANSFER_AT(s, n), false, err), err));
    return session_enter(s, err);
}

static partread_status prepare(transfer *t, partread_error *err)
{
    return t->sink->type->prepare != NULL
               ? t->sink->type->prepare(t->sink, (const void *)t->order->data, t->order->len, err)
               : PARTREAD_OK;
}

partread_status session_transfer(session *s, partread_error *err)
{
    const bool has_read =
        session_start(s, err) == PARTREAD_OK && for_each(s, transfer_begin, err) == PARTREAD_OK &&
        session_read(s, err) == PARTREAD_OK && for_each(s, transfer_finish, err) == PARTREAD_OK;
    const partread_status status = reject_file_prepare(s->run, has_read ? PARTREAD_OK : err->status, err);

    session_end(s);
    run_enter_phase(s->run, "writing");
    return status == PARTREAD_OK ? for_each(s, prepare, err) : status;
}

void session_drop_sinks(session *s)
{
    for (guint n = 0; n < s->transfers->len; n++) {
        row_sink *sink = TRANSFER_AT(s, n)->sink;
        TRANSFER_AT(s, n)->changes = sink != NULL && sink->counts_changes
                                         ? sink->changes
                                         : (row_changes){.inserted = TRANSFER_AT(s, n)->rows};
        TRANSFER_AT(s, n)->watermark = sink != NULL ? g_steal_pointer(&sink->watermark) : NULL;
        transfer_set_sink(TRANSFER_AT(s, n), NULL);
        if (sink != NULL && sink->type->free != NULL)
            sink->type->free(sink);
    }
}
