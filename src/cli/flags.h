/* flags.h - the commands and their flags, for both the parser and --help. */
#ifndef PARTREAD_CLI_FLAGS_H
#define PARTREAD_CLI_FLAGS_H
#include <stdbool.h>
#include <stddef.h>

typedef enum {
    COMMAND_NONE,
    COMMAND_READ,
    COMMAND_COPY,
    COMMAND_VERIFY,
    COMMAND_PLAN,
    COMMAND_HOLD,
    COMMAND_DDL,
    COMMAND_DRIVERS,
    COMMAND_COUNT
} command;

/* Those up to GROUP_SYNC are the library's options. */
typedef enum {
    GROUP_ROWS,
    GROUP_FILES,
    GROUP_COMPARING,
    GROUP_SPLIT,
    GROUP_NODE,
    GROUP_SAVED_PLAN,
    GROUP_STEPS,
    GROUP_TYPES,
    GROUP_VALUES,
    GROUP_INTO,
    GROUP_TABLES,
    GROUP_SCRIPT,
    GROUP_ROUTING,
    GROUP_TARGET,
    GROUP_MATCHING,
    GROUP_LOADING,
    GROUP_SESSION,
    GROUP_CONNECTIONS,
    GROUP_OUTPUT,
    GROUP_SYNC,
    GROUP_SUMMARY,
    GROUP_JSON,
    GROUP_GENERAL
} flag_group;

typedef struct {
    const char *name;
    const char *value; /* as --help calls it; NULL for a switch */
    const char *help;
    flag_group group;
    char letter;
    bool only_once; /* where a second value would drop rows' conditions unseen */
} flag;

extern const char *const command_names[COMMAND_COUNT];
/* Ends with a NULL name. */
extern const flag flags[];

bool command_accepts(command which, flag_group group);
/* plan accepts read's output flags and does nothing with them, so that one word turns a read into it. */
bool command_uses(command which, flag_group group);

#endif
