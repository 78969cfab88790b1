#include "increment/start.h"

#include "increment/level.h"

char *start_routing(const partread_request *request)
{
    const char *column = request->by != NULL ? request->by : request->into_field;

    return g_strstrip(g_strconcat(period_unit_name(request->per), " ", column, NULL));
}

bool start_needs_highest(const state_file *file, const json_t *ticket)
{
    const json_t *state = ticket != NULL ? ticket : file->state;

    return (ticket != NULL) != (file->request->mode == MODE_UPSERT) && state_runs(state) > 0 &&
           json_object_get(state, "floor") == NULL;
}

/* No row from there on counts as loaded. */
static json_t *go_back(const json_t *ticket, const json_t *value)
{
    json_t *state = json_copy((json_t *)ticket);

    json_object_del(state, "overlap");
    json_object_set(state, "value", (json_t *)value);
    if (level_compare_texts(json_string_value(value), state_text(state, "floor")) < 0)
        json_object_set(state, "floor", (json_t *)value);
    return state;
}

static json_t *follow_ticket(const state_file *file, const target_record *record, const destination *sink)
{
    const json_t *ticket = record->ticket;
    const int order = level_compare_texts(state_text(file->state, "value"), state_text(ticket, "value"));
    const bool is_behind = state_runs(file->state) < state_runs(ticket);

    if (order < 0 && !is_behind && file->request->mode == MODE_UPSERT)
        return go_back(ticket, json_object_get(file->state, "value"));
    if (order != 0 || is_behind)
        destination_say(sink, PARTREAD_LOG_WARNING,
                        "%s is %s the state in %s, as after %s, so the run goes on from that", file->path,
                        is_behind || order < 0 ? "behind" : "ahead of", record->name,
                        is_behind || order < 0 ? "a crash" : "a restore");
    return json_incref((json_t *)ticket);
}

/* The ticket names it, since a crash after the commit leaves the file as it was. */
static json_t *follow_given_value(const state_file *file, const json_t *ticket)
{
    json_t *value = json_object_get(file->state, "value");
    json_t *state = NULL;

    if (json_equal(json_object_get(ticket, "given"), value))
        return json_incref((json_t *)ticket);
    state = state_first(file);
    json_object_set(state, "value", value);
    return state;
}

static partread_status start_again(const state_file *file, const target_record *record,
                                   const destination *sink, json_t **out, partread_error *err)
{
    const partread_request *request = file->request;
    const bool has_run = state_runs(file->state) > 0;

    if ((has_run || record->has_lost_rows) && !record->is_empty && request->mode != MODE_UPSERT)
        return error_input(
            err,
            "%s has rows, but %s, so an append would skip rows or double them; %s, or set \"runs\" "
            "to 0 in %s to go on from its value",
            record->name,
            record->has_lost_rows ? "not all that the last run loaded"
                                  : "no record of the runs that the state file counts",
            request->target != NULL ? "use --mode upsert, or empty it" : "give a new folder", file->path);
    if (has_run)
        destination_say(sink, PARTREAD_LOG_WARNING,
                        "%s lacks rows that %s counts as loaded, so all are read again", record->name,
                        file->path);
    *out = state_first(file);
    return PARTREAD_OK;
}

partread_status start_choose(const state_file *file, const target_record *record, const destination *sink,
                             json_t **out, partread_error *err)
{
    const json_t *ticket = record->ticket;
    const char *value = state_text(file->state, "value"), *routed = state_text(ticket, "routing");
    g_autofree char *routing = start_routing(file->request);
    const bool is_upsert = file->request->mode == MODE_UPSERT, has_run = state_runs(file->state) > 0;

    if (ticket != NULL)
        TRY(state_check(file, ticket, record->name, err));
    if (!has_run && value != NULL) {
        *out = follow_given_value(file, ticket);
    } else if (ticket != NULL && !record->has_lost_rows && (routed == NULL || strcmp(routed, routing) == 0) &&
               (has_run || !is_upsert)) {
        *out = follow_ticket(file, record, sink);
    } else if (ticket == NULL && record->highest != NULL &&
               level_compare_texts(record->highest, value) >= 0) {
        *out = json_incref(file->state);
    } else {
        return start_again(file, record, sink, out, err);
    }
    return PARTREAD_OK;
}
