/* features.c - the features of the protocol that a table may have. Some are known only while it makes no use
 * of them, since an older protocol implies them all. */
#include "source/delta/log.h"

#include <inttypes.h>

#define TIMESTAMPS "timestampNtz"

enum { LISTING_READER = 3, LISTING_WRITER = 7 };

typedef struct {
    const char *name;
    int32_t implied_from; /* this version of the writer on; or 0 */
    bool is_for_readers;
    const char *setting, *field_mark; /* how the keys start that show its use, or NULL */
} feature;

static const feature known[] = {
    {"appendOnly", 2, false, NULL, NULL},
    {"invariants", 2, false, NULL, "delta.invariants"},
    {"checkConstraints", 3, false, "delta.constraints.", NULL},
    {"changeDataFeed", 4, false, NULL, NULL}, /* whole files that come and go need no record of their own */
    {"generatedColumns", 4, false, NULL, "delta.generationExpression"},
    {"columnMapping", 5, true, "delta.columnMapping.mode", NULL},
    {"identityColumns", 6, false, NULL, "delta.identity."},
    {TIMESTAMPS, 0, true, NULL, NULL},
    {"vacuumProtocolCheck", 0, true, NULL, NULL},
    {"variantType", 0, true, NULL, NULL}, /* a column of that type is refused */
    {"domainMetadata", 0, false, NULL, NULL},
};

const char *delta_setting(const delta_log *log, const char *name)
{
    return member_text(json_object_get(log->metadata, "configuration"), name);
}

static json_int_t version_of(const json_t *protocol, const char *name)
{
    return json_integer_value(json_object_get(protocol, name));
}

static bool has_key(json_t *object, const char *start)
{
    const char *key = NULL;
    const json_t *value = NULL;

    json_object_foreach(object, key, value)
    {
        if (start != NULL && g_ascii_strncasecmp(key, start, strlen(start)) == 0 &&
            g_strcmp0(json_string_value(value), "none") != 0)
            return true;
    }
    return false;
}

static bool is_in_use(const delta_log *log, const feature *wanted)
{
    const json_t *fields = json_object_get(log->schema, "fields");
    bool is_used = has_key(json_object_get(log->metadata, "configuration"), wanted->setting);

    for (size_t n = 0; n < json_array_size(fields) && !is_used; n++)
        is_used = has_key(json_object_get(json_array_get(fields, n), "metadata"), wanted->field_mark);
    return is_used;
}

static partread_status refuse(const char *name, bool writes, partread_error *err)
{
    return error_input(
        err, "it has the Delta feature %.100s, which partread does not know; %s with the tool that keeps it",
        name, writes ? "write to it" : "export it");
}

static partread_status check_list(const json_t *names, bool writes, partread_error *err)
{
    for (size_t n = 0; n < json_array_size(names); n++) {
        const char *name = json_string_value(json_array_get(names, n));
        const feature *each = known;
        while (each < known + G_N_ELEMENTS(known) && g_strcmp0(each->name, name) != 0)
            each++;
        if (each == known + G_N_ELEMENTS(known))
            return refuse(name != NULL ? name : "without a name", writes, err);
    }
    return PARTREAD_OK;
}

partread_status delta_check_features(const delta_log *log, bool writes, partread_error *err)
{
    const json_int_t reader = version_of(log->protocol, "minReaderVersion"),
                     writer = version_of(log->protocol, "minWriterVersion");

    if (reader < 1 || reader > LISTING_READER || (writes && (writer < 1 || writer > LISTING_WRITER)))
        return error_input(err,
                           "its protocol is of reader version %" PRId64 " and writer version %" PRId64
                           ", and partread knows them up to %d and %d",
                           (int64_t)reader, (int64_t)writer, LISTING_READER, LISTING_WRITER);
    TRY(check_list(json_object_get(log->protocol, "readerFeatures"), writes, err));
    if (writes)
        TRY(check_list(json_object_get(log->protocol, "writerFeatures"), writes, err));
    for (const feature *each = known; each < known + G_N_ELEMENTS(known); each++) {
        if ((writes || each->is_for_readers) && is_in_use(log, each))
            return refuse(each->name, writes, err);
    }
    return g_strcmp0(member_text(json_object_get(log->metadata, "format"), "provider"), "parquet") == 0
               ? PARTREAD_OK
               : error_input(err, "its files are not Parquet");
}

static json_t *list_of(const json_t *protocol, const char *name)
{
    const json_t *given = json_object_get(protocol, name);

    return json_is_array(given) ? json_deep_copy(given) : json_array();
}

json_t *delta_protocol_with_timestamps(const json_t *protocol)
{
    json_auto_t *readers = list_of(protocol, "readerFeatures"),
                *writers = list_of(protocol, "writerFeatures");
    const json_int_t writer = version_of(protocol, "minWriterVersion");

    for (size_t n = 0; n < json_array_size(readers); n++) {
        if (g_strcmp0(json_string_value(json_array_get(readers, n)), TIMESTAMPS) == 0)
            return NULL;
    }
    for (const feature *each = known; each < known + G_N_ELEMENTS(known) && writer < LISTING_WRITER; each++) {
        if (each->implied_from == 0 || each->implied_from > writer)
            continue;
        json_array_append_new(writers, json_string(each->name));
        if (each->is_for_readers)
            json_array_append_new(readers, json_string(each->name));
    }
    json_array_append_new(readers, json_string(TIMESTAMPS));
    json_array_append_new(writers, json_string(TIMESTAMPS));
    return json_pack("{si si sO sO}", "minReaderVersion", LISTING_READER, "minWriterVersion", LISTING_WRITER,
                     "readerFeatures", readers, "writerFeatures", writers);
}
