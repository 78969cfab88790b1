/* session.c - the settings that make every connection read alike, around the user's set-up SQL. */
#include "mysql_driver.h"

/* Other zones have to be measured, since even one that is UTC now may not always have been. */
#define ZONE_IS_UTC                                                                                          \
    "IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone) IN ('+00:00', 'UTC')"                       \
    " AND UNIX_TIMESTAMP('2024-01-01') = 1704067200 AND UNIX_TIMESTAMP('2024-07-01') = 1719792000"

enum { START_VERSION, START_COLLATION, START_SERVER_COLLATION, START_INIT_CONNECT };

/* Each of these would cut a slice short, or drop a connection that waits for a slow reader. */
static const char common_settings[] =
    "character_set_client = utf8mb4, character_set_results = utf8mb4, autocommit = 1,"
    " sql_select_limit = 18446744073709551615, sql_big_selects = 1, sql_auto_is_null = 0";
static const char mariadb_settings[] = "sql_buffer_result = 0, query_cache_type = OFF";
static const char mysql_settings[] =
    "sql_buffer_result = 0 /*!80003 , information_schema_stats_expiry = 0 */";
static const char common_timeouts[] = "net_write_timeout = 2147483, wait_timeout = 2147483";
static const char mariadb_timeouts[] =
    "max_statement_time = 0 /*M!100300 , idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0,"
    " idle_write_transaction_timeout = 0 */";
static const char mysql_timeouts[] = "max_execution_time = 0";

static partread_status run_setup(partread_conn *conn, partread_error *err)
{
    for (const char *const *setup = conn->base.settings->setup; setup != NULL && *setup != NULL; setup++) {
        if (my_query(conn, NULL, err, "%s", *setup) != PARTREAD_OK)
            return error_prefix(err, "%s", base_setup_flag(&conn->base));
    }
    return PARTREAD_OK;
}

static partread_status prepare_source(partread_conn *conn, bool is_utc, partread_error *err)
{
    inquiry server;

    /* Any warning may be the one that says the result was cut. MySQL wants a privilege for this. */
    TRY(my_try_query(conn, NULL, err, "SET SESSION max_error_count = 65535"));
    conn->zone = (session_zone){0};
    /* The same zone as an offset spares the server a call of localtime for each value. */
    if (is_utc)
        return my_query(conn, NULL, err, "SET time_zone = '+00:00'");
    TRY(my_inquiry(conn, &server, err));
    return zone_learn(&server, &conn->zone, err);
}

/* Whether the collation that the session began with was chosen for it, and is not just what the client
 * library asks for, which need not be what the server's own client does. */
static partread_status is_chosen(partread_conn *conn, const rowset *start, bool *out, partread_error *err)
{
    const char *collation = rowset_text(start, 0, START_COLLATION);
    const char *init_connect = rowset_text(start, 0, START_INIT_CONNECT);
#ifdef MARIADB_PACKAGE_VERSION_ID
    const char *asked = "utf8mb4_general_ci";
#else
    /* A server that lacks this library's collation takes its own. */
    const char *asked =
        conn->is_mariadb ? rowset_text(start, 0, START_SERVER_COLLATION) : "utf8mb4_0900_ai_ci";
#endif
    g_autoptr(GHashTable) options = my_read_option_files();
    const char *init_command = g_hash_table_lookup(options, "init-command");

    *out = false;
    if (collation == NULL || (init_command == NULL && (init_connect == NULL || init_connect[0] == '\0')))
        return PARTREAD_OK;
    *out = g_strcmp0(collation, asked) != 0 ||
           (init_command != NULL && strcasestr(init_command, collation) != NULL);
    if (*out || init_connect == NULL || strcasestr(init_connect, collation) == NULL)
        return PARTREAD_OK;

    /* The server runs no init_connect for an administrator. */
    g_autoptr(rowset) rights = rowset_new();
    TRY(my_try_query(conn, rights, err,
                     "SELECT 1 FROM information_schema.USER_PRIVILEGES WHERE PRIVILEGE_TYPE IN ('SUPER',"
                     " 'CONNECTION_ADMIN', 'CONNECTION ADMIN') AND REPLACE(GRANTEE, CHAR(39), '') ="
                     " CAST(CURRENT_USER() AS BINARY) LIMIT 1"));
    *out = rights->count == 0;
    return PARTREAD_OK;
}

/* Literals compare by this collation, so a source keeps the one that init_connect or init-command has set. */
static partread_status restore_collation(partread_conn *conn, const rowset *start, partread_error *err)
{
    bool is_kept = false;

    TRY(is_chosen(conn, start, &is_kept, err));
    if (!is_kept)
        return PARTREAD_OK;
    g_autofree char *name = my_quote(conn, rowset_text(start, 0, START_COLLATION));
    return my_query(conn, NULL, err, "SET collation_connection = %s", name);
}

