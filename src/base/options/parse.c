#include "base/options/parse.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/whole_number.h"

#include <inttypes.h>
#include <string.h>

#define DIGITS "0123456789"

/* Three weeks: in milliseconds it still fits the int that poll and the servers take. */
enum { MOST_SECONDS = 21 * 24 * 60 * 60, LONGEST_SHOWN = 40 };

const char *parse_shown(const char *text)
{
    const size_t size = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z DIGITS "+-._");

    if (*text == '\0')
        return "an empty value";
    return text[size] == '\0' && size <= LONGEST_SHOWN ? text : "the value given";
}

partread_status parse_count(const char *option, const char *text, uint32_t least, uint32_t most,
                            uint32_t *out, partread_error *err)
{
    uint32_t count = 0;

    if (!whole_number(text, least, most, &count))
        return error_input(err, "--%s cannot be %s; give a whole number from %" PRIu32 " to %" PRIu32, option,
                           parse_shown(text), least, most);
    *out = count;
    return PARTREAD_OK;
}

/* Reads digits with an optional fraction, and returns what follows; NULL if there are none. */
static const char *read_decimal(const char *text, double *out)
{
    char *end = NULL;

    *out = g_ascii_strtod(text, &end);
    return end > text && end == text + strspn(text, DIGITS ".") ? end : NULL;
}

partread_status parse_seconds(const char *option, const char *text, double *out, partread_error *err)
{
    double seconds = 0;
    const char *unit = read_decimal(text, &seconds);
    const uint32_t length = unit == NULL || strlen(unit) > 1 ? 0 : *unit == '\0' ? 1 : unit_seconds(*unit);

    if (length == 0 || seconds * length > MOST_SECONDS)
        return error_input(
            err,
            "--%s cannot be %s; give seconds from 0 to %d, such as 30 or 0.5, or an amount such as 45m or 2h",
            option, parse_shown(text), MOST_SECONDS);
    *out = seconds * length;
    return PARTREAD_OK;
}

/* 0 for a unit that is not known. */
static uint64_t unit_bytes(const char *unit)
{
    static const char letters[] = "KMGT";

    if (*unit == '\0' || g_ascii_strcasecmp(unit, "B") == 0)
        return 1;
    const char *letter = strchr(letters, g_ascii_toupper(*unit));
    const char *rest = unit + 1;
    if (letter == NULL ||
        (*rest != '\0' && g_ascii_strcasecmp(rest, "B") != 0 && g_ascii_strcasecmp(rest, "iB") != 0))
        return 0;
    return UINT64_C(1024) << (10 * (letter - letters));
}

partread_status parse_size(const char *option, const char *text, uint64_t *out, partread_error *err)
{
    double count = 0;
    const char *unit = read_decimal(text, &count);
    const double bytes = unit != NULL ? count * (double)unit_bytes(unit) : 0;

    if (bytes < 1024 || bytes > 0x1p60)
        return error_input(err, "--%s cannot be %s; give a size of 1K or more, such as 256M or 2G", option,
                           parse_shown(text));
    *out = (uint64_t)bytes;
    return PARTREAD_OK;
}

partread_status parse_word(const char *option, const char *text, const char *const *words, size_t *index,
                           partread_error *err)
{
    g_autoptr(GString) choices = g_string_new(NULL);

    for (size_t n = 0; words[n] != NULL; n++) {
        if (g_ascii_strcasecmp(text, words[n]) == 0) {
            *index = n;
            return PARTREAD_OK;
        }
        if (n > 0)
            g_string_append(choices, words[n + 1] != NULL ? ", " : " or ");
        g_string_append(choices, words[n]);
    }
    return error_input(err, "--%s cannot be %s; give %s", option, parse_shown(text), choices->str);
}

partread_status parse_delimiter(const char *option, const char *text, char *out, partread_error *err)
{
    if (strcmp(text, "\\t") == 0 || g_ascii_strcasecmp(text, "tab") == 0)
        text = "\t";
    if (strlen(text) != 1 || !g_str_is_ascii(text) || strchr("\"\r\n", *text) != NULL)
        return error_input(err,
                           "--%s cannot be %s; give tab, or one ASCII character other than a "
                           "double quote or a line break",
                           option, parse_shown(text));
    *out = *text;
    return PARTREAD_OK;
}

partread_status parse_quote(const char *option, const char *text, char *out, partread_error *err)
{
    if (g_ascii_strcasecmp(text, "none") == 0)
        text = "";
    else if (strlen(text) != 1 || !g_ascii_ispunct(*text) || *text == '\\')
        return error_input(
            err, "--%s cannot be %s; give none, or one ASCII punctuation mark other than a backslash", option,
            parse_shown(text));
    *out = *text;
    return PARTREAD_OK;
}

/* Takes the opening quote, and returns what follows the closing one; NULL if there is none. */
static const char *read_quoted(const char *c, GString *value)
{
    for (c++; *c != '\0'; c++) {
        if (*c == '"' && *++c != '"')
            return c;
        g_string_append_c(value, *c);
    }
    return NULL;
}

partread_status parse_values(const char *text, GPtrArray **out, partread_error *err)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) value = g_string_new(NULL);

    for (const char *c = text;; c++) {
        const bool quoted = *c == '"';

        g_string_truncate(value, 0);
        if (quoted) {
            c = read_quoted(c, value);
            if (c == NULL || (*c != ',' && *c != '\0'))
                return error_input(err, "--values has a stray double quote; write a quoted value as "
                                        "\"a,b\", and double any quote inside it");
        } else {
            g_string_append_len(value, c, (gssize)strcspn(c, ","));
            c += value->len;
            if (value->len == 0)
                return error_input(err, "--values has an empty item; write \"\" for the empty string, or "
                                        "NULL for null");
            /* The rows of a value that was meant without the space would be missed in silence. */
            if (g_ascii_isspace(value->str[0]) || g_ascii_isspace(c[-1]))
                return error_input(err, "--values has an item that starts or ends with a space; remove the "
                                        "space, or put the item in double quotes");
        }
        if (values->len == LIMIT_SLICES)
            return error_input(err, "--values has more than %d items; use --where, or a join to a table",
                               LIMIT_SLICES);
        g_ptr_array_add(values, !quoted && strcmp(value->str, "NULL") == 0 ? NULL : g_strdup(value->str));
        if (*c == '\0')
            break;
    }
    g_clear_pointer(out, g_ptr_array_unref);
    *out = g_steal_pointer(&values);
    return PARTREAD_OK;
}
