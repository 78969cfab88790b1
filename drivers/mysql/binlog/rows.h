/* rows.h - a table as a table map lays it out, and the rows of its events. */
#ifndef PARTREAD_MYSQL_BINLOG_ROWS_H
#define PARTREAD_MYSQL_BINLOG_ROWS_H
#include "values.h"

typedef struct {
    stored_type type;
    uint32_t prefix;           /* the bytes that give a value's size; 0 if all have the same */
    uint32_t size;             /* of each value then, and else the most of a CHAR */
    uint32_t precision, scale; /* the first also for bits, and for the digits of a second */
    uint32_t first_label, label_count;
    const binlog_column *wanted; /* or NULL */
    size_t place;                /* among the wanted ones */
    bool is_key;
} stored_column;

typedef struct {
    const binlog_table *table;
    bool is_skipped;
    byte_buffer map; /* the last one, which the labels point into */
    GArray *columns; /* stored_column */
    GArray *labels;  /* cursor */
    partread_field *row, *old_row;
    size_t *starts; /* for each field of both, its place in the room */
} table_layout;

/* table_map.c */
void table_map_init(table_layout *layout, const binlog_table *table, bool is_skipped);
void table_map_clear(table_layout *layout);
/* Takes what follows the names in a table map. Returns NULL, or why the table's rows cannot be read. */
const char *table_map_take(table_layout *layout, cursor map);

/* rows.c */
typedef struct {
    cursor present; /* a bit for each column */
    size_t count;   /* of those that are set */
} row_image;

typedef struct {
    table_layout *layout;
    const session_zone *zone;
    event_kind kind;
    row_image before, after;
    cursor rows;
    byte_buffer inflated, room, value;
} row_reader;

/* Takes what follows the flags of an event. *gap is set if the rows lack something. False if malformed. */
bool rows_start(row_reader *reader, table_layout *layout, const binlog_event *event, cursor body,
                const char **gap);
/* While rows are left. */
bool rows_next(row_reader *reader, partread_change *out);
void rows_clear(row_reader *reader);

#endif
