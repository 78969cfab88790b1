/* connection.c - connect with the options that the driver needs, and set the session up. */
#include "odbc.h"

enum { SESSION_BACKSLASHES, SESSION_QUOTED_STRINGS, SESSION_OWN_ZONE, SESSION_FRAGILE_SETS, SESSION_WARNING };
enum { CONSISTENCY_TORN, CONSISTENCY_TORN_TABLES };

/* Only a connection tells which driver a DSN has. Remembering the last one spares each job a second. */
static struct {
    pthread_mutex_t lock;
    guint source;
    const char *driver;
} last = {.lock = PTHREAD_MUTEX_INITIALIZER};

static const char *guess_driver(const partread_conn *conn)
{
    const char *named = g_hash_table_lookup(conn->login.values, "driver");

    pthread_mutex_lock(&last.lock);
    const char *known = last.source == g_str_hash(conn->login.text) ? last.driver : NULL;
    pthread_mutex_unlock(&last.lock);
    return known != NULL ? known : named != NULL ? named : "";
}

static void remember_driver(const partread_conn *conn)
{
    const char *driver = g_intern_string(conn->link->driver_name);

    pthread_mutex_lock(&last.lock);
    last.source = g_str_hash(conn->login.text);
    last.driver = driver;
    pthread_mutex_unlock(&last.lock);
}

partread_conn *odbc_open(const partread_settings *settings)
{
    partread_conn *conn = g_new0(partread_conn, 1);

    base_init(&conn->base, settings);
    return conn;
}

static partread_status dial(partread_conn *conn, const char *options, partread_error *err)
{
    g_autofree char *text = login_with(&conn->login, options);

    odbc_drop_link(conn);
    conn->options = options;
    conn->identity = (odbc_identity){0};
    conn->link = link_new();
    return odbc_call(conn, step_connect, text, err);
}

static partread_status run_setup(partread_conn *conn, partread_error *err)
{
    for (const char *const *setup = conn->base.settings->setup; setup != NULL && *setup != NULL; setup++)
        if (odbc_execute(conn, *setup, NULL, err) != PARTREAD_OK)
            return err->status == PARTREAD_ERR_INPUT ? error_prefix(err, "%s", base_setup_flag(&conn->base))
                                                     : err->status;
    return PARTREAD_OK;
}

static partread_status run_own(partread_conn *conn, const char *key, rowset *rows, partread_error *err)
{
    const partread_status status = odbc_run(conn, key, NULL, rows, err);

    if (status != PARTREAD_ERR_INPUT)
        return status;
    error_prefix(err, "the server refuses %s of the dialect %s", key, conn->server.dialect);
    return error_hint(err,
                      "if it only speaks that database's protocol, as Redshift does, give --dialect generic");
}

static partread_status learn_zone(partread_conn *conn, partread_error *err)
{
    const inquiry server = odbc_inquiry(conn);

    conn->zone = (session_zone){0};
    if (!conn->has_own_zone || dialect_template(conn->dialect, "zone") == NULL)
        return PARTREAD_OK;
    TRY(zone_learn(&server, &conn->zone, err));
    conn->has_own_zone = false;
    conn->server.capabilities |= zone_capabilities(&conn->zone);
    return PARTREAD_OK;
}

static partread_status learn_consistency(partread_conn *conn, partread_error *err)
{
    const char *servers = profile_entry(conn, "torn_reads", NULL);
    partread_server *server = &conn->server;
    g_autoptr(rowset) rows = rowset_new();
    const partread_status status = odbc_run(conn, "consistency", NULL, rows, err);

    if (status != PARTREAD_ERR_INPUT)
        TRY(status);
    server->no_snapshot =
        status == PARTREAD_OK
            ? base_copy(&conn->base, rowset_text(rows, 0, CONSISTENCY_TORN))
            : base_keep(&conn->base,
                        g_strdup_printf("the server does not tell its isolation level (%s)", err->message));
    if (servers != NULL && profile_matches(servers, conn->link->server_name))
        server->no_snapshot = "this database has no snapshots";
    server->capabilities |= rowset_flag(rows, 0, CONSISTENCY_TORN_TABLES) ? PARTREAD_SERVER_TORN_TABLES : 0;
    if (server->no_snapshot == NULL)
        return PARTREAD_OK;
    server->capabilities |= PARTREAD_SERVER_NO_SNAPSHOTS;
    return run_own(conn, "as_source.torn", NULL, err);
}

