/* option_files.c - read my.cnf and its kin.
 *
 * Each client library would pass over the other's words for TLS, and would let a file weaken the URL. So
 * neither is asked to read them. */
#include "mysql_driver.h"

enum { MOST_NESTED_FILES = 10 };

typedef struct {
    GHashTable *options;
    const char *const *groups;
} option_reader;

static void read_file(const option_reader *into, const char *path, uint32_t depth);

static bool is_among(const char *const *groups, const char *name)
{
    const char *suffix = g_getenv("MYSQL_GROUP_SUFFIX");

    for (; *groups != NULL; groups++) {
        const size_t length = strlen(*groups);
        if (g_ascii_strncasecmp(name, *groups, length) == 0 &&
            (name[length] == '\0' || g_strcmp0(name + length, suffix) == 0))
            return true;
    }
    return false;
}

/* To MariaDB's library, a # inside a password is a part of it. */
static bool is_inside_password(G_GNUC_UNUSED const char *line, G_GNUC_UNUSED const char *at)
{
#ifdef MARIADB_PACKAGE_VERSION_ID
    return at > line && !g_ascii_isspace(at[-1]) &&
           g_regex_match_simple("^\\s*(loose[-_])?(password|ssl[-_]passphrase)\\s*=", line,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
#else
    return false;
#endif
}

static void cut_comment(char *line)
{
    char quote = '\0';

    for (char *c = line; *c != '\0'; c++) {
        if (quote != '\0' && *c == '\\' && c[1] != '\0') {
            c++;
        } else if (*c == quote) {
            quote = '\0';
        } else if (quote == '\0' && (*c == '\'' || *c == '"')) {
            quote = *c;
        } else if (quote == '\0' && *c == '#' && !is_inside_password(line, c)) {
            *c = '\0';
            return;
        }
    }
}

static char *unquoted(const char *value)
{
    static const char letters[] = "btnrs\\'\"", meanings[] = "\b\t\n\r \\'\"";
    const size_t length = strlen(value);
    const size_t quotes = length >= 2 && strchr("'\"", value[0]) != NULL && value[length - 1] == value[0];
    GString *text = g_string_new(NULL);

    for (size_t i = quotes; i < length - quotes; i++) {
        const char *letter =
            value[i] == '\\' && i + 1 < length - quotes ? strchr(letters, value[i + 1]) : NULL;
        g_string_append_c(text, *(letter != NULL ? &meanings[letter - letters] : &value[i]));
        i += letter != NULL;
    }
    return g_string_free(text, FALSE);
}

static const char *past(const char *name, const char *prefix)
{
    return g_str_has_prefix(name, prefix) ? name + strlen(prefix) : name;
}

/* The clients take a word such as these for the option that it starts. */
static const char *whole_name(const char *name)
{
    if (strlen(name) >= strlen("ssl-v") && g_str_has_prefix("ssl-verify-server-cert", name))
        return "ssl-verify-server-cert";
    return strcmp(name, "tls-verify-peer") == 0 ? "ssl-verify-server-cert" : name;
}

static void take_option(GHashTable *options, char *line)
{
    char *equals = strchr(line, '=');

    if (equals != NULL)
        *equals = '\0';
    g_autofree char *written = g_strdelimit(g_ascii_strdown(g_strchomp(line), -1), "_", '-');
    const char *name = past(written, "loose-"), *negated = past(past(name, "skip-"), "disable-");

    /* Alone, this one asks for a prompt. */
    if (equals == NULL && strcmp(name, "password") == 0)
        return;
    g_hash_table_insert(options, g_strdup(whole_name(past(negated, "enable-"))),
                        equals != NULL && negated == name ? unquoted(g_strstrip(equals + 1))
                                                          : g_strdup(negated == name ? "1" : "0"));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void read_folder(const option_reader *into, const char *path, uint32_t depth)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);

    for (const char *name; folder != NULL && (name = g_dir_read_name(folder)) != NULL;)
        if (g_str_has_suffix(name, ".cnf"))
            g_ptr_array_add(files, g_build_filename(path, name, NULL));
    g_ptr_array_sort(files, compare_names);
    for (guint i = 0; i < files->len; i++)
        read_file(into, files->pdata[i], depth);
}

static void read_file(const option_reader *into, const char *path, uint32_t depth)
{
    g_autofree char *text = NULL;
    bool is_own = false;

    if (depth > MOST_NESTED_FILES || !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(path, &text, NULL, NULL))
        return;
    g_auto(GStrv) lines = g_strsplit(past(text, "\xEF\xBB\xBF"), "\n", -1);
    for (char **each = lines; *each != NULL; each++) {
        cut_comment(*each);
        char *line = g_strstrip(*each);
        if (g_str_has_prefix(line, "!includedir")) {
            read_folder(into, g_strchug(line + strlen("!includedir")), depth + 1);
        } else if (g_str_has_prefix(line, "!include")) {
            read_file(into, g_strchug(line + strlen("!include")), depth + 1);
        } else if (line[0] == '[') {
            line[strcspn(line, "]")] = '\0';
            is_own = is_among(into->groups, g_strstrip(line + 1));
        } else if (is_own && line[0] != '\0' && line[0] != ';') {
            take_option(into->options, line);
        }
    }
}

static GHashTable *read_groups(const char *const *groups)
{
    const char *own = g_getenv("MARIADB_HOME") != NULL ? g_getenv("MARIADB_HOME") : g_getenv("MYSQL_HOME");
    const char *const places[][2] = {
        {"/etc", "my.cnf"}, {"/etc/mysql", "my.cnf"}, {own, "my.cnf"}, {g_getenv("HOME"), ".my.cnf"}};
    GHashTable *options = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        if (places[i][0] == NULL)
            continue;
        g_autofree char *path = g_build_filename(places[i][0], places[i][1], NULL);
        read_file(&(option_reader){options, groups}, path, 0);
    }
    return options;
}

GHashTable *my_read_option_files(void)
{
    return read_groups((const char *const[]){"client", "client-server", "client-mariadb", "partread", NULL});
}

static gboolean is_not_for_tls(void *name, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *context)
{
    return !g_str_has_prefix(name, "ssl") && !g_str_has_prefix(name, "tls");
}

GHashTable *my_read_tls_of_clients(void)
{
    GHashTable *options = read_groups((const char *const[]){"mysql", "mariadb-client", NULL});

    g_hash_table_foreach_remove(options, is_not_for_tls, NULL);
    return options;
}

bool my_option_is_on(GHashTable *options, const char *name)
{
    const char *value = g_hash_table_lookup(options, name);

    return value != NULL && !words_contain("0 off false no", value, strlen(value));
}
