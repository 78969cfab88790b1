#include "sink/target/target.h"

#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

static const double TIDYING_SECONDS = 5, YEAR_SECONDS = 31536000;
enum { PUBLISH_GRACE_SECONDS = 2 };

/* Starting again would read the source once more, and only wait as long again. */
static partread_status give_up_waiting(const target_db *db, partread_error *err)
{
    return error_system(err, PARTREAD_CAUSE_TIMEOUT,
                        "the target: another session has held a lock for more than %g s; run it again, or "
                        "raise --lock-timeout",
                        db->settings.lock_timeout);
}

static partread_status open_connection(target_db *db, const char *schema, bool is_last, target_conn **out,
                                       partread_error *err)
{
    g_autoptr(target_conn) conn = g_new0(target_conn, 1);
    partread_server server = {0};

    *out = NULL;
    conn->db = db;
    conn->settings = db->settings;
    conn->settings.timeout = is_last ? TIDYING_SECONDS : conn->settings.timeout;
    conn->handle = db->driver->open(&conn->settings);
    pthread_mutex_lock(&db->lock);
    if (!is_last)
        g_ptr_array_add(db->connections, conn->handle);
    if (!is_last && db->is_interrupted)
        db->driver->cancel(conn->handle);
    pthread_mutex_unlock(&db->lock);

    if (db->driver->connect(conn->handle, err) != PARTREAD_OK ||
        db->driver->loader->become_target(conn->handle, &server, err) != PARTREAD_OK) {
        if (err->cause == PARTREAD_CAUSE_CONFLICT && db->settings.lock_timeout > 0)
            return give_up_waiting(db, err);
        return err->status == PARTREAD_ERR_CANCELLED ? err->status : error_prefix(err, "the target");
    }
    if (db->dialect == NULL) {
        db->dialect = g_intern_string(server.dialect);
        db->tags_values = PARTREAD_CAPABLE(&server, PARTREAD_SERVER_TAGS_VALUES);
    }
    if (db->target.entries != NULL)
        target_refresh(conn, schema);
    *out = g_steal_pointer(&conn);
    return PARTREAD_OK;
}

partread_status target_open(target_db *db, const char *schema, target_conn **out, partread_error *err)
{
    return open_connection(db, schema, false, out, err);
}

partread_status target_open_last(target_db *db, const char *schema, target_conn **out, partread_error *err)
{
    return open_connection(db, schema, true, out, err);
}

/* From now on no interruption cancels it. False if one has come. */
static bool shield(const target_conn *conn)
{
    pthread_mutex_lock(&conn->db->lock);
    g_ptr_array_remove_fast(conn->db->connections, conn->handle);
    const bool is_interrupted = conn->db->is_interrupted;
    pthread_mutex_unlock(&conn->db->lock);
    return !is_interrupted;
}

void target_close(target_conn *conn)
{
    if (conn == NULL)
        return;
    if (!conn->is_shared) {
        shield(conn);
        conn->db->driver->close(conn->handle);
    }
    fields_clear(&conn->fields);
    g_free(conn);
}

target_conn *target_share(const target_conn *conn)
{
    return g_memdup2(&(target_conn){.db = conn->db, .handle = conn->handle, .is_shared = true}, sizeof *conn);
}

void target_refresh(target_conn *conn, const char *schema)
{
    fields_clear(&conn->fields);
    conn->fields = fields_new(&conn->db->target, schema);
}

typedef struct {
    const target_conn *conn;
    bool has_ended; /* the target's lock */
} commit_watch;

static void *watch_commit(void *data)
{
    commit_watch *call = data;
    target_db *db = call->conn->db;
    struct timespec deadline;

    pthread_mutex_lock(&db->lock);
    while (!call->has_ended && !db->is_interrupted)
        pthread_cond_wait(&db->changed, &db->lock);
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += PUBLISH_GRACE_SECONDS;
    while (!call->has_ended && pthread_cond_timedwait(&db->changed, &db->lock, &deadline) == 0)
        continue;
    /* Without a server, nothing can keep the answer away. */
    if (!call->has_ended && target_db_entry(db, "transaction", NULL) != NULL)
        db->driver->cancel(call->conn->handle);
    pthread_mutex_unlock(&db->lock);
    return NULL;
}

partread_status target_publish(target_conn *conn, const char *sql, partread_error *err)
{
    commit_watch call = {.conn = conn};
    pthread_t watcher;

    if (!shield(conn))
        return error_cancelled(err);
    const bool is_watched = pthread_create(&watcher, NULL, watch_commit, &call) == 0;
    const partread_status status = conn->db->driver->loader->execute(conn->handle, sql, NULL, err);
    pthread_mutex_lock(&conn->db->lock);
    call.has_ended = true;
    pthread_cond_broadcast(&conn->db->changed);
    pthread_mutex_unlock(&conn->db->lock);
    if (is_watched)
        pthread_join(watcher, NULL);
    return status == PARTREAD_ERR_CANCELLED
               ? error_system(err, PARTREAD_CAUSE_CONNECTION_LOST, "the run was cancelled")
               : status;
}

void target_db_interrupt(target_db *db, bool is_final)
{
    pthread_mutex_lock(&db->lock);
    db->is_interrupted = true;
    db->is_cancelled = db->is_cancelled || is_final;
    for (guint i = 0; i < db->connections->len; i++)
        db->driver->cancel(db->connections->pdata[i]);
    pthread_cond_broadcast(&db->changed);
    pthread_mutex_unlock(&db->lock);
}

const char *target_db_entry(const target_db *db, const char *key, const char *variant)
{
    return target_entry(&db->target, "load", key, variant);
}

