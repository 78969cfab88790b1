/* evolve.h - --evolve: give a table the source's new columns, and widen those that have become too narrow.
 *
 * The form is made for the table as it will be. The table itself is altered only once the rows have been
 * read. */
#ifndef PARTREAD_SINK_TABLE_EVOLVE_EVOLVE_H
#define PARTREAD_SINK_TABLE_EVOLVE_EVOLVE_H
#include "sink/table/attempt/attempt.h"

struct column_change {
    char *name; /* unquoted */
    char *type; /* its new declaration, or NULL */
    char *list; /* the new list of a check that stands for an enum, or NULL */
    bool is_new, takes_null;
    char *own_type;    /* as SQL, for an enum that is a type of its own; or NULL */
    GPtrArray *labels; /* then all that it is to have, as SQL and in their order */
};

/* evolve.c */
/* As form_make, for the committer's {table}. Sets the form's changes. */
partread_status evolve_form(load_attempt *load, const result_shape *shape, table_form **out,
                            partread_error *err);
void evolve_free(evolver *shared);

/* wanted.c: the load owns *out. */
partread_status wanted_find(load_attempt *load, const result_shape *shape, table_form **out,
                            partread_error *err);

/* alter.c */
/* How many columns a table of this form is to get. */
guint alter_count_new(const table_form *form);
/* Whether any of the load's tables is to change, or with adds to get a column. */
bool alter_is_due(const load_attempt *load, bool adds);
/* Refuses a new column that the load would not fill. */
partread_status alter_check(const load_attempt *load, partread_error *err);
partread_status alter_tables(load_attempt *load, partread_error *err);

/* redefine.c: for a server that takes only a whole definition. sql is the table's CREATE TABLE. */
/* Adds the labels of a constraint CHECK (column IN (...)), if there is one. */
partread_status redefine_read_labels(const sql_dialect *dialect, const char *sql, const char *column,
                                     GPtrArray *labels, partread_error *err);
/* *column is the column's definition as it is to be, and *table all of the text with that in its place. */
partread_status redefine_column(const sql_dialect *dialect, const char *sql, const column_change *change,
                                char **column, char **table, partread_error *err);

#endif
