#include "engine/transfer.h"
#include "engine/watchdog.h"
#include "plan/split/interpolate.h"
#include "sink/carry/note.h"
#include "source/drivers.h"
#include "source/files/listing.h"

#include <string.h>

#define FIRST_BACK_OFF 0.1
#define LONGEST_BACK_OFF 5.0

/* A server can warn of each row in other words. */
enum { MOST_DRIVER_WARNINGS = 20, LONGEST_DRIVER_WARNING = 1000 };

static void warn_for_driver(const partread_settings *settings, const char *message)
{
    session *s = (void *)((char *)settings - offsetof(session, settings));
    g_autofree char *start = g_utf8_make_valid(message, (gssize)strnlen(message, LONGEST_DRIVER_WARNING));

    pthread_mutex_lock(&s->warning_lock);
    if (s->warnings < MOST_DRIVER_WARNINGS && run_say(s->run, PARTREAD_LOG_WARNING, s->label, start) &&
        ++s->warnings == MOST_DRIVER_WARNINGS)
        session_warn(s, "any more warnings of the server are left out");
    pthread_mutex_unlock(&s->warning_lock);
}

partread_status session_new(partread_run *run, const endpoint *place, const char *label, session **out,
                            partread_error *err)
{
    const connection_spec *limits = &run->request->connection;
    const partread_driver *driver = NULL;
    g_autofree char *url = NULL;

    if (place->url == NULL)
        return error_input(err, "no source was given; name one, such as postgresql://host/db or shop.db");
    /* The second side of a comparison takes --in-format only if its name says nothing. */
    if (run->sessions->len == 0 || strcmp(place->url, "-") == 0 ||
        drivers_find_as(place->url, &(csv_spec){.match = run->request->csv.match}, &url, &driver, err) !=
            PARTREAD_OK) {
        g_clear_pointer(&url, g_free);
        TRY(drivers_find_as(place->url, &run->request->csv, &url, &driver, err));
    }
    session *s = *out = g_new(session, 1);
    *s = (session){.run = run,
                   .label = label,
                   .warning_lock = PTHREAD_MUTEX_INITIALIZER,
                   .driver = driver,
                   .driver_folder = drivers_folder(driver),
                   .own_table =
                       PARTREAD_CAPABLE(driver, PARTREAD_DRIVER_READS_FILES) && !source_holds_tables(url)
                           ? source_stem(url)
                           : NULL,
                   .setup = g_ptr_array_copy(place->setup, NULL, NULL),
                   .context = request_driver_spec(run->request, place),
                   .transfers = g_ptr_array_new_with_free_func((GDestroyNotify)transfer_free),
                   .names = g_string_chunk_new(1024),
                   .jobs = g_ptr_array_new(),
                   .queries = g_ptr_array_new(),
                   .tables = g_ptr_array_new(),
                   .open = g_ptr_array_new(),
                   .lasting = g_ptr_array_new()};
    s->url = g_steal_pointer(&url);
    s->context.holds_tables = session_reads_files(s) && s->own_table == NULL;
    s->context.run = run;
    s->context.driver = driver;
    g_ptr_array_add(s->setup, NULL);
    s->settings = (partread_settings){.source = s->url,
                                      .setup = (const char *const *)s->setup->pdata,
                                      .timeout = limits->timeout,
                                      .lock_timeout = limits->lock_timeout,
                                      .retries = limits->retries,
                                      .interpolate = interpolate,
                                      .option = database_option,
                                      .warn = warn_for_driver,
                                      .note_session = watchdog_note_session,
                                      .context = &s->context};
    pthread_mutex_lock(&run->lock);
    s->is_stopping = run->is_cancelled;
    g_ptr_array_add(run->sessions, s);
    pthread_mutex_unlock(&run->lock);
    return PARTREAD_OK;
}

void session_free(session *s)
{
    session_end(s);
    GPtrArray *const lists[] = {s->transfers, s->setup, s->jobs, s->queries, s->tables, s->open, s->lasting};
    for (size_t n = 0; n < G_N_ELEMENTS(lists); n++)
        g_ptr_array_unref(lists[n]);
    g_string_chunk_free(s->names);
    g_clear_pointer(&s->listed, g_hash_table_unref);
    g_free(s->driver_folder);
    g_free(s->own_table);
    g_free(s->url);
    g_free(s);
}

