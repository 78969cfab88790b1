/* flags.h - the options of the table that are flags, and the commands that take them. */
#ifndef PARTREAD_CLI_FLAGS_H
#define PARTREAD_CLI_FLAGS_H
#include "base/options/table.h"

#include <stdbool.h>

/* The table's first entries are no flags. */
static inline const option *first_flag(void)
{
    return option_find("table");
}

static inline bool command_uses(command which, const option *flag)
{
    return (flag->commands & COMMAND_BIT(which)) != 0;
}

/* plan accepts read's flags and does nothing with some, so that one word turns a read into it. */
static inline bool command_accepts(command which, const option *flag)
{
    return command_uses(which, flag) ||
           (which == COMMAND_PLAN && flag != option_find("plan") && command_uses(COMMAND_READ, flag));
}

#endif
