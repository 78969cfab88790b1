#include "plan/sql/names.h"

#include <string.h>

/* Double quotes make a name in every dialect here, since a flag that takes names takes no strings. */
static char closer_of(const sql_dialect *dialect, char opener)
{
    if (opener == '"')
        return opener;
    return dialect_name_closer(dialect, opener);
}

/* Appends one part and returns what follows it, or NULL if the text holds no well-formed part. */
static const char *read_part(const sql_dialect *dialect, const char *at, GString *part)
{
    const char closer = closer_of(dialect, *at);

    if (closer == '\0') {
        for (; g_ascii_isalnum(*at) || *at == '_' || *at == '$' || (unsigned char)*at >= 0x80; at++)
            g_string_append_c(part, dialect_fold(dialect, *at));
        return part->len > 0 ? at : NULL;
    }
    for (at++; *at != '\0'; at++) {
        if (*at == closer && *++at != closer)
            return at;
        g_string_append_c(part, *at);
    }
    return NULL;
}

/* Reads a dotted name that is followed by one of the stops or the end, and returns that place. */
static const char *read_name(const sql_dialect *dialect, const char *text, const char *stops, GStrv *out)
{
    g_autoptr(GStrvBuilder) parts = g_strv_builder_new();
    const char *at = text + strspn(text, " \t\r\n");

    for (;; at++) {
        g_autoptr(GString) part = g_string_new(NULL);
        if ((at = read_part(dialect, at, part)) == NULL)
            break;
        g_strv_builder_add(parts, part->str);
        if (*at != '.')
            break;
    }
    if (at != NULL)
        at += strspn(at, " \t\r\n");
    if (at != NULL && strchr(stops, *at) != NULL) {
        *out = g_strv_builder_end(parts);
        return at;
    }
    const size_t length = strcspn(text, stops);
    *out = g_new0(char *, 2);
    (*out)[0] = g_strstrip(g_strndup(text, length));
    return text + length;
}

GStrv name_parse(const sql_dialect *dialect, const char *text)
{
    GStrv parts = NULL;
    read_name(dialect, text, "", &parts);
    return parts;
}

GPtrArray *name_parse_list(const sql_dialect *dialect, const char *text)
{
    GPtrArray *names = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);

    for (;; text++) {
        GStrv parts = NULL;
        text = read_name(dialect, text, ",", &parts);
        g_ptr_array_add(names, parts);
        if (*text == '\0')
            return names;
    }
}

char *name_to_sql(const sql_dialect *dialect, const char *const *parts)
{
    GString *sql = g_string_new(NULL);

    for (size_t i = 0; parts[i] != NULL; i++) {
        g_autofree char *quoted = dialect_quote_name(dialect, parts[i]);
        g_string_append_printf(sql, "%s%s", i > 0 ? "." : "", quoted);
    }
    return g_string_free(sql, FALSE);
}
