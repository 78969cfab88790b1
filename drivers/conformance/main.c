/* main.c - runs the conformance suite on the driver that partread would take for a source. */
#include "base/options/request.h"
#include "plan/db/database.h"
#include "source/drivers.h"
#include "suite.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

enum { LOCK_SECONDS = 2 };

static const char usage[] = "usage: conformance SOURCE TABLE [--scratch TABLE] [--slow SQL] [--only CHECK] "
                            "[--OPTION VALUE]...";

static void ignore_warning(G_GNUC_UNUSED const partread_settings *settings, G_GNUC_UNUSED const char *message)
{
}

static partread_status read_flags(char **flags, conformance_spec *spec, partread_request *request,
                                  partread_error *err)
{
    for (; flags[0] != NULL; flags += 2) {
        if (!g_str_has_prefix(flags[0], "--") || flags[1] == NULL)
            return error_input(err, "%s", usage);
        if (strcmp(flags[0], "--scratch") == 0)
            spec->scratch = flags[1];
        else if (strcmp(flags[0], "--slow") == 0)
            spec->slow = flags[1];
        else if (strcmp(flags[0], "--only") == 0)
            spec->only = flags[1];
        else
            TRY(partread_request_set(request, flags[0] + strlen("--"), flags[1], err));
    }
    return PARTREAD_OK;
}

static partread_status run(int count, char **arguments, partread_request *request, bool *has_passed,
                           partread_error *err)
{
    static const char *const no_setup[] = {NULL};
    g_autofree char *url = NULL;

    if (count < 3)
        return error_input(err, "%s", usage);
    conformance_spec spec = {.table = arguments[2]};
    TRY(partread_request_set(request, "table", spec.table, err));
    TRY(read_flags(arguments + 3, &spec, request, err));
    TRY(drivers_find(arguments[1], &url, &spec.driver, err));

    driver_spec context = request_driver_spec(request, &request->connection.source);
    context.table = spec.table;
    const partread_settings source = {.source = url,
                                      .setup = no_setup,
                                      .lock_timeout = LOCK_SECONDS,
                                      .option = database_option,
                                      .warn = ignore_warning,
                                      .context = &context};
    partread_settings target = source;
    target.is_target = true;
    target.warn = NULL;
    spec.source = &source;
    spec.target = &target;
    *has_passed = conformance_run(&spec);
    return PARTREAD_OK;
}

int main(int count, char **arguments)
{
    partread_request *request = partread_request_new();
    partread_error err = {0};
    bool has_passed = false;

    (void)signal(SIGPIPE, SIG_IGN);
    const partread_status status = run(count, arguments, request, &has_passed, &err);
    partread_request_free(request);
    if (status != PARTREAD_OK)
        (void)fprintf(stderr, "conformance: %s\n", err.message);
    return status != PARTREAD_OK ? 2 : !has_passed;
}
