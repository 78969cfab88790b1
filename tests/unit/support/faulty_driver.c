#include "faulty_driver.h"

#include "include/partread_loader.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

call_gate faulty_gate;

static const partread_driver *sqlite;
static partread_driver driver;
static partread_loader loader;

static partread_status ask(const void *conn, const char *call, call_stage stage, partread_error *err)
{
    return faulty_gate != NULL ? faulty_gate(conn, call, stage, err) : PARTREAD_OK;
}

#define SPREAD(...) __VA_ARGS__
/* Defines gated_NAME, for a function of the table with these parameters between conn and err. */
#define GATED(table, name, parameters, ...)                                                                  \
    static partread_status gated_##name(partread_conn *conn, SPREAD parameters, partread_error *err)         \
    {                                                                                                        \
        partread_status status = ask(conn, #name, CALL_BEFORE, err);                                         \
        if (status == PARTREAD_OK)                                                                           \
            status = (table)->name(conn, __VA_ARGS__, err);                                                  \
        return status == PARTREAD_OK ? ask(conn, #name, CALL_AFTER, err) : status;                           \
    }

/* clang-format off */
GATED(sqlite, lead, (partread_server *server), server)
GATED(sqlite, share, (partread_conn *const *jobs, size_t count, const partread_scope *scope, bool *joined,
                      const char **refusal), jobs, count, scope, joined, refusal)
GATED(sqlite, describe, (const char *sql, const partread_column **columns, size_t *count), sql, columns, count)
GATED(sqlite, read, (const char *sql, partread_receiver *receiver), sql, receiver)
GATED(sqlite, relation, (const char *name, const partread_relation **out), name, out)
GATED(sqlite, function, (const char *name, partread_function *out), name, out)
GATED(sqlite, estimate, (const char *sql, partread_estimate *out), sql, out)
GATED(sqlite, sample, (const partread_relation *table, const partread_column *columns, size_t count,
                       size_t points, partread_receiver *receiver), table, columns, count, points, receiver)
GATED(sqlite, tables, (const char *schema, const partread_table **out, size_t *count), schema, out, count)
GATED(sqlite->loader, become_target, (partread_server *server), server)
GATED(sqlite->loader, execute, (const char *sql, partread_receiver *receiver), sql, receiver)
GATED(sqlite->loader, load, (const partread_load *rows, uint64_t *culprit), rows, culprit)
/* clang-format on */

static partread_status gated(partread_status (*function)(partread_conn *, partread_error *), const char *name,
                             partread_conn *conn, partread_error *err)
{
    partread_status status = ask(conn, name, CALL_BEFORE, err);

    if (status == PARTREAD_OK)
        status = function(conn, err);
    return status == PARTREAD_OK ? ask(conn, name, CALL_AFTER, err) : status;
}

static partread_status gated_connect(partread_conn *conn, partread_error *err)
{
    return gated(sqlite->connect, "connect", conn, err);
}

static partread_status gated_begin(partread_conn *conn, partread_error *err)
{
    return gated(sqlite->begin, "begin", conn, err);
}

static partread_status gated_begin_writing(partread_conn *conn, partread_error *err)
{
    return gated(sqlite->loader->begin, "begin writing", conn, err);
}

static void gated_close(partread_conn *conn)
{
    ask(conn, "close", CALL_CLOSED, NULL);
    sqlite->close(conn);
}

static void wrap(void)
{
    const partread_driver *(*entry)(void) = NULL;
    void *module = dlopen(BUILD_DIR "/.libs/sqlite.so", RTLD_NOW);

    if (module == NULL)
        return;
    *(void **)&entry = dlsym(module, "partread_driver_entry");
    sqlite = entry();
    driver = *sqlite;
    driver.connect = gated_connect;
    driver.close = gated_close;
    driver.lead = gated_lead;
    driver.share = gated_share;
    driver.begin = gated_begin;
    driver.describe = gated_describe;
    driver.read = gated_read;
    driver.relation = gated_relation;
    driver.function = gated_function;
    driver.estimate = gated_estimate;
    driver.sample = gated_sample;
    driver.tables = gated_tables;
    driver.loader = &loader;
    loader = *sqlite->loader;
    loader.become_target = gated_become_target;
    loader.begin = gated_begin_writing;
    loader.execute = gated_execute;
    loader.load = gated_load;
}

const partread_driver *partread_driver_entry(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, wrap);
    return sqlite != NULL ? &driver : NULL;
}
