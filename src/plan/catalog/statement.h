/* statement.h - the one SELECT that a request asks for, and the places in it that vary by slice. */
#ifndef PARTREAD_PLAN_CATALOG_STATEMENT_H
#define PARTREAD_PLAN_CATALOG_STATEMENT_H
#include "base/options/spec.h"
#include "plan/db/database.h"
#include "plan/sql/text.h"

/* Where a slice's predicate goes. */
typedef struct {
    sql_span span;
    sql_span column; /* of COL = [[part-value]]; else empty */
} slot;

typedef struct {
    sql_text *text;
    sql_span span; /* without closing semicolons */
    char *closing; /* clauses such as " WITH UR", which the text lacks and each slice ends with */
    GArray *slots;
    const partread_relation *table; /* the one that --table names, or NULL */
    bool has_users_sql;             /* more than the names of a table and its columns */
    bool has_own_slot;              /* partread put the one slot there, so it implies no method */
    split_method implied;           /* by the user's placeholders; METHOD_AUTO if they imply none */
    bool has_node_number, has_bare_value;
} statement;

/* Fills in the parameters, and refuses anything but one SELECT that only reads. table is the spec's, if that
 * has been looked up already. */
partread_status statement_build(const query_spec *spec, database db, const sql_dialect *dialect,
                                const partread_relation *table, statement **out, partread_error *err);
void statement_free(statement *select);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(statement, statement_free)

/* Makes the text render as the unsplit query: 1=1 in each slot, and node 0 of 1. */
void statement_edit_unsplit(const statement *select);

#define SLOT_AT(select, i) (&g_array_index((select)->slots, slot, i))

/* table_select.c */
/* Finds the table that --table names, or refuses the name. */
partread_status statement_find_table(database db, const sql_dialect *dialect, const char *typed,
                                     const partread_relation **out, partread_error *err);
/* For statement_build: appends the SQL, and sets the statement's table and has_own_slot. */
partread_status statement_of_table(const query_spec *spec, database db, const sql_dialect *dialect,
                                   GString *sql, statement *select, partread_error *err);

#endif
