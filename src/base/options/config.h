/* config.h - the lines of a config file, as options. docs/tables.md describes the format. The command links a
 * copy of its own. */
#ifndef PARTREAD_BASE_OPTIONS_CONFIG_H
#define PARTREAD_BASE_OPTIONS_CONFIG_H
#include "base/options/table.h"
#include "include/partread.h"

#include <glib.h>

typedef struct {
    const option *which;
    const char *value;
    uint32_t line;
} config_entry;

typedef struct {
    const char *table; /* NULL for [partread] */
    uint32_t line;
    GArray *entries; /* of config_entry */
} config_section;

typedef struct {
    char *text;
    GArray *sections; /* of config_section; the first is [partread] */
} config_file;

#define SECTION_AT(file, n) (&g_array_index((file)->sections, config_section, n))
#define ENTRY_AT(section, n) (&g_array_index((section)->entries, config_entry, n))

/* Keeps the entries that this command uses. Clear *out whatever this returns. */
partread_status config_parse(const char *path, const char *text, command which, config_file *out,
                             partread_error *err);
void config_clear(config_file *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(config_file, config_clear)
/* The section's value for an option, or NULL. */
const char *config_value(const config_section *section, const char *name);

#endif
