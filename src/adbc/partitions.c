/* partitions.c - a descriptor is the saved plan with "slice", an index. It keeps only that slice's SQL, or
 * the descriptors together would grow with the square of their number. */
#include "adbc/adbc.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static void release_partitions(AdbcPartitions *list)
{
    for (size_t n = 0; n < list->num_partitions; n++)
        free((void *)list->partitions[n]);
    g_free(list->partitions);
    g_free((void *)list->partition_lengths);
    *list = (AdbcPartitions){0};
}

static AdbcStatusCode describe_slices(const char *text, size_t count, AdbcPartitions *out, AdbcError *error)
{
    json_auto_t *plan = json_loads(text, 0, NULL);
    json_auto_t *slices = json_incref(json_object_get(plan, "slices"));
    size_t *sizes = g_new(size_t, count);

    *out = (AdbcPartitions){count, g_new0(const uint8_t *, count), sizes, NULL, release_partitions};
    for (size_t n = 0; n < count; n++) {
        const int failed = json_object_update_new(
            plan, json_pack("{s[O] sI}", "slices", json_array_get(slices, n), "slice", (json_int_t)n));
        const char *descriptor = failed ? NULL : json_dumps(plan, JSON_COMPACT);
        if (descriptor == NULL) {
            release_partitions(out);
            return adbc_fail(error, ADBC_STATUS_IO, "out of memory for the partitions; ask for fewer slices");
        }
        out->partitions[n] = (const uint8_t *)descriptor;
        sizes[n] = strlen(descriptor);
    }
    return ADBC_STATUS_OK;
}

AdbcStatusCode partitions_plan(AdbcHandle *handle, struct ArrowSchema *schema, AdbcPartitions *out,
                               int64_t *rows, AdbcError *error)
{
    g_autoptr(call) started = NULL;
    partread_error failure;
    char *plan = NULL;
    size_t count = 0;

    ADBC_TRY(execute_start(handle, &started, error));
    ADBC_TRY(
        adbc_report(partread_run_hold(call_run(started), &plan, &count, schema, &failure), &failure, error));
    const AdbcStatusCode status = describe_slices(plan, count, out, error);
    partread_free(plan);
    if (status == ADBC_STATUS_OK)
        call_end_with_connection(g_steal_pointer(&started));
    else if (schema != NULL)
        schema->release(schema);
    if (rows != NULL)
        *rows = -1;
    return status;
}

AdbcStatusCode partitions_read(AdbcHandle *handle, const uint8_t *descriptor, size_t size,
                               struct ArrowArrayStream *out, AdbcError *error)
{
    const char *text = (const char *)descriptor;
    json_auto_t *plan = json_loadb(text, size, 0, NULL);
    const json_t *slice = json_object_get(plan, "slice");
    g_autoptr(call) started = NULL;
    partread_error failure;

    if (!json_is_integer(slice) || json_integer_value(slice) < 0)
        return adbc_fail(error, ADBC_STATUS_INVALID_ARGUMENT,
                         "the partition is damaged (it is not JSON with a slice); plan again");
    ADBC_TRY(execute_start(handle, &started, error));
    ADBC_TRY(adbc_report(
        partread_run_use_plan(call_run(started), text, size, (size_t)json_integer_value(slice), &failure),
        &failure, error));
    return execute_stream(&started, out, error);
}
