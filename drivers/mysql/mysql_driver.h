/* mysql_driver.h - what the files of the MySQL and MariaDB driver share.
 *
 * The client libraries block. A cancel shuts the socket down under them, which ends any wait, and
 * the statement that is left on the server is then killed from a connection of its own. */
#ifndef PARTREAD_DRIVERS_MYSQL_H
#define PARTREAD_DRIVERS_MYSQL_H
#include "../kit/task.h"
#include "../kit/url.h"
#include "../kit/zone.h"
#include "include/partread_follower.h"

#include <errmsg.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <pthread.h>

#ifdef MARIADB_PACKAGE_VERSION_ID
typedef my_bool my_flag;
#else
typedef bool my_flag;
#endif

enum { MY_BINARY_CHARSET = 63, MY_UNFIXED_DECIMALS = 31, MY_TYPE_VECTOR = 242 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(MYSQL_RES, mysql_free_result)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MYSQL_STMT, mysql_stmt_close)

/* What tells a connection's server from the others behind one address. */
typedef struct {
    char lock[48];    /* the name of a lock that only this connection holds, or "" if it could take none */
    char server[512]; /* what the server says of itself, or "" before it has been asked */
} my_identity;

typedef struct my_feed my_feed;

struct partread_conn {
    driver_base base;
    MYSQL *mysql;
    pthread_mutex_t lock;
    int fd; /* a duplicate of the library's socket, or -1; set and cancelled under lock */
    uint64_t thread_id;
    my_identity identity;
    bool is_busy; /* a statement may be running on the server */
    bool is_lost;
    double heard_at;
    unsigned int last_error;
    task *killer;
    partread_conn *side; /* NULL, or one that is cancelled with this one; set under lock */
    my_feed *feed;       /* a follower's */
    bool is_dumping;     /* it has asked for the binary log, and can ask nothing else */

    bool is_mariadb;
    bool is_tidb, is_vitess; /* these only speak the protocol */
    bool folds_names;
    session_zone zone;
    sql_dialect *dialect; /* loaded when it is first needed */
    uint32_t syntax;
    const char *database;
    bool needs_position; /* the leader's, from share */
    bool is_followed;    /* likewise: the position must be exact */
    bool takes_files;    /* a target's server allows LOAD DATA LOCAL */
    size_t largest_statement;
    rowset *functions;
    GHashTable *listed; /* my_relation -> the names of the partitions that the plan may use */

    partread_position position; /* the leader's on MySQL, which knows it only while the jobs start */
};

typedef struct {
    partread_relation relation;
    const char *schema;
    const char *const *index_names;
    bool is_partitioned;
} my_relation;

/* option_files.c */
/* The options of the client's groups, each by its name with dashes. A switch with no value is "1". */
GHashTable *my_read_option_files(void);
/* The same for only the TLS options, from the groups of the servers' own command-line clients. */
GHashTable *my_read_tls_of_clients(void);
bool my_option_is_on(GHashTable *options, const char *name);

/* tls.c */
typedef enum {
    MY_TLS_DISABLED,
    MY_TLS_PREFERRED,
    MY_TLS_REQUIRED,
    MY_TLS_VERIFY_CA,
    MY_TLS_VERIFY_IDENTITY
} my_tls_mode;

typedef struct {
    my_tls_mode mode;
    bool allows_clear_password;
    bool guards_password; /* the mode has been raised for its sake */
    const char *refusal;  /* NULL, or why the login was not begun */
} my_tls;

/* MariaDB's library reads the system's whole list of authorities for each connection that names none. */
bool my_tls_is_slow(MYSQL *mysql);
/* Readies a login on this thread that meets the demands of the URL and of the option files. host is NULL for
 * a local socket. The tables and *out must outlive mysql_real_connect. */
partread_status my_set_tls(MYSQL *mysql, const url *source, GHashTable *options, GHashTable *of_clients,
                           const char *host, my_tls *out, partread_error *err);
/* Whether a failed login was stopped by those demands. If so, sets the error. */
bool my_tls_has_refused(MYSQL *mysql, const my_tls *tls, partread_error *err);

/* login.c */
/* Blocks. Release *out with mysql_close, also after a failure. */
partread_status my_login(const char *source, double connect_seconds, double timeout, bool is_target,
                         MYSQL **out, partread_error *err);
int my_socket_of(MYSQL *mysql);
/* How a server's request for a local file is answered. With NULLs it is refused, as it is at first. */
void my_serve_file(MYSQL *mysql, int (*start)(void **, const char *, void *),
                   int (*fill)(void *, char *, unsigned int), void *data);

/* blocker.c */
partread_status my_find_blocker(partread_conn *conn, const uint64_t *sessions, size_t count,
                                const char **holder, partread_error *err);

/* load.c */
extern const partread_loader my_loader;

/* connection.c */
partread_conn *my_open(const partread_settings *settings);
partread_status my_connect(partread_conn *conn, partread_error *err);
/* Replaces an idle connection with a new one. */
partread_status my_reconnect(partread_conn *conn, partread_error *err);
void my_close(partread_conn *conn);
void my_cancel(partread_conn *conn);
partread_conn *my_open_side(partread_conn *conn);
void my_close_side(partread_conn *conn);
/* Starts to end the running statement, unless that has been done. */
void my_start_kill(partread_conn *conn);
/* Once the statement has ended: sees that the kill cannot hit a later one. */
partread_status my_finish_kill(partread_conn *conn, partread_error *err);

/* identity.c */
partread_status my_learn_identity(partread_conn *conn, partread_error *err);
partread_status my_are_on_server_of(partread_conn *const *conns, size_t count, const my_identity *other,
                                    bool *out, partread_error *err);
