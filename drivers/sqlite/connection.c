/* connection.c - open a database file, keep its waits bounded, and report its errors. */
#include "sqlite.h"

#include <errno.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

/* How long a reader waits for a writer that has the file to itself, without --timeout. */
static const double BUSY_SECONDS = 5;
/* A target may have to wait for a whole load. */
static const double TARGET_BUSY_SECONDS = 600;
/* A busy writer leaves only short gaps, so the lock is tried often. */
static const double BUSY_PAUSE_SECONDS = 0.0002;
enum { STEPS_BETWEEN_LOOKS = 20000 };
/* The first with pragma_table_list. configure.ac asks for the same. */
#define OLDEST_VERSION "3.37.0"
enum { OLDEST_VERSION_NUMBER = 3037000 };

static int on_busy(void *context, int tries)
{
    partread_conn *conn = context;
    const double now = clock_now();

    if (tries == 0)
        conn->busy_since = now;
    return now - conn->busy_since < conn->busy_seconds &&
           base_wait(&conn->base, -1, 0, now + BUSY_PAUSE_SECONDS) != WAIT_CANCELLED;
}

static int on_progress(void *context)
{
    partread_conn *conn = context;
    const double timeout = conn->base.settings->timeout;

    if (timeout > 0) {
        const double now = clock_now();
        if (conn->has_news)
            conn->silent_since = now;
        conn->has_news = false;
        conn->timed_out = now - conn->silent_since > timeout;
    }
    return conn->timed_out || base_is_cancelled(&conn->base);
}

partread_status lite_error(const partread_conn *conn, partread_error *err)
{
    const char *message = sqlite3_errmsg(conn->db);
    const double timeout = conn->base.settings->timeout;

    if (base_is_cancelled(&conn->base))
        return error_cancelled(err);
    switch (sqlite3_errcode(conn->db) & 0xff) {
    case SQLITE_INTERRUPT:
        return base_timed_out(&conn->base, err);
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_PROTOCOL:
    case SQLITE_SCHEMA:
        return error_system(
            err,
            timeout > 0 && conn->busy_seconds >= timeout ? PARTREAD_CAUSE_TIMEOUT : PARTREAD_CAUSE_CONFLICT,
            "%s; another process is writing to it, so run it again or raise --timeout", message);
    case SQLITE_NOMEM:
    case SQLITE_IOERR:
    case SQLITE_FULL:
    case SQLITE_NOLFS:
        return error_system(err, PARTREAD_CAUSE_OTHER, "%s: %s", conn->path, message);
    case SQLITE_NOTADB:
    case SQLITE_CORRUPT:
        return error_input(err, "%s: %s; check that the path names a sound SQLite file", conn->path, message);
    case SQLITE_CANTOPEN:
    case SQLITE_PERM:
        if (sqlite3_system_errno(conn->db) == EMFILE || sqlite3_system_errno(conn->db) == ENFILE)
            return error_system(err, PARTREAD_CAUSE_CONNECTION_LIMIT, "%s: too many open files", conn->path);
        return error_input(err, "%s: %s; check the path and its permissions", conn->path, message);
    case SQLITE_READONLY:
        /* The next attempt's first connection rolls it back. */
        if (lite_has_hot_journal(conn) && !conn->base.settings->is_target)
            return error_system(err, PARTREAD_CAUSE_CONFLICT,
                                "a writer has crashed and left a journal to roll back; run it again");
        if (sqlite3_extended_errcode(conn->db) == SQLITE_READONLY_DIRECTORY)
            return error_input(
                err,
                "%s has a write-ahead log, for which SQLite must make two files in its folder; "
                "allow that, or read a copy",
                conn->path);
        if (conn->base.settings->is_target)
            return error_input(err, "%s: %s; check the permissions of the file and its folder", conn->path,
                               message);
        return error_input(err, "%s; partread opens its source read-only", message);
    case SQLITE_CONSTRAINT:
    case SQLITE_MISMATCH:
    case SQLITE_TOOBIG:
        return error_input(err, "%s", message);
    default:
        error_input(err, "%s; check the %s", message, g_str_has_prefix(message, "no such") ? "name" : "SQL");
        return g_str_has_prefix(message, "no such table") ? error_code(err, "42S02") : err->status;
    }
}

/* Counting memory takes one lock for all threads. The call is refused, and changes nothing, in a
 * program that uses SQLite already. */
static void configure_library(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3_initialize();
}

partread_status lite_open_file(partread_conn *conn, const char *path, int mode, partread_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    /* Keeps "file:..." and ":memory:" from being more than names. */
    g_autofree char *plain =
        g_strconcat(g_path_is_absolute(path) || (mode & SQLITE_OPEN_URI) != 0 ? "" : "./", path, NULL);

    if (sqlite3_libversion_number() < OLDEST_VERSION_NUMBER)
        return error_input(err,
                           "the SQLite library is version %s, and partread needs " OLDEST_VERSION
                           " or later; install a newer one",
                           sqlite3_libversion());
    if (sqlite3_threadsafe() == 0)
        return error_system(err, PARTREAD_CAUSE_OTHER,
                            "this SQLite library was built without threads; use another");
    pthread_once(&once, configure_library);
    conn->path = base_copy(&conn->base, path);
    if (sqlite3_open_v2(plain, &conn->db, mode | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_PRIVATECACHE, NULL) !=
        SQLITE_OK)
        return lite_error(conn, err);
    sqlite3_db_config(conn->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, !conn->base.settings->is_target, NULL);
    sqlite3_busy_handler(conn->db, on_busy, conn);
    sqlite3_progress_handler(conn->db, STEPS_BETWEEN_LOOKS, on_progress, conn);
    return PARTREAD_OK;
}

