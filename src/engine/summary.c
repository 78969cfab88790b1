/* summary.c - what a run has done so far, and at its end as JSON. docs/output.md describes the format. */
#include "base/json_text.h"
#include "engine/reject_file.h"
#include "engine/transfer.h"
#include "engine/watchdog.h"

enum { SUMMARY_FORMAT_VERSION = 1 };

static const char *const snapshot_names[] = {
    [OBTAINED_NONE] = "none", [OBTAINED_SINGLE] = "single", [OBTAINED_SHARED] = "shared"};

static void list_slices(const transfer *t, json_t *slices)
{
    for (guint n = 0; n < t->slices->len; n++) {
        const slice_report *slice = &g_array_index(t->slices, slice_report, n);
        json_array_append_new(slices, json_pack("{sI sI sf so* so*}", "index", (json_int_t)slice->index,
                                                "rows", (json_int_t)slice->rows, "seconds", slice->seconds,
                                                "resumed", slice->is_resumed ? json_true() : NULL, "table",
                                                t->spec.is_one_of_several ? text_to_json(t->label) : NULL));
    }
}

/* The split and the key are those of the table with the most rows. */
json_t *session_summary(const session *source)
{
    json_t *slices = json_array(), *tables = json_array();
    const transfer *most = NULL;

    for (guint n = 0; source != NULL && n < source->transfers->len; n++) {
        const transfer *t = TRANSFER_AT(source, n);
        if (t->is_companion)
            continue;
        most = most == NULL || t->rows > most->rows ? t : most;
        list_slices(t, slices);
        if (t->spec.is_one_of_several)
            json_array_append_new(tables,
                                  json_pack("{so sI sI sI sI sO*}", "name", text_to_json(t->label), "rows",
                                            (json_int_t)t->rows, "inserted", (json_int_t)t->changes.inserted,
                                            "updated", (json_int_t)t->changes.updated, "deleted",
                                            (json_int_t)t->changes.deleted, "watermark", t->watermark));
    }
    json_t *summary =
        json_pack("{ss so sI ss so}", "split", method_names[most != NULL ? most->method : METHOD_NONE], "key",
                  most != NULL ? strings_to_json(most->key) : json_array(), "jobs",
                  (json_int_t)(most != NULL ? source->job_count : 0), "snapshot",
                  snapshot_names[most == NULL || most->has_adopted ? OBTAINED_NONE : source->snapshot],
                  "slices", slices);
    if (json_array_size(tables) > 0)
        json_object_set(summary, "tables", tables);
    else if (most != NULL)
        json_object_update_new(summary, json_pack("{so* sO*}", "table",
                                                  most->spec.query.table != NULL && source->run->supplied < 0
                                                      ? text_to_json(most->spec.query.table)
                                                      : NULL,
                                                  "watermark", most->watermark));
    json_decref(tables);
    return summary;
}

static void add_times(partread_run *run, json_t *summary)
{
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc(run->start_time / G_USEC_PER_SEC);
    g_autofree char *text = g_date_time_format_iso8601(start);

    if (run->start_time > 0)
        json_object_set_new(summary, "started", json_string(text));
    pthread_mutex_lock(&run->lock);
    json_object_set_new(summary, "phases", json_copy(run->phases));
    pthread_mutex_unlock(&run->lock);
}

json_t *run_summary(partread_run *run)
{
    const partread_status status = run->outcome.status;
    uint64_t rows = 0, bytes = 0;

    partread_run_progress(run, &rows, &bytes, &(double){0});
    json_t *summary = json_pack(
        "{si ss so sI sI sf}", "version", SUMMARY_FORMAT_VERSION, "status",
        status == PARTREAD_OK              ? "ok"
        : status == PARTREAD_DIFFERENT     ? "different"
        : status == PARTREAD_ERR_CANCELLED ? "cancelled"
        : status == PARTREAD_ERR_IN_DOUBT  ? "unknown"
                                           : "error",
        "error",
        status == PARTREAD_OK || run->findings != NULL ? json_null() : text_to_json(run->outcome.message),
        "rows", (json_int_t)rows, "bytes", (json_int_t)bytes, "seconds", run->seconds);
    json_object_update_new(summary, session_summary(run->sessions->len > 0 ? run->sessions->pdata[0] : NULL));
    json_object_update_new(summary, json_pack("{sI sO so}", "retries", (json_int_t)run->retries, "outputs",
                                              run->outputs, "warnings", strings_to_json(run->warnings)));
    add_times(run, summary);
    if (json_array_size(run->not_carried) > 0)
        json_object_set(summary, "not_carried", run->not_carried);
    json_object_set_new(summary, "rejected", reject_file_count(run));
    if (run->findings != NULL)
        json_object_update(summary, run->findings);
    if (run->request->load.is_dry_run)
        json_object_set_new(summary, "dry_run", json_true());
    return summary;
}

/* Each table counts by its size, and a little for itself. */
static double share_done(const session *source)
{
    static const double overhead_bytes = 100e3;
    double done = 0, all = 0;
    bool is_known = false;

    for (guint n = 0; n < source->transfers->len; n++) {
        const transfer *t = TRANSFER_AT(source, n);
        const double share = t->work != NULL ? schedule_progress(t->work) : -1;
        is_known = is_known || share >= 0;
        done += MAX(share, 0) * (t->bytes + overhead_bytes);
        all += t->bytes + overhead_bytes;
    }
    return is_known ? done / all : -1;
}

const char *partread_run_phase(partread_run *run, size_t *tables_read, size_t *tables)
{
    *tables_read = *tables = 0;
    pthread_mutex_lock(&run->lock);
    const session *source = run->sessions->len > 0 ? run->sessions->pdata[0] : NULL;
    for (guint n = 0; source != NULL && n < source->transfers->len; n++) {
        *tables_read += TRANSFER_AT(source, n)->is_read && !TRANSFER_AT(source, n)->is_companion;
        *tables += !TRANSFER_AT(source, n)->is_companion;
    }
    const char *blocker = watchdog_blocker(run->guard), *phase = blocker != NULL ? blocker : run->phase;
    pthread_mutex_unlock(&run->lock);
    return phase;
}

void partread_run_progress(partread_run *run, uint64_t *rows, uint64_t *bytes, double *share)
{
    pthread_mutex_lock(&run->lock);
    session *const *sessions = (session *const *)run->sessions->pdata;
    *rows = run->sessions->len > 0 ? sessions[0]->rows : 0;
    *share = run->sessions->len == 1 ? share_done(sessions[0]) : -1;
    *bytes = 0;
    for (guint n = 0; n < run->sessions->len; n++)
        *bytes += sessions[n]->bytes;
    pthread_mutex_unlock(&run->lock);
}
