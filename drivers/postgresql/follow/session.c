/* session.c - a follower's connections, and its claim on the name. */
#include "follow.h"

#include <pthread.h>

enum { OLDEST_SERVER = 130000 };

static pthread_mutex_t claimants_lock = PTHREAD_MUTEX_INITIALIZER;
static pg_follow *claimants; /* claimants_lock; a list through next_claimant */

GPtrArray *pg_renew_list(GPtrArray **list)
{
    g_clear_pointer(list, g_ptr_array_unref);
    return *list = g_ptr_array_new_with_free_func(g_free);
}

static char *list_names(const char *publication, const partread_feed *feed)
{
    GString *text = g_string_append(g_string_new("{"), publication);

    for (size_t i = 0; i < feed->table_count; i++) {
        g_string_append(text, ",\"");
        for (const char *at = feed->tables[i].sql_name; *at != '\0'; at++) {
            if (*at == '"' || *at == '\\')
                g_string_append_c(text, '\\');
            g_string_append_c(text, *at);
        }
        g_string_append_c(text, '"');
    }
    return g_string_free(g_string_append_c(text, '}'), FALSE);
}

/* Values are spelled as for a job. With keep-alives, the server frees the name and the slots of a follower
 * whose machine has gone. */
static partread_status set_up(partread_conn *conn, const char *more, partread_error *err)
{
    g_autoptr(GString) sql = pg_setup_sql(conn);

    pg_append_settings(conn, false, sql);
    if (PQserverVersion(conn->pg) >= 140000)
        g_string_append(sql, "SET idle_session_timeout = 0;");
    g_string_append(sql,
                    "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10;"
                    "SET tcp_keepalives_count = 3; SET default_transaction_isolation = 'read committed';");
    return pg_execute(conn, g_string_append(sql, more)->str, NULL, err);
}

partread_status pg_attach(partread_conn *conn, const partread_feed *feed, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    if (PQserverVersion(conn->pg) < OLDEST_SERVER)
        return error_input(err, "following needs PostgreSQL 13 or later; copy with --mode mirror instead");
    /* Before any setting, which a pooler would hand on to its next client. */
    TRY(pg_execute(conn, "SELECT pg_catalog.pg_backend_pid()", rows, err));
    if (rowset_number(rows, 0, 0) != PQbackendPID(conn->pg))
        return error_input(err, "the source's address leads to a connection pooler, which cannot hold a "
                                "follower's slot or name; give the host and port of the server itself");
    conn->pool_seconds = NO_DEADLINE;

    pg_follow *follow = conn->follow = g_new0(pg_follow, 1);
    follow->feed = feed;
    follow->name = base_keep(&conn->base, g_strconcat("partread_", feed->name, NULL));
    follow->names = base_keep(&conn->base, list_names(follow->name, feed));
    follow->streamed = g_hash_table_new(NULL, NULL);
    follow->sender = pg_open(conn->base.settings);
    follow->sender->is_sender = true;
    atomic_store(&conn->companion, follow->sender);

    /* The catalog is read often, and by its indexes however many tables the planner expects. */
    g_autofree char *more = g_strdup_printf(
        "SET search_path = pg_catalog, pg_temp; SET lock_timeout = %d; SET jit = off; SET enable_seqscan = "
        "off;"
        "SET enable_hashjoin = off; SET enable_mergejoin = off; SET plan_cache_mode = force_generic_plan",
        pg_milliseconds(base_ddl_seconds(&conn->base)));
    return set_up(conn, more, err);
}

partread_status pg_dial(partread_conn *conn, partread_error *err)
{
    partread_conn *sender = conn->follow->sender;
    g_autoptr(rowset) here = rowset_new(), there = rowset_new();

    TRY(pg_execute(conn, PG_ASK_SERVER, here, err));
    if (pg_connect_again(sender, &conn->endpoint, err) != PARTREAD_OK) {
        /* The server was there a moment ago. */
        if (err->status == PARTREAD_ERR_SYSTEM && err->cause == PARTREAD_CAUSE_OTHER)
            err->cause = PARTREAD_CAUSE_CONNECTION_LOST;
        return err->status;
    }
    TRY(set_up(sender, "", err));
    TRY(pg_execute(sender, PG_ASK_SERVER, there, err));
    return rowset_is(there, 0, 0, rowset_text(here, 0, 0))
               ? PARTREAD_OK
               : error_system(err, PARTREAD_CAUSE_CONFLICT, PG_SEVERAL_SERVERS);
}

