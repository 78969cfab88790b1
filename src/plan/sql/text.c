#include "plan/sql/text.h"

#include <string.h>

void sql_text_free(sql_text *text)
{
    if (text == NULL)
        return;
    for (uint32_t i = 0; i < text->count; i++)
        g_free(text->tokens[i].edit);
    g_string_chunk_free(text->names);
    g_free(text->tokens);
    g_free(text->source);
    g_free(text);
}

const sql_token *token_at(const sql_text *text, uint32_t i)
{
    static const sql_token end = {.type = TOKEN_END};
    return i < text->count ? &text->tokens[i] : &end;
}

bool token_spells(const sql_text *text, uint32_t i, const char *words)
{
    const sql_token *token = token_at(text, i);
    return (token->type == TOKEN_WORD || token->type == TOKEN_NAME) &&
           words_contain(words, text->source + token->start, token->end - token->start);
}

bool token_is(const sql_text *text, uint32_t i, const char *words)
{
    return token_at(text, i)->type == TOKEN_WORD && token_spells(text, i, words);
}

bool token_is_symbol(const sql_text *text, uint32_t i, const char *symbols)
{
    const sql_token *token = token_at(text, i);
    return token->type == TOKEN_SYMBOL && strchr(symbols, text->source[token->start]) != NULL;
}

uint32_t token_skip(const sql_text *text, uint32_t i)
{
    return (i < text->count ? text->tokens[i].last : i) + 1;
}

uint32_t token_next_in_scope(const sql_text *text, uint32_t i)
{
    return token_at(text, i)->opens_query ? token_skip(text, i) : i + 1;
}

sql_span token_inside(const sql_text *text, uint32_t i)
{
    return (sql_span){i + 1, MAX(token_at(text, i)->last, i + 1)};
}

const char *token_name(const sql_text *text, uint32_t i)
{
    const sql_token *token = token_at(text, i);
    g_autofree char *name = g_strndup(text->source + token->start, token->end - token->start);
    const size_t length = strlen(name);

    if (token->type == TOKEN_STRING && name[0] == '$') {
        const size_t tag = strcspn(name + 1, "$") + 2;
        name[length - tag] = '\0';
        memmove(name, name + tag, length - 2 * tag + 1);
    } else if ((token->type == TOKEN_QUOTED || token->type == TOKEN_STRING) && length >= 2) {
        const char closer = name[length - 1];
        size_t kept = 0;
        for (size_t at = strcspn(name, "'\"`[$") + 1; at + 1 < length; at++) {
            name[kept++] = name[at];
            at += name[at] == closer;
        }
        name[kept] = '\0';
    } else {
        for (char *c = name; *c != '\0'; c++)
            *c = dialect_fold(text->dialect, *c);
    }
    return g_string_chunk_insert_const(text->names, name);
}

bool span_is_empty(sql_span span)
{
    return span.begin >= span.end;
}

bool span_holds(sql_span span, uint32_t i)
{
    return span.begin <= i && i < span.end;
}

void sql_edit(sql_text *text, sql_span span, const char *replacement)
{
    for (uint32_t i = span.begin; i < span.end; i++) {
        g_free(text->tokens[i].edit);
        text->tokens[i].edit = g_strdup(i == span.begin || replacement == NULL ? replacement : "");
    }
}

/* An edit must not run into its neighbour: AND[[node-count]], or 1-[[param:n]] as a comment. */
static void keep_apart(GString *to, char next)
{
    if (to->len > 0 && strchr(" \t\r\n(,", to->str[to->len - 1]) == NULL && strchr(" \t\r\n),", next) == NULL)
        g_string_append_c(to, ' ');
}

void sql_append(GString *to, const sql_text *text, sql_span span)
{
    bool after_edit = false;

    for (uint32_t i = span.begin; i < span.end; i++) {
        const sql_token *token = &text->tokens[i];
        const uint32_t gap = i > span.begin ? token[-1].end : token->start;
        if (token->edit != NULL && token->edit[0] == '\0')
            continue;
        if (gap == token->start && (after_edit || token->edit != NULL))
            keep_apart(to, *(token->edit != NULL ? token->edit : text->source + gap));
        g_string_append_len(to, text->source + gap, (token->edit != NULL ? token->start : token->end) - gap);
        after_edit = token->edit != NULL;
        if (after_edit)
            g_string_append(to, token->edit);
    }
}

char *sql_render(const sql_text *text, sql_span span)
{
    GString *rendered = g_string_new(NULL);
    sql_append(rendered, text, span);
    return g_string_free(rendered, FALSE);
}
