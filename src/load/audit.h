/* audit.h - copy --verify: before the commit, the tables must hold the rows that were read.
 *
 * One ledger takes the source's rows as they pass, and those that a table had already. The other takes what
 * the chief reads back. Without --verify the load has no audit, and these calls do nothing. */
#ifndef PARTREAD_LOAD_AUDIT_H
#define PARTREAD_LOAD_AUDIT_H
#include "load/loading.h"

/* Follows placing_prepare. */
partread_status audit_start(loading *load, const result_shape *shape, partread_error *err);
void audit_free(audit *books);
/* Takes the intake, and returns one that also records its rows. */
intake *audit_intake(audit *books, intake *rows);
void audit_end_slice(audit *books, uint32_t slice, bool keeps);
/* Notes the rows that a table keeps, before any is added. */
partread_status audit_note_kept(const loading *load, const placement *p, partread_error *err);
/* Reads the tables back, once, and returns PARTREAD_DIFFERENT unless they are right. */
partread_status audit_check(const loading *load, const GPtrArray *list, bool are_staged, partread_error *err);

#endif
