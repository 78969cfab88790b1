/* snapshot.c - start the jobs' transactions on one committed state.
 *
 * There is no snapshot to export, so the jobs all start while nothing commits. Where the binary log
 * can show that none did, no lock is taken. Otherwise the leader holds the tables against writers
 * for as long as the starts take. A snapshot takes no metadata lock, and shows a table that has been
 * swapped since as empty, so the leader holds those until each job has its own. */
#include "mysql_driver.h"

#include <poll.h>

enum { LOCK_FREE_TRIES = 30, MOST_RECONNECTIONS = 16 };

/* A way to show that transactions began with no commit in between. */
typedef enum { MY_PROOF_NONE, MY_PROOF_BINLOG, MY_PROOF_GTID } my_proof;

#define START_SNAPSHOT "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"

static const char lock_was_busy[] = "the tables could not be locked within --lock-timeout";

typedef struct {
    partread_conn *leader;
    partread_conn *const *jobs;
    size_t count;
    GPtrArray *tables; /* the names of those that this user may read directly */
} group;

static int whole_seconds(double seconds)
{
    return (int)MIN(ceil(seconds), 31536000);
}

/* Sends to all before it waits for any, so that they run at nearly the same moment. */
static partread_status run_on_jobs(const group *all, const char *sql, partread_error *err)
{
    for (size_t i = 0; i < all->count; i++)
        TRY(my_send(all->jobs[i], sql, err));
    for (size_t i = 0; i < all->count; i++)
        TRY(my_collect(all->jobs[i], NULL, err));
    return PARTREAD_OK;
}

/* A table that is open to this user only through a view is locked with that view. */
static partread_status hold_metadata(const group *all, const partread_scope *scope, partread_error *err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    /* The scope of a read that needed no planning has no tables. */
    const partread_feed *feed =
        scope->follower != NULL && scope->table_count == 0 ? my_feed_of(scope->follower) : NULL;

    TRY(my_query(all->leader, NULL, err, "START TRANSACTION READ ONLY"));
    for (size_t i = 0; i < (feed != NULL ? feed->table_count : scope->table_count); i++) {
        const char *name = feed != NULL ? feed->tables[i].sql_name : scope->tables[i]->sql_name;
        g_autofree char *sql = g_strdup_printf("SELECT 1 FROM %s LIMIT 0", name);

        if (!g_hash_table_add(seen, (void *)name))
            continue;
        TRY(my_try_query(all->leader, NULL, err, sql));
        if (all->leader->last_error == 0)
            g_ptr_array_add(all->tables, g_strdup(name));
    }
    return PARTREAD_OK;
}

static partread_status pass_metadata_to_jobs(const group *all, partread_error *err)
{
    for (guint i = 0; i < all->tables->len; i++) {
        g_autofree char *sql =
            g_strdup_printf("SELECT 1 FROM %s LIMIT 0", (const char *)all->tables->pdata[i]);
        TRY(run_on_jobs(all, sql, err));
    }
    return PARTREAD_OK;
}

/* A position that misses some commits always looks unchanged: one of a log that is off, filtered, or
 * not written by replication. */
static partread_status find_proof(partread_conn *leader, my_proof *proof, bool *has_log, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    *proof = MY_PROOF_NONE;
    TRY(my_try_query(
        leader, rows, err,
        leader->is_mariadb
            ? "SELECT @@log_bin AND NOT EXISTS (SELECT 1 FROM information_schema.GLOBAL_VARIABLES"
              " WHERE @@log_bin AND VARIABLE_NAME = 'WSREP_ON' AND VARIABLE_VALUE = 'ON'),"
              " @@log_slave_updates"
            : "SELECT @@log_bin AND @@gtid_mode = 'ON', 1, @@log_bin"));
    *has_log = rowset_flag(rows, 0, 2);
    if (!rowset_flag(rows, 0, 0))
        return PARTREAD_OK;
    if (!rowset_flag(rows, 0, 1)) {
        TRY(my_try_query(leader, rows, err, "SHOW GLOBAL STATUS LIKE 'Slaves_running'"));
        if (!rowset_is(rows, 0, 1, "0"))
            return PARTREAD_OK;
    }

    TRY(my_log_status(leader, rows, err));
    if (rows->count == 0 ||
        (rowset_is(rows, 0, MY_LOG_INCLUDES, "") && rowset_is(rows, 0, MY_LOG_EXCLUDES, "")))
        *proof = leader->is_mariadb ? MY_PROOF_BINLOG : MY_PROOF_GTID;
    return PARTREAD_OK;
}

/* MariaDB knows the log position that each snapshot stands at. */
static partread_status try_binlog(const group *all, bool *is_shared, partread_error *err)
{
    g_autoptr(rowset) first = rowset_new();
    g_autoptr(rowset) other = rowset_new();

    TRY(run_on_jobs(all, START_SNAPSHOT, err));
    *is_shared = true;
    for (size_t i = 0; i < all->count && *is_shared; i++) {
        rowset *rows = i == 0 ? first : other;
        TRY(my_query(all->jobs[i], rows, err, "SHOW STATUS LIKE 'binlog_snapshot_%%'"));
        *is_shared = rows->count == 2 && rowset_is(rows, 0, 1, rowset_text(first, 0, 1)) &&
                     rowset_is(rows, 1, 1, rowset_text(first, 1, 1));
    }
    return PARTREAD_OK;
}

