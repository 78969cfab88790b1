/* outputs.h - the columns that a SELECT gives, with each star spelled out by the server.
 *
 * A question that the server refuses has no answer, and any other failure is left in failure. */
#ifndef PARTREAD_KIT_OUTPUTS_H
#define PARTREAD_KIT_OUTPUTS_H
#include "inquiry.h"
#include "plan/sql/block.h"

typedef struct {
    const sql_item *item;
    const char *sql;
    sql_ref column; /* its name is NULL for any other expression */
} select_output;

typedef struct {
    const inquiry *server;
    const sql_text *text;
    GHashTable *names;   /* a question -> its answer */
    GHashTable *outputs; /* sql_block -> its outputs */
    GStringChunk *strings;
    partread_error failure;
} output_finder;

output_finder *output_finder_new(const inquiry *server, const sql_text *text);
void output_finder_free(output_finder *finder);

/* The finder owns what these return, which is NULL where there is no answer. */
const GPtrArray *names_of_statement(output_finder *finder, const char *sql);
const GPtrArray *names_of_source(output_finder *finder, const sql_block *block, const sql_source *source);
/* An array of select_output. */
const GArray *outputs_of_block(output_finder *finder, const sql_block *block);

/* The one source that has the column, or NULL. */
const sql_source *source_of_column(output_finder *finder, const sql_block *block, sql_ref column);
/* The column's place in that source, or -1. */
int32_t place_in_source(output_finder *finder, const sql_block *block, const sql_source *source,
                        const char *name);
const char *column_as_sql(output_finder *finder, sql_ref column);

#endif
