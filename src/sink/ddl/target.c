#include "sink/ddl/target.h"

#include "base/installed.h"
#include "base/whole_number.h"
#include "plan/sql/dialect_file.h"

#include <inttypes.h>
#include <string.h>

#define FILE_NAME "ddl.ini"

static const char *const known_groups[] = {"dialect", "types", "sql", "load", "definition", "carry", NULL};
static const char *const required[][2] = {
    {"sql", "table"}, {"sql", "column"}, {"sql", "column.not_null"}, {"sql", "string"}, {"types", "text"}};

bool target_exists(const char *name)
{
    g_autofree char *path = g_build_filename(INSTALLED_TEMPLATES, name, FILE_NAME, NULL);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static partread_status refuse_dialect(partread_error *err)
{
    g_autoptr(GDir) folder = g_dir_open(INSTALLED_TEMPLATES, 0, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    GList *names = NULL;

    for (const char *name; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        if (target_exists(name))
            names = g_list_insert_sorted(names, g_strdup(name), (GCompareFunc)strcmp);
    }
    for (const GList *name = names; name != NULL; name = name->next)
        g_string_append_printf(text, "%s%s", name != names ? ", " : "", (const char *)name->data);
    g_list_free_full(names, g_free);
    return error_input(err, "--target-dialect is not a known dialect; give one of %s", text->str);
}

/* Then it may be there for the source alone. */
static bool has_source_dialect(const char *overrides)
{
    g_autoptr(GDir) folder = g_dir_open(overrides, 0, NULL);

    for (const char *name; folder != NULL && (name = g_dir_read_name(folder)) != NULL;)
        if (dialect_file_exists(overrides, name))
            return true;
    return false;
}

static void keep_entries(GKeyFile *file, GHashTable *entries)
{
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);

    for (size_t g = 0; groups[g] != NULL; g++) {
        g_auto(GStrv) keys = g_key_file_get_keys(file, groups[g], NULL, NULL);
        for (size_t k = 0; keys[k] != NULL; k++)
            g_hash_table_insert(entries, g_strjoin(".", groups[g], keys[k], NULL),
                                g_key_file_get_string(file, groups[g], keys[k], NULL));
    }
}

partread_status target_load(const char *name, const char *overrides, ddl_target *out, partread_error *err)
{
    g_autoptr(GKeyFile) merged = g_key_file_new();
    g_autofree char *installed = g_build_filename(INSTALLED_TEMPLATES, name, FILE_NAME, NULL);
    g_autofree char *own = overrides != NULL ? g_build_filename(overrides, name, FILE_NAME, NULL) : NULL;
    const bool is_installed = target_exists(name);

    if (own != NULL && is_installed && !g_file_test(own, G_FILE_TEST_EXISTS) && has_source_dialect(overrides))
        g_clear_pointer(&own, g_free);
    *out =
        (ddl_target){.name = name, .entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    if (name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "_-")] != '\0' || (!is_installed && own == NULL))
        return refuse_dialect(err);
    if (is_installed)
        TRY(template_file_merge(merged, installed, known_groups, err));
    if (own != NULL)
        TRY(template_file_merge(merged, own, known_groups, err));
    keep_entries(merged, out->entries);

    const char *path = own != NULL ? own : installed;
    for (size_t i = 0; i < G_N_ELEMENTS(required); i++) {
        if (target_entry(out, required[i][0], required[i][1], NULL) == NULL)
            return error_input(err, "%s lacks %s under [%s]", path, required[i][1], required[i][0]);
    }
    return dialect_from_file(merged, path, 0, &out->dialect, err);
}

partread_status target_serve_reader(ddl_target *target, const char *reader, partread_error *err)
{
    g_autofree char *mark = g_strconcat(".for_", reader, ".", NULL);
    g_autoptr(GList) names = g_hash_table_get_keys(target->entries);

    if (target_entry(target, "types", "describes_parquet", NULL) == NULL)
        return error_input(err, "--for-%s needs --target-dialect hive", reader);
    for (const GList *name = names; name != NULL; name = name->next) {
        g_auto(GStrv) parts = g_strsplit(name->data, mark, 2);
        if (parts[1] != NULL)
            g_hash_table_insert(target->entries, g_strjoinv(".", parts),
                                g_strdup(g_hash_table_lookup(target->entries, name->data)));
    }
    return PARTREAD_OK;
}

void target_clear(ddl_target *target)
{
    dialect_free(target->dialect);
    g_clear_pointer(&target->entries, g_hash_table_unref);
}

const char *target_entry(const ddl_target *target, const char *group, const char *key, const char *variant)
{
    g_autofree char *name = g_strjoin(".", group, key, variant, NULL);
    const char *entry = g_hash_table_lookup(target->entries, name);

    return entry != NULL && entry[0] != '\0' ? entry : NULL;
}

bool target_lists(const ddl_target *target, const char *group, const char *key, const char *word)
{
    const char *words = target_entry(target, group, key, NULL);

    return words != NULL && words_contain(words, word, strlen(word));
}

