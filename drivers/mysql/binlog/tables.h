/* tables.h - which followed table an event is about. */
#ifndef PARTREAD_MYSQL_BINLOG_TABLES_H
#define PARTREAD_MYSQL_BINLOG_TABLES_H
#include "rows.h"

typedef struct {
    const binlog_feed *feed;
    table_layout *layouts; /* for each of its tables */
    GHashTable *by_name;
    GString *name;
    GArray *mapped; /* the ids of the present statement's tables */
} logged_tables;

void logged_tables_init(logged_tables *tables, const binlog_feed *feed, const bool *is_skipped);
void logged_tables_clear(logged_tables *tables);
/* These take the start of a table map, and of an event of rows. They give NULL for a table that is not
 * followed or is skipped, and mark the body if it is malformed. */
table_layout *logged_tables_map(logged_tables *tables, cursor *body);
table_layout *logged_tables_find(logged_tables *tables, cursor *body);

#endif