partread_status pg_end_transaction(partread_conn *conn, partread_status status, partread_error *err)
{
    if (status == PARTREAD_OK)
        return pg_execute(conn, "COMMIT", NULL, err);
    pg_execute(conn, "ROLLBACK", NULL, &(partread_error){0});
    return status;
}

/* The key of the advisory lock. */
static int64_t key_of(const pg_follow *follow)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, follow->name, -1);

    digest[15] = '\0';
    return g_ascii_strtoll(digest, NULL, 16);
}

partread_status pg_claim(partread_conn *conn, partread_error *err)
{
    pg_follow *follow = conn->follow;

    if (pg_query(conn, NULL, err,
                 "SET LOCAL lock_timeout = %d; SELECT pg_advisory_lock(%" G_GINT64_FORMAT ")",
                 pg_milliseconds(PG_LINGER_SECONDS), key_of(follow)) != PARTREAD_OK)
        return strcmp(err->sqlstate, "55P03") != 0
                   ? err->status
                   : error_system(err, PARTREAD_CAUSE_CONFLICT,
                                  "another follower named %s is running; stop it, or give another --name",
                                  follow->feed->name);
    pthread_mutex_lock(&claimants_lock);
    follow->next_claimant = claimants;
    claimants = follow;
    pthread_mutex_unlock(&claimants_lock);
    return PARTREAD_OK;
}

partread_status pg_is_claimed(partread_conn *conn, bool *out, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(pg_query(conn, rows, err,
                 "SELECT 1 FROM pg_locks JOIN pg_database d ON d.oid = database"
                 " WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND datname = current_database()"
                 " AND classid::int8 << 32 | objid::int8 = %" G_GINT64_FORMAT,
                 key_of(conn->follow)));
    *out = rows->count > 0;
    return PARTREAD_OK;
}

void pg_tell_streamed(const pg_follow *stream, const pg_tree *trees, const bool *is_skipped)
{
    pthread_mutex_lock(&claimants_lock);
    for (const pg_follow *control = claimants; control != NULL; control = control->next_claimant) {
        for (size_t table = 0; control->feed == stream->feed && table < stream->feed->table_count; table++) {
            for (size_t i = 0; i < trees[table].count && !is_skipped[table]; i++)
                g_hash_table_insert(control->streamed, GUINT_TO_POINTER(trees[table].members[i].oid),
                                    GSIZE_TO_POINTER(table));
        }
    }
    pthread_mutex_unlock(&claimants_lock);
}

GHashTable *pg_streamed(const pg_follow *control)
{
    GHashTable *copy = g_hash_table_new(NULL, NULL);
    GHashTableIter each;
    void *oid = NULL, *table = NULL;

    pthread_mutex_lock(&claimants_lock);
    for (g_hash_table_iter_init(&each, control->streamed); g_hash_table_iter_next(&each, &oid, &table);)
        g_hash_table_insert(copy, oid, table);
    pthread_mutex_unlock(&claimants_lock);
    return copy;
}

void pg_forget_streamed(pg_follow *control)
{
    pthread_mutex_lock(&claimants_lock);
    g_hash_table_remove_all(control->streamed);
    pthread_mutex_unlock(&claimants_lock);
}

void pg_follow_close(pg_follow *follow)
{
    if (follow == NULL)
        return;
    pthread_mutex_lock(&claimants_lock);
    for (pg_follow **link = &claimants; *link != NULL; link = &(*link)->next_claimant) {
        if (*link == follow) {
            *link = follow->next_claimant;
            break;
        }
    }
    pthread_mutex_unlock(&claimants_lock);
    pg_stream_close(follow);
    pg_close(follow->sender);
    g_hash_table_unref(follow->streamed);
    g_clear_pointer(&follow->surveyed, g_ptr_array_unref);
    g_clear_pointer(&follow->anchored, g_ptr_array_unref);
    g_clear_pointer(&follow->compared, g_ptr_array_unref);
    g_free(follow->temporary_slot);
    g_free(follow->snapshot);
    g_free(follow);
}

const partread_follower pg_follower = {
    .attach = pg_attach,
    .claim = pg_claim,
    .survey = pg_survey,
    .publish = pg_publish,
    .anchor = pg_anchor,
    .keep = pg_keep,
    .compare = pg_compare,
    .end = pg_log_end,
    .start = pg_start,
    .next = pg_next,
    .confirm = pg_confirm,
    .status = pg_status,
    .drop = pg_drop,
};
