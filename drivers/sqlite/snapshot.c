/* snapshot.c - start the jobs' read transactions on one state of each database file.
 *
 * With a rollback journal, the first reader holds off every commit. With a write-ahead log, the
 * leader sees whether a commit fell between the first start and the last. If commits keep doing so,
 * the write lock is held for as long as the starts take. */
#include "../kit/sqltext.h"
#include "sqlite.h"

enum { LOCK_FREE_TRIES = 50 };
enum { FILE_SCHEMA, FILE_PATH };

static const double LOCK_PAUSE_SECONDS = 0.00005;

typedef struct {
    partread_conn *leader;
    partread_conn *const *jobs;
    size_t count;
    const rowset *files;
} group;

partread_status lite_lead(partread_conn *conn, partread_server *server, partread_error *err)
{
    *server = (partread_server){.dialect = "sqlite"};
    return lite_begin(conn, err);
}

partread_status lite_begin(partread_conn *conn, partread_error *err)
{
    /* The set-up SQL may have left a transaction open. */
    return lite_execute(conn, sqlite3_get_autocommit(conn->db) ? "" : "COMMIT", err);
}

static partread_status read_pragma(partread_conn *conn, const char *schema, const char *pragma, char **value,
                                   partread_error *err)
{
    g_autofree char *quoted = sql_quote('`', schema);
    g_autofree char *sql = g_strdup_printf("PRAGMA %s.%s", quoted, pragma);
    g_autoptr(sqlite3_stmt) statement = NULL;
    bool has_row = false;

    if (sqlite3_prepare_v2(conn->db, sql, -1, &statement, NULL) != SQLITE_OK)
        return lite_error(conn, err);
    TRY(lite_step(conn, statement, &has_row, err));
    *value = g_strdup(has_row ? (const char *)sqlite3_column_text(statement, 0) : "");
    return PARTREAD_OK;
}

static partread_status has_log(partread_conn *conn, const char *schema, bool *out, partread_error *err)
{
    g_autofree char *mode = NULL;

    TRY(read_pragma(conn, schema, "journal_mode", &mode, err));
    *out = g_strcmp0(mode, "wal") == 0;
    return PARTREAD_OK;
}

/* Changes with every commit to a file that has a write-ahead log. */
static partread_status read_versions(const group *all, GString *versions, partread_error *err)
{
    for (size_t i = 0; i < all->files->count; i++) {
        const char *schema = rowset_text(all->files, i, FILE_SCHEMA);
        g_autofree char *version = NULL;
        bool is_logged = false;

        TRY(has_log(all->leader, schema, &is_logged, err));
        if (is_logged)
            TRY(read_pragma(all->leader, schema, "data_version", &version, err));
        g_string_append_printf(versions, "%s,", is_logged ? version : "");
    }
    return PARTREAD_OK;
}

/* BEGIN alone takes nothing. Reading each file does. */
static partread_status start_jobs(const group *all, partread_error *err)
{
    g_autoptr(GString) sql = g_string_new("BEGIN;");

    for (size_t i = 0; i < all->files->count; i++) {
        g_autofree char *schema = sql_quote('`', rowset_text(all->files, i, FILE_SCHEMA));
        g_string_append_printf(sql, "SELECT 1 FROM %s.sqlite_master LIMIT 1;", schema);
    }
    for (size_t i = 0; i < all->count; i++)
        TRY(lite_execute(all->jobs[i], sql->str, err));
    return PARTREAD_OK;
}

static partread_status end_jobs(const group *all, partread_error *err)
{
    for (size_t i = 0; i < all->count; i++)
        TRY(lite_begin(all->jobs[i], err));
    return PARTREAD_OK;
}

static partread_status try_start(const group *all, bool *is_shared, partread_error *err)
{
    g_autoptr(GString) before = g_string_new(NULL);
    g_autoptr(GString) after = g_string_new(NULL);

    TRY(end_jobs(all, err));
    TRY(read_versions(all, before, err));
    TRY(start_jobs(all, err));
    TRY(read_versions(all, after, err));
    *is_shared = all->count == 1 || g_string_equal(before, after);
    return PARTREAD_OK;
}

static void close_writer(void *writer)
{
    lite_close(writer);
}

/* A busy writer leaves few gaps, so the way without a lock is tried again in between. */
static partread_status start_locked(const group *all, GPtrArray *writers, bool *is_shared,
                                    partread_error *err)
{
    const double deadline = clock_now() + all->leader->base.settings->lock_timeout;

    for (size_t i = 0; i < all->files->count; i++) {
        partread_conn *writer = NULL;
        bool is_logged = false;

        TRY(has_log(all->leader, rowset_text(all->files, i, FILE_SCHEMA), &is_logged, err));
        if (!is_logged)
            continue;
        const partread_status status =
            lite_connect_writer(all->leader, rowset_text(all->files, i, FILE_PATH), &writer, err);
        g_ptr_array_add(writers, writer);
        TRY(status);

        while (lite_execute(writer, "BEGIN IMMEDIATE", err) != PARTREAD_OK) {
            if (err->cause != PARTREAD_CAUSE_CONFLICT)
                return err->status;
            TRY(try_start(all, is_shared, err));
            if (*is_shared || clock_now() >= deadline)
                return PARTREAD_OK;
            base_wait(&all->leader->base, -1, 0, clock_now() + LOCK_PAUSE_SECONDS);
        }
    }
    return try_start(all, is_shared, err);
}

static partread_status start_together(const group *all, const char **refusal, partread_error *err)
{
    driver_base *base = &all->leader->base;
    bool is_shared = false;

    for (int tries = 0; tries < LOCK_FREE_TRIES && !is_shared; tries++)
        TRY(try_start(all, &is_shared, err));
    if (is_shared)
        return PARTREAD_OK;

    const char *reason = "--lock-timeout 0 forbids locking it";
    partread_error failure;
    if (base->settings->lock_timeout > 0) {
        g_autoptr(GPtrArray) writers = g_ptr_array_new_with_free_func(close_writer);
        const partread_status status = start_locked(all, writers, &is_shared, &failure);
        if (status != PARTREAD_OK && status != PARTREAD_ERR_INPUT) {
            *err = failure;
            return status;
        }
        reason =
            status == PARTREAD_OK ? "its write lock was not free within --lock-timeout" : failure.message;
    }
    if (is_shared)
        return PARTREAD_OK;
    *refusal = base_keep(base, g_strconcat("the database is being written to, and ", reason, NULL));
    TRY(end_jobs(all, err));
    err->cause = PARTREAD_CAUSE_CONFLICT;
    return PARTREAD_OK;
}

partread_status lite_share(partread_conn *leader, partread_conn *const *jobs, size_t count,
                           const partread_scope *scope, bool *joined, const char **refusal,
                           partread_error *err)
{
    g_autoptr(rowset) files = rowset_new();

    (void)scope;
    *refusal = NULL;
    TRY(lite_query(leader, files, err, "SELECT name, file FROM pragma_database_list WHERE file <> ''"));
    TRY(start_together(&(group){leader, jobs, count, files}, refusal, err));
    for (size_t i = 0; i < count; i++)
        joined[i] = *refusal == NULL;
    return PARTREAD_OK;
}