partread_conn *lite_open(const partread_settings *settings)
{
    partread_conn *conn = g_new0(partread_conn, 1);

    base_init(&conn->base, settings);
    conn->busy_seconds = settings->timeout > 0 ? settings->timeout
                                               : MAX(settings->is_target ? TARGET_BUSY_SECONDS : BUSY_SECONDS,
                                                     settings->lock_timeout);
    if (settings->is_target && settings->lock_timeout > 0)
        conn->busy_seconds = settings->lock_timeout;
    return conn;
}

/* A missing target that is not to be made stands in memory. */
static partread_status open_database(partread_conn *conn, const char *path, partread_error *err)
{
    const partread_settings *settings = conn->base.settings;
    g_autofree char *folder = g_path_get_dirname(path);
    struct stat status;

    if (stat(path, &status) != 0) {
        if (errno == ENOENT && settings->is_target && path[0] != '\0' && access(folder, W_OK) == 0) {
            conn->has_made_file = settings->makes_target;
            return lite_open_file(conn, path,
                                  SQLITE_OPEN_READWRITE |
                                      (settings->makes_target ? SQLITE_OPEN_CREATE : SQLITE_OPEN_MEMORY),
                                  err);
        }
        const int code = errno;
        /* It may be a mistyped URL, with a password before the @. */
        const char *at = strrchr(path, '@');
        error_input(err, "cannot open the database '%s%s': %s; check the path", at != NULL ? "..." : "",
                    at != NULL ? at : path, strerror(code));
        return code == ENOENT ? error_code(err, "3D000") : err->status;
    }
    if (!S_ISREG(status.st_mode))
        return error_input(err, "cannot open the database '%s': it is not a file; check the path", path);
    return lite_open_file(conn, path, settings->is_target ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY,
                          err);
}

partread_status lite_load_schema(partread_conn *conn, partread_error *err)
{
    return lite_execute(conn, "SELECT 1 FROM sqlite_master LIMIT 0", err);
}

partread_status lite_connect(partread_conn *conn, partread_error *err)
{
    const char *source = conn->base.settings->source;

    TRY(open_database(conn, g_ascii_strncasecmp(source, "sqlite:", 7) == 0 ? source + 7 : source, err));
    if (lite_load_schema(conn, err) != PARTREAD_OK) {
        TRY(lite_has_hot_journal(conn) ? lite_roll_journal_back(conn, conn->path, 0, err) : err->status);
        TRY(lite_load_schema(conn, err));
    }

    /* Keys that come in no order would soon outgrow the usual 2 MB. */
    if (conn->base.settings->is_target)
        TRY(lite_execute(conn, "PRAGMA cache_size = -32768; PRAGMA temp.cache_size = -16384", err));
    for (const char *const *setup = conn->base.settings->setup; setup != NULL && *setup != NULL; setup++) {
        if (lite_run_setup(conn, *setup, err) != PARTREAD_OK)
            return error_prefix(err, "%s", base_setup_flag(&conn->base));
    }
    /* PRAGMA busy_timeout in the set-up SQL would have replaced the handler. */
    sqlite3_busy_handler(conn->db, on_busy, conn);
    return conn->base.settings->is_target ? PARTREAD_OK : lite_execute(conn, "PRAGMA query_only = 1", err);
}

partread_status lite_connect_writer(partread_conn *leader, const char *path, partread_conn **out,
                                    partread_error *err)
{
    *out = lite_open(leader->base.settings);
    (*out)->busy_seconds = 0;
    TRY(lite_open_file(*out, path, SQLITE_OPEN_READWRITE, err));
    /* There BEGIN IMMEDIATE succeeds, and holds no writer off. */
    if (sqlite3_db_readonly((*out)->db, "main") != 0)
        return error_input(err, "locking it needs write permission on %s", path);
    return PARTREAD_OK;
}

void lite_cancel(partread_conn *conn)
{
    atomic_store(&conn->base.cancelled, true);
}

/* After a failure to write, SQLite leaves its journal for the next read to roll back. */
static void take_back(const partread_conn *conn)
{
    sqlite3_progress_handler(conn->db, 0, NULL, NULL);
    sqlite3_busy_handler(conn->db, NULL, NULL);
    sqlite3_exec(conn->db, "ROLLBACK", NULL, NULL, NULL);
    sqlite3_exec(conn->db, "PRAGMA schema_version", NULL, NULL, NULL);
}

/* A load that has failed leaves no file behind, unless another has come to use it. */
static void remove_if_empty(const partread_conn *conn)
{
    sqlite3_file *file = NULL;
    struct stat status;

    sqlite3_file_control(conn->db, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    if (file != NULL && file->pMethods != NULL &&
        file->pMethods->xLock(file, SQLITE_LOCK_SHARED) == SQLITE_OK &&
        file->pMethods->xLock(file, SQLITE_LOCK_RESERVED) == SQLITE_OK && stat(conn->path, &status) == 0 &&
        status.st_size == 0)
        unlink(conn->path);
}

void lite_close(partread_conn *conn)
{
    if (conn == NULL)
        return;
    if (conn->base.settings->is_target && conn->db != NULL)
        take_back(conn);
    if (conn->has_made_file && conn->db != NULL)
        remove_if_empty(conn);
    sqlite3_close(conn->db);
    g_clear_pointer(&conn->tables, rowset_free);
    g_clear_pointer(&conn->table_places, g_hash_table_unref);
    base_clear(&conn->base);
    g_free(conn);
}
