/* definitions.h - the SQL that MySQL and MariaDB keep, quoted so that this session reads it rightly.
 *
 * They write a view with backslash escapes in any sql_mode, and keep a function in the mode that it was made
 * in. Read in another, the code between two strings can pass for a string. */
#ifndef PARTREAD_KIT_DEFINITIONS_H
#define PARTREAD_KIT_DEFINITIONS_H
#include "rowset.h"

/* syntax is the session's PARTREAD_SYNTAX_... bits. The results are freed with g_free, and are NULL where
 * there is no text or it cannot be read with certainty. */

/* For a view, or the expression of a virtual column. */
char *definition_requote(const char *sql, uint32_t syntax);
/* From the answer to SHOW CREATE FUNCTION, since information_schema drops the escapes in strings. */
char *definition_of_function(const rowset *shown, uint32_t syntax);

#endif
