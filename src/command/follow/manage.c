/* manage.c - report on a follower, and remove what it has made on the source. */
#include "base/json_text.h"
#include "command/follow/follower.h"

static const double TIDYING_SECONDS = 5;

static json_t *known_count(int64_t count)
{
    return count >= 0 ? json_integer(count) : json_null();
}

static json_t *known_text(const char *text)
{
    return text != NULL ? text_to_json(text) : json_null();
}

static json_t *followed_names(const follow_progress *progress)
{
    json_t *names = json_array(), *entry = NULL;
    const char *name = NULL;

    json_object_foreach(progress->tables, name, entry)
    {
        if (json_is_string(json_object_get(entry, "mark")))
            json_array_append_new(names, json_string(name));
    }
    return names;
}

partread_status follow_status(cycle *c, json_t **out, partread_error *err)
{
    const follow_progress *progress = &c->self->progress;
    partread_feed_status found = {0};

    TRY(cycle_open(c, false, false, err));
    TRY(c->log->status(c->control, progress->position, &found, err));
    if (progress->commits == 0 && found.held_bytes <= 0 && !found.is_running)
        return error_input(err, "the target has no follower named %s; check --name and the target",
                           progress->name);
    g_autoptr(GDateTime) last =
        progress->time > 0 ? g_date_time_new_from_unix_utc((gint64)progress->time) : NULL;
    g_autofree char *time = last != NULL ? g_date_time_format_iso8601(last) : NULL;
    *out = json_pack(
        "{si ss sb so so so so so so so}", "version", 1, "name", progress->name, "running",
        (int)found.is_running, "position", known_text(progress->position != NULL ? found.position : NULL),
        "source_position", known_text(found.end), "lag_bytes",
        known_count(progress->position != NULL ? found.lag_bytes : -1), "held_bytes",
        known_count(found.held_bytes), "last_change", known_text(time), "lost",
        known_text(progress->position != NULL ? found.lost : NULL), "tables", followed_names(progress));
    return PARTREAD_OK;
}

/* The slot must be able to go although the target has gone, or its record is damaged. */
partread_status follow_drop(cycle *c, json_t **out, partread_error *err)
{
    follow_progress *progress = &c->self->progress;
    g_autoptr(target_conn) conn = NULL;
    partread_feed_status found = {0};
    bool has_dropped = false;

    if (cycle_open(c, false, true, err) != PARTREAD_OK) {
        if (!c->self->has_claimed || err->status != PARTREAD_ERR_INPUT)
            return err->status;
        run_warn(c->self->run, "%s", err->message);
    }
    if (progress->position != NULL)
        c->log->status(c->control, progress->position, &found, &(partread_error){0});
    g_autofree char *lost = g_strdup(found.lost);
    TRY(c->log->drop(c->control, &has_dropped, err));
    if (lost != NULL && !has_dropped)
        run_warn(c->self->run, "%s; if %s followed another source, give that one to --drop too", lost,
                 progress->name);
    if (progress->has_rows) {
        TRY(target_open(load_set_target(c->loads), NULL, &conn, err));
        TRY(progress_remove(progress, conn, err));
    }
    *out = json_pack("{ss sb}", "name", progress->name, "dropped", (int)(has_dropped || progress->has_rows));
    return PARTREAD_OK;
}

/* Writing the record shuts out a commit that is still on its way. */
static partread_status tidy(follower *self, const session *source, partread_conn *control,
                            const partread_feed *feed, target_db *db, partread_error *err)
{
    const partread_follower *log = source->driver->follower;
    follow_progress *progress = &self->progress;
    g_autoptr(target_conn) conn = NULL;

    TRY(source->driver->connect(control, err));
    TRY(log->attach(control, feed, err));
    TRY(log->claim(control, err));
    if (self->has_announced || self->was_known) {
        TRY(progress_open(progress, db, true, &conn, err));
        if (progress->position != NULL)
            return PARTREAD_OK;
    }
    if (conn != NULL && progress->commits > 0)
        TRY(self->was_known ? progress_save(progress, conn, err) : progress_remove(progress, conn, err));
    return log->drop(control, &(bool){false}, err);
}

void follow_tidy(follower *self)
{
    const session *source = self->run->sessions->pdata[0];
    partread_settings settings = source->settings;
    const partread_feed feed = {.name = self->progress.name, .owner = self->owner};
    target_address target = {0};
    partread_error err;

    settings.timeout = TIDYING_SECONDS;
    settings.warn = NULL;
    if (target_address_find(self->run, false, &target, &err) == PARTREAD_OK) {
        load_set *loads = load_set_new(target.driver, &target.settings);
        partread_conn *control = source->driver->open(&settings);
        if (tidy(self, source, control, &feed, load_set_target(loads), &err) != PARTREAD_OK)
            run_warn(self->run, "what the run has made on the source is left for --drop or the next run: %s",
                     err.message);
        source->driver->close(control);
        load_set_free(loads);
    }
    target_address_clear(&target);
}
