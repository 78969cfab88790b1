/* snapshot.c - put the jobs into one snapshot, in the way that the dialect has.
 *
 * Either the leader names a snapshot, which each job enters. Or the jobs start their transactions while
 * nothing commits: as a version shows that is the same before and after, or as a lock on the leader makes
 * sure. */
#include "odbc.h"

enum { LOCK_FREE_TRIES = 30, MOST_RECONNECTIONS = 16 };

typedef struct {
    partread_conn *leader;
    partread_conn *const *jobs;
    size_t count;
    const partread_scope *scope;
} group;

partread_status odbc_begin(partread_conn *conn, partread_error *err)
{
    TRY(odbc_run(conn, "begin", NULL, NULL, err));
    conn->can_recover = true;
    return PARTREAD_OK;
}

partread_status odbc_lead(partread_conn *conn, partread_server *server, partread_error *err)
{
    *server = conn->server;
    return odbc_begin(conn, err);
}

static partread_status run_statement(partread_conn *conn, const char *statement, const char *const *fields,
                                     rowset *rows, partread_error *err)
{
    g_autofree char *sql = profile_fill(statement, fields);
    g_autoptr(rowset) answer = rowset_new();

    TRY(odbc_execute(conn, sql, &answer->receiver, err));
    if (rows != NULL && answer->count > 0) {
        rowset_clear(rows);
        rowset_send(answer, &rows->receiver);
    }
    return PARTREAD_OK;
}

static char *table_list(partread_conn *conn, const partread_scope *scope)
{
    const char *item = profile_entry(conn, "snapshot.lock", "item");
    GString *list = g_string_new(NULL);

    for (size_t i = 0; item != NULL && i < scope->table_count; i++) {
        g_autofree char *filled = profile_fill(item, FIELDS("table", scope->tables[i]->sql_name));
        g_string_append_printf(list, "%s%s", i > 0 ? ", " : "", filled);
    }
    return g_string_free(list, FALSE);
}

/* A statement with {table} is run for each table and view, one with {stored} for each table, and one
 * with {query} for each query. The rows are those of the last statement that gives any. */
static partread_status run(partread_conn *conn, const char *variant, const partread_scope *scope,
                           const char *snapshot, rowset *rows, partread_error *err)
{
    const char *template = profile_entry(conn, "snapshot", variant);
    const double patience = base_ddl_seconds(&conn->base);
    g_auto(GStrv) statements = g_strsplit(template != NULL ? template : "", ";\n", -1);
    g_autofree char *seconds = g_strdup_printf("%.0f", MIN(ceil(patience), 1e6));
    g_autofree char *milliseconds = g_strdup_printf("%.0f", MIN(ceil(1000 * patience), 1e9));
    g_autofree char *tables = table_list(conn, scope);
    const char *name = odbc_string(conn, snapshot);

    for (char **each = statements; *each != NULL; each++) {
        const bool is_for_stored = strstr(*each, "{stored}") != NULL;
        const bool is_for_each = is_for_stored || strstr(*each, "{table}") != NULL;
        const size_t queries = strstr(*each, "{query}") != NULL ? scope->query_count : 1;
        if (scope->table_count == 0 && strstr(*each, "{tables}") != NULL)
            continue;
        for (size_t i = 0; i < (is_for_each ? scope->table_count : 1) * queries; i++) {
            const partread_relation *relation = is_for_each ? scope->tables[i / queries] : NULL;
            const char *table = is_for_each ? relation->sql_name : "";
            const char *query = scope->query_count > 0 ? scope->queries[i % queries] : "";
            if (!is_for_stored || !relation->is_view)
                TRY(run_statement(conn, *each,
                                  FIELDS("query", query, "snapshot", name, "table", table, "stored", table,
                                         "tables", tables, "seconds", seconds, "milliseconds", milliseconds),
                                  rows, err));
        }
    }
    return PARTREAD_OK;
}

static partread_status enter(partread_conn *job, const partread_scope *scope, const char *snapshot,
                             partread_error *err)
{
    TRY(run(job, "enter", scope, snapshot, NULL, err));
    job->can_recover = job->is_in_snapshot = true;
    return PARTREAD_OK;
}

static partread_status enter_all(const group *all, partread_error *err)
{
    for (size_t i = 0; i < all->count; i++)
        TRY(enter(all->jobs[i], all->scope, all->leader->snapshot, err));
    return PARTREAD_OK;
}

/* Each statement is tried, since it is not known how far the entry that these undo had come. */
static partread_status undo(partread_conn *conn, const char *variant, partread_error *err)
{
    const char *template = profile_entry(conn, "snapshot", variant);
    g_auto(GStrv) statements = g_strsplit(template != NULL ? template : "", ";\n", -1);
    partread_error failure;

    for (char **each = statements; *each != NULL; each++) {
        if (odbc_execute(conn, *each, NULL, &failure) != PARTREAD_OK &&
            failure.status != PARTREAD_ERR_INPUT) {
            *err = failure;
            return err->status;
        }
    }
    return PARTREAD_OK;
}

static partread_status leave_all(const group *all, partread_error *err)
{
    for (size_t i = 0; i < all->count; i++)
        TRY(undo(all->jobs[i], "leave", err));
    return PARTREAD_OK;
}

static partread_status try_lock_free(const group *all, bool *is_shared, partread_error *err)
{
    g_autoptr(rowset) before = rowset_new();
    g_autoptr(rowset) after = rowset_new();

    TRY(run(all->leader, "version", all->scope, NULL, before, err));
    TRY(enter_all(all, err));
    TRY(run(all->leader, "version", all->scope, NULL, after, err));
    *is_shared = rowset_text(before, 0, 0) != NULL && rowset_is(after, 0, 0, rowset_text(before, 0, 0));
    return PARTREAD_OK;
}

