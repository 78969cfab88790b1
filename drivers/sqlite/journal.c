/* journal.c - let SQLite undo the transaction of a writer that has crashed.
 *
 * Until its journal is rolled back, the file cannot be read, and a read-only connection cannot do that.
 * So a second one is opened for writing, only then, and does nothing but read the schema. */
#include "sqlite.h"

bool lite_has_hot_journal(const partread_conn *conn)
{
    return sqlite3_extended_errcode(conn->db) == SQLITE_READONLY_ROLLBACK;
}

partread_status lite_roll_journal_back(const partread_conn *conn, const char *path, int mode,
                                       partread_error *err)
{
    partread_conn *writer = lite_open(conn->base.settings);
    partread_status status = lite_open_file(writer, path, SQLITE_OPEN_READWRITE | mode, err);

    if (status == PARTREAD_OK)
        status = lite_load_schema(writer, err);
    const int code = sqlite3_extended_errcode(writer->db);
    lite_close(writer);
    if (status == PARTREAD_OK ||
        ((code & 0xff) != SQLITE_READONLY && (code & 0xff) != SQLITE_CANTOPEN && code != SQLITE_IOERR_DELETE))
        return status;
    return error_input(
        err,
        "a writer of %s has crashed, and rolling its journal back needs write permission on the "
        "file, the journal and their folder; open it once as a user who has that, or read a "
        "copy of both files",
        path);
}

/* ATTACH would fail before anything else could tell its file. Any other fault of that is for it to report. */
static int before_attach(void *context, int action, const char *path, const char *second, const char *schema,
                         const char *trigger)
{
    partread_conn *conn = context;
    partread_error ignored;

    (void)second;
    (void)schema;
    (void)trigger;
    if (action != SQLITE_ATTACH || path == NULL)
        return SQLITE_OK;

    partread_conn *probe = lite_open(conn->base.settings);
    probe->busy_seconds = 0;
    const bool is_hot =
        lite_open_file(probe, path, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, &ignored) == PARTREAD_OK &&
        lite_load_schema(probe, &ignored) != PARTREAD_OK && lite_has_hot_journal(probe);
    lite_close(probe);
    return !is_hot ||
                   lite_roll_journal_back(conn, path, SQLITE_OPEN_URI, &conn->attach_failure) == PARTREAD_OK
               ? SQLITE_OK
               : SQLITE_DENY;
}

partread_status lite_run_setup(partread_conn *conn, const char *sql, partread_error *err)
{
    if (conn->base.settings->is_target)
        return lite_execute(conn, sql, err);

    sqlite3_set_authorizer(conn->db, before_attach, conn);
    const partread_status status = lite_execute(conn, sql, err);
    if (status != PARTREAD_OK && sqlite3_errcode(conn->db) == SQLITE_AUTH)
        *err = conn->attach_failure;
    sqlite3_set_authorizer(conn->db, NULL, NULL);
    return status == PARTREAD_OK ? PARTREAD_OK : err->status;
}