partread_status target_begin(target_conn *conn, partread_error *err)
{
    return conn->db->driver->loader->begin(conn->handle, err) == PARTREAD_OK
               ? PARTREAD_OK
               : target_db_advise(conn->db, err);
}

partread_status target_lock(target_conn *conn, const char *variant, partread_error *err)
{
    g_autofree char *is_missed = NULL;

    TRY(target_run(conn, "lock", variant, err));
    /* MySQL reports no error for a wait that has run out, or that a time limit or KILL QUERY has ended. */
    if (target_db_entry(conn->db, "lock", variant) != NULL)
        TRY(target_ask_text(conn, "lock", "is_missed", &is_missed, err));
    if (is_missed == NULL)
        return PARTREAD_OK;
    if (conn->db->settings.lock_timeout > 0)
        return give_up_waiting(conn->db, err);
    return error_system(err, PARTREAD_CAUSE_TIMEOUT,
                        "the target: the server has ended the wait for another load's lock; run it again, or "
                        "raise any time-out in --target-setup");
}

/* An entry advice.NAME has a pattern for a refusal's SQLSTATE and text, and on a second line the advice. */
partread_status target_db_advise(const target_db *db, partread_error *err)
{
    g_autofree char *refusal = g_strconcat(err->sqlstate, " ", err->message, NULL);
    const char *expired = db->settings.lock_timeout > 0 ? target_db_entry(db, "lock", "expired") : NULL;
    GHashTableIter entries;

    if (expired != NULL && err->status != PARTREAD_ERR_CANCELLED &&
        g_regex_match_simple(expired, refusal, G_REGEX_RAW, 0))
        return give_up_waiting(db, err);
    g_hash_table_iter_init(&entries, db->target.entries);
    for (void *key, *value;
         err->status == PARTREAD_ERR_INPUT && g_hash_table_iter_next(&entries, &key, &value);) {
        if (value == NULL || !g_str_has_prefix(key, "load.advice."))
            continue;
        g_auto(GStrv) lines = g_strsplit(value, "\n", 2);
        if (g_strv_length(lines) == 2 && g_regex_match_simple(lines[0], refusal, G_REGEX_RAW, 0)) {
            /* The server's own advice is for the statement's author, and the driver's for a reader. */
            char *stop = strstr(err->message, ". ");
            *(stop != NULL ? stop : err->message + strcspn(err->message, ";")) = '\0';
            return error_hint(err, "%s", lines[1]);
        }
    }
    return err->status;
}

/* It is cut before its fields are filled, since they may hold anything. */
partread_status target_run_template(target_conn *conn, const char *template, partread_error *err)
{
    g_auto(GStrv) statements = g_strsplit(template != NULL ? template : "", ";\n", -1);

    for (char **each = statements; *each != NULL; each++) {
        g_autofree char *sql = template_expand(*each, conn->fields.values);
        if (conn->db->driver->loader->execute(conn->handle, sql, NULL, err) != PARTREAD_OK)
            return target_db_advise(conn->db, err);
    }
    return PARTREAD_OK;
}

partread_status target_run(target_conn *conn, const char *key, const char *variant, partread_error *err)
{
    return target_run_template(conn, target_db_entry(conn->db, key, variant), err);
}

partread_status target_ask_template(target_conn *conn, const char *template, GPtrArray **rows,
                                    partread_error *err)
{
    row_collector found = collector_new(UINT32_MAX);

    *rows = found.rows;
    if (template == NULL)
        return PARTREAD_OK;
    g_autofree char *sql = template_expand(template, conn->fields.values);
    return conn->db->driver->loader->execute(conn->handle, sql, &found.receiver, err) == PARTREAD_OK
               ? PARTREAD_OK
               : target_db_advise(conn->db, err);
}

partread_status target_ask(target_conn *conn, const char *key, const char *variant, GPtrArray **rows,
                           partread_error *err)
{
    return target_ask_template(conn, target_db_entry(conn->db, key, variant), rows, err);
}

partread_status target_ask_text(target_conn *conn, const char *key, const char *variant, char **text,
                                partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;

    TRY(target_ask(conn, key, variant, &rows, err));
    *text = rows->len > 0 ? g_strdup(answer_text(rows, 0, 0)) : NULL;
    return PARTREAD_OK;
}

/* Either a second statement tells the number, or the first is wrapped in one that does. */
partread_status target_count(target_conn *conn, const char *key, const char *variant, uint64_t *count,
                             partread_error *err)
{
    g_autofree char *text = NULL;

    if (target_db_entry(conn->db, "changed", "wraps") == NULL)
        TRY(target_run(conn, key, variant, err));
    else
        fields_set(&conn->fields, "statement",
                   template_expand(target_db_entry(conn->db, key, variant), conn->fields.values));
    TRY(target_ask_text(conn, "changed", NULL, &text, err));
    *count = text != NULL ? g_ascii_strtoull(text, NULL, 10) : 0;
    return PARTREAD_OK;
}

void target_name_lock(target_conn *conn, const char *name)
{
    const uint64_t hash = XXH64(name, strlen(name), 0) >> 1;
    const double patience = conn->db->settings.lock_timeout;

    fields_set(&conn->fields, "lock.seconds",
               g_strdup_printf("%.0f", patience > 0 ? ceil(patience) : YEAR_SECONDS));
    fields_set(&conn->fields, "lock.number", g_strdup_printf("%" PRIu64, hash));
    fields_set(&conn->fields, "lock.string", g_strdup_printf("'partread-%" PRIx64 "'", hash));
}

void target_name_work(target_conn *conn, const char *name)
{
    ddl_fields temporary = conn->fields;

    if (target_db_entry(conn->db, "temporary_schema", NULL) != NULL)
        temporary.schema = target_db_entry(conn->db, "temporary_schema", NULL);
    fields_set_name(&temporary, "work", name);
}
