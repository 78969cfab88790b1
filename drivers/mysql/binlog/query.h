/* query.h - the SQL in a query event, and what it does to the followed tables. */
#ifndef PARTREAD_MYSQL_BINLOG_QUERY_H
#define PARTREAD_MYSQL_BINLOG_QUERY_H
#include "events.h"

/* The server writes the statements that steer a transaction itself, in one spelling. */
typedef enum {
    QUERY_OTHER,
    QUERY_BEGIN,
    QUERY_COMMIT,
    QUERY_ROLLBACK,
    QUERY_SAVEPOINT,
    QUERY_ROLLBACK_TO,
    QUERY_XA_START,
    QUERY_XA_END,
    QUERY_XA_COMMIT,
    QUERY_XA_ROLLBACK
} query_kind;

typedef struct {
    query_kind kind;
    cursor sql; /* for any other kind than QUERY_OTHER, only its name or XID */
    cursor schema;
    uint64_t sql_mode;
    bool is_foreign;  /* it is neither ASCII nor UTF-8 */
    bool is_doubtful; /* it has failed half-way, or may mean a temporary table */
} logged_query;

typedef enum { WORD_END, WORD_BARE, WORD_QUOTED, WORD_STRING, WORD_SYMBOL } word_kind;

/* Reads SQL a word at a time. The library's lexer would refuse much that a server has run. */
typedef struct {
    const logged_query *query;
    bool is_mariadb;
    cursor rest;
    word_kind kind;
    cursor word; /* with its quotes */
    int depth;   /* of the brackets after it */
} word_reader;

/* query.c */
/* False if it is malformed. The result may point into room. */
bool query_read(const binlog_event *event, byte_buffer *room, logged_query *out);
word_reader words_start(const logged_query *query, bool is_mariadb);
void words_next(word_reader *words);
/* Whether the word is one of these keywords or symbols, which have spaces between them. The second then moves
 * past it. */
bool word_is(const word_reader *words, const char *list);
bool words_skip(word_reader *words, const char *list);
/* Moves past a name, and returns it without quotes. The caller frees it. */
char *words_take_name(word_reader *words);

/* effects.c */
/* why is a gap's text, or NULL if the table has been emptied. */
typedef void query_effect(void *context, size_t table, const char *why);
void query_find_effects(const logged_query *query, const binlog_feed *feed, query_effect *note,
                        void *context);
#define LOGGED_AS_SQL "may have been changed by a statement that was logged as SQL, and not as rows"

#endif