static partread_status try_followed_binlog(const group *all, bool *is_shared, partread_error *err)
{
    g_autoptr(GString) commits = g_string_new(NULL), waiting = g_string_new(NULL);
    my_xa_state xa = {commits, waiting};

    TRY(my_note_xa(all->leader, &xa, err));
    TRY(try_binlog(all, is_shared, err));
    return *is_shared ? my_xa_was_quiet(all->leader, &xa, is_shared, err) : PARTREAD_OK;
}

/* A commit is visible before its GTID counts as executed. In between, the GTID is owned. */
static partread_status try_gtid(const group *all, bool *is_shared, partread_error *err)
{
    g_autoptr(rowset) before = rowset_new();
    g_autoptr(rowset) owned = rowset_new();
    g_autoptr(rowset) after = rowset_new();

    TRY(my_query(all->leader, before, err, "SELECT @@global.gtid_executed"));
    TRY(run_on_jobs(all, START_SNAPSHOT, err));
    if (all->leader->needs_position)
        TRY(my_note_log_file(all->leader, err));
    TRY(my_query(all->leader, owned, err, "SELECT @@global.gtid_owned"));
    TRY(my_query(all->leader, after, err, "SELECT @@global.gtid_executed"));
    *is_shared = rowset_is(owned, 0, 0, "") && rowset_is(after, 0, 0, rowset_text(before, 0, 0));
    if (*is_shared)
        my_note_gtids(all->leader, rowset_text(after, 0, 0));
    else
        all->leader->position = (partread_position){0};
    return PARTREAD_OK;
}

/* Such jobs agree whenever they start, and need a proof or a lock only for MySQL's position. */
static bool agree_anyway(const group *all)
{
    return (all->count == 1 || all->tables->len == 0) && !all->leader->is_followed;
}

static partread_status start_lock_free(const group *all, my_proof proof, bool has_log, bool *is_shared,
                                       partread_error *err)
{
    if (agree_anyway(all) && !(has_log && all->leader->needs_position && all->tables->len > 0)) {
        TRY(proof == MY_PROOF_GTID ? try_gtid(all, is_shared, err) : run_on_jobs(all, START_SNAPSHOT, err));
        *is_shared = true;
    }
    for (int tries = 0; proof != MY_PROOF_NONE && tries < LOCK_FREE_TRIES && !*is_shared; tries++)
        TRY((proof == MY_PROOF_GTID     ? try_gtid
             : all->leader->is_followed ? try_followed_binlog
                                        : try_binlog)(all, is_shared, err));
    return PARTREAD_OK;
}

/* A writer keeps its locks on the tables until its commit is in the log and its GTID counts. */
static partread_status note_locked_position(partread_conn *leader, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(my_note_log_file(leader, err));
    TRY(my_try_query(leader, rows, err, "SELECT IF(@@gtid_mode = 'ON', @@global.gtid_executed, NULL)"));
    my_note_gtids(leader, rowset_text(rows, 0, 0));
    return PARTREAD_OK;
}

/* The server's own limits count whole seconds for each table, so a job ends the wait on time. */
static partread_status lock_tables(const group *all, partread_error *err)
{
    partread_conn *leader = all->leader;
    const double seconds = leader->base.settings->lock_timeout;
    g_autoptr(GString) sql = g_string_new("LOCK TABLES");

    for (guint i = 0; i < all->tables->len; i++)
        g_string_append_printf(sql, "%s %s READ", i > 0 ? "," : "", (const char *)all->tables->pdata[i]);
    TRY(my_send(leader, sql->str, err));
    if (base_wait(&leader->base, leader->fd, POLLIN, clock_now() + seconds) == WAIT_EXPIRED)
        TRY(my_query(all->jobs[0], NULL, err, "KILL QUERY %" G_GUINT64_FORMAT, leader->thread_id));
    leader->heard_at = clock_now();
    return my_collect(leader, NULL, err);
}

static partread_status start_locked(const group *all, const char **obstacle, partread_error *err)
{
    partread_conn *leader = all->leader;
    const int seconds = whole_seconds(leader->base.settings->lock_timeout);
    partread_error failure;

    /* In autocommit, MariaDB's lock does not wait for transactions that have written already. */
    TRY(my_query(leader, NULL, err,
                 "SET SESSION autocommit = 0, innodb_table_locks = 1, lock_wait_timeout = %d,"
                 " innodb_lock_wait_timeout = %d",
                 seconds, seconds));
    if (lock_tables(all, &failure) == PARTREAD_OK)
        return run_on_jobs(all, START_SNAPSHOT, err);

    if (failure.cause == PARTREAD_CAUSE_CONFLICT || leader->last_error == ER_QUERY_INTERRUPTED) {
        *obstacle = lock_was_busy;
    } else if (failure.status == PARTREAD_ERR_INPUT) {
        failure.message[strcspn(failure.message, ";")] = '\0';
        *obstacle = base_keep(&leader->base, g_strdup_printf("locking the tables needs the LOCK TABLES "
                                                             "privilege (%s)",
                                                             failure.message));
    } else {
        *err = failure;
        return err->status;
    }
    return PARTREAD_OK;
}

