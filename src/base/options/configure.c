/* configure.c - a request and its config file together. A table's section wins over [partread], and the
 * caller over both. */
#include "base/error.h"
#include "base/options/config.h"
#include "base/options/option_file.h"
#include "base/options/request.h"

#include <string.h>

typedef struct {
    const partread_request *given;
    const char *path;
    config_file file;
    GHashTable *overruled; /* the options that the caller has set */
} configuration;

static partread_status take_section(const configuration *c, const config_section *section,
                                    const config_section *above, partread_request *request,
                                    partread_error *err)
{
    const partread_request *given = c->given;
    const bool has_rows = given->tables->len > 0 || request_lists_tables(given) || given->query.sql != NULL;

    for (guint n = 0; n < section->entries->len; n++) {
        const config_entry *entry = ENTRY_AT(section, n);
        const option *key = entry->which;
        const bool names_rows = (key->traits & OPTION_CHOOSES) != 0 || g_str_has_prefix(key->name, "query");
        if (key->kind == AS_FLAG || (names_rows && request->parent != NULL) ||
            (names_rows && has_rows && key != option_find("exclude-tables")) ||
            (key->kind != AS_PARAM && (g_hash_table_contains(c->overruled, key) ||
                                       (above != NULL && config_value(above, key->name) != NULL))))
            continue;
        if (partread_request_set(request, key->kind == AS_TABLE ? "add-table" : key->name, entry->value,
                                 err) != PARTREAD_OK)
            return error_prefix(err, "%s, line %u", c->path, entry->line);
    }
    return PARTREAD_OK;
}

/* shared has the caller's options, but for those that choose the tables. */
static partread_status add_section(const configuration *c, const config_section *section,
                                   const partread_request *shared, partread_request *run, partread_error *err)
{
    partread_request *request = partread_request_new();

    g_ptr_array_add(run->sections, request);
    request->parent = run;
    if (partread_request_set(request, "table", section->table, err) != PARTREAD_OK)
        return error_prefix(err, "%s, line %u", c->path, section->line);
    TRY(take_section(c, SECTION_AT(&c->file, 0), section, request, err));
    TRY(take_section(c, section, NULL, request, err));
    return request_take(request, shared, 0, 0, err);
}

static partread_status fill(configuration *c, command which, partread_request *run, partread_error *err)
{
    const partread_request *given = c->given;
    g_autoptr(partread_request) shared = partread_request_new();
    g_autofree char *text = g_strdup(given->config.text);

    if (text == NULL)
        TRY(config_file_read(c->path, &text, err));
    TRY(config_parse(c->path, text, which, &c->file, err));
    for (guint n = 0; n < given->given->len; n++)
        g_hash_table_add(c->overruled, (void *)GIVEN_AT(given, n)->which);
    TRY(take_section(c, SECTION_AT(&c->file, 0), NULL, run, err));
    TRY(request_take(run, given, OPTION_CONFIG, 0, err));
    if (run->query.sql != NULL)
        return PARTREAD_OK;
    run->takes_sections = given->tables->len == 0 && !request_lists_tables(given);
    TRY(request_take(shared, given, OPTION_CONFIG | OPTION_CHOOSES, 0, err));
    for (guint n = 1; n < c->file.sections->len; n++)
        TRY(add_section(c, SECTION_AT(&c->file, n), shared, run, err));
    return PARTREAD_OK;
}

partread_status request_configure(const partread_request *given, command which, partread_request **out,
                                  partread_error *err)
{
    g_autoptr(partread_request) run = partread_request_new();
    g_autoptr(GHashTable) overruled = g_hash_table_new(NULL, NULL);
    configuration c = {given, given->config.path != NULL ? given->config.path : "the config",
                       .overruled = overruled};
    const partread_status status = fill(&c, which, run, err);

    config_clear(&c.file);
    if (status == PARTREAD_OK)
        *out = g_steal_pointer(&run);
    return status;
}