static partread_status connect_one(session *s, bool lasts, partread_conn **out, partread_error *err)
{
    partread_conn *conn = s->driver->open(&s->settings);

    pthread_mutex_lock(&s->run->lock);
    g_ptr_array_add(s->open, conn);
    if (lasts)
        g_ptr_array_add(s->lasting, conn);
    if (lasts ? s->run->is_cancelled : s->is_stopping)
        s->driver->cancel(conn);
    pthread_mutex_unlock(&s->run->lock);

    const partread_status status = s->driver->connect(conn, err);
    if (status != PARTREAD_OK)
        session_disconnect(s, g_steal_pointer(&conn));
    *out = conn;
    return status;
}

partread_status session_connect(session *s, partread_conn **out, partread_error *err)
{
    return connect_one(s, false, out, err);
}

partread_status session_connect_lasting(session *s, partread_conn **out, partread_error *err)
{
    return connect_one(s, true, out, err);
}

partread_status session_lead(session *s, partread_error *err)
{
    const char *snapshot = s->run->saved != NULL ? s->run->saved->context.snapshot : NULL;

    if (s->leader != NULL)
        return PARTREAD_OK;
    s->server =
        (server_info){.dialect_folder = s->driver_folder, .templates = s->run->request->connection.templates};
    TRY(session_connect(s, &s->leader, err));
    if (snapshot != NULL && !PARTREAD_DRIVER_HAS(s->driver, import_snapshot))
        return error_input(err,
                           "this source cannot join the plan's snapshot; give the source that was planned");
    TRY(snapshot != NULL ? s->driver->import_snapshot(s->leader, snapshot, &s->server.told, err)
                         : s->driver->lead(s->leader, &s->server.told, err));
    s->is_spent = server_has(&s->server, PARTREAD_SERVER_READ_ONCE);
    if (s->server.told.dialect == NULL)
        return error_input(err, "the driver names no dialect");
    g_autoptr(sql_dialect) dialect = NULL;
    TRY(dialect_of_server(&s->server, &dialect, err));
    s->server.loaded = g_steal_pointer(&dialect);
    return PARTREAD_OK;
}

bool session_reads_files(const session *s)
{
    return PARTREAD_CAPABLE(s->driver, PARTREAD_DRIVER_READS_FILES);
}

database session_leader(const session *s)
{
    return (database){s->driver, s->leader};
}

database session_reader(const session *s)
{
    return (database){s->driver, s->jobs->len > 0 ? s->jobs->pdata[0] : s->leader};
}

void session_disconnect(session *s, partread_conn *conn)
{
    if (conn == NULL)
        return;
    pthread_mutex_lock(&s->run->lock);
    g_ptr_array_remove_fast(s->open, conn);
    g_ptr_array_remove_fast(s->lasting, conn);
    pthread_mutex_unlock(&s->run->lock);
    s->driver->close(conn);
}

void session_close_jobs(session *s)
{
    for (guint n = 0; n < s->jobs->len; n++)
        session_disconnect(s, s->jobs->pdata[n]);
    g_ptr_array_set_size(s->jobs, 0);
}

void session_end(session *s)
{
    session_close_jobs(s);
    g_clear_pointer(&s->noter, noter_free);
    for (guint n = 0; n < s->transfers->len; n++)
        transfer_end(TRANSFER_AT(s, n));
    session_disconnect(s, g_steal_pointer(&s->leader));
    g_clear_pointer(&s->server.loaded, dialect_free);
    s->snapshot_name = NULL;
    s->position = (partread_position){0};
}

void session_stop(session *s)
{
    s->is_stopping = true;
    for (guint n = 0; n < s->open->len; n++) {
        if (s->run->is_cancelled || !g_ptr_array_find(s->lasting, s->open->pdata[n], NULL))
            s->driver->cancel(s->open->pdata[n]);
    }
    pthread_cond_broadcast(&s->run->changed);
}

void session_interrupt(session *s, bool is_final)
{
    session_stop(s);
    for (guint n = 0; n < s->transfers->len; n++) {
        row_sink *front = TRANSFER_AT(s, n)->front;
        if (front != NULL)
            front->type->interrupt(front, is_final);
    }
}

bool session_back_off(session *s, uint32_t failures)
{
    const double until =
        seconds_now() + MIN(FIRST_BACK_OFF * (1U << MIN(failures, 16U)) / 2, LONGEST_BACK_OFF);

    pthread_mutex_lock(&s->run->lock);
    while (!s->is_stopping && seconds_now() < until)
        run_wait(s->run, until - seconds_now());
    const bool goes_on = !s->is_stopping;
    pthread_mutex_unlock(&s->run->lock);
    return goes_on;
}
