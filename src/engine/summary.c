/* summary.c - what a read did, as JSON. docs/output.md describes the format. */
#include "base/json_text.h"
#include "engine/run.h"

enum { SUMMARY_FORMAT_VERSION = 1 };

static const char *const snapshot_names[] = {
    [OBTAINED_NONE] = "none", [OBTAINED_SINGLE] = "single", [OBTAINED_SHARED] = "shared"};

json_t *run_summary(partread_run *run)
{
    const partread_status status = run->outcome.status;
    json_t *slices = json_array();

    for (guint i = 0; i < run->slices->len; i++) {
        const slice_report *slice = &g_array_index(run->slices, slice_report, i);
        json_array_append_new(slices, json_pack("{sI sI sf}", "index", (json_int_t)slice->index, "rows",
                                                (json_int_t)slice->rows, "seconds", slice->seconds));
        if (slice->is_resumed)
            json_object_set_new(json_array_get(slices, i), "resumed", json_true());
    }
    json_t *summary = json_pack(
        "{si ss so sI sI sf}", "version", SUMMARY_FORMAT_VERSION, "status",
        status == PARTREAD_OK              ? "ok"
        : status == PARTREAD_DIFFERENT     ? "different"
        : status == PARTREAD_ERR_CANCELLED ? "cancelled"
        : status == PARTREAD_ERR_IN_DOUBT  ? "unknown"
                                           : "error",
        "error",
        status == PARTREAD_OK || run->findings != NULL ? json_null() : text_to_json(run->outcome.message),
        "rows", (json_int_t)run->rows, "bytes", (json_int_t)run->bytes, "seconds", run->seconds);
    json_object_update_new(
        summary, json_pack("{ss so sI ss sI so sO so}", "split", split_method_name(run->method), "key",
                           strings_to_json(run->key), "jobs", (json_int_t)run->jobs, "snapshot",
                           snapshot_names[run->has_adopted ? OBTAINED_NONE : run->snapshot], "retries",
                           (json_int_t)run->retries, "slices", slices, "outputs", run->outputs, "warnings",
                           strings_to_json(run->warnings)));
    if (run->findings != NULL)
        json_object_update(summary, run->findings);
    if (run->request->is_dry_run)
        json_object_set_new(summary, "dry_run", json_true());
    return summary;
}
