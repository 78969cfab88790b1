/* rows.h - read the rows in a run of a file's bytes, in batches. */
#ifndef PARTREAD_SOURCE_CSV_ROWS_H
#define PARTREAD_SOURCE_CSV_ROWS_H
#include "rows/steps/exec/worker.h"
#include "source/csv/table.h"

/* The start of a row, or a file's end. In a file that is not cuttable, any offset but 0 is its end. */
typedef struct {
    uint32_t file;
    uint64_t offset;
} csv_place;

/* Pushes rows with the table's columns of these ids. If the worker stops it, PARTREAD_ERR_CANCELLED. */
partread_status rows_read(csv_table *table, csv_place from, csv_place to, const GArray *ids, worker *first,
                          partread_error *err);
/* Where a row with that origin is, as in "people.csv, line 7". Release it with g_free. */
char *rows_locate(const csv_table *table, uint64_t origin, const atomic_bool *is_cancelled);

/* cut.c: an array of csv_place, from the table's start to its end, with count runs between them. Unless
 * it is exact, each file also starts a run, and none is empty. */
partread_status cut_table(const csv_table *table, size_t count, bool is_exact,
                          const atomic_bool *is_cancelled, GArray **out, partread_error *err);

#endif
