/* arguments.h - sort the command line into a command, a source, a target and flags. Values stay text. */
#ifndef PARTREAD_CLI_ARGUMENTS_H
#define PARTREAD_CLI_ARGUMENTS_H
#include "base/options/config.h"
#include "cli/flags.h"

#include <glib.h>

typedef struct {
    const option *which;
    const char *value; /* "true" for a switch */
} given_flag;

/* Borrows its text from argv. */
typedef struct {
    command which;
    const char *source;
    const char *target;
    const char *const *program; /* hold's COMMAND, which ends with NULL; or NULL */
    GArray *given;              /* of given_flag, in order */
    char *config_text;          /* of --config, or NULL */
    config_file config;
    char *mistake; /* the first, or NULL. Parsing goes on past it, so that --summary is still found */
} arguments;

arguments arguments_parse(int argc, const char *const *argv);
void arguments_clear(arguments *args);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(arguments, arguments_clear)

/* The last value given for a flag, or else the config file's for all tables; or NULL. */
const char *arguments_value(const arguments *args, const char *name);
/* Whether it has a value that passes the test, also for one table of the config file. test may be NULL. */
bool arguments_have(const arguments *args, const char *name, bool (*test)(const char *, const char *),
                    const char *other);
/* Whether the rows go to standard output. */
bool arguments_print_rows(const arguments *args);

#endif
