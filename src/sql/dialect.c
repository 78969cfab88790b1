#include "sql/dialect.h"

#include "base/error.h"

#include <stdarg.h>
#include <string.h>

struct sql_dialect {
    uint32_t traits;
    char *name_quotes;
    GHashTable *words;
    GHashTable *templates;
};

static const struct {
    const char *name;
    dialect_trait trait;
} trait_names[] = {
    {"lower_case_names", TRAIT_LOWER_CASE_NAMES},
    {"nested_comments", TRAIT_NESTED_COMMENTS},
    {"dollar_quotes", TRAIT_DOLLAR_QUOTES},
    {"escape_strings", TRAIT_ESCAPE_STRINGS},
    {"return_ends_comment", TRAIT_RETURN_ENDS_COMMENT},
    {"hash_comments", TRAIT_HASH_COMMENTS},
    {"code_comments", TRAIT_CODE_COMMENTS},
    {"dash_comment_needs_space", TRAIT_DASH_COMMENT_NEEDS_SPACE},
    {"pipes_mean_or", TRAIT_PIPES_MEAN_OR},
    {"nulls_sort_last", TRAIT_NULLS_SORT_LAST},
    {"loose_groups", TRAIT_LOOSE_GROUPS},
    {"loose_types", TRAIT_LOOSE_TYPES},
    {"aliases_in_expressions", TRAIT_ALIASES_IN_EXPRESSIONS},
    {"always_recursive", TRAIT_ALWAYS_RECURSIVE},
    {"renames_duplicates", TRAIT_RENAMES_DUPLICATES},
    {"sorts_by_prefix", TRAIT_SORTS_BY_PREFIX},
    {"field_calls", TRAIT_FIELD_CALLS},
};

static const char *const kind_names[] = {
    [PARTREAD_KIND_OTHER] = "other",
    [PARTREAD_KIND_INTEGER] = "integer",
    [PARTREAD_KIND_DECIMAL] = "decimal",
    [PARTREAD_KIND_FLOAT] = "float",
    [PARTREAD_KIND_TEXT] = "text",
    [PARTREAD_KIND_BINARY] = "binary",
    [PARTREAD_KIND_DATE] = "date",
    [PARTREAD_KIND_TIME] = "time",
    [PARTREAD_KIND_TIMESTAMP] = "timestamp",
    [PARTREAD_KIND_UUID] = "uuid",
    [PARTREAD_KIND_ORDINAL] = "ordinal",
    [PARTREAD_KIND_ORDERED] = "ordered",
    [PARTREAD_KIND_ANY] = "any",
};

static const char *const required_templates[] = {"wrap", "is_null", "modulus",
                                                 "hash", "random",  "first_rows"};

static GHashTable *read_group(GKeyFile *file, const char *group)
{
    GHashTable *entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(GStrv) keys = g_key_file_get_keys(file, group, NULL, NULL);

    for (size_t i = 0; keys != NULL && keys[i] != NULL; i++)
        g_hash_table_insert(entries, g_strdup(keys[i]), g_key_file_get_string(file, group, keys[i], NULL));
    return entries;
}

partread_status dialect_from_file(GKeyFile *file, const char *path, uint32_t session_syntax,
                                  sql_dialect **out, partread_error *err)
{
    g_autoptr(sql_dialect) dialect = g_new0(sql_dialect, 1);
    g_autofree char *traits = g_key_file_get_string(file, "dialect", "traits", NULL);
    dialect->name_quotes = g_key_file_get_string(file, "dialect", "name_quotes", NULL);
    dialect->words = read_group(file, "words");
    dialect->templates = read_group(file, "sql");
    dialect->traits = session_syntax;
    for (size_t i = 0; traits != NULL && i < G_N_ELEMENTS(trait_names); i++)
        if (words_contain(traits, trait_names[i].name, strlen(trait_names[i].name)))
            dialect->traits |= trait_names[i].trait;

    if (dialect->name_quotes == NULL || dialect->name_quotes[0] == '\0')
        return error_input(err, "%s lacks name_quotes", path);
    *out = g_steal_pointer(&dialect);
    return PARTREAD_OK;
}

partread_status dialect_load(const char *folder, const char *name, uint32_t session_syntax, sql_dialect **out,
                             partread_error *err)
{
    g_autofree char *path = g_build_filename(folder, name, "dialect.ini", NULL);
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) failure = NULL;

    if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, &failure))
        return error_input(err, "cannot read %s: %s; install partread again", path, failure->message);
    if (g_key_file_get_integer(file, "dialect", "version", NULL) != 1)
        return error_input(err, "%s is not a version 1 dialect", path);

    for (size_t i = 0; i < G_N_ELEMENTS(required_templates); i++)
        if (!g_key_file_has_key(file, "sql", required_templates[i], NULL))
            return error_input(err, "%s lacks %s under [sql]", path, required_templates[i]);
    return dialect_from_file(file, path, session_syntax, out, err);
}

