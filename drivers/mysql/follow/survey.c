/* survey.c - all that keeps a server's log from being followed, and whether it still has a position. */
#include "../../kit/sqltext.h"
#include "follow.h"

#define OBSTACLE(state, ...) g_ptr_array_add((state)->obstacles, g_strdup_printf(__VA_ARGS__))

static bool setting_is(const my_feed *state, const char *name, const char *value)
{
    return strcmp(follow_setting(state, name), value) == 0;
}

static void check_settings(partread_conn *conn)
{
    static const char *const needed[][2] = {{"binlog_format", "ROW"},
                                            {"binlog_row_image", "FULL"},
                                            {"binlog_row_metadata", "FULL"},
                                            {"binlog_row_value_options", ""}};
    my_feed *state = conn->feed;

    if (!setting_is(state, "log_bin", "ON"))
        OBSTACLE(state, "the server keeps no binary log; put log_bin and a server_id into its option file, "
                        "and restart it");
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
        const char *name = needed[i][0], *value = follow_setting(state, name);
        if (strcmp(value, needed[i][1]) == 0)
            continue;
        if (value[0] == '\0')
            OBSTACLE(state, "the server has no %s; upgrade it to MariaDB 10.5 or MySQL 8.0", name);
        else
            OBSTACLE(state, "%s is %s; run SET %s %s = '%s'%s, and have the writers connect again", name,
                     value, conn->is_mariadb ? "GLOBAL" : "PERSIST", name, needed[i][1],
                     conn->is_mariadb ? ", put that into the option file too" : "");
    }
}

static partread_status check_replica(partread_conn *conn, partread_error *err)
{
    my_feed *state = conn->feed;
    g_autoptr(rowset) rows = rowset_new();

    if (setting_is(state, "log_slave_updates", "ON") || setting_is(state, "log_replica_updates", "ON"))
        return PARTREAD_OK;
    /* The first needs a privilege, and the second sees only a replica that is running. */
    TRY(follow_tolerate(
        conn, follow_ask(conn, rows, err, conn->is_mariadb ? "upstream.mariadb" : "upstream", NULL)));
    if (rows->count == 0)
        TRY(follow_ask(conn, rows, err, "replicating", NULL));
    if (rows->count > 0 || setting_is(state, "wsrep_on", "ON"))
        OBSTACLE(
            state,
            "the server is a replica that does not log what it replicates; put %s into its option file and "
            "restart it, or follow its primary",
            conn->is_mariadb ? "log_slave_updates" : "log_replica_updates");
    return PARTREAD_OK;
}

/* A filter goes by a statement's default database, so it can hide a TRUNCATE of any table. */
static void check_filters(my_feed *state, const rowset *status)
{
    static const char *const filters[] = {"binlog_do_db", "binlog_ignore_db"};

    for (size_t i = 0; status->count > 0 && i < G_N_ELEMENTS(filters); i++)
        if (!rowset_is(status, 0, MY_LOG_INCLUDES + i, ""))
            OBSTACLE(
                state,
                "%s keeps statements out of the log; take it out of the option file, and restart the server",
                filters[i]);
}

static partread_status check_dump(partread_conn *conn, const rowset *status, partread_error *err)
{
    binlog_place place = {.offset = status->count > 0 ? (uint64_t)rowset_number(status, 0, 1)
                                                      : BINLOG_FIRST_OFFSET};

    if (status->count > 0)
        g_strlcpy(place.file, rowset_text(status, 0, 0), sizeof place.file);
    const partread_status outcome = dump_read_birth(conn, conn, &place, err);
    if (outcome == PARTREAD_ERR_INPUT &&
        (strcmp(err->sqlstate, "42000") == 0 || strcmp(err->sqlstate, "28000") == 0))
        OBSTACLE(conn->feed, "the user may not read the binary log; run GRANT REPLICATION SLAVE ON *.* TO %s",
                 conn->feed->account);
    else if (status->count > 0)
        return outcome;
    return PARTREAD_OK;
}

