#include "sink/watermark/start.h"

#include "plan/catalog/result.h"
#include "sink/watermark/floor.h"

#include <inttypes.h>
#include <xxhash.h>

char *start_routing(const target_spec *spec)
{
    const char *column = spec->route.by != NULL ? spec->route.by : spec->route.into_field;

    return g_strstrip(g_strconcat(period_names[spec->route.per], " ", column, NULL));
}

char *start_filter(const target_spec *spec)
{
    g_autofree char *text =
        g_strconcat(spec->query.where != NULL ? spec->query.where : "", "\n", spec->query.exclude, NULL);

    return text[1] == '\0' ? g_strdup("")
                           : g_strdup_printf("%016" PRIx64, (uint64_t)XXH64(text, strlen(text), 0));
}

/* No row from there on counts as loaded. */
static json_t *go_back(const json_t *checkpoint, const json_t *value)
{
    json_t *state = json_copy((json_t *)checkpoint);

    json_object_del(state, "overlap");
    json_object_set(state, "value", (json_t *)value);
    if (level_compare_texts(json_string_value(value), member_text(state, "floor")) < 0)
        json_object_set(state, "floor", (json_t *)value);
    return state;
}

static json_t *follow_checkpoint(const state_file *file, const target_record *record, const row_sink *sink)
{
    const json_t *checkpoint = record->checkpoint;
    const int order =
        level_compare_texts(member_text(file->state, "value"), member_text(checkpoint, "value"));
    const bool is_behind = state_runs(file->state) < state_runs(checkpoint);

    if (order < 0 && !is_behind && state_may_repeat(file->spec))
        return go_back(checkpoint, json_object_get(file->state, "value"));
    if (order != 0 || is_behind)
        sink_say(sink, PARTREAD_LOG_WARNING,
                 "%s is %s the state in %s, as after %s, so the run goes on from that", file->path,
                 is_behind || order < 0 ? "behind" : "ahead of", record->name,
                 is_behind || order < 0 ? "a crash" : "a restore");
    return json_incref((json_t *)checkpoint);
}

/* The checkpoint names it, since a crash after the commit leaves the file as it was. */
static json_t *follow_given_value(const state_file *file, const target_record *record)
{
    json_t *value = json_object_get(file->state, "value");

    if (!record->is_empty && !record->has_lost_rows &&
        json_equal(json_object_get(record->checkpoint, "given"), value) &&
        json_object_get(record->checkpoint, "is_overtaken") == NULL)
        return json_incref((json_t *)record->checkpoint);
    json_t *state = state_first(file);
    json_object_set(state, "value", value);
    return state;
}

static bool differs(const json_t *checkpoint, const char *member, char *wanted)
{
    g_autofree char *own = wanted;

    return member_text(checkpoint, member) != NULL && strcmp(member_text(checkpoint, member), own) != 0;
}

/* Why the target's state does not hold for this run, or NULL. */
static const char *objection_to(const state_file *file, const target_record *record)
{
    const target_spec *spec = file->spec;
    const json_t *state = record->checkpoint != NULL ? record->checkpoint : file->state;

    if (record->checkpoint == NULL &&
        (record->highest == NULL || level_compare_texts(record->highest, member_text(state, "value")) < 0))
        return "has no record of the runs that the state file counts";
    if (record->has_lost_rows)
        return "not all that the last run loaded";
    if (differs(state, "routing", start_routing(spec)) || differs(state, "filter", start_filter(spec)))
        return "they are from runs with another routing, --where or --exclude";
    const json_int_t kept = json_integer_value(json_object_get(state, "keep"));
    if (kept > 0 && (spec->route.keep == 0 || spec->route.keep > kept))
        return "they are from runs with a lower --keep";
    if (json_object_get(state, "floor") == NULL && floor_is_in_future(state))
        return "they are from runs that stopped at a date in the future";
    if (!state_may_repeat(spec) && json_object_get(state, "is_overtaken") != NULL)
        return "some are newer ones from a load with no watermark";
    return NULL;
}

static partread_status start_again(const state_file *file, const target_record *record, const char *objection,
                                   const row_sink *sink, partread_error *err)
{
    const target_spec *spec = file->spec;

    if (!record->is_empty && !state_may_repeat(spec))
        return error_input(err,
                           "%s has rows, but %s, so an append would skip rows or double them; %s, or set "
                           "\"runs\" to 0 in %s, and \"value\" to the one to go on from",
                           record->name, objection,
                           spec->is_database ? "use --mode upsert, or empty it" : "give a new folder",
                           file->path);
    if (state_runs(file->state) > 0)
        sink_say(sink, PARTREAD_LOG_WARNING,
                 "%s may lack rows that %s counts as loaded, so all are read again", record->name,
                 file->path);
    return PARTREAD_OK;
}

json_t *start_columns(const result_shape *shape)
{
    json_t *names = json_object();

    for (size_t n = 0; n < shape->columns.count; n++) {
        g_autofree char *name = g_utf8_make_valid(shape->columns.at[n].name, -1);
        json_object_set_new(names, name, json_true());
    }
    return names;
}

/* Whether the target's rows were loaded without one of these. The target may have the column all the same, if
 * a run was killed after adding it. */
bool start_lacks_columns(const target_spec *spec, const json_t *checkpoint, json_t *columns)
{
    const json_t *loaded = json_object_get(checkpoint, "columns"), *value = NULL;
    const char *name = NULL;

    if (!state_may_repeat(spec) || checkpoint == NULL || (loaded == NULL && !spec->load.evolves))
        return false;
    json_object_foreach(columns, name, value)
    {
        if (json_object_get(loaded, name) == NULL)
            return true;
    }
    return false;
}

partread_status start_choose(const state_file *file, const target_record *record, const row_sink *sink,
                             json_t **out, partread_error *err)
{
    const json_t *checkpoint = record->checkpoint;
    const bool has_run = state_runs(file->state) > 0;

    if (checkpoint != NULL)
        TRY(state_check(file, checkpoint, record->name, err));
    const char *objection = objection_to(file, record);
    if (!has_run && !record->reads_all && member_text(file->state, "value") != NULL) {
        *out = follow_given_value(file, record);
    } else if (record->reads_all || (!has_run && (checkpoint == NULL || state_may_repeat(file->spec)))) {
        *out = state_first(file);
    } else if (objection != NULL) {
        TRY(start_again(file, record, objection, sink, err));
        *out = state_first(file);
    } else {
        *out = checkpoint != NULL ? follow_checkpoint(file, record, sink) : json_incref(file->state);
    }
    return PARTREAD_OK;
}
