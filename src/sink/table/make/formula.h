/* formula.h - find a sequence's number again in what a default makes of it, as in INV-0042 or 1420.
 *
 * The default is tried on a few numbers. It is read if, between fixed text, it is a multiple of the number
 * plus a constant. */
#ifndef PARTREAD_SINK_TABLE_MAKE_FORMULA_H
#define PARTREAD_SINK_TABLE_MAKE_FORMULA_H
#include "sink/target/target.h"

/* All are SQL for the connection's {table}, and the formula has partread_number in place of the sequence's.
 * *number is the number for the value, and NULL in a row that the formula has not made. It is NULL itself if
 * the formula cannot be read. */
partread_status formula_invert(target_conn *conn, const char *formula, const char *value, bool is_text,
                               char **number, partread_error *err);

#endif
