/* save.h - the small files that the command writes itself: a summary, and a held plan. */
#ifndef PARTREAD_CLI_SAVE_H
#define PARTREAD_CLI_SAVE_H
#include "cli/arguments.h"

/* Puts the text at the path in one step, and on the disk unless --no-sync was given. A file that is replaced
 * keeps its mode. Returns 0 or an errno value, which for a failed sync is EIO. */
int save_text(const arguments *args, const char *path, const char *text);

#endif
