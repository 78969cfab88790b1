/* parser.h - what the two halves of the translator share. */
#ifndef PARTREAD_SINK_DEFINITION_PARSER_H
#define PARTREAD_SINK_DEFINITION_PARSER_H
#include "sink/definition/term.h"

#include <string.h>

typedef struct {
    translation *t;
    const sql_text *text;
    uint32_t at, end;
    uint32_t depth;
    sql_use use;
    const column_fate *column;
    char **why;
} parser;

/* translate.c */
term parser_expression(parser *p);

/* operand.c */
term parser_operand(parser *p);
term parser_concatenate(parser *p, term a, term b);

static inline bool take(parser *p, const char *words)
{
    const bool is_there = !p->t->has_failed && p->at < p->end && token_is(p->text, p->at, words);

    p->at += is_there;
    return is_there;
}

/* Its characters stand side by side. */
static inline bool take_symbol(parser *p, const char *symbol)
{
    const size_t length = strlen(symbol);
    const bool is_there = !p->t->has_failed && p->at + length <= p->end &&
                          token_at(p->text, p->at)->type == TOKEN_SYMBOL &&
                          strncmp(p->text->source + token_at(p->text, p->at)->start, symbol, length) == 0;

    p->at += is_there ? (uint32_t)length : 0;
    return is_there;
}

static inline void expect(parser *p, bool is_there)
{
    p->t->has_failed = p->t->has_failed || !is_there;
}

#endif