bool target_matches(const ddl_target *target, const char *group, const char *key, const char *variant,
                    const char *text)
{
    const char *pattern = target_entry(target, group, key, variant);

    return pattern != NULL && g_utf8_validate(text, -1, NULL) && g_regex_match_simple(pattern, text, 0, 0);
}

uint32_t target_limit(const ddl_target *target, const char *group, const char *key, const char *variant)
{
    const char *entry = target_entry(target, group, key, variant);
    uint32_t limit = 0;

    return entry != NULL && whole_number(entry, 0, UINT32_MAX, &limit) ? limit : UINT32_MAX;
}

char *target_fold_name(const ddl_target *target, const char *name)
{
    const bool is_plain =
        g_ascii_isalpha(name[0]) && name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")] == '\0';

    return is_plain && g_strcmp0(target_entry(target, "dialect", "plain_names", NULL), "upper") == 0
               ? g_ascii_strup(name, -1)
               : g_strdup(name);
}

char *target_column_name(const ddl_target *target, const char *name)
{
    char *spelled = name_spell(target->names, name);
    size_t size = strlen(spelled);

    if (g_strcmp0(target_entry(target, "dialect", "cuts_names", NULL), "true") == 0)
        size = MIN(size, target_limit(target, "dialect", "name_bytes", NULL));
    while (size > 0 && (spelled[size] & 0xC0) == 0x80)
        size--;
    spelled[size] = '\0';
    return spelled;
}

char *target_quote_name(const ddl_target *target, const char *name)
{
    g_autofree char *folded = target_fold_name(target, name);

    return dialect_quote_name(target->dialect, folded);
}

char *target_quote_string(const ddl_target *target, const char *text)
{
    const char *special =
        strchr(text, '\\') != NULL ? target_entry(target, "sql", "string", "backslash") : NULL;
    g_autoptr(GString) doubled = g_string_new(NULL);
    g_autoptr(GString) escaped = g_string_new(NULL);
    g_autoptr(GString) hex = g_string_new(NULL);

    for (const char *c = text; *c != '\0'; c++) {
        g_string_append_c(g_string_append(doubled, *c == '\'' ? "'" : ""), *c);
        /* Hive would replace ${...}. */
        const bool is_special = *c == '\'' || *c == '\\' || (*c == '{' && c > text && c[-1] == '$');
        g_string_append_c(g_string_append(escaped, is_special ? "\\" : ""), *c);
        g_string_append_printf(hex, "%02x", (unsigned int)(uint8_t)*c);
    }
    return template_fill(special != NULL ? special : target_entry(target, "sql", "string", NULL), "doubled",
                         doubled->str, "escaped", escaped->str, "hex", hex->str, NULL);
}

GHashTable *target_names_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

/* A line break could end the statement in a client that reads a script by lines. Those of the
 * databases that copy loads mind the quotes, and a spreadsheet's headings often have one. */
static bool is_allowed(const ddl_target *target, const char *what, const char *name)
{
    const char *pattern = target_entry(target, "dialect", "refused", what);
    const bool takes_lines =
        strcmp(what, "column") == 0 && target_entry(target, "load", "tables", NULL) != NULL;

    return name[0] != '\0' && g_utf8_validate(name, -1, NULL) &&
           !g_regex_match_simple(takes_lines ? "(?![\\t\\r\\n])\\p{Cc}" : "\\p{Cc}", name, 0, 0) &&
           (pattern == NULL || !g_regex_match_simple(pattern, name, 0, 0));
}

static char *name_key(const ddl_target *target, const char *name)
{
    return dialect_has(target->dialect, TRAIT_LOWER_CASE_NAMES) || !g_utf8_validate(name, -1, NULL)
               ? g_strdup(name)
               : g_utf8_casefold(name, -1);
}

void target_note_name(const ddl_target *target, GHashTable *claimed, const char *name)
{
    g_hash_table_insert(claimed, name_key(target, name), g_strdup(name));
}

partread_status target_claim_name(const ddl_target *target, GHashTable *claimed, const char *what,
                                  const char *name, partread_error *err)
{
    const uint32_t bytes = target_limit(target, "dialect", "name_bytes", NULL);
    const uint32_t characters = target_limit(target, "dialect", "name_characters", NULL);

    if (!is_allowed(target, what, name)) {
        g_autofree char *shown = g_strescape(name, NULL);
        return error_input(err, "%s allows no %s named '%s'", target->name, what, shown);
    }
    if (strlen(name) > bytes || g_utf8_strlen(name, -1) > characters)
        return error_input(err, "the %s name '%s' is over %s's limit of %" PRIu32 " %s", what, name,
                           target->name, MIN(bytes, characters), bytes < characters ? "bytes" : "characters");

    g_autofree char *key = name_key(target, name);
    const char *earlier = g_hash_table_lookup(claimed, key);
    if (earlier != NULL)
        return error_input(err, "the %s names '%s' and '%s' would collide", what, earlier, name);
    g_hash_table_insert(claimed, g_steal_pointer(&key), g_strdup(name));
    return PARTREAD_OK;
}
