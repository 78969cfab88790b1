/* glob.h - patterns for names, as a shell has them. Not fnmatch, whose characters depend on the locale. */
#ifndef PARTREAD_BASE_GLOB_H
#define PARTREAD_BASE_GLOB_H
#include <glib.h>
#include <stdbool.h>

/* Takes *, ?, [a-z], [!a-z] and a backslash before any of them. The text is UTF-8. A range that runs
 * backwards matches nothing. */
GRegex *glob_compile(const char *glob);
bool glob_has_dot(const GRegex *glob);

#endif
