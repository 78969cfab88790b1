#include "base/row/type_items.h"

#include "base/error.h"

#include <stdbool.h>
#include <string.h>

/* The next comma outside brackets and quotes, or the end. */
static const char *end_of_item(const char *at)
{
    bool is_quoted = false;

    for (int depth = 0; *at != '\0' && (*at != ',' || depth > 0 || is_quoted); at++) {
        is_quoted = is_quoted != (*at == '"' || *at == '`');
        if (!is_quoted)
            depth += (*at == '(' || *at == '<') - (*at == ')' || *at == '>');
    }
    return at;
}

partread_status type_item_take(const char *flag, const char **items, char **name, const char **type,
                               partread_error *err)
{
    const char *end = end_of_item(*items);

    *name = g_strndup(*items, (size_t)(end - *items));
    *items = *end != '\0' ? end + 1 : NULL;
    char *colon = strrchr(*name, ':');
    if (colon == NULL)
        return error_input(err, "%s has an item with no type; write it as 'id:bigint,note:text'", flag);
    *colon = '\0';
    *type = g_strstrip(colon + 1);
    g_strstrip(*name);
    return PARTREAD_OK;
}

partread_status type_item_refuse_repeat(const char *flag, const char *name, partread_error *err)
{
    return error_input(err, "%s names %s twice; name it once", flag, name);
}

char *type_item_unquote(char *name)
{
    const char quote = name[0];
    const size_t size = strlen(name);
    char *to = name;

    if ((quote != '"' && quote != '`') || size < 2 || name[size - 1] != quote)
        return name;
    for (size_t n = 1; n < size - 1; n += 1 + (size_t)(name[n] == quote))
        *to++ = name[n];
    *to = '\0';
    return name;
}
