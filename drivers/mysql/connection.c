/* connection.c - connect, cancel, kill and close. */
#include "mysql_driver.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { KILL_RETRY_MICROSECONDS = 50 * 1000, MOST_KILL_LOGINS = 32 };
static const double LIBRARY_LAG_SECONDS = 1;

typedef struct {
    char *source;
    double connect_seconds;
    double timeout;
    bool is_target;
    uint64_t victim;      /* for a kill: the connection whose statement is to end */
    my_identity identity; /* its own */
    double retry_until;   /* while the server has no connection to spare */
    MYSQL *mysql;
    partread_status status;
    partread_error error;
} attempt;

static void drop_connection(attempt *try)
{
    if (try->mysql != NULL)
        mysql_close(try->mysql);
    try->mysql = NULL;
}

static void release_attempt(void *data)
{
    attempt *try = data;

    drop_connection(try);
    g_free(try->source);
    g_free(try);
}

static void run_login(void *data)
{
    attempt *try = data;

    try->status =
        my_login(try->source, try->connect_seconds, try->timeout, try->is_target, &try->mysql, &try->error);
    mysql_thread_end();
}

/* A run that is ending frees its other connections, so a limit on them soon gives way. */
static bool log_in_to_kill(attempt *try)
{
    while (my_login(try->source, try->connect_seconds, try->timeout, false, &try->mysql, &try->error) !=
           PARTREAD_OK) {
        drop_connection(try);
        if (try->error.cause != PARTREAD_CAUSE_CONNECTION_LIMIT || clock_now() >= try->retry_until)
            return false;
        g_usleep(KILL_RETRY_MICROSECONDS);
    }
    return true;
}

/* Behind a balancer a login can reach another server, where the same id is someone else's. */
static void run_kill(void *data)
{
    attempt *try = data;
    const double deadline = clock_now() + CANCEL_PATIENCE;
    bool is_done = try->identity.server[0] == '\0';

    for (uint32_t logins = 0; !is_done && logins < MOST_KILL_LOGINS && clock_now() < deadline; logins++) {
        is_done = !log_in_to_kill(try) || my_kill_here(try->mysql, &try->identity, try->victim);
        drop_connection(try);
    }
    mysql_thread_end();
}

static attempt *attempt_new(const partread_conn *conn, double timeout)
{
    attempt *try = g_new0(attempt, 1);

    try->source = g_strdup(conn->base.settings->source);
    try->connect_seconds = base_connect_seconds(&conn->base);
    try->timeout = timeout;
    try->is_target = conn->base.settings->is_target;
    return try;
}

partread_conn *my_open(const partread_settings *settings)
{
    partread_conn *conn = g_new0(partread_conn, 1);

    base_init(&conn->base, settings);
    pthread_mutex_init(&conn->lock, NULL);
    conn->fd = -1;
    conn->listed = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return conn;
}

