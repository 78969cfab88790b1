/* call.h - what every command does around its call of the library. */
#ifndef PARTREAD_CLI_CALL_H
#define PARTREAD_CLI_CALL_H
#include "cli/arguments.h"
#include "cli/console.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(partread_request, partread_request_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(partread_run, partread_run_free)

enum { EXIT_SIGNALLED = 128 };

partread_status call_fill_request(const arguments *args, partread_request *request, partread_error *err);
partread_status call_fail(partread_error *err, partread_status status, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* An errno value's text, in lower case. */
const char *call_reason(int code, char text[static 128]);
/* Reports a failure, and returns the exit code. caught is the signal that came, or 0. */
int call_conclude(console *screen, const partread_error *err, int caught);

#endif