static partread_status limit_lock_waits(partread_conn *conn, partread_error *err)
{
    g_autofree char *milliseconds = g_strdup_printf("%.0f", ceil(1000 * conn->base.settings->lock_timeout));

    return odbc_run(conn, "as_target.lock_timeout", FIELDS("milliseconds", milliseconds), NULL, err);
}

static partread_status start_session(partread_conn *conn, partread_error *err)
{
    g_autoptr(rowset) session = rowset_new();
    const bool is_target = conn->base.settings->is_target;

    TRY(run_own(conn, "before_setup", NULL, err));
    TRY(odbc_learn_identity(conn, err));
    TRY(run_setup(conn, err));
    TRY(run_own(conn, "after_setup", NULL, err));
    TRY(run_own(conn, is_target ? "as_target" : "as_source", NULL, err));
    if (is_target && conn->base.settings->lock_timeout > 0)
        TRY(limit_lock_waits(conn, err));
    const partread_status wished =
        is_target ? PARTREAD_OK : odbc_run(conn, "as_source.optional", NULL, NULL, err);
    if (wished != PARTREAD_ERR_INPUT)
        TRY(wished);
    TRY(run_own(conn, "session", session, err));
    if (rowset_flag(session, 0, SESSION_BACKSLASHES))
        conn->server.syntax |= PARTREAD_SYNTAX_BACKSLASH_ESCAPES;
    if (rowset_flag(session, 0, SESSION_QUOTED_STRINGS))
        conn->server.syntax |= PARTREAD_SYNTAX_DOUBLE_QUOTED_STRINGS;
    conn->has_own_zone = rowset_flag(session, 0, SESSION_OWN_ZONE);
    conn->server.capabilities |=
        rowset_flag(session, 0, SESSION_FRAGILE_SETS) ? PARTREAD_SERVER_FRAGILE_SETS : 0;
    conn->server.sql_warning = base_copy(&conn->base, rowset_text(session, 0, SESSION_WARNING));
    g_clear_pointer(&conn->dialect, dialect_free);
    TRY(profile_load_dialect(conn, err));
    TRY(learn_zone(conn, err));
    if (!is_target)
        TRY(learn_consistency(conn, err));
    conn->commits_by_hand = profile_flag(conn, "manual_commit");
    return conn->commits_by_hand ? odbc_call(conn, step_commit_by_hand, NULL, err) : PARTREAD_OK;
}

partread_status odbc_connect(partread_conn *conn, partread_error *err)
{
    const char *guessed = NULL, *options = NULL;

    TRY(login_parse(conn->base.settings->source, &conn->login, err));
    TRY(profile_options(conn, guess_driver(conn), &guessed, err));
    TRY(dial(conn, guessed, err));
    remember_driver(conn);
    TRY(profile_options(conn, conn->link->driver_name, &options, err));
    if (strcmp(options, guessed) != 0)
        TRY(dial(conn, options, err));
    TRY(profile_load(conn, err));
    return start_session(conn, err);
}

partread_status odbc_reconnect(partread_conn *conn, partread_error *err)
{
    g_clear_pointer(&conn->dialect, dialect_free);
    g_clear_pointer(&conn->entries, g_key_file_unref);
    conn->commits_by_hand = conn->can_recover = false;
    TRY(dial(conn, conn->options, err));
    TRY(profile_load(conn, err));
    return start_session(conn, err);
}

void odbc_cancel(partread_conn *conn)
{
    atomic_store(&conn->base.cancelled, true);
}

/* A failure has cancelled the connection, and nobody else has it by now. */
static void abandon_writing(partread_conn *conn)
{
    partread_error ignored;

    if (!conn->is_in_transaction || conn->link == NULL || conn->entries == NULL)
        return;
    atomic_store(&conn->base.cancelled, false);
    odbc_run(conn, "write.abandon", NULL, NULL, &ignored);
}

void odbc_close(partread_conn *conn)
{
    if (conn == NULL)
        return;
    abandon_writing(conn);
    odbc_drop_link(conn);
    dialect_free(conn->dialect);
    g_clear_pointer(&conn->entries, g_key_file_unref);
    login_clear(&conn->login);
    base_clear(&conn->base);
    g_free(conn);
}