/* Blocks. Ends the victim's statement if it is on this connection's server. False if it is elsewhere. */
bool my_kill_here(MYSQL *mysql, const my_identity *victim, uint64_t thread_id);

/* inquiry.c */
partread_status my_inquiry(partread_conn *conn, inquiry *out, partread_error *err);

/* session.c */
partread_status my_start_session(partread_conn *conn, partread_error *err);
partread_status my_lead(partread_conn *conn, partread_server *server, partread_error *err);
partread_status my_begin(partread_conn *conn, partread_error *err);

/* errors.c */
partread_status my_report(unsigned int code, const char *sqlstate, const char *message, partread_error *err);
/* The last failure of the connection, or of the statement if one is given. */
partread_status my_error(partread_conn *conn, MYSQL_STMT *statement, partread_error *err);

/* statement.c */
/* Comes before each use of the library that talks to the server. */
partread_status my_start(partread_conn *conn, partread_error *err);
partread_status my_send(partread_conn *conn, const char *sql, partread_error *err);
/* Takes every result of what was sent. rows, which may be NULL, gets the last that has columns. */
partread_status my_collect(partread_conn *conn, rowset *rows, partread_error *err);
partread_status my_query(partread_conn *conn, rowset *rows, partread_error *err, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* The same, but a statement that the server refuses only gives no rows. */
partread_status my_try_query(partread_conn *conn, rowset *rows, partread_error *err, const char *sql);
/* Runs a statement with a small result, and passes that to the receiver, which may be NULL. */
partread_status my_execute(partread_conn *conn, const char *sql, partread_receiver *receiver,
                           partread_error *err);
/* Refuses a statement that has parameters or no columns. */
partread_status my_prepare(partread_conn *conn, const char *sql, MYSQL_STMT **statement, MYSQL_RES **shape,
                           partread_error *err);

/* stream.c */
partread_status my_read(partread_conn *conn, const char *sql, partread_receiver *receiver,
                        partread_error *err);

/* values.c */
enum { MY_VALUE_ROOM = 80 };
partread_field_form my_form(const MYSQL_FIELD *field);
/* These rewrite a value into room. */
void my_write_bits(const MYSQL_FIELD *field, char room[MY_VALUE_ROOM], partread_field *value);
void my_write_float(float number, char room[MY_VALUE_ROOM], partread_field *value);
char *my_literal(partread_conn *conn, const partread_column *column, const partread_field *value, bool typed);
uint32_t my_zone(partread_conn *conn);
char *my_quote(const partread_conn *conn, const char *text);

/* types.c */
partread_status my_describe(partread_conn *conn, const char *sql, const partread_column **columns,
                            size_t *count, partread_error *err);
partread_status my_check_header(const partread_conn *conn, const char *sql, MYSQL_RES *shape,
                                partread_error *err);
const char *my_sql_name(partread_conn *conn, const char *schema, const char *table);

/* snapshot.c */
partread_status my_share(partread_conn *leader, partread_conn *const *jobs, size_t count,
                         const partread_scope *scope, bool *joined, const char **refusal,
                         partread_error *err);

/* follow/feed.c */
extern const partread_follower my_follower;
const partread_feed *my_feed_of(const partread_conn *conn);
void my_feed_free(my_feed *state);

/* follow/anchor.c. MariaDB logs an XA COMMIT before its rows can be seen, so a snapshot's position is exact
 * only if none was under way. These two come before and after the snapshot. */
typedef struct {
    GString *commits, *waiting;
} my_xa_state;
partread_status my_note_xa(partread_conn *leader, my_xa_state *out, partread_error *err);
partread_status my_xa_was_quiet(partread_conn *leader, const my_xa_state *before, bool *out,
                                partread_error *err);

/* position.c */
enum { MY_LOG_INCLUDES = 2, MY_LOG_EXCLUDES };
/* The log's file, offset and filters; no row if there is no log, or if the server refuses. */
partread_status my_log_status(partread_conn *conn, rowset *rows, partread_error *err);
/* For MySQL, at a time when no commit can reach the scope. The file and the offset need a privilege. */
partread_status my_note_log_file(partread_conn *leader, partread_error *err);
void my_note_gtids(partread_conn *leader, const char *gtids);
partread_status my_position(partread_conn *leader, partread_conn *job, partread_position *out,
                            partread_error *err);

/* functions.c */
partread_status my_function(partread_conn *conn, const char *name, partread_function *out,
                            partread_error *err);

/* catalog.c */
partread_status my_relation_named(partread_conn *conn, const char *name, const partread_relation **out,
                                  partread_error *err);
partread_status my_partitions(partread_conn *conn, const partread_relation *table,
                              const partread_partition **out, size_t *count, partread_error *err);
partread_status my_tables(partread_conn *conn, const char *schema, const partread_table **out, size_t *count,
                          partread_error *err);
/* Fails with a conflict if a list that my_partitions gave on the leader is no longer true. */
partread_status my_check_partitions(const partread_conn *leader, partread_conn *job, partread_error *err);

/* explain.c */
typedef struct {
    double id; /* of the SELECT that the step belongs to */
    bool gives_result;
    double rows;
    double kept_share;
} my_plan_step;
/* Appends one my_plan_step for each table that is read. */
partread_status my_explain(partread_conn *conn, const char *sql, GArray *steps, partread_error *err);
partread_status my_estimate(partread_conn *conn, const char *sql, partread_estimate *out,
                            partread_error *err);

/* sample.c */
partread_status my_sample(partread_conn *conn, const partread_relation *table, const partread_column *columns,
                          size_t count, size_t points, partread_receiver *receiver, partread_error *err);

#endif
