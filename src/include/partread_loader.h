/* partread_loader.h - what a driver adds so that its database can be a target. Part of the driver interface.
 *
 * A target's connections are opened with is_target set. The SQL of a load is in the [load] group of the
 * dialect's ddl.ini; the driver only runs it, and moves rows by the server's bulk path. */
#ifndef PARTREAD_LOADER_H
#define PARTREAD_LOADER_H
#include "partread_driver.h"

/* Whole rows for one table. Unless they are packed, each is a line of values with tabs between them:
 * NULL is \N, bytes are \\x and hex digits, and a backslash, tab, line feed, return or NUL in text is
 * \\, \t, \n, \r or \0. */
typedef struct {
    const char *table;        /* as SQL */
    const char *const *names; /* of the columns, as SQL */
    const partread_column *columns;
    size_t width;
    const char *data;
    size_t size;
    uint64_t rows;
    bool is_packed; /* as the same driver gave them to a receiver's binary */
    bool is_fresh;  /* this transaction has made the table, and holds all of its rows */
    union {
        bool has_exact_types; /* the columns are this table's own, and not only those of one like it */
        uint64_t has_exact_types_room;
    };
    uint64_t reserved[3];
} partread_load;

enum { PARTREAD_WATCH_ROOM = 48 };

struct partread_loader {

    /* Follows connect. describe works from then on. */
    partread_status (*become_target)(partread_conn *conn, partread_server *server, partread_error *err);
    /* Starts a transaction that writes, unless one is open. */
    partread_status (*begin)(partread_conn *conn, partread_error *err);
    /* One statement. Its rows go to the receiver, which may be NULL. */
    partread_status (*execute)(partread_conn *conn, const char *sql, partread_receiver *receiver,
                               partread_error *err);
    /* Fails unless every row has arrived unchanged. Where the server names the row at fault, *culprit is
     * its number from 1. */
    partread_status (*load)(partread_conn *conn, const partread_load *rows, uint64_t *culprit,
                            partread_error *err);
    /* Optional. Whether values can go between these columns packed, and be watched on their way. */
    bool (*can_pack)(const partread_column *from, const partread_column *to, bool is_watched);
    /* One such value of a packed row as text, which may be written into room. */
    partread_field (*watch)(const char *row, size_t column, const partread_type *type,
                            char room[PARTREAD_WATCH_ROOM]);
    uint64_t reserved[4];
};

#endif
