/* postgresql.h - what the files of the PostgreSQL driver share.
 *
 * Once it has a role, a connection stays in one read-only transaction, inside a savepoint, so that
 * a failed or stopped statement costs neither its locks nor its snapshot. Settings are local to that
 * transaction, which is all that a pooler in transaction mode keeps on one server connection. */
#ifndef PARTREAD_DRIVERS_POSTGRESQL_H
#define PARTREAD_DRIVERS_POSTGRESQL_H
#include "../kit/rowset.h"
#include "../kit/task.h"

#include <libpq-fe.h>

#define PG_SAVEPOINT "SAVEPOINT partread"
#define PG_SEVERAL_SERVERS "the source's address leads to more than one server"
/* A standby or a clone has the system identifier of its origin, but not the microsecond of its start. */
#define PG_ASK_SERVER                                                                                        \
    "SELECT pg_catalog.concat_ws('.', pg_catalog.encode(pg_catalog.timestamptz_send("                        \
    "pg_catalog.pg_postmaster_start_time()), 'hex'), pg_catalog.current_setting('port'),"                    \
    " pg_catalog.hashtext(pg_catalog.current_database()))"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

typedef struct {
    const char *host;
    const char *address;
    const char *port;
} pg_endpoint;

typedef struct pg_follow pg_follow;

struct partread_conn {
    driver_base base;
    PGconn *pg;
    pg_endpoint endpoint;
    bool is_busy;       /* a statement was sent, and its end has not been read */
    bool has_savepoint; /* to roll back to after an error */
    bool is_set_up;     /* the set-up SQL is not to run again */
    task *canceller;    /* set once a statement has been given up, which ends the connection's use */
    char *block;        /* COPY's rows on their way to the receiver */
    size_t block_size;
    GHashTable *kinds; /* type OID -> partread_kind */
    GHashTable *asked; /* a statement of pg_ask -> how often it has run */
    char *described;   /* the columns that were last looked up in the catalog, and the answer */
    rowset *description;
    uint32_t lazy_reads; /* of a job that locks as it reads: how many have kept their locks, plus 1; else 0 */
    char **imported;     /* the parts of the name of another process's snapshot, or NULL */

    /* The leader's, and constant once share has returned. */
    const char *server;    /* tells it from any other; NULL if it does not say */
    const char *no_export; /* why it cannot export a snapshot, or NULL */
    double pool_seconds;   /* how long a pooler may keep a job waiting; NO_DEADLINE without one */
    bool has_citus, has_timescale;
    bool is_short_of_locks;
    bool locks_alone; /* its jobs lock each table only while they read it */
    const char *snapshot;
    GString *listed_roots; /* the OIDs of the tables whose partitions the plan may name */
    GString *listed_tree;

    pg_follow *follow;                  /* set by attach */
    _Atomic(partread_conn *) companion; /* is cancelled with this one */
    bool is_sender;                     /* it connects for replication */

    partread_conn *next_leader; /* transaction.c's, under its lock */
};

typedef struct {
    double pages;
    double rows;
} pg_leaf;

typedef struct {
    partread_relation relation;
    Oid oid;
    bool is_partitioned;
    const pg_leaf *leaves;
    double pages;
} pg_relation;

/* connection.c */
partread_conn *pg_open(const partread_settings *settings);
partread_status pg_connect(partread_conn *conn, partread_error *err);
/* Connects, or connects again, unless the connection is to that server already. */
partread_status pg_connect_to(partread_conn *conn, const pg_endpoint *endpoint, partread_error *err);
partread_status pg_connect_again(partread_conn *conn, const pg_endpoint *endpoint, partread_error *err);
/* Ends any statement and the connection, which can be made again. */
void pg_hang_up(partread_conn *conn);
void pg_close(partread_conn *conn);
void pg_cancel(partread_conn *conn);

/* cancel.c */
/* Asks the server to end the running statement, unless conn->canceller has. */
void pg_request_cancel(partread_conn *conn);
/* The same, and discards the statement's rows while it waits for that. WAIT_READY means that no request
 * is under way any more. Without a base, only the time ends the wait. */
wait_result pg_await_cancel(partread_conn *conn, const driver_base *base, double seconds);

/* notices.c */
/* For the task that connects, which may outlive the run. It adds strings to be freed with g_free. */
void pg_keep_warnings(PGconn *pg, GPtrArray *warnings);
void pg_pass_warnings_on(partread_conn *conn, const GPtrArray *kept);

