/* naming.c - the names of the subfolders, spelled so that Hive, Spark, DuckDB and pyarrow read them back. */
#include "sink/routed/folder.h"

#define DEFAULT_NAME "__HIVE_DEFAULT_PARTITION__"

/* As Hive does. DuckDB takes the word null for NULL unless a letter of it is escaped too. */
static char *escape(const char *text, bool is_value)
{
    const char *const null = is_value && g_ascii_strcasecmp(text, "null") == 0 ? text : NULL;
    GString *escaped = g_string_new(NULL);

    for (; *text != '\0'; text++) {
        if (text == null || g_ascii_iscntrl(*text) || strchr("\"#%'*/:=?\\{[]^", *text) != NULL)
            g_string_append_printf(escaped, "%%%02X", (unsigned int)*text);
        else
            g_string_append_c(escaped, *text);
    }
    return g_string_free(escaped, FALSE);
}

char *naming_prefix(const route_spec *spec, const char *column)
{
    g_autofree char *name = escape(column, false);

    return g_strconcat(name, spec->per != PERIOD_NONE ? "_" : "", period_names[spec->per], "=", NULL);
}

/* A folder that has the empty string's subfolder already has readers that can open it. */
static bool goes_on_with(const routed_folder *routed, const char *name)
{
    g_autofree char *path = g_build_filename(routed->place.path, name, NULL);

    return routed->spec->load.mode != MODE_OVERWRITE && g_file_test(path, G_FILE_TEST_IS_DIR);
}

partread_status naming_subfolder(const routed_folder *routed, const char *text, char **name,
                                 partread_error *err)
{
    g_autofree char *value = escape(text != NULL ? text : DEFAULT_NAME, true);

    *name = g_strconcat(routed->prefix, value, NULL);
    if (strlen(*name) > NAME_MAX)
        return error_input(
            err,
            "the folder name %.60s... is over the limit of %d bytes; change the routing values in a query",
            *name, NAME_MAX);
    if (g_strcmp0(text, DEFAULT_NAME) == 0)
        return error_input(err, "the routing value " DEFAULT_NAME
                                " would be read back as NULL; change it in a query");
    if (value[0] == '\0' && !goes_on_with(routed, *name))
        return error_input(err,
                           "a routing value is the empty string, and Spark and Hive cannot read the folder "
                           "%s; change the value in a query, or leave its rows out with --exclude",
                           *name);
    return PARTREAD_OK;
}

char *naming_respell(const routed_folder *routed, const char *path)
{
    const char *const word = g_str_has_prefix(path, routed->prefix) ? path + strlen(routed->prefix) : "";

    return g_ascii_strncasecmp(word, "null/", strlen("null/")) == 0
               ? g_strdup_printf("%s%%%02X%s", routed->prefix, (unsigned int)*word, word + 1)
               : g_strdup(path);
}
