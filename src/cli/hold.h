/* hold.h - partread hold: save a plan, and keep its snapshot while a command runs. */
#ifndef PARTREAD_CLI_HOLD_H
#define PARTREAD_CLI_HOLD_H
#include "cli/call.h"

/* Returns the exit code. */
int hold_command(const arguments *args, console *screen);

#endif