static partread_status release_leader(partread_conn *leader, bool has_tried_lock, partread_error *err)
{
    if (has_tried_lock) {
        /* A kill that came too late may be waiting for this statement. */
        if (my_query(leader, NULL, err, "DO 0") != PARTREAD_OK && leader->last_error != ER_QUERY_INTERRUPTED)
            return err->status;
        TRY(my_query(leader, NULL, err, "UNLOCK TABLES"));
        TRY(my_query(leader, NULL, err, "SET SESSION autocommit = 1, lock_wait_timeout = DEFAULT"));
    }
    return my_query(leader, NULL, err, "COMMIT");
}

/* A lone job is the last way to read in a snapshot, so it tries again. */
static partread_status find_one_server(const group *all, bool *is_one, partread_error *err)
{
    const my_identity *leader = &all->leader->identity;

    TRY(my_are_on_server_of(all->jobs, all->count, leader, is_one, err));
    for (uint32_t tries = 0; all->count == 1 && !*is_one && tries < MOST_RECONNECTIONS; tries++) {
        TRY(my_reconnect(all->jobs[0], err));
        TRY(my_are_on_server_of(all->jobs, 1, leader, is_one, err));
    }
    return PARTREAD_OK;
}

static partread_status share_on_one_server(partread_conn *leader, partread_conn *const *jobs, size_t count,
                                           const partread_scope *scope, bool *joined, const char **refusal,
                                           partread_error *err)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func(g_free);
    const group all = {leader, jobs, count, tables};
    /* A job's metadata lock queues behind DDL, which in turn waits for the leader. */
    g_autofree char *patience =
        g_strdup_printf("SET SESSION lock_wait_timeout = %d", whole_seconds(base_ddl_seconds(&leader->base)));
    const char *obstacle = NULL;
    my_proof proof = MY_PROOF_NONE;
    bool has_log = false; /* MySQL's, whose position has to be caught */
    bool is_shared = false;

    leader->is_followed = scope->follower != NULL;
    leader->needs_position = scope->needs_position || leader->is_followed;
    leader->position = (partread_position){0};
    TRY(run_on_jobs(&all, patience, err));
    TRY(find_proof(leader, &proof, &has_log, err));
    TRY(hold_metadata(&all, scope, err));
    TRY(start_lock_free(&all, proof, has_log, &is_shared, err));

    const bool tries_lock = !is_shared && leader->base.settings->lock_timeout > 0;
    if (tries_lock)
        TRY(start_locked(&all, &obstacle, err));
    else if (!is_shared)
        obstacle = "--lock-timeout 0 forbids locking the tables";
    if (tries_lock && obstacle == NULL && has_log)
        TRY(note_locked_position(leader, err));
    /* A lone job reads without a position, rather than not at all. */
    const bool starts_late = obstacle != NULL && agree_anyway(&all);
    TRY(obstacle == NULL ? pass_metadata_to_jobs(&all, err) : run_on_jobs(&all, "COMMIT", err));
    TRY(release_leader(leader, tries_lock, err));
    if (starts_late)
        return share_on_one_server(
            leader, jobs, count,
            &(partread_scope){.tables = scope->tables, .table_count = scope->table_count}, joined, refusal,
            err);

    for (size_t i = 0; i < count; i++)
        joined[i] = obstacle == NULL;
    if (obstacle == NULL)
        return my_check_partitions(leader, jobs[0], err);
    err->cause =
        proof != MY_PROOF_NONE || obstacle == lock_was_busy ? PARTREAD_CAUSE_CONFLICT : PARTREAD_CAUSE_OTHER;
    *refusal =
        base_keep(&leader->base, g_strconcat(proof == MY_PROOF_NONE
                                                 ? "the server has no binary log that can stand in for a lock"
                                                 : "the server kept committing",
                                             ", and ", obstacle, NULL));
    if (count > 1)
        return PARTREAD_OK;
    /* Only a follower's lone job can be refused. */
    return obstacle == lock_was_busy ? error_system(err, PARTREAD_CAUSE_CONFLICT,
                                                    "the snapshot has no exact position: %s", *refusal)
                                     : error_input(err, "the snapshot has no exact position: %s", *refusal);
}

partread_status my_share(partread_conn *leader, partread_conn *const *jobs, size_t count,
                         const partread_scope *scope, bool *joined, const char **refusal, partread_error *err)
{
    bool is_one = false;

    *refusal = NULL;
    if (count == 0)
        return PARTREAD_OK;
    TRY(find_one_server(&(group){leader, jobs, count, NULL}, &is_one, err));
    if (is_one)
        return share_on_one_server(leader, jobs, count, scope, joined, refusal, err);
    *refusal = "the address leads to more than one server";
    err->cause = PARTREAD_CAUSE_OTHER;
    return PARTREAD_OK;
}
