/* query.h - the SQL that files answer, which is read into steps:
 *
 *     SELECT [DISTINCT] items FROM source [[AS] alias [(names)]] [WHERE condition]
 *
 * The items are expressions, or all of them totals. The source is any name, which stands for the table; a
 * SELECT in brackets; or bytes('FILE', OFFSET, 'FILE', OFFSET) for the rows between two places. */
#ifndef PARTREAD_SOURCE_CSV_QUERY_H
#define PARTREAD_SOURCE_CSV_QUERY_H
#include "source/csv/rows.h"

typedef struct {
    step_chain *chain;
    csv_place from, to;
} csv_query;

/* The SQL must outlive *out, which the caller clears whatever this returns. */
partread_status query_read(const csv_table *table, const char *sql, csv_query *out, partread_error *err);
void query_clear(csv_query *query);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(csv_query, query_clear)

/* The source for the rows between two places. */
void query_print_bytes(GString *to, const csv_table *table, csv_place from, csv_place end);

#endif
