/* actions.c - what each action of a log does to the table's state. */
#include "base/limits.h"
#include "source/delta/log.h"

static partread_status refuse_action(const char *kind, partread_error *err)
{
    return error_input(err, "it is damaged: a %s action lacks a required member", kind);
}

/* A path is a relative URI. Free *out with g_free whatever this returns. */
static partread_status path_of(const char *kind, const json_t *action, char **out, partread_error *err)
{
    const char *uri = member_text(action, "path");

    if (uri == NULL || (*out = g_uri_unescape_string(uri, NULL)) == NULL || !g_utf8_validate(*out, -1, NULL))
        return refuse_action(kind, err);
    while (g_str_has_prefix(*out, "./"))
        memmove(*out, *out + 2, strlen(*out + 2) + 1);
    return PARTREAD_OK;
}

static partread_status add(delta_log *log, json_t *action, partread_error *err)
{
    const char *statistics = member_text(action, "stats");
    json_auto_t *parsed =
        statistics != NULL ? json_loads(statistics, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL) : NULL;
    const json_t *count = json_object_get(parsed, "numRecords");
    json_t *values = json_object_get(action, "partitionValues"), *size = json_object_get(action, "size");
    g_autofree char *path = NULL;

    TRY(path_of("add", action, &path, err));
    if (!json_is_integer(size))
        return refuse_action("add", err);
    const bool has_count =
        json_is_real(count) && json_real_value(count) >= 0 && json_real_value(count) < 0x1p53;
    json_object_set_new(log->files, path,
                        json_pack("{sO sO so so*}", "path", json_object_get(action, "path"), "size", size,
                                  "partitionValues",
                                  json_is_object(values) ? json_incref(values) : json_object(), "rows",
                                  has_count ? json_integer((json_int_t)json_real_value(count)) : NULL));
    return json_object_size(log->files) <= LIMIT_LOGGED_FILES
               ? PARTREAD_OK
               : error_input(err, "it has more files than the limit of %d; compact it", LIMIT_LOGGED_FILES);
}

static partread_status set_metadata(delta_log *log, json_t *action, partread_error *err)
{
    const char *schema = member_text(action, "schemaString");

    json_decref(log->metadata);
    json_decref(log->schema);
    log->metadata = json_incref(action);
    log->schema = schema != NULL ? json_loads(schema, 0, NULL) : NULL;
    const json_t *fields = json_object_get(log->schema, "fields");
    for (size_t n = 0; n < json_array_size(fields); n++) {
        if (member_text(json_array_get(fields, n), "name") == NULL)
            return refuse_action("metaData", err);
    }
    const json_t *partitions = json_object_get(action, "partitionColumns");
    for (size_t n = 0; n < json_array_size(partitions); n++) {
        if (!json_is_string(json_array_get(partitions, n)))
            return refuse_action("metaData", err);
    }
    if (json_array_size(fields) > LIMIT_COLUMNS)
        return error_input(err, "it has more columns than the limit of %d", LIMIT_COLUMNS);
    return json_array_size(fields) > 0 && json_is_array(partitions) ? PARTREAD_OK
                                                                    : refuse_action("metaData", err);
}

/* An action that is not known here comes with a feature that is not, and so the table is refused. */
partread_status delta_apply(delta_log *log, const char *kind, json_t *action, partread_error *err)
{
    g_autofree char *path = NULL;

    if (json_is_null(action))
        return PARTREAD_OK;
    if (strcmp(kind, "add") == 0)
        return add(log, action, err);
    if (strcmp(kind, "metaData") == 0)
        return set_metadata(log, action, err);
    if (strcmp(kind, "remove") == 0) {
        TRY(path_of(kind, action, &path, err));
        json_object_del(log->files, path);
    } else if (strcmp(kind, "protocol") == 0) {
        json_decref(log->protocol);
        log->protocol = json_incref(action);
    } else if (strcmp(kind, "txn") == 0 && g_strcmp0(member_text(action, "appId"), DELTA_APPLICATION) == 0) {
        log->transaction = json_integer_value(json_object_get(action, "version"));
    }
    return PARTREAD_OK;
}

partread_status delta_apply_commit(delta_log *log, const char *text, size_t size, partread_error *err)
{
    size_t count = 0;

    for (const char *at = text, *const last = text + size, *end; at < last; at = end + (end < last)) {
        end = memchr(at, '\n', (size_t)(last - at));
        end = end != NULL ? end : last;
        if (at == end || (*at == '\r' && at + 1 == end))
            continue;
        /* What a writer says of itself may hold numbers that Jansson does not take. */
        const bool is_remark = strncmp(at, "{\"commitInfo\"", strlen("{\"commitInfo\"")) == 0;
        json_auto_t *line = json_loadb(at, (size_t)(end - at),
                                       is_remark ? JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL : 0, NULL);
        const char *kind = NULL;
        json_t *action = NULL;
        count++;
        if (!json_is_object(line))
            return error_input(err, "it is damaged: its action %zu is not JSON", count);
        json_object_foreach(line, kind, action)
        {
            TRY(delta_apply(log, kind, action, err));
        }
    }
    return count > 0 ? PARTREAD_OK : error_input(err, "it is damaged: it is empty");
}
