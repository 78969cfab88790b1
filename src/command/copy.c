/* copy.c - rows into the tables of a target, with one commit for them all. */
#include "command/command.h"
#include "engine/target_address.h"
#include "sink/table/load.h"

/* A mirror with a watermark also reads the source's keys. A file is read whole anyway, and steps may make
 * keys of their own. */
static void add_pass(session *source, const transfer *t, const target_spec *spec)
{
    const split_spec *split = &t->spec.split;

    if (spec->load.mode != MODE_MIRROR || spec->watermark.column == NULL || session_reads_files(source) ||
        spec->steps.texts->len > 0)
        return;
    transfer *keys = transfer_new(source, t->request, &t->spec);
    keys->is_companion = true;
    transfer_set_sink(keys, load_add_pass(t->sink, &keys->spec.query,
                                          t->spec.query.table != NULL && split->key == NULL &&
                                              split->method != METHOD_CUSTOM));
}

static partread_status add_loads(session *source, load_set *loads, partread_error *err)
{
    for (guint n = 0, tables = source->transfers->len; n < tables; n++) {
        transfer *t = TRANSFER_AT(source, n);
        const target_spec spec = request_target_spec(t->request, &t->spec.query);
        row_sink *sink = NULL;
        TRY(load_set_add(loads, &spec, &sink, err));
        transfer_set_sink(t, sink);
        add_pass(source, t, &spec);
    }
    return PARTREAD_OK;
}

static partread_status attempt(partread_run *run, void *loads, partread_error *err)
{
    while (session_transfer(run->sessions->pdata[0], err) != PARTREAD_OK ||
           load_set_prepare(loads, err) != PARTREAD_OK) {
        if (!load_set_starts_over(loads))
            return err->status;
        run_start_over(run);
    }
    run_enter_phase(run, "committing");
    return load_set_commit(loads, run->outputs, err);
}

partread_status command_copy(partread_run *run, partread_error *err)
{
    g_auto(target_address) target = {0};
    session *source = NULL;

    TRY(session_open(run, COMMAND_COPY, &source, err));
    TRY(target_address_find(run, !run->request->load.is_dry_run, &target, err));
    load_set *loads = load_set_new(target.driver, &target.settings);
    partread_status status = add_loads(source, loads, err);
    if (status == PARTREAD_OK)
        status = run_attempts(run, attempt, loads, err);
    session_drop_sinks(source);
    load_set_free(loads);
    return status;
}
