/* table.h - a source's files as one table, and what a format adds to that. The connections of a run share
 * the table, and it does not change once it has been made. */
#ifndef PARTREAD_SOURCE_FILES_TABLE_H
#define PARTREAD_SOURCE_FILES_TABLE_H
#include "rows/format/recorded.h"
#include "source/files/listing.h"
#include "source/query/local_query.h"

typedef struct file_table file_table;

/* A column that the files themselves hold. */
typedef struct {
    partread_column column; /* its type's name and its kind follow from value_type, where they are not set */
    bool is_untyped;        /* it has only NULLs, so its writer knew no type */
    bool is_partial;        /* some file lacks it */
    bool is_given;          /* an option has chosen its type */
    recorded_form restores; /* what its text is turned back into */
} stored_column;

#define STORED_AT(table, n) (&g_array_index((table)->stored, stored_column, n))

/* Where one of the table's columns comes from. */
typedef struct {
    enum { FROM_FILE, FROM_KEY, FROM_NAME, FROM_NOWHERE } from;
    uint32_t place; /* among the stored columns, or the listing's keys */
} column_source;

/* The rows between two places in one file. */
typedef struct {
    const file_table *table;
    uint32_t index; /* of the file */
    listed_file *file;
    uint64_t start, end;         /* in its units */
    const GArray *ids;           /* of the stored columns that are wanted */
    const expression *condition; /* about the table's columns, or NULL. Rows that fail it may be left out */
    worker *first;               /* if it stops the read, PARTREAD_ERR_CANCELLED */
    void **kept;                 /* the format's own, from one of a connection's reads to the next */
    const partread_column *const *columns; /* the table's, for each of the ids */
} file_run;

typedef struct {
    source_format id;
    const char *part; /* what a slice's SQL calls its units */
    bool is_text;     /* so a read of some columns takes all of the bytes */
    bool is_written;  /* its text is cast where need be */
    bool reads_pipes; /* else it is given a copy */
    /* Gives the table its stored columns, and each file its units and rows. */
    partread_status (*load)(file_table *table, const atomic_bool *is_cancelled, partread_error *err);
    /* Its messages have the file's name. */
    partread_status (*read)(const file_run *run, partread_error *err);

    /* Optional. Where a log says which files a folder has: adds them, their keys and the stated columns. */
    list_fn list;

    /* The rest is optional too. These free the table's own, and what a connection has kept. */
    void (*free)(void *own);
    void (*forget)(void *kept);
    /* Where not every unit can start a slice: the places from the table's start to its end, or NULL if it
     * cannot be cut. */
    partread_status (*cut)(const file_table *table, size_t count, bool is_exact,
                           const atomic_bool *is_cancelled, GArray **out, partread_error *err);
    /* As in "people.csv, line 7". Release it with g_free. */
    char *(*locate)(const file_table *table, uint64_t origin);
} file_format;

struct file_table {
    const file_format *format;
    file_listing listing;
    GArray *stored;
    GHashTable *places; /* from a stored column's name to one more than its place */
    column_list columns;
    const column_source *sources; /* one for each column */
    partread_relation relation;
    arena memory;
    void *own; /* the format's */
};

/* table.c. Free *out whatever this returns. */
partread_status file_table_make(const partread_settings *settings, const file_format *format,
                                const table_place *place, const atomic_bool *is_cancelled, file_table **out,
                                partread_error *err);
void file_table_free(file_table *table);
/* The parts of a name in SQL. Release them with g_strfreev. */
char **files_parse_name(const partread_settings *settings, const char *name);
/* About that many runs of units, or with is_exact that many, as the places around them. */
GArray *file_table_cut(const file_table *table, size_t count, bool is_exact);

/* columns.c */
/* The place of a stored column, or G_MAXUINT. */
guint stored_find(const file_table *table, const char *name);
/* Copies its name. */
void stored_add(file_table *table, stored_column column);
/* Joins a file's columns with those of the files before it, by their names. */
partread_status stored_merge(file_table *table, const stored_column *columns, size_t count,
                             partread_error *err);
/* Sets the table's columns: those that are stated, or else the stored ones and the keys; and the file's name.
 */
partread_status file_table_settle(file_table *table, partread_error *err);
/* Takes the first item off the text of --in-types. It must not name a column that has a type from there. */
partread_status in_types_take(const char **items, column_list columns, const bool *is_typed, size_t *index,
                              value_type *type, partread_error *err);
/* For a column that is not stored. */
partread_field file_table_constant(const file_table *table, const listed_file *file, uint32_t id);

/* stated.c */
/* After the load: where a manifest's columns are those of the files, they give their types and the key. */
void stated_fit(file_table *table);
/* Refuses a column that the manifest calls inexact, unless an option has chosen its type. */
partread_status stated_check_exact(const file_run *run, partread_error *err);
partread_field stated_restore(recorded_form form, partread_field value, arena *memory);

/* reading.c: the rows between two places, with the table's columns of these ids. */
partread_status file_table_read(const file_table *table, file_place from, file_place to, const GArray *ids,
                                const expression *condition, worker *first, void **kept, partread_error *err);

/* pruning.c */
typedef struct {
    bool may_have_nulls, may_have_values, has_bounds;
    cell least, most;
} column_range;

/* Narrows what is known of the stored column at that place. */
typedef void (*range_fn)(void *context, const value_type *type, uint32_t place, column_range *range);

/* False only if no row of the run's file can meet its condition. With a function, that is of those rows
 * which it speaks of. */
bool file_run_may_hold(const file_run *run, range_fn narrow, void *context);

#endif