static bool is_refusal(partread_status status, const partread_error *err)
{
    return status == PARTREAD_ERR_INPUT ||
           (status == PARTREAD_ERR_SYSTEM && err->cause == PARTREAD_CAUSE_CONFLICT);
}

static partread_status refuse(const group *all, const char *what, const char **refusal, partread_error *err)
{
    err->message[strcspn(err->message, ";")] = '\0';
    *refusal = base_keep(&all->leader->base, g_strdup_printf("%s (%s)", what, err->message));
    return PARTREAD_OK;
}

static partread_status start_together(const group *all, const char **refusal, partread_error *err)
{
    const bool has_version = profile_entry(all->leader, "snapshot", "version") != NULL;
    bool is_shared = false;

    for (int tries = 0; has_version && tries < LOCK_FREE_TRIES; tries++) {
        const partread_status status = try_lock_free(all, &is_shared, err);
        if (is_shared || (status != PARTREAD_OK && !is_refusal(status, err)))
            return status;
        TRY(leave_all(all, err));
    }
    if (profile_entry(all->leader, "snapshot", "lock") == NULL ||
        all->leader->base.settings->lock_timeout <= 0) {
        *refusal = all->leader->base.settings->lock_timeout > 0
                       ? "the server kept committing"
                       : "--lock-timeout 0 forbids locking the tables";
        err->cause = has_version ? PARTREAD_CAUSE_CONFLICT : PARTREAD_CAUSE_OTHER;
        return PARTREAD_OK;
    }
    const partread_status status = run(all->leader, "lock", all->scope, NULL, NULL, err);
    if (is_refusal(status, err))
        return refuse(all,
                      status == PARTREAD_ERR_INPUT ? "this user may not lock the tables"
                                                   : "the tables could not be locked within --lock-timeout",
                      refusal, err);
    TRY(status);
    return enter_all(all, err);
}

static partread_status share_by_name(const group *all, const char **refusal, partread_error *err)
{
    g_autoptr(rowset) name = rowset_new();
    const partread_status status = run(all->leader, "name", all->scope, NULL, name, err);

    if (status == PARTREAD_ERR_INPUT)
        return refuse(all, "the server gives this user no snapshot", refusal, err);
    TRY(status);
    all->leader->snapshot = base_copy(&all->leader->base, rowset_text(name, 0, 0));
    const partread_status entered = enter_all(all, err);
    return entered == PARTREAD_ERR_INPUT
               ? refuse(all, "the server does not let this user enter a snapshot", refusal, err)
               : entered;
}

/* A lone job is the last way to read in a snapshot, so it tries again. */
static partread_status find_one_server(const group *all, bool *is_one, partread_error *err)
{
    const odbc_identity *leader = &all->leader->identity;

    *is_one = true;
    for (size_t i = 0; i < all->count && *is_one; i++)
        TRY(odbc_is_on_server_of(all->jobs[i], leader, is_one, err));
    for (uint32_t tries = 0; all->count == 1 && !*is_one && tries < MOST_RECONNECTIONS; tries++) {
        TRY(odbc_reconnect(all->jobs[0], err));
        TRY(odbc_is_on_server_of(all->jobs[0], leader, is_one, err));
    }
    return PARTREAD_OK;
}

partread_status odbc_share(partread_conn *leader, partread_conn *const *jobs, size_t count,
                           const partread_scope *scope, bool *joined, const char **refusal,
                           partread_error *err)
{
    const group all = {leader, jobs, count, scope};
    bool is_one = false;

    *refusal = NULL;
    TRY(find_one_server(&all, &is_one, err));
    if (!is_one) {
        *refusal = "the address leads to more than one server";
        err->cause = PARTREAD_CAUSE_OTHER;
    } else if (profile_entry(leader, "snapshot", "enter") == NULL) {
        *refusal =
            base_keep(&leader->base, g_strdup_printf("the dialect %s has none", leader->server.dialect));
        err->cause = PARTREAD_CAUSE_OTHER;
    } else if (profile_entry(leader, "snapshot", "name") != NULL) {
        TRY(share_by_name(&all, refusal, err));
    } else if (count == 1) {
        TRY(enter_all(&all, err));
    } else {
        const partread_status status = start_together(&all, refusal, err);
        TRY(undo(leader, "unlock", err));
        TRY(status);
    }
    for (size_t i = 0; i < count; i++)
        joined[i] = *refusal == NULL;
    return PARTREAD_OK;
}

partread_status odbc_join(partread_conn *leader, partread_conn *job, const partread_scope *scope,
                          partread_error *err)
{
    return leader->snapshot != NULL ? enter(job, scope, leader->snapshot, err)
                                    : error_system(err, PARTREAD_CAUSE_OTHER,
                                                   "this database lets no connection join a snapshot later");
}

partread_status odbc_check_snapshot(G_GNUC_UNUSED partread_conn *leader, partread_conn *job,
                                    const partread_scope *scope, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    for (size_t i = 0; i < scope->table_count; i++) {
        if (!scope->tables[i]->is_view)
            TRY(odbc_ask_about(job, "snapshot.check", scope->tables[i], NULL, rows, err));
        if (rows->count > 0)
            return error_system(err, PARTREAD_CAUSE_CONFLICT,
                                "the partitions of %s changed during the read; run it again",
                                scope->tables[i]->name);
    }
    return PARTREAD_OK;
}
