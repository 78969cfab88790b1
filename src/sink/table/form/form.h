/* form.h - how the result's columns go into one shape of table, matched by name. */
#ifndef PARTREAD_SINK_TABLE_FORM_FORM_H
#define PARTREAD_SINK_TABLE_FORM_FORM_H
#include "sink/table/convert/convert.h"

typedef struct column_change column_change;

typedef struct {
    const ddl_target *target;
    GArray *pairs;               /* of conversion */
    GArray *columns;             /* of partread_column: the target's, for each pair */
    GPtrArray *names;            /* the same, as SQL */
    GArray *key;                 /* of guint: the pairs by which a message names a row */
    GPtrArray *oddities;         /* the answer about its generated and enumerated columns */
    GPtrArray *parts;            /* the answer about what its types are made of */
    GPtrArray *limits;           /* owns those of the pairs */
    GHashTable *circular_tables; /* the folded names of those that refer to themselves, once asked */
    GArray *changes;             /* of column_change: what --evolve does to the table; or NULL */
    GArray *evolved;             /* then owns the columns */
    bool can_pack;
    bool is_whole;          /* the table has no other columns but generated ones */
    partread_error refusal; /* why no such table can take the rows; or its status is PARTREAD_OK */
} table_form;

#define PAIR_AT(form, i) (&g_array_index((form)->pairs, conversion, i))

/* The columns of the connection's {table}. out->at is NULL if the server refuses, and err says why. */
partread_status form_describe(target_conn *conn, column_list *out, partread_error *err);
/* Describes the connection's {table}. What is wrong with it goes into the form's refusal. The connection must
 * outlive *out. oddities, which may be NULL, has those that no catalog shows, and is emptied. */
partread_status form_make(target_conn *conn, const target_spec *spec, const result_shape *shape,
                          size_t routing, GPtrArray *oddities, table_form **out, partread_error *err);
/* The same for these columns, which must outlive it too. */
partread_status form_build(target_conn *conn, const target_spec *spec, const result_shape *shape,
                           size_t routing, column_list table, GPtrArray *oddities, table_form **out,
                           partread_error *err);
/* For only these of the result's columns, as size_t, which may also name one that is not loaded. The form
 * must outlive it. */
table_form *form_narrow(const table_form *form, const GArray *sources);
table_form *form_refused(const partread_error *why);
void form_free(table_form *form);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(table_form, form_free)
/* Whether the table works the column of this name out by itself. */
bool form_generates(const table_form *form, const char *name);

/* Whether packed rows would be made from typed batches, and not be the source's own. */
bool form_packs_batches(const result_shape *shape);

/* As columns_match does, for a source's name that the target may have cut or respelled. */
size_t form_match(const ddl_target *target, column_list columns, const char *name, size_t *index);
/* The same among the form's columns. */
size_t form_find(const table_form *form, const char *name, size_t *index);
/* The pair for a column of the result, or NULL. */
const conversion *form_pair(const table_form *form, size_t source);
/* The name of its column as SQL, or NULL. */
const char *form_name(const table_form *form, size_t source);

/* form_rows.c */
/* Appends one row of the result for the table of this name. */
partread_status form_put(const table_form *form, const target_traits *traits, const char *name,
                         const partread_field *fields, GString *text, partread_error *err);
/* The name of the first column that cannot hold its value of the row, or NULL. */
const char *form_misfit(const table_form *form, const target_traits *traits, const partread_field *fields);
/* Loads rows that form_put has made, or packed ones. Fills in the rest of rows. */
partread_status form_load(const table_form *form, target_conn *conn, const char *name, partread_load rows,
                          partread_error *err);
/* For messages: 'text', cut short, or NULL. */
void form_show_value(GString *text, const partread_field *value);
/* For messages: a = 1 and b = 'x'. */
GString *form_show_key(const GPtrArray *key, const partread_field *values);

#endif
