/* tail.c - apply the log's changes as they come. */
#include "base/json_text.h"
#include "command/follow/reader.h"
#include "engine/selection.h"

/* While no change comes, the catalog is still compared, and the position saved so that the source can let go
 * of its log. Less often, new tables and expired periods are looked for. */
static const double CHECK_SECONDS = 2, SAVE_SECONDS = 10, LIST_SECONDS = 30, REOPEN_SECONDS = 600;

typedef struct {
    cycle *c;
    log_reader *reader;
    double checked, saved, listed, opened;
} tail;

static partread_status open_applier(tail *t, partread_error *err)
{
    cycle_reset_loads(t->c);
    TRY(cycle_add_loads(t->c, err));
    session_end(t->c->source);
    t->opened = seconds_now();
    return cycle_make_applier(t->c, err);
}

static partread_status commit(tail *t, const delivery *next, partread_error *err)
{
    cycle *c = t->c;
    follow_progress *progress = &c->self->progress;
    g_autoptr(json_t) made = json_array();

    g_free(progress->position);
    progress->position = g_strdup(next->position);
    progress->time = next->time > 0 ? next->time : progress->time;
    if (applier_prepare(c->applier, next->changes, progress, next->is_last, err) != PARTREAD_OK)
        return stale_explain(c, err);
    TRY(applier_commit(c->applier, made, err));
    log_reader_confirm(t->reader);
    follow_count(c);
    t->saved = seconds_now();
    return PARTREAD_OK;
}

static partread_status look_for_tables(tail *t, partread_error *err)
{
    session *source = t->c->source;

    t->listed = seconds_now();
    if (!request_lists_tables(source->run->request))
        return PARTREAD_OK;
    TRY(session_lead(source, err));
    TRY(selection_confirm(source, err));
    session_end(source);
    return PARTREAD_OK;
}

static bool is_due(const tail *t, const delivery *next)
{
    const follow_progress *progress = &t->c->self->progress;
    const bool has_news =
        strcmp(next->position, progress->position) != 0 || applier_has_chores(t->c->applier);

    return backlog_size(next->changes) > 0 || next->is_last || progress->has_new_tables ||
           (has_news && seconds_now() - t->saved >= SAVE_SECONDS);
}

static bool keeps_periods(const cycle *c)
{
    for (guint n = 0; n < c->tables->len; n++) {
        if (FOLLOWED_AT(c, n)->transfer->request->route.keep > 0)
            return true;
    }
    return false;
}

static partread_status take_next(tail *t, bool *is_last, partread_error *err)
{
    cycle *c = t->c;
    delivery next;

    TRY(log_reader_take(t->reader, &next, err));
    *is_last = next.is_last;
    if (is_due(t, &next) || seconds_now() - t->checked >= CHECK_SECONDS) {
        TRY(stale_check(c, err));
        t->checked = seconds_now();
    }
    if (is_due(t, &next))
        TRY(commit(t, &next, err));
    if (next.is_last)
        return PARTREAD_OK;
    if (applier_is_spent(c->applier) || (seconds_now() - t->opened >= REOPEN_SECONDS && keeps_periods(c)))
        TRY(open_applier(t, err));
    return seconds_now() - t->listed >= LIST_SECONDS ? look_for_tables(t, err) : PARTREAD_OK;
}

partread_status follow_tail(cycle *c, partread_error *err)
{
    g_autoptr(log_reader) reader = NULL;
    const double now = seconds_now();
    tail t = {c, NULL, now, now, now, now};

    if (c->has_left_out)
        TRY(c->log->publish(c->control, err));
    TRY(open_applier(&t, err));
    TRY(log_reader_start(c, c->self->until, false, &reader, err));
    t.reader = reader;
    c->self->is_following = true;
    run_enter_phase(c->self->run, "following");
    run_detail(c->self->run, "following %u table%s", c->tables->len, c->tables->len == 1 ? "" : "s");
    for (bool is_last = false; !is_last;)
        TRY(take_next(&t, &is_last, err));
    c->self->is_done = true;
    return PARTREAD_OK;
}
