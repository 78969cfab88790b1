/* parse.h - read a text word by word, with expressions among the words.
 *
 * The first failure stands, and after it the reader sees only the end. So a parser can go on without
 * checking each step, and ask once, with reader_finish. */
#ifndef PARTREAD_ROWS_STEPS_EXPR_PARSE_H
#define PARTREAD_ROWS_STEPS_EXPR_PARSE_H
#include "rows/steps/expr/expression.h"

typedef enum {
    LEXEME_END,
    LEXEME_WORD,
    LEXEME_NAME,
    LEXEME_STRING,
    LEXEME_NUMBER,
    LEXEME_SYMBOL
} lexeme_kind;

typedef struct {
    quoted_text source;
    arena *memory; /* gets the trees and names */
    lexeme_kind kind;
    uint32_t start, end; /* of the lexeme in view */
    uint32_t taken;      /* the end of the one before */
    uint32_t depth;
    uint32_t nodes;
    partread_error error;
} word_reader;

/* reader.c */
/* The text is UTF-8, and must outlive the trees. */
word_reader reader_start(quoted_text source, arena *memory);
/* Fails unless all of the text has been taken. */
partread_status reader_finish(word_reader *reader, partread_error *err);
void reader_fail(word_reader *reader, uint32_t at, const char *format, ...) G_GNUC_PRINTF(3, 4);
void reader_advance(word_reader *reader);
/* Whether this word, in any letter case, or this symbol is in view. */
bool reader_sees(const word_reader *reader, const char *word);
/* The same for a word with an opening bracket after it. */
bool reader_sees_call(const word_reader *reader, const char *word);
bool reader_take(word_reader *reader, const char *word);
void reader_expect(word_reader *reader, const char *word);
bool reader_sees_name(const word_reader *reader);
/* The lexeme in view without its quotes, which it takes. */
const char *reader_take_text(word_reader *reader);
/* what is for the message: "a column's name". */
const char *reader_expect_name(word_reader *reader, const char *what);
bool reader_is_plain_name(const char *name);

/* parse.c. Never NULL. */
expression *reader_expression(word_reader *reader);

#endif
