#include "sqltext.h"

static char *enclose(char quote, const char *data, size_t size, bool backslash_escapes)
{
    GString *text = g_string_sized_new(size + 2);

    g_string_append_c(text, quote);
    for (size_t i = 0; i < size; i++) {
        if (data[i] == quote || (backslash_escapes && data[i] == '\\'))
            g_string_append_c(text, data[i]);
        g_string_append_c(text, data[i]);
    }
    g_string_append_c(text, quote);
    return g_string_free(text, FALSE);
}

char *sql_quote(char quote, const char *text)
{
    return enclose(quote, text, strlen(text), false);
}

char *sql_quote_string(const char *data, size_t size, bool backslash_escapes)
{
    return enclose('\'', data, size, backslash_escapes);
}

char *sql_escape_string(const char *data, size_t size)
{
    GString *text = g_string_new("'");

    for (size_t i = 0; i < size; i++) {
        const char c = data[i];
        if (c == '\'' || c == '\\' || (c == '{' && i > 0 && data[i - 1] == '$'))
            g_string_append_c(text, '\\');
        if (g_ascii_iscntrl(c))
            g_string_append_printf(text, "\\%03o", (unsigned)c);
        else
            g_string_append_c(text, c);
    }
    return g_string_free(g_string_append_c(text, '\''), FALSE);
}

char *sql_hex(const char *prefix, const partread_field *value)
{
    static const char digits[] = "0123456789abcdef";
    GString *text = g_string_new(prefix);

    for (size_t i = 0; i < value->size; i++) {
        g_string_append_c(text, digits[(uint8_t)value->data[i] >> 4]);
        g_string_append_c(text, digits[(uint8_t)value->data[i] & 15]);
    }
    g_string_append_c(text, '\'');
    return g_string_free(text, FALSE);
}

static bool take_one_of(const char **at, const char *end, const char *characters)
{
    if (*at == end || **at == '\0' || strchr(characters, **at) == NULL)
        return false;
    (*at)++;
    return true;
}

static bool take_digits(const char **at, const char *end)
{
    const char *start = *at;

    while (*at < end && g_ascii_isdigit(**at))
        (*at)++;
    return *at > start;
}

bool sql_is_number(const partread_field *value)
{
    if (value->size == 0)
        return false;

    const char *at = value->data;
    const char *end = at + value->size;
    take_one_of(&at, end, "-");
    if (!take_digits(&at, end) || (take_one_of(&at, end, ".") && !take_digits(&at, end)))
        return false;
    if (take_one_of(&at, end, "eE")) {
        take_one_of(&at, end, "+-");
        if (!take_digits(&at, end))
            return false;
    }
    return at == end;
}

char *sql_number(const partread_field *value, bool stands_alone)
{
    if (stands_alone && value->data[0] == '-')
        return g_strdup_printf("(%.*s)", (int)value->size, value->data);
    return g_strndup(value->data, value->size);
}

const char *sql_skip_quoted(const char *text)
{
    const bool is_bracket = text[0] == '[';
    const int close = is_bracket ? ']' : text[0];
    const char *at = strchr(text + 1, close);

    while (at != NULL && !is_bracket && at[1] == close)
        at = strchr(at + 2, close);
    return at == NULL ? NULL : at + 1;
}

static const char *skip_spaces(const char *at)
{
    while (g_ascii_isspace(*at))
        at++;
    return at;
}

static char *take_name(const char **at)
{
    const char *start = skip_spaces(*at);

    if (*start == '\0' || strchr("\"`'[", *start) == NULL) {
        const size_t size = strcspn(start, ". \t\r\n");
        *at = skip_spaces(start + size);
        return size == 0 ? NULL : g_strndup(start, size);
    }

    const char *end = sql_skip_quoted(start);
    if (end == NULL)
        return NULL;
    GString *name = g_string_new(NULL);
    for (const char *c = start + 1; c < end - 1; c++) {
        g_string_append_c(name, *c);
        if (*c == *start && *start != '[')
            c++;
    }
    *at = skip_spaces(end);
    return g_string_free(name, FALSE);
}

bool sql_split_name(const char *text, char **schema, char **name)
{
    g_autofree char *first = NULL;
    g_autofree char *last = take_name(&text);

    if (last != NULL && *text == '.') {
        text++;
        first = g_steal_pointer(&last);
        last = take_name(&text);
    }
    if (last == NULL || *text != '\0')
        return false;
    *schema = g_steal_pointer(&first);
    *name = g_steal_pointer(&last);
    return true;
}

/* g_utf8_strdown would follow the process's locale, and a Turkish I is not an i. */
char *sql_lower_case(const char *name)
{
    GString *lower = g_string_new(NULL);

    for (const char *c = name; *c != '\0'; c = g_utf8_next_char(c))
        g_string_append_unichar(lower, g_unichar_tolower(g_utf8_get_char(c)));
    return g_string_free(lower, FALSE);
}
