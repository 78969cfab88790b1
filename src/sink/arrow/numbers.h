/* numbers.h - give a stream's numbers a type where their source has none, as for PostgreSQL's sum() and
 * SQLite's count(*).
 *
 * Such a column is read as text. Its first batches choose the type, and each value is then converted exactly,
 * or ends the stream. */
#ifndef PARTREAD_SINK_ARROW_NUMBERS_H
#define PARTREAD_SINK_ARROW_NUMBERS_H
#include "base/row/schema.h"

/* Has the encoders of this schema note which of those columns have had text. False if it has none of them. */
bool numbers_watch(batch_schema *read);
/* The schema for the caller, from a list of ArrowArray. With is_whole, no other batch will come. Only the
 * columns that may still hold numbers as text stay untyped. */
batch_schema *numbers_choose(const batch_schema *read, const GList *batches, bool is_whole);
/* Replaces the batch's children where the two schemas differ. */
partread_status numbers_convert(const batch_schema *read, const batch_schema *given, struct ArrowArray *rows,
                                partread_error *err);

#endif