partread_status dialect_of_server(const partread_server *server, sql_dialect **out, partread_error *err)
{
    const char *const folders[] = {server->dialect_folder, PARTREAD_TEMPLATE_DIR};

    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path =
            folders[i] != NULL ? g_build_filename(folders[i], server->dialect, "dialect.ini", NULL) : NULL;
        if (path != NULL && g_file_test(path, G_FILE_TEST_EXISTS))
            return dialect_load(folders[i], server->dialect, server->syntax, out, err);
    }
    return error_input(err, "there is no %s/dialect.ini beside the driver or in %s; install the driver again",
                       server->dialect, PARTREAD_TEMPLATE_DIR);
}

void dialect_free(sql_dialect *dialect)
{
    if (dialect == NULL)
        return;
    g_free(dialect->name_quotes);
    g_hash_table_unref(dialect->words);
    g_hash_table_unref(dialect->templates);
    g_free(dialect);
}

bool dialect_has(const sql_dialect *dialect, dialect_trait trait)
{
    return (dialect->traits & trait) != 0;
}

char dialect_name_closer(const sql_dialect *dialect, char opener)
{
    if (opener == '\0' || strchr(dialect->name_quotes, opener) == NULL)
        return '\0';
    if (opener == '[')
        return ']';
    return opener;
}

char *dialect_quote_name(const sql_dialect *dialect, const char *name)
{
    const char closer = dialect_name_closer(dialect, dialect->name_quotes[0]);
    GString *quoted = g_string_new_len(dialect->name_quotes, 1);

    for (const char *c = name; *c != '\0'; c++) {
        if (*c == closer)
            g_string_append_c(quoted, closer);
        g_string_append_c(quoted, *c);
    }
    g_string_append_c(quoted, closer);
    return g_string_free(quoted, FALSE);
}

bool dialect_same_name(const sql_dialect *dialect, const char *a, const char *b)
{
    if (a == NULL || b == NULL)
        return false;
    return dialect_has(dialect, TRAIT_LOWER_CASE_NAMES) ? strcmp(a, b) == 0 : g_ascii_strcasecmp(a, b) == 0;
}

const char *dialect_words(const sql_dialect *dialect, const char *list)
{
    const char *words = g_hash_table_lookup(dialect->words, list);
    return words != NULL ? words : "";
}

bool words_contain(const char *words, const char *word, size_t length)
{
    while (*words != '\0') {
        const size_t size = strcspn(words, " ");
        if (size == length && g_ascii_strncasecmp(words, word, length) == 0)
            return true;
        words += size + (words[size] == ' ');
    }
    return false;
}

bool dialect_lists_kind(const sql_dialect *dialect, const char *list, partread_kind kind)
{
    return words_contain(dialect_words(dialect, list), kind_names[kind], strlen(kind_names[kind]));
}

const char *dialect_template(const sql_dialect *dialect, const char *name)
{
    return g_hash_table_lookup(dialect->templates, name);
}

const char *dialect_template_for(const sql_dialect *dialect, const char *name, partread_kind kind)
{
    g_autofree char *specific = g_strconcat(name, ".", kind_names[kind], NULL);
    const char *template = dialect_template(dialect, specific);
    return template != NULL ? template : dialect_template(dialect, name);
}

char *dialect_wrap(const sql_dialect *dialect, const char *query, size_t count, const char *outputs)
{
    g_autoptr(GString) columns = g_string_new(NULL);

    for (size_t i = 0; i < count; i++)
        g_string_append_printf(columns, "%sc%zu", i > 0 ? ", " : "", i + 1);
    return template_fill(dialect_template(dialect, "wrap"), "query", query, "columns", columns->str,
                         "outputs", outputs, NULL);
}

char *template_expand(const char *template, GHashTable *fields)
{
    GString *filled = g_string_new(NULL);

    for (const char *c = template; *c != '\0'; c++) {
        const size_t length = *c == '{' ? strcspn(c + 1, "}") : 0;
        g_autofree char *field = length > 0 && c[length + 1] == '}' ? g_strndup(c + 1, length) : NULL;
        const char *value = field != NULL ? g_hash_table_lookup(fields, field) : NULL;
        if (value == NULL) {
            g_string_append_c(filled, *c);
            continue;
        }
        g_string_append(filled, value);
        c += length + 1;
    }
    return g_string_free(filled, FALSE);
}

char *template_fill(const char *template, ...)
{
    g_autoptr(GHashTable) fields = g_hash_table_new(g_str_hash, g_str_equal);
    va_list arguments;

    va_start(arguments, template);
    for (char *field, *value;
         (field = va_arg(arguments, char *)) != NULL && (value = va_arg(arguments, char *)) != NULL;)
        g_hash_table_insert(fields, field, value);
    va_end(arguments);
    return template_expand(template, fields);
}
