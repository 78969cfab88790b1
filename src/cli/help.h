/* help.h - the text of --help. */
#ifndef PARTREAD_CLI_HELP_H
#define PARTREAD_CLI_HELP_H
#include "cli/flags.h"

#include <glib.h>

/* COMMAND_NONE gives the overview. */
void help_render(GString *text, command which);

#endif
