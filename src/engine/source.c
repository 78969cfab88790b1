/* source.c - check a run's request, and find the driver for its source. */
#include "engine/node.h"
#include "plan/split/interpolate.h"
#include "source/csv/driver.h"
#include "source/drivers.h"

partread_status run_load_driver(partread_run *run, request_purpose purpose, partread_error *err)
{
    partread_request *request = run->request;
    partread_error missing = {0};

    if (request->plan != NULL)
        TRY(node_open_plan(run, purpose, err));
    if (request->source != NULL)
        drivers_find(request->source, &run->source, &run->driver, &missing);
    if (missing.status != PARTREAD_OK)
        return (*err = missing).status;
    /* A file is its own table. */
    if (run->driver != NULL && PARTREAD_CAPABLE(run->driver, PARTREAD_DRIVER_READS_FILES) &&
        request->table == NULL && request->query == NULL)
        request->table = csv_source_stem(run->source);
    TRY(request_check(request, err));
    TRY(request_check_routing(request, purpose, err));
    if (!PARTREAD_CAPABLE(run->driver, PARTREAD_DRIVER_PARSES_TEXT))
        TRY(request_refuse_file_options(request, err));
    run->driver_folder = drivers_folder(run->driver);
    g_ptr_array_extend(run->setup, request->setup, NULL, NULL);
    g_ptr_array_add(run->setup, NULL);
    run->settings = (partread_settings){.source = run->source,
                                        .setup = (const char *const *)run->setup->pdata,
                                        .timeout = request->timeout,
                                        .lock_timeout = request->lock_timeout,
                                        .interpolate = interpolate,
                                        .option = database_option,
                                        .context = request,
                                        .warn = run_warn_for_driver};
    return PARTREAD_OK;
}

partread_status run_load_for_caller(partread_run *run, partread_error *err)
{
    const partread_request *request = run->request;
    const char *option = request->output != NULL                       ? "output"
                         : request->format != NULL                     ? "format"
                         : request->compression != COMPRESSION_DEFAULT ? "compression"
                         : request->delimiter != '\0'                  ? "delimiter"
                         : request->null_text != NULL                  ? "null"
                         : request->no_header                          ? "no-header"
                         : request->for_spreadsheet                    ? "for-spreadsheet"
                         : request->resumes                            ? "resume"
                         : request->by != NULL                         ? "by"
                         : request->watermark != NULL                  ? "watermark"
                                                                       : NULL;

    if (option != NULL)
        return error_input(err, "the option %s is for files, and these rows go to the caller; leave it out",
                           option);
    return run_load_driver(run, PURPOSE_READ, err);
}
