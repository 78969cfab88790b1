/* sqlite.h - what the files of the SQLite driver share. */
#ifndef PARTREAD_DRIVERS_SQLITE_H
#define PARTREAD_DRIVERS_SQLITE_H
#include "../kit/rowset.h"
#include "base/value/number_text.h"

#include <sqlite3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

struct partread_conn {
    driver_base base;
    sqlite3 *db;
    const char *path;
    double busy_seconds; /* how long to wait for a lock */
    double busy_since;
    bool has_news; /* a statement has started or given a row since the last look at the clock */
    double silent_since;
    bool timed_out;
    bool has_made_file;
    partread_error attach_failure; /* why an ATTACH was denied */
    rowset *tables;                /* of the main schema, or NULL */
    GHashTable *table_places;      /* from their names in lower case to their rows, or NULL */
    int64_t listed_version;
};

typedef struct {
    partread_relation relation;
    const char *rowid_alias; /* the INTEGER PRIMARY KEY, or NULL */
} lite_relation;

/* Row ids from low to high that are spread evenly. At most a few hundred rows lie outside. */
typedef struct {
    bool is_even;
    int64_t low;
    int64_t high;
    double rows;
} lite_spread;

/* connection.c */
partread_conn *lite_open(const partread_settings *settings);
partread_status lite_open_file(partread_conn *conn, const char *path, int mode, partread_error *err);
/* Which shows whether the file is a database. */
partread_status lite_load_schema(partread_conn *conn, partread_error *err);
partread_status lite_connect(partread_conn *conn, partread_error *err);
/* A connection that can take the write lock on a database file. Release it with lite_close. */
partread_status lite_connect_writer(partread_conn *leader, const char *path, partread_conn **out,
                                    partread_error *err);
void lite_close(partread_conn *conn);
void lite_cancel(partread_conn *conn);
/* Reports the connection's last failure. */
partread_status lite_error(const partread_conn *conn, partread_error *err);

/* journal.c */
/* Whether the last failure was for a journal that a crashed writer has left. */
bool lite_has_hot_journal(const partread_conn *conn);
/* mode is 0 or SQLITE_OPEN_URI. */
partread_status lite_roll_journal_back(const partread_conn *conn, const char *path, int mode,
                                       partread_error *err);
/* Also rolls back the journal of each file that the SQL attaches. */
partread_status lite_run_setup(partread_conn *conn, const char *sql, partread_error *err);

/* stream.c */
/* Refuses anything but one statement that reads and has columns. */
partread_status lite_prepare(partread_conn *conn, const char *sql, sqlite3_stmt **out, partread_error *err);
partread_status lite_step(partread_conn *conn, sqlite3_stmt *statement, bool *has_row, partread_error *err);
partread_status lite_read(partread_conn *conn, const char *sql, partread_receiver *receiver,
                          partread_error *err);
/* The format is sqlite3_mprintf's, with %Q for a string and "%w" for a name. Replaces the rows. */
partread_status lite_query(partread_conn *conn, rowset *rows, partread_error *err, const char *format, ...);
partread_status lite_execute(partread_conn *conn, const char *sql, partread_error *err);
/* A number is written into room. False if memory ran out. */
bool lite_field(sqlite3_value *value, char room[NUMBER_ROOM], partread_field *field);

/* batch.c */
typedef struct lite_batch lite_batch;
/* NULL unless the receiver takes typed rows, and the statement's columns have types that SQLite stores. */
lite_batch *lite_batch_new(sqlite3_stmt *statement, partread_receiver *receiver);
void lite_batch_free(lite_batch *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lite_batch, lite_batch_free)
/* Adds the statement's row. False if a value is of another type or too long: the row must then go as text. */
bool lite_batch_add(lite_batch *rows, sqlite3_stmt *statement);
bool lite_batch_is_full(const lite_batch *rows);
/* Passes on the rows that it has. False if the receiver asks for a stop. */
bool lite_batch_send(lite_batch *rows);

/* types.c */
partread_status lite_describe(partread_conn *conn, const char *sql, const partread_column **columns,
                              size_t *count, partread_error *err);
partread_status lite_check_header(const partread_conn *conn, const char *sql, sqlite3_stmt *statement,
                                  partread_error *err);
char *lite_literal(partread_conn *conn, const partread_column *column, const partread_field *value,
                   bool typed);
const char *lite_sql_name(partread_conn *conn, const char *schema, const char *table);

/* snapshot.c */
partread_status lite_lead(partread_conn *conn, partread_server *server, partread_error *err);
partread_status lite_share(partread_conn *leader, partread_conn *const *jobs, size_t count,
                           const partread_scope *scope, bool *joined, const char **refusal,
                           partread_error *err);
partread_status lite_begin(partread_conn *conn, partread_error *err);

/* create_text.c. create may be NULL. */
/* The SELECT of a view, which lives as long as the connection; or NULL. */
const char *lite_view_definition(partread_conn *conn, const char *create);
/* Whether a virtual table's rows are in the database's own file, and so in its snapshots. */
bool lite_is_plain_storage(const char *create);

/* catalog.c */
partread_status lite_relation_named(partread_conn *conn, const char *name, const partread_relation **out,
                                    partread_error *err);
partread_status lite_tables(partread_conn *conn, const char *schema, const partread_table **out,
                            size_t *count, partread_error *err);
partread_status lite_function(partread_conn *conn, const char *name, partread_function *out,
                              partread_error *err);

/* load.c */
extern const partread_loader lite_loader;

/* explain.c */
partread_status lite_estimate(partread_conn *conn, const char *sql, partread_estimate *out,
                              partread_error *err);

/* sample.c */
/* For a table with a row address and more than a thousand rows. */
partread_status lite_probe_rowids(partread_conn *conn, const partread_relation *table, lite_spread *out,
                                  partread_error *err);
partread_status lite_sample(partread_conn *conn, const partread_relation *table,
                            const partread_column *columns, size_t count, size_t points,
                            partread_receiver *receiver, partread_error *err);

#endif
