#include "base/glob.h"

#include <string.h>

static const char *append_literal(GString *pattern, const char *at)
{
    g_string_append_printf(pattern, "\\x{%x}", g_utf8_get_char(at));
    return g_utf8_next_char(at);
}

/* Returns what follows the closing bracket, or NULL if there is none. */
static const char *append_set(GString *pattern, const char *at)
{
    const bool is_negated = *at == '!' || *at == '^';
    const char *first = at + is_negated, *end = *first != '\0' ? strchr(first + 1, ']') : NULL;

    if (end == NULL)
        return NULL;
    g_string_append(pattern, is_negated ? "[^" : "[");
    for (at = first; at < end;) {
        if (*at == '-' && at > first && at + 1 < end)
            g_string_append_c(pattern, *at++);
        at = append_literal(pattern, at);
    }
    g_string_append_c(pattern, ']');
    return end + 1;
}

GRegex *glob_compile(const char *glob)
{
    g_autoptr(GString) pattern = g_string_new("\\A(?>");

    for (const char *at = glob, *next; *at != '\0'; at = next) {
        next = at + 1;
        /* Each part between stars keeps its first match, so that many stars take no more time than one. */
        if (*at == '*')
            g_string_append(pattern, ")(?>.*?");
        else if (*at == '?')
            g_string_append_c(pattern, '.');
        else if (*at != '[' || (next = append_set(pattern, at + 1)) == NULL)
            next = append_literal(pattern, at + (at[0] == '\\' && at[1] != '\0'));
    }
    GRegex *made = g_regex_new(g_string_append(pattern, "\\z)")->str, G_REGEX_DOTALL, 0, NULL);
    return made != NULL ? made : g_regex_new("(?!)", 0, 0, NULL);
}

bool glob_has_dot(const GRegex *glob)
{
    return strstr(g_regex_get_pattern(glob), "\\x{2e}") != NULL;
}
