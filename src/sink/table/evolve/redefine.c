/* redefine.c - change one column's type or NOT NULL in a table's definition, and nothing else of it. */
#include "plan/sql/text.h"
#include "sink/table/evolve/evolve.h"

/* Empty if the list in the first brackets has no such column. It ends before the next comma. */
static sql_span find_column(const sql_text *text, const char *name)
{
    uint32_t open = 0;

    while (open < text->count && !token_is_symbol(text, open, "("))
        open++;
    const sql_span list = open < text->count ? token_inside(text, open) : (sql_span){0};
    for (uint32_t begin = list.begin, end = begin; begin < list.end; begin = ++end) {
        while (end < list.end && !token_is_symbol(text, end, ","))
            end = token_skip(text, end);
        if (!token_is(text, begin, "constraint primary unique check foreign") &&
            strcmp(token_name(text, begin), name) == 0)
            return (sql_span){begin, end};
    }
    return (sql_span){0};
}

/* The strings of a named constraint that has only those, which comes after the columns. Empty if there is
 * none. */
static sql_span find_labels(const sql_text *text, const char *column)
{
    for (uint32_t at = 0; at < text->count; at++) {
        const uint32_t name = at + 5;
        if (!token_is_symbol(text, at, ",") || !token_is(text, at + 1, "constraint") ||
            !token_is(text, at + 3, "check"))
            continue;
        if (!token_is(text, name + 1, "in") || !token_is_symbol(text, name + 2, "(") ||
            token_skip(text, name + 2) != token_at(text, at + 4)->last ||
            strcmp(token_name(text, name), column) != 0)
            continue;
        const sql_span list = token_inside(text, name + 2);
        uint32_t item = list.begin;
        while (item < list.end &&
               (token_at(text, item)->type == TOKEN_STRING || token_is_symbol(text, item, ",")))
            item++;
        if (item == list.end)
            return list;
    }
    return (sql_span){0};
}

partread_status redefine_read_labels(const sql_dialect *dialect, const char *sql, const char *column,
                                     GPtrArray *labels, partread_error *err)
{
    g_autoptr(sql_text) text = NULL;

    TRY(sql_lex(dialect, sql, &text, err));
    const sql_span list = find_labels(text, column);
    for (uint32_t at = list.begin; at < list.end; at += 2)
        g_ptr_array_add(labels, g_strdup(token_name(text, at)));
    return PARTREAD_OK;
}

static uint32_t skip_type(const sql_text *text, uint32_t at)
{
    at++;
    if (token_is_symbol(text, at, "("))
        at = token_skip(text, at);
    while (token_is(text, at, "unsigned zerofill"))
        at++;
    return at;
}

/* Edits are made from the end, so the earlier tokens stay in their places. */
static void replace(GString *sql, const sql_text *text, sql_span span, const char *with)
{
    const uint32_t start = token_at(text, span.begin)->start;

    g_string_insert(g_string_erase(sql, start, token_at(text, span.end - 1)->end - start), start, with);
}

/* The clock in a time's DEFAULT or ON UPDATE must have as many digits as its type. */
static void match_clock(GString *sql, const sql_text *text, uint32_t at, const char *type)
{
    const char *digits = strchr(type, '(');

    if (digits == NULL || !token_is(text, at, "current_timestamp") ||
        !token_is(text, at - 1, "default update"))
        return;
    g_autofree char *clock = g_strconcat("CURRENT_TIMESTAMP", digits, NULL);
    if (g_ascii_strncasecmp(type, "datetime", 8) == 0 || g_ascii_strncasecmp(type, "timestamp", 9) == 0)
        replace(sql, text,
                (sql_span){at, token_is_symbol(text, at + 1, "(") ? token_skip(text, at + 1) : at + 1},
                clock);
}

partread_status redefine_column(const sql_dialect *dialect, const char *sql, const column_change *change,
                                char **column, char **table, partread_error *err)
{
    g_autoptr(sql_text) text = NULL;
    g_autoptr(GString) edited = g_string_new(sql);
    sql_span not_null = {0};

    TRY(sql_lex(dialect, sql, &text, err));
    const sql_span own = find_column(text, change->name);
    for (uint32_t at = own.begin + 1; at < own.end; at = token_skip(text, at)) {
        if (token_is(text, at, "not") && token_is(text, at + 1, "null"))
            not_null = (sql_span){at, at + (token_is(text, at + 3, "conflict") ? 5 : 2)};
    }
    if (span_is_empty(own) || (change->takes_null && span_is_empty(not_null)))
        return error_input(err, "the definition of its column %s is not understood; alter that yourself",
                           change->name);
    const sql_span list = change->list != NULL ? find_labels(text, change->name) : (sql_span){0};
    if (!span_is_empty(list))
        replace(edited, text, list, change->list);
    const size_t rest = edited->len - token_at(text, own.end)->start;
    for (uint32_t at = own.end - 1; at > own.begin; at--) {
        if (change->takes_null && at == not_null.begin)
            replace(edited, text, not_null, "NULL");
        else if (change->type != NULL)
            match_clock(edited, text, at, change->type);
    }
    if (change->type != NULL)
        replace(edited, text, (sql_span){own.begin + 1, skip_type(text, own.begin + 1)}, change->type);
    const size_t start = token_at(text, own.begin)->start;
    *column = g_strndup(edited->str + start, edited->len - rest - start);
    *table = g_strdup(edited->str);
    return PARTREAD_OK;
}
