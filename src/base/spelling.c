#include "base/spelling.h"

#include <glib.h>
#include <stdbool.h>

static bool is_separator(gunichar c)
{
    return g_unichar_isspace(c) || c == '-';
}

/* A word starts at a capital after a small letter or a digit, and at the last capital of HTTPServer. */
static bool starts_word(gunichar before, gunichar c, gunichar after)
{
    return g_unichar_isupper(c) && (g_unichar_islower(before) || g_unichar_isdigit(before) ||
                                    (g_unichar_isupper(before) && g_unichar_islower(after)));
}

char *name_spell(name_style style, const char *name)
{
    gunichar before = 0;

    if (style == NAMES_KEEP || !g_utf8_validate(name, -1, NULL))
        return g_strdup(name);
    GString *spelled = g_string_new(NULL);
    for (const char *at = name; *at != '\0'; at = g_utf8_next_char(at)) {
        const gunichar c = g_utf8_get_char(at);
        const bool parts_words = style == NAMES_SNAKE && is_separator(c);
        if (parts_words
                ? !is_separator(before)
                : style == NAMES_SNAKE && starts_word(before, c, g_utf8_get_char(g_utf8_next_char(at))))
            g_string_append_c(spelled, '_');
        if (!parts_words)
            g_string_append_unichar(spelled, g_unichar_tolower(c));
        before = c;
    }
    return g_string_free(spelled, FALSE);
}
