/* follow.c - the follow command: its cycles, when a failed one is tried again, and its summary. */
#include "command/follow/follow.h"

#include "base/json_text.h"
#include "command/follow/follower.h"
#include "engine/watchdog.h"

/* How long --once waits, for each of --retries, for a server that it has reached before. */
static const double PATIENCE_SECONDS = 10;

static void add_count(json_t *entry, const char *key, uint64_t more)
{
    json_object_set_new(entry, key,
                        json_integer(json_integer_value(json_object_get(entry, key)) + (json_int_t)more));
}

void follow_count(cycle *c)
{
    partread_run *run = c->self->run;
    uint64_t all = 0;

    for (guint n = 0; n < c->tables->len; n++) {
        const applied_table *table = &FOLLOWED_AT(c, n)->applied;
        const row_changes changes = table->is_copied ? table->sink->changes : table->applied;
        const uint64_t count = table->is_copied ? 0 : changes.inserted + changes.updated + changes.deleted;
        g_autofree char *key = g_utf8_make_valid(table->label, -1);
        if (json_object_get(c->self->tally, key) == NULL)
            json_object_set_new(c->self->tally, key, json_pack("{ss}", "name", key));
        json_t *entry = json_object_get(c->self->tally, key);
        add_count(entry, "rows", table->is_copied ? FOLLOWED_AT(c, n)->transfer->rows : 0);
        add_count(entry, "changes", count);
        add_count(entry, "inserted", changes.inserted);
        add_count(entry, "updated", changes.updated);
        add_count(entry, "deleted", changes.deleted);
        all += count;
    }
    c->self->commits++;
    pthread_mutex_lock(&run->lock);
    c->source->rows += all;
    pthread_mutex_unlock(&run->lock);
    if (all > 0)
        run_detail(run, "committed %" G_GUINT64_FORMAT " change%s", all, all == 1 ? "" : "s");
}

static partread_status run_cycle(cycle *c, partread_error *err)
{
    follower *self = c->self;
    const char *end = NULL;

    TRY(cycle_open(c, true, true, err));
    TRY(stale_survey(c, err));
    if (c->stale > 0) {
        const partread_status status = follow_copy(c, err);
        self->failed_copies = status == PARTREAD_OK ? 0 : self->failed_copies + 1;
        /* Its snapshot is later than the run's start. */
        self->is_done = status == PARTREAD_OK && self->run->request->follow.is_once;
        return status;
    }
    if (self->run->request->follow.is_once && self->until == NULL) {
        TRY(c->log->end(c->control, &end, err));
        self->until = g_strdup(end);
    }
    return follow_tail(c, err);
}

/* A commit that is in doubt is no harm, since the next cycle reads the position. */
static bool tries_again(const follower *self, uint32_t failures, double since, const partread_error *err)
{
    const partread_request *request = self->run->request;
    const uint32_t retries = request->connection.retries;

    if (err->status != PARTREAD_ERR_SYSTEM && err->status != PARTREAD_ERR_IN_DOUBT)
        return false;
    if (self->has_new_gap && self->failed_copies == 0)
        return true;
    if (!self->has_claimed)
        return failures <= retries && err->cause != PARTREAD_CAUSE_CONFLICT &&
               err->cause != PARTREAD_CAUSE_OTHER;
    if (self->failed_copies > retries)
        return false;
    return !request->follow.is_once || seconds_now() - since < PATIENCE_SECONDS * retries;
}

/* That is how a follower with no end ends. */
static bool is_stopped(const follower *self)
{
    return self->run->is_cancelled && self->is_following && !self->run->request->follow.is_once &&
           !watchdog_is_late(self->run->guard);
}

static partread_status run_cycles(follower *self, partread_error *err)
{
    partread_run *run = self->run;
    uint32_t failures = 0;
    double since = 0;

    for (;;) {
        const uint64_t commits = self->commits;
        cycle c = {.self = self};
        self->has_new_gap = false;
        const partread_status status = run_cycle(&c, err);
        cycle_close(&c);
        if (self->is_done || is_stopped(self))
            return PARTREAD_OK;
        failures = (self->commits > commits ? 0 : failures) + (status != PARTREAD_OK);
        since = failures <= 1 ? seconds_now() : since;
        if (status != PARTREAD_OK && (run->is_cancelled || !tries_again(self, failures, since, err)))
            return run->is_cancelled                 ? error_cancelled(err)
                   : status == PARTREAD_ERR_IN_DOUBT ? (err->status = PARTREAD_ERR_SYSTEM)
                                                     : status;
        if (self->commits > commits)
            run_forget_warnings(run);
        if (status != PARTREAD_OK && !self->has_new_gap) {
            run_warn(run, "starting again: %s", err->message);
            run_start_over(run);
            if (run->sessions->len > 0 && !session_back_off(run->sessions->pdata[0], failures))
                return is_stopped(self) ? PARTREAD_OK : error_cancelled(err);
        }
        run_drop_sessions(run, status != PARTREAD_OK);
    }
}

static json_t *summarize(const follower *self)
{
    json_t *tables = json_array(), *entry = NULL;
    json_int_t rows = 0, changes = 0;
    const char *name = NULL;

    json_object_foreach(self->tally, name, entry)
    {
        json_array_append(tables, entry);
        rows += json_integer_value(json_object_get(entry, "rows"));
        changes += json_integer_value(json_object_get(entry, "changes"));
    }
    return json_pack("{sI so s{ss sI sI}}", "rows", rows, "tables", tables, "follow", "name",
                     self->progress.name, "changes", changes, "commits", (json_int_t)self->commits);
}

static partread_status follow(follower *self, partread_error *err)
{
    const follow_spec *options = &self->run->request->follow;
    cycle c = {.self = self};
    json_t *answer = NULL;

    if (!options->shows_status && !options->drops) {
        const partread_status status = run_cycles(self, err);
        if (status == PARTREAD_OK)
            self->run->findings = summarize(self);
        else if (self->has_published && self->run->sessions->len > 0)
            follow_tidy(self);
        return status;
    }
    const partread_status status = (options->drops ? follow_drop : follow_status)(&c, &answer, err);
    cycle_close(&c);
    if (status == PARTREAD_OK)
        self->run->findings = json_pack("{so}", "follow", answer);
    return status;
}

partread_status command_follow(partread_run *run, partread_error *err)
{
    TRY(run_configure(run, COMMAND_FOLLOW, err));
    const partread_request *request = run->request;
    TRY(request_check_follow(request, err));

    g_autofree char *random = g_uuid_string_random();
    follower self = {.run = run,
                     .progress = {request->follow.name, request->load.into_schema,
                                  .templates = request->connection.templates},
                     .gaps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                     .owner = g_strdup_printf("%.8s%.8s", random, strrchr(random, '-') + 1),
                     .tally = json_object()};
    const partread_status status = follow(&self, err);
    run->is_outdated = false;
    progress_clear(&self.progress);
    g_hash_table_unref(self.gaps);
    json_decref(self.tally);
    g_free(self.owner);
    g_free(self.until);
    return status;
}