partread_status my_connect(partread_conn *conn, partread_error *err)
{
    if (base_is_cancelled(&conn->base))
        return error_cancelled(err);

    const double seconds = base_connect_seconds(&conn->base);
    const double deadline = clock_now() + seconds;
    attempt *try = attempt_new(conn, conn->base.settings->timeout);
    g_autoptr(task) work = task_start(run_login, release_attempt, try);
    const wait_result result = task_wait(work, &conn->base, deadline);

    if (result == WAIT_CANCELLED)
        return error_cancelled(err);
    if (result == WAIT_EXPIRED) {
        /* The library gives up about now too, and its thread must not be inside OpenSSL at exit. */
        task_wait(work, &conn->base, clock_now() + LIBRARY_LAG_SECONDS);
        return error_system(err, PARTREAD_CAUSE_TIMEOUT,
                            "could not connect: timed out after %g s; check the host and port", seconds);
    }
    if (try->status != PARTREAD_OK) {
        *err = try->error;
        return try->status;
    }

    conn->mysql = g_steal_pointer(&try->mysql);
    conn->thread_id = mysql_thread_id(conn->mysql);
    base_note_session(&conn->base, conn->thread_id);
    /* The library closes its own descriptor whenever it fails, and the number is then reused. */
    const int fd = fcntl(my_socket_of(conn->mysql), F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return error_system(err, PARTREAD_CAUSE_CONNECTION_LIMIT, "could not connect: %s", strerror(errno));
    pthread_mutex_lock(&conn->lock);
    conn->fd = fd;
    pthread_mutex_unlock(&conn->lock);
    return my_start_session(conn, err);
}

static void disconnect(partread_conn *conn)
{
    g_clear_pointer(&conn->mysql, mysql_close);
    pthread_mutex_lock(&conn->lock);
    if (conn->fd >= 0)
        close(conn->fd);
    conn->fd = -1;
    pthread_mutex_unlock(&conn->lock);
}

partread_status my_reconnect(partread_conn *conn, partread_error *err)
{
    disconnect(conn);
    conn->identity = (my_identity){0};
    return my_connect(conn, err);
}

void my_cancel(partread_conn *conn)
{
    pthread_mutex_lock(&conn->lock);
    atomic_store(&conn->base.cancelled, true);
    if (conn->fd >= 0)
        shutdown(conn->fd, SHUT_RDWR);
    if (conn->side != NULL)
        my_cancel(conn->side);
    pthread_mutex_unlock(&conn->lock);
}

partread_conn *my_open_side(partread_conn *conn)
{
    pthread_mutex_lock(&conn->lock);
    conn->side = my_open(conn->base.settings);
    atomic_store(&conn->side->base.cancelled, base_is_cancelled(&conn->base));
    pthread_mutex_unlock(&conn->lock);
    return conn->side;
}

void my_close_side(partread_conn *conn)
{
    pthread_mutex_lock(&conn->lock);
    partread_conn *side = g_steal_pointer(&conn->side);
    pthread_mutex_unlock(&conn->lock);
    my_close(side);
}

void my_start_kill(partread_conn *conn)
{
    if (conn->killer != NULL)
        return;

    attempt *try = attempt_new(conn, base_connect_seconds(&conn->base));
    try->victim = conn->thread_id;
    try->identity = conn->identity;
    /* A connection that goes on can do without, by reading its rows to the end. */
    try->retry_until = conn->is_lost ? clock_now() + CANCEL_PATIENCE : 0;
    conn->killer = task_start(run_kill, release_attempt, try);
}

partread_status my_finish_kill(partread_conn *conn, partread_error *err)
{
    if (task_wait(conn->killer, &conn->base, NO_DEADLINE) != WAIT_READY)
        return error_cancelled(err);
    g_clear_pointer(&conn->killer, task_drop);

    /* A kill that found no statement may be waiting for the next. */
    if (my_query(conn, NULL, err, "DO 0") != PARTREAD_OK && conn->last_error != ER_QUERY_INTERRUPTED)
        return err->status;
    return PARTREAD_OK;
}

void my_close(partread_conn *conn)
{
    if (conn == NULL)
        return;
    if (conn->is_busy) {
        conn->is_lost = true;
        /* Closing must reset the connection: KILL QUERY does not reach a server that is blocked in a write.
         */
        (void)setsockopt(conn->fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
                         sizeof(struct linger));
        shutdown(conn->fd, SHUT_RDWR);
        my_start_kill(conn);
    }
    disconnect(conn);
    if (conn->killer != NULL) {
        task_wait(conn->killer, NULL, task_started(conn->killer) + CANCEL_PATIENCE);
        task_drop(conn->killer);
    }
    my_feed_free(conn->feed);
    g_clear_pointer(&conn->functions, rowset_free);
    dialect_free(conn->dialect);
    g_hash_table_unref(conn->listed);
    pthread_mutex_destroy(&conn->lock);
    base_clear(&conn->base);
    g_free(conn);
}
