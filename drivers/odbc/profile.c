/* profile.c - pick a server's dialect, and look up its entries. */
#include "base/installed.h"
#include "odbc.h"
#include "plan/sql/dialect_file.h"

#define GENERIC "generic"

static const char *option(const partread_conn *conn, const char *name)
{
    return conn->base.settings->option(conn->base.settings, name);
}

bool profile_matches(const char *patterns, const char *name)
{
    g_autofree char *lower_patterns = g_ascii_strdown(patterns, -1);
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autofree char *valid = g_utf8_make_valid(lower, -1);
    g_auto(GStrv) each = g_strsplit(lower_patterns, "|", -1);

    for (char **pattern = each; *pattern != NULL; pattern++)
        if (g_pattern_match_simple(g_strstrip(*pattern), valid))
            return true;
    return false;
}

/* A later entry wins, so that a user's come before the installed ones. */
char *profile_match(GKeyFile *entries, const char *group, const char *name)
{
    gsize count = 0;
    g_auto(GStrv) keys = g_key_file_get_keys(entries, group, &count, NULL);

    while (count-- > 0)
        if (profile_matches(keys[count], name))
            return g_key_file_get_string(entries, group, keys[count], NULL);
    return NULL;
}

partread_status profile_options(partread_conn *conn, const char *driver, const char **out,
                                partread_error *err)
{
    g_autoptr(GKeyFile) generic = NULL;

    TRY(dialect_file_load(NULL, option(conn, "templates"), GENERIC, &generic, err));
    g_autofree char *always = profile_match(generic, "odbc.drivers", driver);
    g_autofree char *reading =
        conn->base.settings->is_target ? NULL : profile_match(generic, "odbc.sources", driver);
    char *quirks = profile_match(generic, "odbc.quirks", driver);
    conn->quirks = quirks != NULL ? base_keep(&conn->base, quirks) : "";
    *out = base_keep(&conn->base, g_strjoin(";", always != NULL ? always : "", reading, NULL));
    return PARTREAD_OK;
}

/* Among several that match, the first by name. */
static partread_status find_in(const char *folder, const char *server, char **found, partread_error *err)
{
    g_autoptr(GDir) names = folder != NULL ? g_dir_open(folder, 0, NULL) : NULL;

    for (const char *name; names != NULL && (name = g_dir_read_name(names)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, "dialect.ini", NULL);
        g_autoptr(GKeyFile) file = g_key_file_new();
        if (!dialect_file_exists(folder, name) || (*found != NULL && strcmp(*found, name) < 0))
            continue;
        TRY(template_file_merge(file, path, NULL, err));
        g_autofree char *patterns = g_key_file_get_string(file, "dialect", "servers", NULL);
        if (patterns != NULL && profile_matches(patterns, server)) {
            g_free(*found);
            *found = g_strdup(name);
        }
    }
    return PARTREAD_OK;
}

/* A dialect that leaves its names to the driver gets their quotes and their case from there. */
static void ask_about_names(partread_conn *conn)
{
    const odbc_link *link = conn->link;

    if (!profile_flag(conn, "names_from_driver"))
        return;
    if (link->name_quote != '\0' && strchr("\"`[", link->name_quote) != NULL)
        conn->server.name_quote = link->name_quote;
    conn->server.syntax = link->name_case == SQL_IC_LOWER   ? PARTREAD_SYNTAX_LOWER_CASE_NAMES
                          : link->name_case == SQL_IC_UPPER ? PARTREAD_SYNTAX_UPPER_CASE_NAMES
                                                            : 0;
}

static bool has_quirk(const partread_conn *conn, const char *quirk)
{
    return words_contain(conn->quirks, quirk, strlen(quirk));
}

static void heed_quirks(partread_conn *conn)
{
    odbc_link *link = conn->link;

    conn->can_cancel = !has_quirk(conn, "never_cancel");
    conn->server.capabilities |= has_quirk(conn, "buffers") ? PARTREAD_SERVER_BUFFERS_RESULTS : 0;
    link->is_wide = !has_quirk(conn, "narrow");
    link->gives_utf32 = has_quirk(conn, "utf32");
    link->has_vague_types = has_quirk(conn, "vague_types");
    if (has_quirk(conn, "latin1")) {
        const char *chosen = g_hash_table_lookup(conn->login.values, "charset");
        link->charset = chosen == NULL                 ? "ISO-8859-1"
                        : strcmp(chosen, "UTF-8") != 0 ? g_intern_string(chosen)
                                                       : NULL;
    }
    link->lacks_arrays = has_quirk(conn, "no_arrays");
    link->hides_errors = has_quirk(conn, "hides_errors");
    link->uses_labels = has_quirk(conn, "labels");
    link->ignores_sizes = has_quirk(conn, "ignores_sizes");
    /* Some drivers that claim this lose their place in the result by it. */
    if (!has_quirk(conn, "positions"))
        link->get_data &= ~(SQLUINTEGER)SQL_GD_BLOCK;
    if (has_quirk(conn, "reads_once"))
        link->get_data = 0;
}

partread_status profile_load(partread_conn *conn, partread_error *err)
{
    g_autofree char *name = g_strdup(option(conn, "dialect"));
    odbc_link *link = conn->link;

    if (name == NULL)
        TRY(find_in(option(conn, "templates"), link->server_name, &name, err));
    if (name == NULL)
        TRY(find_in(INSTALLED_TEMPLATES, link->server_name, &name, err));
    conn->server.dialect = g_intern_string(name != NULL ? name : GENERIC);
    TRY(dialect_file_load(NULL, option(conn, "templates"), conn->server.dialect, &conn->entries, err));
    ask_about_names(conn);
    TRY(profile_load_dialect(conn, err));

    conn->tags_values = profile_entry(conn, "read", "json") != NULL;
    conn->server.capabilities = conn->tags_values ? PARTREAD_SERVER_TAGS_VALUES : 0;
    heed_quirks(conn);
    return PARTREAD_OK;
}

partread_status profile_load_dialect(partread_conn *conn, partread_error *err)
{
    const server_info server = {.told = conn->server, .templates = option(conn, "templates")};

    return dialect_of_server(&server, &conn->dialect, err);
}

const char *profile_entry(partread_conn *conn, const char *key, const char *variant)
{
    g_autofree char *name = g_strjoin(".", key, variant, NULL);
    g_autofree char *entry =
        conn->entries != NULL ? g_key_file_get_string(conn->entries, "odbc", name, NULL) : NULL;

    /* There are only so many, and so a connection's memory does not grow with its statements. */
    return entry != NULL && entry[0] != '\0' ? g_intern_string(entry) : NULL;
}

bool profile_lists(partread_conn *conn, const char *key, const char *word)
{
    const char *words = profile_entry(conn, key, NULL);

    return words != NULL && words_contain(words, word, strlen(word));
}

bool profile_flag(partread_conn *conn, const char *key)
{
    return profile_lists(conn, key, "true");
}

char *profile_fill(const char *template, const char *const *fields)
{
    g_autoptr(GHashTable) table = g_hash_table_new(g_str_hash, g_str_equal);

    for (; fields != NULL && fields[0] != NULL; fields += 2)
        g_hash_table_insert(table, (void *)fields[0], (void *)fields[1]);
    return template_expand(template, table);
}
