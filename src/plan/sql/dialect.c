#include "plan/sql/dialect.h"

#include "base/installed.h"
#include "plan/sql/dialect_file.h"

#include <stdarg.h>
#include <string.h>

struct sql_dialect {
    gatomicrefcount owners;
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
    {"upper_case_names", TRAIT_UPPER_CASE_NAMES},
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
    {"bare_table_aliases", TRAIT_BARE_TABLE_ALIASES},
    {"partitions_first", TRAIT_PARTITIONS_FIRST},
    {"raw_strings", TRAIT_RAW_STRINGS},
    {"at_variables", TRAIT_AT_VARIABLES},
    {"strict_literals", TRAIT_STRICT_LITERALS},
    {"gains_from_scans", TRAIT_GAINS_FROM_SCANS},
    {"mixed_engines", TRAIT_MIXED_ENGINES},
    {"outer_with", TRAIT_OUTER_WITH},
    {"no_fence", TRAIT_NO_FENCE},
    {"unknown_quoting", TRAIT_UNKNOWN_QUOTING},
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

static const char *const required_templates[] = {"wrap", "is_null", "modulus", "first_rows"};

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
    g_atomic_ref_count_init(&dialect->owners);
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

static partread_status load(const char *folder, const char *overrides, const char *name,
                            uint32_t session_syntax, sql_dialect **out, partread_error *err)
{
    g_autofree char *path = g_build_filename(name, "dialect.ini", NULL);
    g_autoptr(GKeyFile) file = NULL;

    TRY(dialect_file_load(folder, overrides, name, &file, err));
    for (size_t i = 0; i < G_N_ELEMENTS(required_templates); i++) {
        g_autofree char *template = g_key_file_get_string(file, "sql", required_templates[i], NULL);
        if (template == NULL || template[0] == '\0')
            return error_input(err, "%s lacks %s under [sql]", path, required_templates[i]);
    }
    return dialect_from_file(file, path, session_syntax, out, err);
}

partread_status dialect_of_server(const server_info *server, sql_dialect **out, partread_error *err)
{
    if (server->loaded != NULL) {
        g_atomic_ref_count_inc(&server->loaded->owners);
        *out = server->loaded;
        return PARTREAD_OK;
    }
    if (!dialect_file_exists(server->dialect_folder, server->told.dialect) &&
        !dialect_file_exists(INSTALLED_TEMPLATES, server->told.dialect) &&
        !dialect_file_exists(server->templates, server->told.dialect))
        return error_input(err,
                           "there is no %s/dialect.ini beside the driver or in %s; install the driver again",
                           server->told.dialect, INSTALLED_TEMPLATES);
    TRY(load(server->dialect_folder, server->templates, server->told.dialect, server->told.syntax, out, err));
    if (server->told.name_quote != '\0') {
        g_autofree char *others = (*out)->name_quotes;
        (*out)->name_quotes = g_strdup_printf("%c%s", server->told.name_quote, others);
    }
    return PARTREAD_OK;
}

void dialect_free(sql_dialect *dialect)
{
    if (dialect == NULL || !g_atomic_ref_count_dec(&dialect->owners))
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

bool dialect_minds_case(const sql_dialect *dialect)
{
    return dialect_has(dialect, TRAIT_LOWER_CASE_NAMES | TRAIT_UPPER_CASE_NAMES);
}

bool dialect_same_name(const sql_dialect *dialect, const char *a, const char *b)
{
    if (a == NULL || b == NULL)
        return false;
    return dialect_minds_case(dialect) ? strcmp(a, b) == 0 : g_ascii_strcasecmp(a, b) == 0;
}

char dialect_fold(const sql_dialect *dialect, char c)
{
    if (dialect_has(dialect, TRAIT_UPPER_CASE_NAMES))
        return g_ascii_toupper(c);
    return (char)(dialect_has(dialect, TRAIT_LOWER_CASE_NAMES) ? g_ascii_tolower(c) : c);
}

const char *dialect_before_alias(const sql_dialect *dialect)
{
    return dialect_has(dialect, TRAIT_BARE_TABLE_ALIASES) ? " " : " AS ";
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

bool dialect_lists(const sql_dialect *dialect, const char *list, const char *word)
{
    return words_contain(dialect_words(dialect, list), word, strlen(word));
}

bool dialect_lists_kind(const sql_dialect *dialect, const char *list, partread_kind kind)
{
    return dialect_lists(dialect, list, kind_names[kind]);
}

const char *dialect_template(const sql_dialect *dialect, const char *name)
{
    const char *template = g_hash_table_lookup(dialect->templates, name);
    return template != NULL && template[0] != '\0' ? template : NULL;
}

const char *dialect_template_for(const sql_dialect *dialect, const char *name, partread_kind kind)
{
    g_autofree char *specific = g_strconcat(name, ".", kind_names[kind], NULL);
    return dialect_template(dialect, g_hash_table_contains(dialect->templates, specific) ? specific : name);
}

double dialect_number(const sql_dialect *dialect, const char *name)
{
    const char *text = dialect_template(dialect, name);
    return text != NULL ? g_ascii_strtod(text, NULL) : 0;
}

char *dialect_wrap(const sql_dialect *dialect, const char *query, const partread_column *columns,
                   size_t count, const char *outputs)
{
    g_autoptr(GString) numbered = g_string_new(NULL);
    g_autoptr(GString) renames = g_string_new(NULL);

    for (size_t i = 0; i < count; i++) {
        g_autofree char *name =
            columns != NULL ? dialect_quote_name(dialect, columns[i].name) : g_strdup_printf("c%zu", i + 1);
        g_string_append_printf(numbered, "%sc%zu", i > 0 ? ", " : "", i + 1);
        g_string_append_printf(renames, "%sr.%s AS c%zu", i > 0 ? ", " : "", name, i + 1);
    }
    return template_fill(dialect_template(dialect, "wrap"), "query", query, "columns", numbered->str,
                         "renames", renames->str, "outputs", outputs, NULL);
}

bool dialect_can_wrap(const sql_dialect *dialect, const partread_column *columns, size_t count)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const bool picks_by_name = strstr(dialect_template(dialect, "wrap"), "{renames}") != NULL;

    for (size_t i = 0; picks_by_name && i < count; i++)
        if (columns[i].name[0] == '\0' || !g_hash_table_add(seen, g_ascii_strdown(columns[i].name, -1)))
            return false;
    return true;
}

char *dialect_remainder(const sql_dialect *dialect, const char *value, const char *divisor)
{
    const char *template = dialect_template(dialect, "remainder");

    return template_fill(template != NULL ? template : "{key} % {count}", "key", value, "count", divisor,
                         NULL);
}

char *dialect_is_not_true(const sql_dialect *dialect, const char *condition)
{
    const char *template = dialect_template(dialect, "is_not_true");

    return template_fill(template != NULL ? template : "{condition} IS NOT TRUE", "condition", condition,
                         NULL);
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