/* errors.c */
partread_status pg_result_error(const partread_conn *conn, const PGresult *result, partread_error *err);
partread_status pg_connection_lost(const partread_conn *conn, partread_error *err);
/* Needs a connection that was made with PQERRORS_VERBOSE. */
partread_status pg_connect_error(const PGconn *pg, partread_error *err);

/* statement.c */
partread_status pg_check_usable(const partread_conn *conn, partread_error *err);
/* Takes what a PQsend function returned, and sees the statement onto the wire. */
partread_status pg_flush(partread_conn *conn, int queued, partread_error *err);
partread_status pg_send(partread_conn *conn, const char *sql, partread_error *err);
/* Takes in what the server has sent, and first waits for it if asked to. */
partread_status pg_receive(partread_conn *conn, bool wait, partread_error *err);
/* *result is NULL after the last one. */
partread_status pg_next_result(partread_conn *conn, PGresult **result, partread_error *err);
/* Reads to the end, and rolls back to the savepoint after an error. If last is given, it gets the
 * last result that has columns, or else the first. */
partread_status pg_finish(partread_conn *conn, PGresult **last, partread_error *err);
/* The same, after pg_next_result has given a failure. */
partread_status pg_fail(partread_conn *conn, const PGresult *failure, partread_error *err);
/* Ends the statement and keeps the transaction. Success is PARTREAD_ERR_CANCELLED. */
partread_status pg_stop(partread_conn *conn, partread_error *err);
/* Runs statements as they are. rows, which may be NULL, gets the last result that has columns. */
partread_status pg_execute(partread_conn *conn, const char *sql, rowset *rows, partread_error *err);
/* The same for a query whose locks are to outlive any later error. */
partread_status pg_query(partread_conn *conn, rowset *rows, partread_error *err, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* The same for constant SQL with the text parameter $1. One that comes often is planned only once. */
partread_status pg_ask(partread_conn *conn, const char *sql, const char *parameter, rowset *rows,
                       partread_error *err);

/* copy_out.c */
typedef enum { PG_COPY_TEXT, PG_COPY_CSV, PG_COPY_BINARY } pg_copy_format;
enum { PG_BLOCK_PADDING = 8 };

/* Whole rows: row n lies from data + starts[n] to data + starts[n + 1]. Binary COPY's header and trailer
 * are in none of them. The bytes may be changed, and PG_BLOCK_PADDING more may be read. */
typedef struct {
    char *data;
    const size_t *starts;
    size_t count;
} pg_block;

typedef struct {
    pg_copy_format format;
    const char *options; /* NULL, or more of COPY's options, each after a comma */
    /* The block is valid during the call only. False stops the statement, as a receiver does. */
    bool (*take)(void *context, const pg_block *rows);
    void *context;
} pg_copy;

partread_status pg_copy_out(partread_conn *conn, const char *sql, const pg_copy *copy, partread_error *err);

/* stream.c */
partread_status pg_read(partread_conn *conn, const char *sql, partread_receiver *receiver,
                        partread_error *err);

/* transaction.c */
/* The transaction that a job is to start, and where. */
typedef struct {
    pg_endpoint endpoint;
    const char *server; /* NULL if any will do */
    bool is_repeatable;
    const char *snapshot; /* to import, or NULL */
    bool has_no_workers;
    double pool_seconds;
} pg_entry;

/* The user's set-up SQL, if it is due. */
GString *pg_setup_sql(const partread_conn *conn);
/* What decides how values are spelled and how long a statement may take, for the transaction or the session.
 */
void pg_append_settings(const partread_conn *conn, bool is_local, GString *sql);
/* As lock_timeout takes them. */
int pg_milliseconds(double seconds);
/* The SQL that starts a transaction, with its settings. */
GString *pg_opening(const partread_conn *conn, const char *isolation, const char *snapshot);
partread_server pg_server(const partread_conn *conn);
partread_status pg_lead(partread_conn *conn, partread_server *server, partread_error *err);
/* Replaces a transaction that has failed. */
partread_status pg_lead_again(partread_conn *leader, partread_error *err);
void pg_forget_leader(const partread_conn *conn);
partread_status pg_begin(partread_conn *conn, partread_error *err);
pg_entry pg_entry_beside(const partread_conn *leader);
/* In two halves, so that the jobs can do it side by side. A stray job has reached another server, and is
 * fit only to be closed. */
partread_status pg_start_entering(partread_conn *job, const pg_entry *entry, partread_error *err);
partread_status pg_finish_entering(partread_conn *job, const pg_entry *entry, double started, bool *is_stray,
                                   partread_error *err);
/* Both halves. It connects again a few times before it leaves the job stray. */
partread_status pg_enter(partread_conn *job, const pg_entry *entry, bool *is_stray, partread_error *err);
bool pg_is_failed_import(const partread_error *err);

/* locks.c */
/* How many jobs can take the locks that the leader has; SIZE_MAX if there is no reason to doubt any. */
partread_status pg_lock_room(partread_conn *leader, const partread_scope *scope, size_t *jobs,
                             partread_error *err);

partread_status pg_find_blocker(partread_conn *conn, const uint64_t *sessions, size_t count,
                                const char **holder, partread_error *err);

/* Whether the scope has too many tables for each job to lock them all. */
bool pg_is_vast(const partread_scope *scope);
/* Has the leader lock such a scope's tables, and none of their indexes. */
partread_status pg_lock_tables(partread_conn *leader, const partread_scope *scope, partread_error *err);
/* What a job sends in place of locking them. */
char *pg_lock_lazily(partread_conn *job);
/* Before each of its statements. */
partread_status pg_drop_locks(partread_conn *job, partread_error *err);

/* snapshot.c */
partread_status pg_share(partread_conn *leader, partread_conn *const *jobs, size_t count,
                         const partread_scope *scope, bool *joined, const char **refusal,
                         partread_error *err);
partread_status pg_export(partread_conn *leader, partread_conn *job, const char **name, partread_error *err);
partread_status pg_import(partread_conn *conn, const char *name, partread_server *server,
                          partread_error *err);
partread_status pg_join(partread_conn *leader, partread_conn *job, const partread_scope *scope,
                        partread_error *err);
partread_status pg_check(partread_conn *leader, partread_conn *job, const partread_scope *scope,
                         partread_error *err);
partread_status pg_position(partread_conn *leader, partread_conn *job, partread_position *out,
                            partread_error *err);

/* partition_tree.c. roots are OIDs, each after a comma. */
/* The tables below the roots, as the connection's snapshot has them. The text for several roots is that for
 * each in turn. */
partread_status pg_read_tree(partread_conn *conn, const char *roots, char **tree, partread_error *err);
/* A conflict unless that text is as expected. */
partread_status pg_expect_tree(partread_conn *conn, const char *roots, const char *expected,
                               partread_error *err);
/* Notes the table's present partitions, so that share can tell if a list of them has gone stale. */
partread_status pg_watch_partitions(partread_conn *leader, Oid table, partread_error *err);

/* types.c */
partread_status pg_count_columns(partread_conn *conn, const char *sql, size_t *count, partread_error *err);
partread_status pg_describe(partread_conn *conn, const char *sql, const partread_column **columns,
                            size_t *count, partread_error *err);
/* A result with the statement's columns and no row. */
partread_status pg_shape(partread_conn *conn, const char *sql, PGresult **shape, partread_error *err);
partread_field_form pg_form(Oid type);
char *pg_literal(partread_conn *conn, const partread_column *column, const partread_field *value, bool typed);
/* A string that means the same under any settings. */
char *pg_quote(const char *text);

/* value_type.c */
partread_type pg_value_type(Oid oid, int32_t modifier);

/* catalog.c */
partread_status pg_relation_named(partread_conn *conn, const char *name, const partread_relation **out,
                                  partread_error *err);
partread_status pg_partitions(partread_conn *conn, const partread_relation *table,
                              const partread_partition **out, size_t *count, partread_error *err);
partread_status pg_tables(partread_conn *conn, const char *schema, const partread_table **out, size_t *count,
                          partread_error *err);

/* functions.c */
partread_status pg_function(partread_conn *conn, const char *name, partread_function *out,
                            partread_error *err);

/* load.c */
extern const partread_loader pg_loader;

/* follow/ */
extern const partread_follower pg_follower;
/* Gives the leader the snapshot of a new slot, which the follower's control connection holds. */
partread_status pg_follow_snapshot(partread_conn *conn, partread_conn *leader, partread_error *err);
void pg_follow_close(pg_follow *follow);

/* relay.c */
uint32_t pg_binary_edition(partread_conn *conn, const partread_type *type);
bool pg_can_pack(const partread_column *from, const partread_column *to, bool is_watched);
partread_field pg_watch(const char *row, size_t column, const partread_type *type,
                        char room[PARTREAD_WATCH_ROOM]);

/* explain.c */
partread_status pg_estimate(partread_conn *conn, const char *sql, partread_estimate *out,
                            partread_error *err);
partread_status pg_is_volatile(partread_conn *conn, const char *sql, bool *out, partread_error *err);

/* sample.c */
partread_status pg_sample(partread_conn *conn, const partread_relation *table, const partread_column *columns,
                          size_t count, size_t points, partread_receiver *receiver, partread_error *err);

#endif
