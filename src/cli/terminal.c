#include "cli/terminal.h"

#include <stdbool.h>
#include <unistd.h>

/* Returns the next one's place. */
static const char *put_character(GString *out, const char *at)
{
    const gunichar character = g_utf8_get_char_validated(at, -1);

    if (!g_unichar_validate(character)) {
        g_string_append_printf(out, "\\x%02x", (unsigned char)*at);
        return at + 1;
    }
    if (g_unichar_iscntrl(character))
        g_string_append_printf(out, "\\u%04x", character);
    else
        g_string_append_unichar(out, character);
    return g_utf8_next_char(at);
}

static void put(GString *out, const char *text, bool keeps_layout)
{
    while (*text != '\0') {
        if (text[0] == '\r' && text[1] == '\n')
            text++;
        if (*text == '\n' || *text == '\t') {
            g_string_append_len(out, keeps_layout ? text : " ", 1);
            text++;
        } else {
            text = put_character(out, text);
        }
    }
}

void terminal_put_line(GString *out, const char *text)
{
    put(out, text, false);
}

void terminal_put_lines(GString *out, const char *text)
{
    put(out, text, true);
}

char *terminal_text_for(int fd, const char *text)
{
    if (!isatty(fd))
        return g_strdup(text);

    GString *shown = g_string_new(NULL);
    terminal_put_lines(shown, text);
    return g_string_free(shown, FALSE);
}
