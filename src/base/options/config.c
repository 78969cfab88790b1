/* config.c - not GKeyFile, which knows no line numbers, drops a repeated key and unescapes SQL. No message
 * repeats a value, since one may hold a password. */
#include "base/options/config.h"

#include "base/error.h"
#include "base/options/parse.h"

#include <string.h>

typedef struct {
    config_file *file;
    guint section; /* that is being read */
    GHashTable *tables;
    uint32_t line;
} config_reader;

static bool is_among(const char *word, const char *const *words)
{
    g_autofree char *lower = g_ascii_strdown(word, -1);

    return g_strv_contains(words, lower);
}

const char *config_value(const config_section *section, const char *name)
{
    for (guint n = 0; n < section->entries->len; n++) {
        if (strcmp(ENTRY_AT(section, n)->which->name, name) == 0)
            return ENTRY_AT(section, n)->value;
    }
    return NULL;
}

static void add_section(config_reader *reader, const char *table)
{
    const config_section section = {table, reader->line, g_array_new(FALSE, FALSE, sizeof(config_entry))};

    reader->section = reader->file->sections->len;
    g_array_append_val(reader->file->sections, section);
}

static partread_status read_heading(config_reader *reader, char *line, partread_error *err)
{
    char *end = strrchr(line, ']');

    if (end == NULL || strchr("#;", end[1 + strspn(end + 1, " \t")]) == NULL)
        return error_input(err, "a section's name must stand alone in brackets, as in [table orders]");
    *end = '\0';
    char *name = g_strstrip(line + 1);
    if (g_ascii_strcasecmp(name, "partread") == 0) {
        reader->section = 0;
        return PARTREAD_OK;
    }
    if (g_ascii_strncasecmp(name, "table", strlen("table")) != 0 || !g_ascii_isspace(name[strlen("table")]))
        return error_input(err, "unknown section %s; write [partread] or [table NAME]", parse_shown(name));
    name = g_strchug(name + strlen("table"));
    if (!g_hash_table_add(reader->tables, name))
        return error_input(err, "the table %s has a section already; join the two", parse_shown(name));
    add_section(reader, name);
    return PARTREAD_OK;
}

static partread_status find_key(const config_section *section, char *key, const option **out,
                                partread_error *err)
{
    g_autofree char *name = g_strdelimit(g_ascii_strdown(key + strspn(key, "-"), -1), "_", '-');
    const option *which = *out = option_find(name);

    if (which == NULL || (which->help == NULL && which->kind != AS_URL) ||
        is_among(name, (const char *const[]){"config", "help", "version", NULL}))
        return error_input(err,
                           "unknown key %s; write KEY = VALUE, where KEY is source, target or a long flag",
                           parse_shown(key));
    if (section->table != NULL && (which->traits & OPTION_OWN) == 0)
        return error_input(err, "%s is the same for all tables; move it into [partread]", name);
    if (which->kind != AS_LIST && which->kind != AS_TABLE && which->kind != AS_PARAM &&
        config_value(section, name) != NULL)
        return error_input(err, "%s is given twice in one section; give it once", name);
    return PARTREAD_OK;
}

static bool takes_sql(const option *which)
{
    return which->value != NULL && is_among(which->value, (const char *const[]){"sql", "cond", "step", NULL});
}

/* Double quotes are part of a name, and of a line of CSV. Round a condition, MySQL would read them as false.
 */
static partread_status drop_quotes(const option *which, char *value, partread_error *err)
{
    const size_t size = strlen(value);

    if (size < 2 || strchr("\"'", value[0]) == NULL || strchr(value + 1, value[0]) != value + size - 1)
        return PARTREAD_OK;
    if (takes_sql(which))
        return error_input(
            err, "the value of %s is all in quotes; write the SQL without them, or in brackets", which->name);
    if (value[0] == '\'' || (which->kind != AS_SQL && which->kind != AS_TABLE && which->kind != AS_VALUES)) {
        memmove(value, value + 1, size - 2);
        value[size - 2] = '\0';
    }
    return PARTREAD_OK;
}

/* Where it could be part of the value, it is neither kept nor dropped without a word. */
static partread_status drop_comment(const option *which, char *value, partread_error *err)
{
    char *mark = value;

    while ((mark = strpbrk(mark, "#;")) != NULL && (mark == value || !g_ascii_isspace(mark[-1])))
        mark++;
    if (mark == NULL || takes_sql(which))
        return PARTREAD_OK;
    if (which->value != NULL ? which->kind < AS_WORD || which->kind > AS_QUOTE : which->kind == AS_URL)
        return error_input(err, "the value of %s seems to end in a comment; put that on a line of its own",
                           which->name);
    *mark = '\0';
    g_strchomp(value);
    return PARTREAD_OK;
}

