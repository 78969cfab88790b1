/* create_text.c - what only the text of a CREATE statement tells. */
#include "../kit/sqltext.h"
#include "sqlite.h"

/* Takes one token, space or comment. */
static const char *skip_token(const char *at)
{
    const char *end = at + 1;

    if (strchr("'\"`[", *at) != NULL) {
        end = sql_skip_quoted(at);
    } else if (g_str_has_prefix(at, "--")) {
        end = strchr(at, '\n');
    } else if (g_str_has_prefix(at, "/*")) {
        end = strstr(at + 2, "*/");
        end = end != NULL ? end + 2 : NULL;
    } else {
        const char *word = at;
        while (g_ascii_isalnum(*word) || *word == '_' || *word == '$' || (uint8_t)*word >= 0x80)
            word++;
        end = MAX(end, word);
    }
    return end != NULL ? end : at + strlen(at);
}

/* What follows the first bare use of a keyword, or NULL. */
static const char *after_keyword(const char *sql, const char *keyword)
{
    const size_t size = strlen(keyword);

    for (const char *at = sql; at != NULL && *at != '\0';) {
        const char *end = skip_token(at);
        if ((size_t)(end - at) == size && g_ascii_strncasecmp(at, keyword, size) == 0)
            return end + strspn(end, " \t\r\n");
        at = end;
    }
    return NULL;
}

/* A list after the view's name renames the SELECT's columns, so the definition has to do the same. */
const char *lite_view_definition(partread_conn *conn, const char *create)
{
    const char *select = after_keyword(create, "AS");
    const char *list = create;

    while (select != NULL && list < select && *list != '(')
        list = skip_token(list);
    if (select == NULL || list >= select)
        return base_copy(&conn->base, select);
    return base_keep(&conn->base,
                     g_strdup_printf("WITH partread_view %.*s (%s\n) SELECT * FROM partread_view",
                                     (int)(select - list), list, select));
}

/* These modules keep their rows in ordinary tables of the same file. */
bool lite_is_plain_storage(const char *create)
{
    static const char *const modules[] = {"fts3", "fts4", "fts5", "rtree", "rtree_i32", "geopoly"};
    const char *module = after_keyword(create, "USING");
    const size_t size = module != NULL ? strcspn(module, "( \t\r\n") : 0;

    for (size_t i = 0; size > 0 && i < G_N_ELEMENTS(modules); i++) {
        if (size == strlen(modules[i]) && g_ascii_strncasecmp(module, modules[i], size) == 0)
            return true;
    }
    return false;
}
