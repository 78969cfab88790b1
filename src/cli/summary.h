/* summary.h - the file of --summary. An int result is 0 or an errno value. */
#ifndef PARTREAD_CLI_SUMMARY_H
#define PARTREAD_CLI_SUMMARY_H
#include <stdbool.h>

/* Whether the path is appended to, as /dev/stderr is, instead of replaced. */
bool summary_is_stream(const char *path);
/* Whether the path holds a SQLite database, which a summary must never replace. */
bool summary_is_database(const char *path);
/* Whether the file could be written, asked before the read so that a mistake costs nothing. */
int summary_check(const char *path);
/* Replaces a regular file in one step, and appends to anything else, such as /dev/stderr. */
int summary_write(const char *path, const char *json);
/* The summary of a read that failed before it had a run. Free it with g_free. */
char *summary_of_refusal(const char *message);

#endif
