/* copy.c - copy the tables that need it, in a snapshot at an exact position of the log.
 *
 * The other tables are brought up to that position in the same commit, so the target stays one state of the
 * source. */
#include "command/follow/reader.h"

static bool copies_all(const cycle *c)
{
    return c->stale == c->tables->len;
}

static partread_status check_target(void *c, partread_error *err)
{
    return cycle_make_applier(c, err);
}

static partread_status anchor(void *context, partread_error *err)
{
    cycle *c = context;
    const session *s = c->source;
    const partread_table_mark *marks = NULL;
    const char *position = NULL;

    if (s->snapshot != OBTAINED_SHARED || s->jobs->len == 0)
        return error_input(err, "no snapshot covers the tables, so the log cannot go on from one");
    TRY(c->log->anchor(c->control, s->leader, s->jobs->pdata[0], &position, &marks, err));
    c->anchor = g_strdup(position);
    for (guint n = 0; n < c->tables->len; n++) {
        followed_table *table = FOLLOWED_AT(c, n);
        if (!table->applied.is_copied)
            continue;
        /* The survey has seen other columns. */
        TRY(result_check_columns(&table->transfer->now.shape, table->applied.columns, err));
        g_ptr_array_add(c->memory, (void *)(table->anchored = g_strdup(marks[n].mark)));
    }
    return PARTREAD_OK;
}

static void record_tables(cycle *c, bool has_marks)
{
    for (guint n = 0; n < c->tables->len; n++) {
        if (FOLLOWED_AT(c, n)->applied.is_copied)
            stale_record(c, FOLLOWED_AT(c, n), has_marks ? FOLLOWED_AT(c, n)->anchored : NULL);
    }
}

/* Whatever the source keeps from now on has an owner, even if the run is killed before its commit. */
static partread_status announce(cycle *c, partread_error *err)
{
    follow_progress *progress = &c->self->progress;
    g_autoptr(target_conn) conn = NULL;

    g_clear_pointer(&progress->position, g_free);
    record_tables(c, false);
    c->self->has_announced = true;
    TRY(target_open(load_set_target(c->loads), NULL, &conn, err));
    return progress_save(progress, conn, err);
}

static partread_status read_tables(cycle *c, partread_error *err)
{
    session *s = c->source;

    TRY(cycle_add_loads(c, err));
    pthread_mutex_lock(&s->run->lock);
    for (guint n = 0; n < c->tables->len; n++) {
        if (FOLLOWED_AT(c, n)->applied.is_copied)
            g_ptr_array_add(s->transfers, FOLLOWED_AT(c, n)->transfer);
    }
    pthread_mutex_unlock(&s->run->lock);
    s->follower = c->control;
    s->in_snapshot = anchor;
    s->before_snapshot = check_target;
    s->follower_context = c;
    return session_transfer(s, err);
}

static partread_status commit(cycle *c, const backlog *changes, partread_error *err)
{
    follower *self = c->self;

    record_tables(c, true);
    g_free(self->progress.position);
    self->progress.position = g_strdup(c->anchor);
    if (applier_prepare(c->applier, changes, &self->progress, false, err) != PARTREAD_OK)
        return stale_explain(c, err);
    if (copies_all(c))
        TRY(c->log->keep(c->control, err));
    self->was_known = true;
    run_enter_phase(self->run, "committing");
    TRY(applier_commit(c->applier, self->run->outputs, err));
    self->has_published = false;
    g_hash_table_remove_all(self->gaps);
    follow_count(c);
    return PARTREAD_OK;
}

static partread_status commit_with_changes(cycle *c, partread_error *err)
{
    g_autoptr(log_reader) reader = NULL;
    delivery all;

    run_enter_phase(c->self->run, "catching up");
    TRY(log_reader_start(c, c->anchor, true, &reader, err));
    TRY(log_reader_take(reader, &all, err));
    TRY(stale_check(c, err));
    TRY(commit(c, all.changes, err));
    log_reader_confirm(reader);
    return PARTREAD_OK;
}

static partread_status copy_stale(cycle *c, partread_error *err)
{
    follower *self = c->self;

    self->was_known |= self->progress.commits > 0 && !self->has_published;
    self->has_published |= copies_all(c);
    self->progress.time = (double)g_get_real_time() / G_USEC_PER_SEC;
    TRY(c->log->publish(c->control, err));
    TRY(read_tables(c, err));
    if (!copies_all(c))
        return commit_with_changes(c, err);
    TRY(announce(c, err));
    return commit(c, NULL, err);
}

/* A mirror leaves a table's keys and constraints as they are, and the source's may have changed. */
partread_status follow_copy(cycle *c, partread_error *err)
{
    bool is_again = false;

    for (guint n = 0; n < c->tables->len; n++)
        is_again |= FOLLOWED_AT(c, n)->applied.is_copied && FOLLOWED_AT(c, n)->is_own;
    const partread_status status = copy_stale(c, err);
    return status == PARTREAD_ERR_INPUT && is_again && c->anchor != NULL
               ? error_hint(err, "if the target's table no longer fits the source's, alter it, or drop it "
                                 "to have it made anew")
               : status;
}
