#include "sink/target/target.h"

#include <inttypes.h>
#include <xxhash.h>

static const double TIDYING_SECONDS = 5;
enum { PUBLISH_GRACE_SECONDS = 2 };

static partread_status open_connection(target_db *place, const char *schema, bool is_last, target_conn **out,
                                       partread_error *err)
{
    g_autoptr(target_conn) h = g_new0(target_conn, 1);
    partread_server server = {0};

    *out = NULL;
    h->place = place;
    h->settings = place->settings;
    h->settings.timeout = is_last ? TIDYING_SECONDS : h->settings.timeout;
    h->conn = place->driver->open(&h->settings);
    pthread_mutex_lock(&place->lock);
    if (!is_last)
        g_ptr_array_add(place->connections, h->conn);
    if (!is_last && place->is_interrupted)
        place->driver->cancel(h->conn);
    pthread_mutex_unlock(&place->lock);

    if (place->driver->connect(h->conn, err) != PARTREAD_OK ||
        place->driver->loader->become_target(h->conn, &server, err) != PARTREAD_OK)
        return err->status == PARTREAD_ERR_CANCELLED ? err->status : error_prefix(err, "the target");
    if (place->dialect == NULL) {
        place->dialect = g_intern_string(server.dialect);
        place->tags_values = PARTREAD_CAPABLE(&server, PARTREAD_SERVER_TAGS_VALUES);
    }
    if (place->target.entries != NULL)
        target_refresh(h, schema);
    *out = g_steal_pointer(&h);
    return PARTREAD_OK;
}

partread_status target_open(target_db *place, const char *schema, target_conn **out, partread_error *err)
{
    return open_connection(place, schema, false, out, err);
}

partread_status target_open_last(target_db *place, const char *schema, target_conn **out, partread_error *err)
{
    return open_connection(place, schema, true, out, err);
}

/* From now on no interruption cancels it. False if one has come. */
static bool shield(const target_conn *h)
{
    pthread_mutex_lock(&h->place->lock);
    g_ptr_array_remove_fast(h->place->connections, h->conn);
    const bool is_interrupted = h->place->is_interrupted;
    pthread_mutex_unlock(&h->place->lock);
    return !is_interrupted;
}

void target_close(target_conn *h)
{
    if (h == NULL)
        return;
    if (!h->is_shared) {
        shield(h);
        h->place->driver->close(h->conn);
    }
    fields_clear(&h->fields);
    g_free(h);
}

target_conn *target_share(const target_conn *h)
{
    return g_memdup2(&(target_conn){.place = h->place, .conn = h->conn, .is_shared = true}, sizeof *h);
}

void target_refresh(target_conn *h, const char *schema)
{
    fields_clear(&h->fields);
    h->fields = fields_new(&h->place->target, schema);
}

typedef struct {
    const target_conn *h;
    bool has_ended; /* the target's lock */
} commit_watch;

static void *watch_commit(void *data)
{
    commit_watch *call = data;
    target_db *place = call->h->place;
    struct timespec deadline;

    pthread_mutex_lock(&place->lock);
    while (!call->has_ended && !place->is_interrupted)
        pthread_cond_wait(&place->changed, &place->lock);
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += PUBLISH_GRACE_SECONDS;
    while (!call->has_ended && pthread_cond_timedwait(&place->changed, &place->lock, &deadline) == 0)
        continue;
    /* Without a server, nothing can keep the answer away. */
    if (!call->has_ended && target_db_entry(place, "transaction", NULL) != NULL)
        place->driver->cancel(call->h->conn);
    pthread_mutex_unlock(&place->lock);
    return NULL;
}

partread_status target_publish(target_conn *h, const char *sql, partread_error *err)
{
    commit_watch call = {.h = h};
    pthread_t watcher;

    if (!shield(h))
        return error_cancelled(err);
    const bool is_watched = pthread_create(&watcher, NULL, watch_commit, &call) == 0;
    const partread_status status = h->place->driver->loader->execute(h->conn, sql, NULL, err);
    pthread_mutex_lock(&h->place->lock);
    call.has_ended = true;
    pthread_cond_broadcast(&h->place->changed);
    pthread_mutex_unlock(&h->place->lock);
    if (is_watched)
        pthread_join(watcher, NULL);
    return status == PARTREAD_ERR_CANCELLED
               ? error_system(err, PARTREAD_CAUSE_CONNECTION_LOST, "the run was cancelled")
               : status;
}

void target_db_interrupt(target_db *place, bool is_final)
{
    pthread_mutex_lock(&place->lock);
    place->is_interrupted = true;
    place->is_cancelled = place->is_cancelled || is_final;
    for (guint i = 0; i < place->connections->len; i++)
        place->driver->cancel(place->connections->pdata[i]);
    pthread_cond_broadcast(&place->changed);
    pthread_mutex_unlock(&place->lock);
}

const char *target_db_entry(const target_db *place, const char *key, const char *variant)
{
    return target_entry(&place->target, "load", key, variant);
}

partread_status target_begin(target_conn *h, partread_error *err)
{
    return h->place->driver->loader->begin(h->conn, err);
}

/* An entry advice.NAME has a pattern for a refusal's SQLSTATE and text, and on a second line the advice. */
partread_status target_db_advise(const target_db *place, partread_error *err)
{
    g_autofree char *refusal = g_strconcat(err->sqlstate, " ", err->message, NULL);
    GHashTableIter entries;

    g_hash_table_iter_init(&entries, place->target.entries);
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
partread_status target_run_template(target_conn *h, const char *template, partread_error *err)
{
    g_auto(GStrv) statements = g_strsplit(template != NULL ? template : "", ";\n", -1);

    for (char **each = statements; *each != NULL; each++) {
        g_autofree char *sql = template_expand(*each, h->fields.values);
        if (h->place->driver->loader->execute(h->conn, sql, NULL, err) != PARTREAD_OK)
            return target_db_advise(h->place, err);
    }
    return PARTREAD_OK;
}

partread_status target_run(target_conn *h, const char *key, const char *variant, partread_error *err)
{
    return target_run_template(h, target_db_entry(h->place, key, variant), err);
}

partread_status target_ask(target_conn *h, const char *key, const char *variant, GPtrArray **rows,
                           partread_error *err)
{
    const char *template = target_db_entry(h->place, key, variant);
    row_collector found = collector_new(UINT32_MAX);

    *rows = found.rows;
    if (template == NULL)
        return PARTREAD_OK;
    g_autofree char *sql = template_expand(template, h->fields.values);
    return h->place->driver->loader->execute(h->conn, sql, &found.receiver, err);
}

partread_status target_ask_text(target_conn *h, const char *key, const char *variant, char **text,
                                partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;

    TRY(target_ask(h, key, variant, &rows, err));
    *text = rows->len > 0 ? g_strdup(answer_text(rows, 0, 0)) : NULL;
    return PARTREAD_OK;
}

void target_name_lock(target_conn *h, const char *name)
{
    const uint64_t hash = XXH64(name, strlen(name), 0) >> 1;

    fields_set(&h->fields, "lock.number", g_strdup_printf("%" PRIu64, hash));
    fields_set(&h->fields, "lock.string", g_strdup_printf("'partread-%" PRIx64 "'", hash));
}

void target_name_work(target_conn *h, const char *name)
{
    ddl_fields temporary = h->fields;

    if (target_db_entry(h->place, "temporary_schema", NULL) != NULL)
        temporary.schema = target_db_entry(h->place, "temporary_schema", NULL);
    fields_set_name(&temporary, "work", name);
}
