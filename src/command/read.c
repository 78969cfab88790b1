/* read.c - rows into a pipe, a file or a folder. */
#include "command/command.h"
#include "engine/node.h"
#include "engine/resume.h"
#include "sink/files/sink.h"
#include "sink/routed/sink.h"

static partread_status open_sink(transfer *t, partread_error *err)
{
    const partread_request *request = t->from->run->request;
    output_spec output = request_output_spec(request, &t->spec.query);
    const target_spec target = request_target_spec(request, &t->spec.query);
    row_sink *sink = NULL;

    output.fingerprint = node_fingerprint(t, &output);
    TRY(output.is_routed ? routed_folder_open(&target, &output, &sink, err)
                         : output_sink_open(&output, &sink, err));
    transfer_set_sink(t, sink);
    return resume_check(t, err);
}

static partread_status attempt(partread_run *run, void *source, partread_error *err)
{
    row_sink *sink = TRANSFER_AT((session *)source, 0)->sink;

    TRY(session_transfer(source, err));
    return sink->type->commit(sink, run->outputs, err);
}

partread_status command_read(partread_run *run, partread_error *err)
{
    session *source = NULL;

    TRY(session_open(run, COMMAND_READ, &source, err));
    if (source->transfers->len > 1)
        return error_input(err, "read takes one table; give --table once");
    partread_status status = open_sink(TRANSFER_AT(source, 0), err);
    if (status == PARTREAD_OK)
        status = run_attempts(run, attempt, source, err);
    session_drop_sinks(source);
    return status;
}
