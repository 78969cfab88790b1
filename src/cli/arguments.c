/* arguments.c - the command line's grammar.
 *
 * Not getopt_long: it takes abbreviations, which later flags would break, and its messages repeat the
 * argument, which may hold a password. */
#include "cli/arguments.h"
#include "base/options/option_file.h"

#include <string.h>

enum { LONGEST_WORD = 32 };

static G_GNUC_PRINTF(2, 3) void refuse(arguments *args, const char *format, ...)
{
    va_list values;

    va_start(values, format);
    if (args->mistake == NULL)
        args->mistake = g_strdup_vprintf(format, values);
    va_end(values);
}

/* Safe to repeat in a message. */
static bool is_word(const char *text)
{
    const size_t size = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_");

    return size > 0 && size <= LONGEST_WORD && text[size] == '\0';
}

/* Edits, a swap of neighbours among them. Both are words. */
static size_t distance(const char *a, const char *b)
{
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    const size_t a_size = strlen(a), b_size = strlen(b);

    for (size_t i = 0; i <= a_size; i++) {
        for (size_t j = 0; j <= b_size; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            const size_t changed = cost[i - 1][j - 1] + (g_ascii_tolower(a[i - 1]) != b[j - 1]);
            const size_t shifted = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            cost[i][j] = MIN(changed, shifted);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a_size][b_size];
}

/* NULL if no flag is near. */
static const char *nearest_flag(const char *word)
{
    const char *nearest = NULL;
    size_t least = strlen(word) > 4 ? 3 : 2;

    for (const option *f = first_flag(); f->name != NULL; f++) {
        const size_t edits =
            strlen(word) >= 3 && g_str_has_prefix(f->name, word) ? 1 : distance(word, f->name);
        if (edits < least) {
            least = edits;
            nearest = f->name;
        }
    }
    return nearest;
}

static const option *find_name(const char *name)
{
    const option *found = option_find(name);

    return found != NULL && found->help != NULL ? found : NULL;
}

static const option *find_letter(char letter)
{
    for (const option *f = first_flag(); f->name != NULL; f++) {
        if (f->letter == letter)
            return f;
    }
    return NULL;
}

static const char *helping_command(const arguments *args)
{
    return command_names[args->which != COMMAND_NONE ? args->which : COMMAND_READ];
}

/* Both set *value to what is attached to the flag, if anything is. */
static const option *read_long(arguments *args, const char *text, const char **value)
{
    const size_t size = strcspn(text, "=");
    g_autofree char *name = g_strndup(text, size);
    const option *found = find_name(name);

    *value = text[size] == '=' ? text + size + 1 : NULL;
    if (found != NULL)
        return found;
    const char *nearest = is_word(name) ? nearest_flag(name) : NULL;
    if (nearest != NULL)
        refuse(args, "unknown flag --%s; did you mean --%s?", name, nearest);
    else
        refuse(args, "unknown flag --%s; see partread %s --help", is_word(name) ? name : "...",
               helping_command(args));
    return NULL;
}

static const option *read_short(arguments *args, const char *text, const char **value)
{
    const option *found = find_letter(text[0]);

    *value = text[1] != '\0' ? text + 1 + (text[1] == '=') : NULL;
    if (found == NULL && find_name(text) != NULL)
        refuse(args, "unknown flag -%s; did you mean --%s?", text, text);
    else if (found == NULL)
        refuse(args, "unknown flag -%c; see partread %s --help", g_ascii_isalnum(*text) ? *text : '?',
               helping_command(args));
    return found;
}

/* A flag in a value's place means that the value was left out, as an empty shell variable is. */
static bool is_flag(const char *text)
{
    if (!g_str_has_prefix(text, "--"))
        return text[0] == '-' && strlen(text) == 2 && find_letter(text[1]) != NULL;
    g_autofree char *name = g_strndup(text + 2, strcspn(text + 2, "="));
    return find_name(name) != NULL;
}

/* Returns true if it has used next as the value. */
static bool take_flag(arguments *args, const char *text, const char *next)
{
    given_flag given = {0};
    given.which =
        text[1] == '-' ? read_long(args, text + 2, &given.value) : read_short(args, text + 1, &given.value);
    const option *f = given.which;

    if (f == NULL)
        return false;
    const bool uses_next = f->value != NULL && given.value == NULL;
    if (f->value == NULL && given.value != NULL) {
        refuse(args, "--%s takes no value; give it alone", f->name);
        return false;
    }
    if (uses_next && (next == NULL || is_flag(next))) {
        refuse(args, "--%s needs a value; write --%s %s", f->name, f->name, f->value);
        return false;
    }
    if ((f->traits & OPTION_ONCE) != 0 && arguments_value(args, f->name) != NULL)
        refuse(args, "--%s was given twice; give it once", f->name);
    if (given.value == NULL)
        given.value = uses_next ? next : "true";
    g_array_append_val(args->given, given);
    return uses_next;
}

static void take_command(arguments *args, const char *word)
{
    if (strcmp(word, "help") == 0) {
        take_flag(args, "--help", NULL);
        return;
    }
    for (command which = COMMAND_READ; which < COMMAND_COUNT; which++) {
        if (strcmp(word, command_names[which]) == 0) {
            args->which = which;
            return;
        }
    }
    if (is_word(word))
        refuse(args,
               "unknown command %s; the commands are read, copy, follow, verify, plan, hold, ddl, tables and "
               "drivers",
               word);
    else
        refuse(args, "the command is missing; write partread read SOURCE, or see partread --help");
}

static void take_word(arguments *args, const char *word)
{
    if (args->which == COMMAND_NONE)
        take_command(args, word);
    else if (args->which == COMMAND_DRIVERS)
        refuse(args, "drivers takes no source; run it alone");
    else if (command_uses(args->which, option_find("target")) && args->source != NULL && args->target == NULL)
        args->target = word;
    else if (args->target != NULL)
        refuse(args,
               "there is more than a source and a target; name the tables with --table and %s, and "
               "put quotes round a value that has spaces",
               args->which == COMMAND_VERIFY ? "--target-table" : "--into");
    else if (args->source != NULL && args->which == COMMAND_HOLD)
        refuse(args, "there is more than one source; write -- before the command to run");
    else if (args->source != NULL)
        refuse(args, "there is more than one source; name a table with --table, and put quotes round a "
                     "value that has spaces");
    else
        args->source = word;
}

static void check_flags(arguments *args)
{
    if (args->which == COMMAND_NONE && arguments_value(args, "help") == NULL &&
        arguments_value(args, "version") == NULL)
        refuse(args, "no command was given; write partread read SOURCE --table NAME, or see partread --help");
    if (arguments_value(args, "quiet") != NULL && arguments_value(args, "verbose") != NULL)
        refuse(args, "--quiet and --verbose cannot go together; give one of them");

    for (guint n = 0; n < args->given->len && args->which != COMMAND_NONE; n++) {
        const option *f = g_array_index(args->given, given_flag, n).which;
        const char *name = command_names[args->which];
        if (args->which == COMMAND_VERIFY && f == option_find("into"))
            refuse(args, "verify has no flag --into; name the target's table with --target-table");
        else if (!command_accepts(args->which, f))
            refuse(args, "%s has no flag --%s; see partread %s --help", name, f->name, name);
    }
    if (args->which == COMMAND_HOLD && (args->program == NULL || args->program[0] == NULL))
        refuse(args, "hold needs a command to run while it keeps the snapshot; end with -- COMMAND");
}

static void read_config(arguments *args)
{
    const char *path = arguments_value(args, "config");
    partread_error err;

    if (path == NULL || args->mistake != NULL)
        return;
    /* A message would repeat it, with its password. */
    if (strstr(path, "://") != NULL) {
        refuse(args, "--config cannot be a URL; give a local path");
    } else if (config_file_read(path, &args->config_text, &err) != PARTREAD_OK ||
               config_parse(path, args->config_text, args->which, &args->config, &err) != PARTREAD_OK) {
        refuse(args, "%s", err.message);
        config_clear(&args->config);
    }
}

arguments arguments_parse(int argc, const char *const *argv)
{
    arguments args = {.given = g_array_new(FALSE, FALSE, sizeof(given_flag))};
    bool flags_ended = false;

    for (int n = 1; n < argc && args.program == NULL; n++) {
        if (flags_ended || argv[n][0] != '-' || argv[n][1] == '\0')
            take_word(&args, argv[n]);
        else if (strcmp(argv[n], "--") == 0 && args.which == COMMAND_HOLD)
            args.program = argv + n + 1;
        else if (strcmp(argv[n], "--") == 0)
            flags_ended = true;
        else if (take_flag(&args, argv[n], n + 1 < argc ? argv[n + 1] : NULL))
            n++;
    }
    check_flags(&args);
    read_config(&args);
    return args;
}

void arguments_clear(arguments *args)
{
    g_array_unref(args->given);
    config_clear(&args->config);
    g_free(args->config_text);
    g_free(args->mistake);
}

const char *arguments_value(const arguments *args, const char *name)
{
    for (guint n = args->given->len; n > 0; n--) {
        const given_flag *given = &g_array_index(args->given, given_flag, n - 1);
        if (strcmp(given->which->name, name) == 0)
            return given->value;
    }
    const char *value =
        args->config.sections != NULL ? config_value(SECTION_AT(&args->config, 0), name) : NULL;
    return value != NULL && option_find(name)->value == NULL && strcmp(value, "false") == 0 ? NULL : value;
}

bool arguments_have(const arguments *args, const char *name, bool (*test)(const char *, const char *),
                    const char *other)
{
    const guint sections = args->config.sections != NULL ? args->config.sections->len : 1;

    for (guint n = 0; n < sections; n++) {
        const char *value =
            n > 0 ? config_value(SECTION_AT(&args->config, n), name) : arguments_value(args, name);
        if (value != NULL && (test == NULL || test(other, value)))
            return true;
    }
    return false;
}

bool arguments_print_rows(const arguments *args)
{
    const char *output = arguments_value(args, "output");

    return args->which == COMMAND_READ && (output == NULL || strcmp(output, "-") == 0);
}
