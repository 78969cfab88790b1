/* terminal.h - text from the data, the catalog or a server, in a form that cannot steer a terminal.
 *
 * A control character becomes \u001b, which means the same in JSON, and a byte that is not UTF-8 \xff. */
#ifndef PARTREAD_CLI_TERMINAL_H
#define PARTREAD_CLI_TERMINAL_H
#include <glib.h>

/* Appends the text as part of one line. Its own line ends and tabs become spaces. */
void terminal_put_line(GString *out, const char *text);
/* The same, but lines and tabs stay. */
void terminal_put_lines(GString *out, const char *text);
/* What to write to that descriptor: the exact text, unless it is a terminal. */
char *terminal_text_for(int fd, const char *text);

#endif
