/* rowset.h - a small result held in memory, for a driver's own queries. */
#ifndef PARTREAD_KIT_ROWSET_H
#define PARTREAD_KIT_ROWSET_H
#include "base.h"

typedef struct {
    partread_receiver receiver; /* appends a row */
    size_t count;
    size_t width;
    GArray *fields;
    GStringChunk *text;
} rowset;

rowset *rowset_new(void);
void rowset_clear(rowset *rows);
void rowset_free(rowset *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rowset, rowset_free)

/* Values are terminated, and stay in place as rows are added. The array of fields may move. */
const partread_field *rowset_row(const rowset *rows, size_t row);
/* NULL, 0 and false stand for SQL's NULL, and for a place outside the result. */
const char *rowset_text(const rowset *rows, size_t row, size_t column);
double rowset_number(const rowset *rows, size_t row, size_t column);
bool rowset_flag(const rowset *rows, size_t row, size_t column);
bool rowset_is(const rowset *rows, size_t row, size_t column, const char *text);
/* Passes every row to the receiver, if there is one. */
void rowset_send(const rowset *rows, partread_receiver *receiver);

/* From rows of a schema, a name, the rows, the bytes and the sql_name, which the caller may add instead. */
partread_table *rowset_tables(const rowset *rows, driver_base *base);
void tables_sort(partread_table *tables, size_t count);

#endif