static bool server_is(partread_conn *conn, const char *version, const char *pattern)
{
    g_autofree char *both = g_strconcat(mysql_get_server_info(conn->mysql), " ", version, NULL);

    return g_regex_match_simple(pattern, both, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* TiDB refuses READ ONLY unless it may ignore it, and Vitess caps a result that it does not stream. */
static partread_status greet_relative(partread_conn *conn, const char *version, partread_error *err)
{
    conn->is_tidb = server_is(conn, version, "TiDB");
    conn->is_vitess = server_is(conn, version, "Vitess|PlanetScale");
    if (conn->base.settings->is_target || !(conn->is_tidb || conn->is_vitess))
        return PARTREAD_OK;
    return my_query(conn, NULL, err, "SET %s",
                    conn->is_tidb ? "tidb_enable_noop_functions = 1" : "workload = 'olap'");
}

static partread_status start_session(partread_conn *conn, partread_error *err)
{
    enum { SQL_MODE, DATABASE, NAME_CASE, IS_UTC };
    const bool is_target = conn->base.settings->is_target;
    g_autoptr(rowset) server = rowset_new();
    g_autoptr(rowset) session = rowset_new();

    /* Oracle's library hides MariaDB's version behind a false one. */
    TRY(my_query(conn, server, err,
                 "SELECT VERSION(), @@collation_connection, @@collation_server, @@init_connect LIMIT 1;"
                 " SET NAMES utf8mb4%s",
                 is_target ? ", time_zone = '+00:00'" : ""));
    const char *version = rowset_text(server, 0, START_VERSION);
    conn->is_mariadb = version != NULL && strcasestr(version, "MariaDB") != NULL;
    TRY(greet_relative(conn, version, err));
    if (!is_target)
        TRY(restore_collation(conn, server, err));
    TRY(my_learn_identity(conn, err));
    /* They come first, so that the set-up SQL can set its own. Without any, they need no round trip. */
    g_autofree char *timeouts = g_strdup_printf("SET SESSION %s, %s;", common_timeouts,
                                                conn->is_mariadb ? mariadb_timeouts : mysql_timeouts);
    if (base_has_setup(&conn->base)) {
        TRY(my_query(conn, NULL, err, "%s", timeouts));
        TRY(run_setup(conn, err));
        timeouts[0] = '\0';
    }

    /* Under any other isolation level, WITH CONSISTENT SNAPSHOT does nothing. */
    TRY(my_query(conn, session, err,
                 "COMMIT AND NO CHAIN NO RELEASE; %s SET SESSION %s, %s, completion_type = 0;"
                 " SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ %s;"
                 " SELECT @@sql_mode, DATABASE(), @@lower_case_table_names, " ZONE_IS_UTC,
                 timeouts, common_settings, conn->is_mariadb ? mariadb_settings : mysql_settings,
                 is_target ? "WRITE" : "ONLY"));
    const char *mode = rowset_text(session, 0, SQL_MODE);
    if (mode == NULL || strstr(mode, "NO_BACKSLASH_ESCAPES") == NULL)
        conn->syntax |= PARTREAD_SYNTAX_BACKSLASH_ESCAPES;
    if (mode == NULL || strstr(mode, "ANSI_QUOTES") == NULL)
        conn->syntax |= PARTREAD_SYNTAX_DOUBLE_QUOTED_STRINGS;
    conn->database = base_copy(&conn->base, rowset_text(session, 0, DATABASE));
    conn->folds_names = rowset_number(session, 0, NAME_CASE) != 0;
    if (!is_target)
        TRY(prepare_source(conn, rowset_flag(session, 0, IS_UTC), err));

    TRY(my_start(conn, err));
    if (mysql_set_server_option(conn->mysql, MYSQL_OPTION_MULTI_STATEMENTS_OFF) != 0)
        return my_error(conn, NULL, err);
    conn->is_busy = false;
    return PARTREAD_OK;
}

partread_status my_start_session(partread_conn *conn, partread_error *err)
{
    const partread_status status = start_session(conn, err);

    if (status != PARTREAD_ERR_INPUT || !(conn->is_tidb || conn->is_vitess))
        return status;
    return error_hint(err, "%s only speaks MySQL's protocol, so try odbc: with --dialect generic%s",
                      conn->is_tidb ? "TiDB" : "Vitess",
                      conn->is_tidb ? "" : " and --setup \"SET workload = 'olap'\"");
}

partread_status my_lead(partread_conn *conn, partread_server *server, partread_error *err)
{
    /* Where the left column cannot be NULL, MySQL takes a NULL on the right for some value read before. */
    *server =
        (partread_server){.dialect = "mysql",
                          .syntax = conn->syntax,
                          .capabilities = zone_capabilities(&conn->zone) |
                                          (my_tls_is_slow(conn->mysql) ? PARTREAD_SERVER_SLOW_LOGINS : 0) |
                                          (conn->is_mariadb ? 0 : PARTREAD_SERVER_FRAGILE_SETS)};
    if (conn->is_vitess) {
        server->capabilities |= PARTREAD_SERVER_NO_SNAPSHOTS;
        server->no_snapshot = "the shards of Vitess share no snapshot";
    }
    return my_begin(conn, err);
}

/* A session starts out read-only and in autocommit, which is all that either role needs. */
partread_status my_begin(partread_conn *conn, partread_error *err)
{
    return base_is_cancelled(&conn->base) ? error_cancelled(err) : PARTREAD_OK;
}
