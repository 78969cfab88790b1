/* read.c - rows into a pipe, a file or a folder. */
#include "base/store/disk.h"
#include "command/command.h"
#include "engine/node.h"
#include "engine/resume.h"
#include "sink/delta/sink.h"
#include "sink/files/sink.h"
#include "sink/files/tables.h"
#include "sink/routed/sink.h"
#include "source/files/listing.h"

/* folders is NULL for one table. */
static partread_status open_sink(transfer *t, table_folders *folders, partread_error *err)
{
    const partread_request *request = t->request;
    output_spec output = request_output_spec(request, &t->spec.query);
    const target_spec target = request_target_spec(request, &t->spec.query);
    row_sink *sink = NULL;

    if (session_reads_files(t->from))
        TRY(source_check_output(t->from->url, &request->csv, output.file.path, err));
    if (disk_names_folder(output.file.path))
        output.recorded = t->recorded = json_object();
    output.fingerprint = node_fingerprint(t, &output);
    TRY(folders != NULL               ? table_folders_add(folders, &output, t->spec.query.table,
                                            t->label != t->spec.query.table ? t->label : NULL, &sink, err)
        : file_is_delta(&output.file) ? delta_sink_open(&target, &output, &sink, err)
        : output.is_routed            ? routed_folder_open(&target, &output, &sink, err)
                                      : output_sink_open(&output, &sink, err));
    transfer_set_sink(t, sink);
    return resume_check(t, err);
}

static partread_status attempt(partread_run *run, void *folders, partread_error *err)
{
    session *source = run->sessions->pdata[0];
    row_sink *sink = TRANSFER_AT(source, 0)->sink;

    TRY(session_transfer(source, err));
    if (folders != NULL)
        TRY(table_folders_prepare(folders, err));
    run_enter_phase(run, "committing");
    return folders != NULL ? table_folders_commit(folders, run->outputs, err)
                           : sink->type->commit(sink, run->outputs, err);
}

partread_status command_read(partread_run *run, partread_error *err)
{
    session *source = NULL;
    table_folders *folders = NULL;

    TRY(session_open(run, COMMAND_READ, &source, err));
    const output_spec output = request_output_spec(run->request, &run->request->query);
    partread_status status =
        request_has_several(run->request) ? table_folders_open(&output, &folders, err) : PARTREAD_OK;
    for (guint n = 0; status == PARTREAD_OK && n < source->transfers->len; n++)
        status = open_sink(TRANSFER_AT(source, n), folders, err);
    if (status == PARTREAD_OK)
        status = run_attempts(run, attempt, folders, err);
    session_drop_sinks(source);
    g_clear_pointer(&folders, table_folders_free);
    return status;
}
