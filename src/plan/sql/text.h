/* text.h - SQL as tokens, and the way back from tokens to text.
 *
 * Tokens are addressed by index. Any index past the last, and the one before the first, reads as
 * TOKEN_END, so that a caller can look around a token without checking bounds. */
#ifndef PARTREAD_PLAN_SQL_TEXT_H
#define PARTREAD_PLAN_SQL_TEXT_H
#include "plan/sql/dialect.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD,   /* a keyword or a bare name */
    TOKEN_NAME,   /* a bare word after a dot or AS, which cannot be a keyword */
    TOKEN_QUOTED, /* a quoted name */
    TOKEN_STRING,
    TOKEN_NUMBER,
    TOKEN_SYMBOL,    /* one character */
    TOKEN_CODE_MARK, /* either end of a comment whose content MySQL runs */
    TOKEN_RANGE_PLACEHOLDER,
    TOKEN_MODULUS_PLACEHOLDER,
    TOKEN_VALUE_PLACEHOLDER,
    TOKEN_NODE_NUMBER,
    TOKEN_NODE_NUMBER_BASE_ONE,
    TOKEN_NODE_COUNT,
    TOKEN_PARAM
} token_type;

typedef struct {
    token_type type;
    uint32_t start, end; /* bytes of the source */
    uint32_t last;       /* for a bracket that opens, the one that closes it; else the token itself */
    bool opens_query;    /* set by the parser */
    bool is_aggregate;   /* a call of one; set once the catalog has been asked */
    bool is_arbitrary;   /* a call whose value can change with the order of its rows; set then too */
    char *edit;          /* owned; rendered in the token's place when set */
} sql_token;

/* Tokens from begin up to, and without, end. */
typedef struct {
    uint32_t begin, end;
} sql_span;

typedef struct {
    const sql_dialect *dialect;
    char *source;
    sql_token *tokens;
    uint32_t count;
    GStringChunk *names; /* what token_name returns */
} sql_text;

/* Refuses text past the limits, and quotes, comments or brackets that are never closed. */
partread_status sql_lex(const sql_dialect *dialect, const char *source, sql_text **out, partread_error *err);
void sql_text_free(sql_text *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sql_text, sql_text_free)

const sql_token *token_at(const sql_text *text, uint32_t i);
/* Whether the token is a TOKEN_WORD out of these, which have single spaces between them. */
bool token_is(const sql_text *text, uint32_t i, const char *words);
/* The same for any bare word, so also for one after a dot or AS. */
bool token_spells(const sql_text *text, uint32_t i, const char *words);
/* Whether the token is one of these characters. */
bool token_is_symbol(const sql_text *text, uint32_t i, const char *symbols);
/* The token after this one, or after the brackets that it opens. */
uint32_t token_skip(const sql_text *text, uint32_t i);
/* The next token, stepping into brackets but over subqueries. */
uint32_t token_next_in_scope(const sql_text *text, uint32_t i);
/* What is inside the brackets that the token opens. */
sql_span token_inside(const sql_text *text, uint32_t i);
/* A name or string without its quotes, and a bare word in the case that the server gives it.
 * The text owns the result. */
const char *token_name(const sql_text *text, uint32_t i);

bool span_is_empty(sql_span span);
bool span_holds(sql_span span, uint32_t i);

/* From now on the span renders as replacement, or as its own text again if that is NULL. */
void sql_edit(sql_text *text, sql_span span, const char *replacement);
/* The span's text with its edits, and with the comments between its tokens. */
char *sql_render(const sql_text *text, sql_span span);
void sql_append(GString *to, const sql_text *text, sql_span span);

#endif
