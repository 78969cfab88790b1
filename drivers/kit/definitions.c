#include "definitions.h"

#include "sqltext.h"

enum { SHOWN_MODE = 1, SHOWN_TEXT = 2 };

static void append_escaped(GString *value, char letter)
{
    static const char letters[] = "bnrtZ", meanings[] = "\b\n\r\t\032";
    const char *known = strchr(letters, letter);

    /* The first two keep their backslash for LIKE, and the text cannot hold a NUL. */
    if (strchr("%_0", letter) != NULL)
        g_string_append_c(value, '\\');
    g_string_append_c(value, *(known != NULL ? &meanings[known - letters] : &letter));
}

/* Appends the name or string at the quote, and returns its end; or NULL if it has none. */
static const char *append_quoted(GString *sql, const char *at, uint32_t from, uint32_t to)
{
    const char quote = *at;
    const bool is_string =
        quote == '\'' || (quote == '"' && (from & PARTREAD_SYNTAX_DOUBLE_QUOTED_STRINGS) != 0);
    const bool has_escapes = is_string && (from & PARTREAD_SYNTAX_BACKSLASH_ESCAPES) != 0;
    g_autoptr(GString) value = g_string_new(NULL);

    for (at++; *at != quote || at[1] == quote; at++) {
        if (*at == '\0')
            return NULL;
        if (has_escapes && *at == '\\' && at[1] != '\0')
            append_escaped(value, *++at);
        else
            g_string_append_c(value, *(*at == quote ? at++ : at));
    }
    g_autofree char *quoted =
        is_string ? sql_quote_string(value->str, value->len, (to & PARTREAD_SYNTAX_BACKSLASH_ESCAPES) != 0)
                  : sql_quote('`', value->str);
    /* Neighbours that had different quotes must not run together. */
    if (sql->len > 0 && sql->str[sql->len - 1] == quoted[0])
        g_string_append_c(sql, ' ');
    g_string_append(sql, quoted);
    return at + 1;
}

/* The end of the comment that starts here, or the same place if none does. NULL if it may be code. */
static const char *skip_comment(const char *at)
{
    if (*at == '#' || (at[0] == '-' && at[1] == '-' && (at[2] == ' ' || g_ascii_iscntrl(at[2]))))
        return at + strcspn(at, "\n");
    if (at[0] != '/' || at[1] != '*')
        return at;
    const char *end = at[2] == '!' || (at[2] == 'M' && at[3] == '!') ? NULL : strstr(at + 2, "*/");
    return end != NULL ? end + 2 : NULL;
}

/* Comments are emptied, so that they hold no quote or bracket. */
static char *requote(const char *at, uint32_t from, uint32_t to)
{
    g_autoptr(GString) sql = g_string_new(NULL);

    while (at != NULL && *at != '\0') {
        const char *next = skip_comment(at);
        if (next != at) {
            g_string_append(sql, "/**/");
            at = next;
        } else if (strchr("'\"`", *at) != NULL) {
            at = append_quoted(sql, at, from, to);
        } else {
            g_string_append_c(sql, *at++);
        }
    }
    return at != NULL ? g_string_free(g_steal_pointer(&sql), FALSE) : NULL;
}

char *definition_requote(const char *sql, uint32_t syntax)
{
    if (sql == NULL || (syntax & PARTREAD_SYNTAX_BACKSLASH_ESCAPES) != 0)
        return g_strdup(sql);
    return requote(sql, syntax | PARTREAD_SYNTAX_BACKSLASH_ESCAPES, syntax);
}

/* The server ends the line after the return type, and indents a line for each characteristic. The text has
 * no backslash escapes. */
static const char *find_body(const char *at)
{
    for (int32_t depth = 0; at != NULL && *at != '\0';) {
        if (*at == '\n' && depth == 0 && at[1] != ' ')
            return at + 1;
        depth += (*at == '(') - (*at == ')');
        at = *at == '\'' || *at == '`' ? sql_skip_quoted(at) : at + 1;
    }
    return NULL;
}

char *definition_of_function(const rowset *shown, uint32_t syntax)
{
    const char *mode = rowset_text(shown, 0, SHOWN_MODE), *text = rowset_text(shown, 0, SHOWN_TEXT);
    uint32_t own = 0;

    if (mode == NULL)
        mode = ""; /* as EMPTY_STRING_IS_NULL and some ODBC drivers give it */
    /* MariaDB's MSSQL mode also quotes names with square brackets. */
    if (text == NULL || !g_utf8_validate(text, (gssize)rowset_row(shown, 0)[SHOWN_TEXT].size, NULL) ||
        strstr(mode, "MSSQL") != NULL)
        return NULL;
    if (strstr(mode, "NO_BACKSLASH_ESCAPES") == NULL)
        own |= PARTREAD_SYNTAX_BACKSLASH_ESCAPES;
    if (strstr(mode, "ANSI_QUOTES") == NULL)
        own |= PARTREAD_SYNTAX_DOUBLE_QUOTED_STRINGS;

    g_autofree char *plain = requote(text, own, 0);
    return requote(find_body(plain), 0, syntax);
}
