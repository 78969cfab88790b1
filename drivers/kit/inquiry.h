/* inquiry.h - how code that two drivers share asks a connection's server, in the words of its dialect. */
#ifndef PARTREAD_KIT_INQUIRY_H
#define PARTREAD_KIT_INQUIRY_H
#include "plan/sql/dialect.h"
#include "rowset.h"

typedef struct {
    partread_conn *conn;
    driver_base *base;
    const sql_dialect *dialect;
    /* Appends a statement's rows as the server gives them. */
    partread_status (*rows)(partread_conn *conn, const char *sql, rowset *rows, partread_error *err);
    /* Appends the names of its columns, each to be freed, without running it. */
    partread_status (*names)(partread_conn *conn, const char *sql, GPtrArray *names, partread_error *err);
    /* As in partread_driver. */
    partread_status (*relation)(partread_conn *conn, const char *name, const partread_relation **out,
                                partread_error *err);
} inquiry;

#endif
