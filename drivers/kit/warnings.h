/* warnings.h - judge the warnings of the statement that has just been read, by the dialect's entries. */
#ifndef PARTREAD_KIT_WARNINGS_H
#define PARTREAD_KIT_WARNINGS_H
#include "inquiry.h"

/* Fails if the server has cut the result, or may have said so in a warning that it did not keep. Passes the
 * others on, unless the statement is the planner's. */
partread_status warnings_judge(const inquiry *server, const char *sql, partread_error *err);

#endif
