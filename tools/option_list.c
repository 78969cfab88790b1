/* option_list.c - copies a file from standard input, with the option table in place of a line that asks for
 * it.
 *
 * The build makes the man page and the completions with it. */
#include "cli/flags.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

/* scdoc takes these two for emphasis. */
static char *escape(const char *text)
{
    GString *escaped = g_string_new(text);

    g_string_replace(escaped, "*", "\\*", 0);
    g_string_replace(escaped, "_", "\\_", 0);
    return g_string_free(escaped, FALSE);
}

static void list_flag(const option *flag)
{
    g_autofree char *help = escape(flag->help);
    const char *separator = " (";

    if (flag->heading != NULL)
        printf("## %s\n\n", flag->heading);
    if (flag->letter != '\0')
        printf("*-%c*, ", flag->letter);
    printf(flag->value != NULL ? "*--%s* _%s_\n" : "*--%s*%s\n", flag->name,
           flag->value != NULL ? flag->value : "");
    printf("\t%s%s", help[0] == '.' || help[0] == '[' ? "\\" : "", help);
    for (command which = COMMAND_READ; flag->commands != UINT32_MAX && which < COMMAND_COUNT; which++) {
        if (command_uses(which, flag)) {
            printf("%s%s", separator, command_names[which]);
            separator = ", ";
        }
    }
    printf("%s\n\n", separator[0] == ',' ? ")" : "");
}

static void list_choices(const option *flag)
{
    if (flag->words == NULL)
        return;
    g_autofree char *words = g_strjoinv(" ", (char **)flag->words);
    printf("    --%s) offered='%s' ;;\n", flag->name, words);
}

int main(void)
{
    for (char line[1024]; fgets(line, sizeof line, stdin) != NULL;) {
        void (*list)(const option *) = strstr(line, "@FLAGS@") != NULL     ? list_flag
                                       : strstr(line, "@CHOICES@") != NULL ? list_choices
                                                                           : NULL;
        if (list == NULL)
            printf("%s", line);
        for (const option *flag = first_flag(); list != NULL && flag->name != NULL; flag++)
            list(flag);
    }
    return fflush(stdout) != 0 || ferror(stdin) != 0;
}
