/* command.h - calls of the public API, written as command lines:
 *
 *     read shop.db --table orders --where status = 'paid' --no-header
 *
 * A value needs no quotes, and runs up to the next flag. A read with no --output goes to a file, whose
 * text comes back. Nothing is installed yet, so SQLite comes through faulty_driver.c, and the templates from
 * the source tree. */
#ifndef PARTREAD_TESTS_COMMAND_H
#define PARTREAD_TESTS_COMMAND_H
#include "include/partread.h"

#include <glib.h>
#include <jansson.h>

typedef struct {
    char *line;
    partread_status status;
    partread_error error;
    char *text;       /* what the command would print: a file, a script, or a line for each difference */
    const char *rows; /* the text after its first line */
    json_t *json;     /* the plan, or the summary */
    GString *warnings;
} outcome;

void outcome_free(outcome *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(outcome, outcome_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(partread_run, partread_run_free)

/* Members of the JSON. One that is missing or of another type fails the test. */
const char *outcome_text(const outcome *self, const char *name);
int64_t outcome_number(const outcome *self, const char *name);
size_t outcome_length(const outcome *self, const char *name);

/* Runs read, copy, verify, plan or ddl, however it ends. */
outcome *command_try(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* These two fail the test unless it succeeds. */
outcome *command_run(const char *format, ...) G_GNUC_PRINTF(1, 2);
void command_do(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Fails the test unless it is refused as the user's mistake, with these words in the message. */
void command_refused(const char *words, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A run for the API's other calls, from a line with no command. */
partread_run *command_new_run(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
