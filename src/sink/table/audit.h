/* audit.h - copy --verify: before the commit, the tables must hold the rows that were read.
 *
 * One row store takes the source's rows as they pass, and those that a table had already. The other takes
 * what the committer reads back. Without --verify the load has no audit, and these calls do nothing. */
#ifndef PARTREAD_SINK_TABLE_AUDIT_H
#define PARTREAD_SINK_TABLE_AUDIT_H
#include "sink/table/attempt/attempt.h"

/* Follows placement_prepare. */
partread_status audit_start(load_attempt *load, const result_shape *shape, partread_error *err);
void audit_free(load_audit *audit);
/* Takes the encoder, and returns one that also records its rows. */
row_encoder *audit_encoder(load_audit *audit, row_encoder *rows);
void audit_end_slice(load_audit *audit, uint32_t slice, bool keeps);
/* Notes the rows that a table keeps, before any is added. */
partread_status audit_note_kept(const load_attempt *load, const placement *p, partread_error *err);
/* Reads the tables back, once, and returns PARTREAD_DIFFERENT unless they are right. */
partread_status audit_check(const load_attempt *load, const GPtrArray *list, bool are_staged,
                            partread_error *err);

#endif