/* Without GTIDs, only a lock shows where a snapshot of MySQL's stands. */
static partread_status check_lock(partread_conn *conn, partread_error *err)
{
    my_feed *state = conn->feed;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; !conn->is_mariadb && !setting_is(state, "gtid_mode", "ON") && i < state->table_count;
         i++) {
        if (state->facts[i].schema == NULL || !g_hash_table_add(seen, state->facts[i].schema))
            continue;
        g_autofree char *schema = sql_quote('`', state->facts[i].schema);
        TRY(follow_tolerate(conn, follow_ask(conn, NULL, err, "may_lock", "schema", schema, NULL)));
        if (conn->last_error == ER_DBACCESS_DENIED_ERROR)
            OBSTACLE(state,
                     "with gtid_mode off, the first copy locks its tables for a moment; run GRANT LOCK "
                     "TABLES ON %s.* TO %s",
                     schema, state->account);
    }
    return PARTREAD_OK;
}

partread_status follow_find_loss(partread_conn *conn, const char *position, const rowset *files,
                                 const char **lost, partread_error *err)
{
    static const char was_reset[] = "the binary log has been reset";
    binlog_place place;
    size_t row = 0;

    *lost = NULL;
    if (!binlog_place_read(position, &place)) {
        *lost = "the stored position is not a position in a binary log";
        return PARTREAD_OK;
    }
    while (row < files->count && !rowset_is(files, row, 0, place.file))
        row++;
    if (strcmp(place.server, conn->feed->server) != 0)
        *lost = "the source is another server than before";
    else if (files->count > 0 &&
             binlog_file_number(place.file) < binlog_file_number(rowset_text(files, 0, 0)))
        *lost = "the binary log has been purged";
    else if (rowset_number(files, row, 1) < (double)place.offset)
        *lost = was_reset;
    if (*lost != NULL)
        return PARTREAD_OK;

    const uint32_t birth = place.birth;
    place.birth = 0;
    place.offset = BINLOG_FIRST_OFFSET;
    TRY(dump_read_birth(conn, conn, &place, err));
    *lost = place.birth != birth ? was_reset : NULL;
    return PARTREAD_OK;
}

static partread_status check_server(partread_conn *conn, partread_error *err)
{
    g_autoptr(rowset) status = rowset_new();

    check_settings(conn);
    TRY(check_replica(conn, err));
    TRY(my_log_status(conn, status, err));
    if (conn->last_error != 0)
        OBSTACLE(conn->feed, "the user may not see where the binary log stands; run GRANT %s ON *.* TO %s",
                 conn->is_mariadb ? "BINLOG MONITOR" : "REPLICATION CLIENT", conn->feed->account);
    check_filters(conn->feed, status);
    return check_dump(conn, status, err);
}

partread_status follow_survey(partread_conn *conn, const char *position, partread_survey *out,
                              partread_error *err)
{
    my_feed *state = conn->feed;
    g_autoptr(rowset) files = rowset_new();

    *out = (partread_survey){.tables = state->surveys};
    g_ptr_array_set_size(state->obstacles, 0);
    TRY(check_server(conn, err));
    if (position != NULL && state->obstacles->len == 0) {
        TRY(follow_ask(conn, files, err, "files", NULL));
        TRY(follow_find_loss(conn, position, files, &out->lost, err));
    }
    for (size_t i = 0; i < state->table_count; i++) {
        table_facts *facts = &state->facts[i];
        TRY(facts_load(conn, &state->feed->tables[i], facts, err));
        for (guint n = 0; n < facts->obstacles->len; n++)
            g_ptr_array_add(state->obstacles, g_strdup(facts->obstacles->pdata[n]));
        state->surveys[i] =
            (partread_table_survey){.key = (const void *)facts->key->data, .key_count = facts->key->len};
    }
    if (position == NULL)
        TRY(check_lock(conn, err));
    g_ptr_array_add(state->obstacles, NULL);
    out->obstacles = (const char *const *)state->obstacles->pdata;
    return PARTREAD_OK;
}
