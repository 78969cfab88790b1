/* names.h - names as users type them in flags.
 *
 * Text that is a name by the database's rules, such as shop."Order Lines", is read by those rules.
 * Any other text is one name exactly as it stands. Either way it is quoted before it meets SQL. */
#ifndef PARTREAD_PLAN_SQL_NAMES_H
#define PARTREAD_PLAN_SQL_NAMES_H
#include "plan/sql/dialect.h"

/* The unquoted parts between the dots; never none. */
GStrv name_parse(const sql_dialect *dialect, const char *text);
/* An array of such GStrv, one for each name between the commas. */
GPtrArray *name_parse_list(const sql_dialect *dialect, const char *text);
char *name_to_sql(const sql_dialect *dialect, const char *const *parts);

#endif
