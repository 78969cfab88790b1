/* summary.h - the file of --summary. An int result is 0 or an errno value. */
#ifndef PARTREAD_CLI_SUMMARY_H
#define PARTREAD_CLI_SUMMARY_H
#include "cli/arguments.h"
#include "include/partread.h"

/* Refuses a path that cannot be written, or would replace what it must not. Asked before the read. */
partread_status summary_check(const arguments *args, const char *path, partread_error *err);
/* Replaces a regular file in one step, and appends to anything else, such as /dev/stderr. */
int summary_write(const arguments *args, const char *path, const char *json);
/* The summary of a read that failed before it had a run. Free it with g_free. */
char *summary_of_refusal(const char *message);

#endif
