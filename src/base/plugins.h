/* plugins.h - find the modules that were built outside the tree, as NAME.so in PARTREAD_PLUGIN_PATH. */
#ifndef PARTREAD_BASE_PLUGINS_H
#define PARTREAD_BASE_PLUGINS_H
#include <glib.h>

/* The length of the scheme with which the text starts, or 0. */
size_t plugins_scheme_length(const char *text);
/* The first module of that scheme, or NULL. Release it with g_free. */
char *plugins_find(const char *scheme);
/* The scheme of each module, sorted and without repeats. */
GPtrArray *plugins_list(void);

#endif