static partread_status read_entry(const config_reader *reader, char *line, partread_error *err)
{
    const config_section *section = SECTION_AT(reader->file, reader->section);
    char *value = strchr(line, '=');
    config_entry entry = {.value = "true", .line = reader->line};

    if (value != NULL)
        *value++ = '\0';
    TRY(find_key(section, g_strchomp(line), &entry.which, err));
    const bool is_switch = entry.which->value == NULL && entry.which->kind != AS_URL;
    if (value == NULL && !is_switch)
        return error_input(err, "%s needs a value; write %s = VALUE", entry.which->name, entry.which->name);
    if (value != NULL) {
        TRY(drop_comment(entry.which, g_strchug(value), err));
        TRY(drop_quotes(entry.which, value, err));
        entry.value = !is_switch                                                                ? value
                      : is_among(value, (const char *const[]){"true", "yes", "on", "1", NULL})  ? "true"
                      : is_among(value, (const char *const[]){"false", "no", "off", "0", NULL}) ? "false"
                                                                                                : NULL;
    }
    if (entry.value == NULL)
        return error_input(err, "%s is a switch; write true or false", entry.which->name);
    g_array_append_val(section->entries, entry);
    return PARTREAD_OK;
}

static bool is_used(const option *key, command which, bool has_target)
{
    if ((key->traits & OPTION_TARGET) != 0 && has_target && which == COMMAND_READ)
        return false;
    return (key->commands & COMMAND_BIT(which)) != 0 ||
           (which == COMMAND_FOLLOW && (key->traits & OPTION_NARROWS) != 0);
}

/* The target itself may be given on the command line. */
static bool is_for_target(const config_file *file)
{
    for (guint n = 0; n < file->sections->len; n++) {
        const char *mode = config_value(SECTION_AT(file, n), "mode");
        if (mode != NULL && is_among(mode, (const char *const[]){"upsert", "mirror", NULL}))
            return true;
    }
    return config_value(SECTION_AT(file, 0), "target") != NULL;
}

static void keep_used(const config_file *file, command which)
{
    const bool has_target = is_for_target(file);

    for (guint s = 0; s < file->sections->len; s++) {
        const config_section *section = SECTION_AT(file, s);
        guint kept = 0;
        for (guint n = 0; n < section->entries->len; n++) {
            config_entry *entry = ENTRY_AT(section, n);
            /* What copy has loaded is what verify compares with. */
            if (which == COMMAND_VERIFY && entry->which == option_find("into") &&
                config_value(section, "target-table") == NULL)
                entry->which = option_find("target-table");
        }
        for (guint n = 0; n < section->entries->len; n++) {
            if (is_used(ENTRY_AT(section, n)->which, which, has_target))
                *ENTRY_AT(section, kept++) = *ENTRY_AT(section, n);
        }
        g_array_set_size(section->entries, kept);
    }
}

partread_status config_parse(const char *path, const char *text, command which, config_file *out,
                             partread_error *err)
{
    g_autoptr(GHashTable) tables = g_hash_table_new(g_str_hash, g_str_equal);
    config_reader reader = {.file = out, .tables = tables};

    *out = (config_file){g_strdup(text), g_array_new(FALSE, FALSE, sizeof(config_section))};
    add_section(&reader, NULL);
    for (char *line = out->text, *next; *line != '\0'; line = next) {
        char *end = line + strcspn(line, "\r\n");
        next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        reader.line++;
        if (strchr("#;", *g_strstrip(line)) != NULL)
            continue;
        if ((*line == '[' ? read_heading(&reader, line, err) : read_entry(&reader, line, err)) != PARTREAD_OK)
            return error_prefix(err, "%s, line %u", path, reader.line);
    }
    keep_used(out, which);
    return PARTREAD_OK;
}

void config_clear(config_file *file)
{
    for (guint n = 0; file->sections != NULL && n < file->sections->len; n++)
        g_array_unref(SECTION_AT(file, n)->entries);
    g_clear_pointer(&file->sections, g_array_unref);
    g_clear_pointer(&file->text, g_free);
}
