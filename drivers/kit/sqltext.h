/* sqltext.h - names and values as SQL text. Results are freed with g_free, which is free. */
#ifndef PARTREAD_KIT_SQLTEXT_H
#define PARTREAD_KIT_SQLTEXT_H
#include "base.h"

/* Puts text between quotes, and doubles each quote in it. */
char *sql_quote(char quote, const char *text);
/* The same for a string, where the server may also need backslashes doubled. */
char *sql_quote_string(const char *data, size_t size, bool backslash_escapes);
/* A string with backslash escapes only, as Hive reads it. ${ is broken up, so that it is not substituted. */
char *sql_escape_string(const char *data, size_t size);
/* The prefix, the bytes in hex, and a closing quote. */
char *sql_hex(const char *prefix, const partread_field *value);
/* Whether the value can stand in SQL as it is: a sign, digits, a fraction and an exponent. */
bool sql_is_number(const partread_field *value);
/* A negative number gets parentheses if it is to stand alone, so that it cannot open a comment. */
char *sql_number(const partread_field *value, bool stands_alone);

/* Returns the end of the quoted name or string that starts at text, or NULL if it is not closed. */
const char *sql_skip_quoted(const char *text);
/* Splits [schema.]name and takes off MySQL's or SQLite's quotes. *schema may be left NULL. */
bool sql_split_name(const char *text, char **schema, char **name);
/* A name, which is valid UTF-8, as MySQL folds it. */
char *sql_lower_case(const char *name);

#endif
