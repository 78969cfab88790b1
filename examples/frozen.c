/* frozen.c - a small driver: frozen:PATH reads a SQLite file that nobody writes to, such as one on a
 * read-only disk. It takes no locks, and every column is text.
 *
 *     cc -shared -fPIC frozen.c -o frozen.so $(pkg-config --cflags partread) -lsqlite3
 *     PARTREAD_PLUGIN_PATH=$PWD partread read frozen:shop.db -t orders -k id --split modulus */
#include <partread_driver.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STEPS_BETWEEN_LOOKS = 10000 };

/* What a call hands back must live until the connection is closed. */
typedef struct kept {
    struct kept *next;
    max_align_t data[];
} kept;

struct partread_conn {
    const partread_settings *settings;
    sqlite3 *db;
    atomic_bool is_cancelled;
    kept *memory;
};

/* Like the library, this driver takes a small allocation for granted. */
static void *granted(void *memory)
{
    if (memory == NULL)
        abort();
    return memory;
}

static void *keep(partread_conn *conn, size_t size)
{
    kept *block = granted(calloc(1, sizeof *block + size));

    block->next = conn->memory;
    conn->memory = block;
    return block->data;
}

static const char *keep_text(partread_conn *conn, const char *text)
{
    return memcpy(keep(conn, strlen(text) + 1), text, strlen(text) + 1);
}

static partread_status fail(partread_error *err, partread_status status, const char *message)
{
    *err = (partread_error){.status = status};
    (void)snprintf(err->message, sizeof err->message, "%s", message);
    return status;
}

static partread_status check(partread_conn *conn, int code, partread_error *err)
{
    if (atomic_load(&conn->is_cancelled))
        return fail(err, PARTREAD_ERR_CANCELLED, "cancelled");
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return PARTREAD_OK;
    return fail(err, code == SQLITE_IOERR ? PARTREAD_ERR_SYSTEM : PARTREAD_ERR_INPUT,
                sqlite3_errmsg(conn->db));
}

static const char *client(void)
{
    return "SQLite " SQLITE_VERSION;
}

static partread_conn *frozen_open(const partread_settings *settings)
{
    partread_conn *conn = granted(calloc(1, sizeof *conn));

    conn->settings = settings;
    return conn;
}

static int is_cancelled(void *conn)
{
    return atomic_load(&((partread_conn *)conn)->is_cancelled);
}

static partread_status frozen_connect(partread_conn *conn, partread_error *err)
{
    const char *path = strchr(conn->settings->source, ':') + 1;

    if (strpbrk(path, "?#%") != NULL)
        return fail(err, PARTREAD_ERR_INPUT, "the path cannot have ?, # or %");
    char *uri = granted(sqlite3_mprintf("file:%s?immutable=1", path));
    int code = sqlite3_open_v2(uri, &conn->db, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL);
    sqlite3_free(uri);
    if (code == SQLITE_OK)
        sqlite3_progress_handler(conn->db, STEPS_BETWEEN_LOOKS, is_cancelled, conn);
    for (const char *const *sql = conn->settings->setup; code == SQLITE_OK && *sql != NULL; sql++)
        code = sqlite3_exec(conn->db, *sql, NULL, NULL, NULL);
    return check(conn, code, err);
}

static void frozen_close(partread_conn *conn)
{
    sqlite3_close(conn->db);
    for (kept *next; conn->memory != NULL; conn->memory = next) {
        next = conn->memory->next;
        free(conn->memory);
    }
    free(conn);
}

static void frozen_cancel(partread_conn *conn)
{
    atomic_store(&conn->is_cancelled, true);
}

static partread_status frozen_begin(partread_conn *conn, partread_error *err)
{
    return check(conn, SQLITE_OK, err);
}

static partread_status frozen_lead(partread_conn *conn, partread_server *server, partread_error *err)
{
    server->dialect = "sqlite";
    return frozen_begin(conn, err);
}

/* A file that never changes is the same for every job. */
static partread_status frozen_share(partread_conn *leader, partread_conn *const *jobs, size_t count,
                                    const partread_scope *scope, bool *joined, const char **refusal,
                                    partread_error *err)
{
    (void)jobs;
    (void)scope;
    *refusal = NULL;
    for (size_t n = 0; n < count; n++)
        joined[n] = true;
    return frozen_begin(leader, err);
}

static partread_status frozen_describe(partread_conn *conn, const char *sql, const partread_column **out,
                                       size_t *count, partread_error *err)
{
    sqlite3_stmt *statement = NULL;
    const partread_status status = check(conn, sqlite3_prepare_v2(conn->db, sql, -1, &statement, NULL), err);
    const int width = sqlite3_column_count(statement);
    partread_column *columns = keep(conn, (size_t)width * sizeof *columns);

    for (int n = 0; n < width; n++)
        columns[n] = (partread_column){.name = keep_text(conn, sqlite3_column_name(statement, n)),
                                       .type = "",
                                       .kind = PARTREAD_KIND_ANY};
    sqlite3_finalize(statement);
    *out = columns;
    *count = (size_t)width;
    return status;
}

/* SQLite's own text for a REAL has too few digits to give the number back. */
typedef char real_text[32];

static partread_field field_at(sqlite3_stmt *statement, int n, real_text room)
{
    const int type = sqlite3_column_type(statement, n);

    if (type == SQLITE_NULL)
        return (partread_field){.form = PARTREAD_FIELD_NULL};
    if (type == SQLITE_FLOAT) {
        const int size = snprintf(room, sizeof(real_text), "%#.17g", sqlite3_column_double(statement, n));
        return (partread_field){room, (size_t)size, PARTREAD_FIELD_NUMBER};
    }
    const char *data = (const char *)sqlite3_column_text(statement, n);
    return (partread_field){data, (size_t)sqlite3_column_bytes(statement, n),
                            type == SQLITE_INTEGER ? PARTREAD_FIELD_NUMBER
                            : type == SQLITE_BLOB  ? PARTREAD_FIELD_BINARY
                                                   : PARTREAD_FIELD_TEXT};
}

static partread_status frozen_read(partread_conn *conn, const char *sql, partread_receiver *receiver,
                                   partread_error *err)
{
    sqlite3_stmt *statement = NULL;
    int code = sqlite3_prepare_v2(conn->db, sql, -1, &statement, NULL);
    const size_t width = (size_t)sqlite3_column_count(statement);
    partread_field *fields = keep(conn, width * sizeof *fields);
    real_text *rooms = keep(conn, width * sizeof *rooms);
    bool goes_on = code == SQLITE_OK;

    while (goes_on && (code = sqlite3_step(statement)) == SQLITE_ROW) {
        for (size_t n = 0; n < width; n++)
            fields[n] = field_at(statement, (int)n, rooms[n]);
        goes_on = receiver->row(receiver, fields, width);
    }
    const partread_status status =
        code == SQLITE_ROW ? fail(err, PARTREAD_ERR_CANCELLED, "cancelled") : check(conn, code, err);
    sqlite3_finalize(statement);
    return status;
}

/* Only whole numbers and plain text. The planner does without the rest. */
static char *frozen_literal(partread_conn *conn, const partread_column *column, const partread_field *value,
                            bool typed)
{
    (void)conn;
    (void)column;
    (void)typed;
    const bool is_text = value->form == PARTREAD_FIELD_TEXT;
    if (value->form == PARTREAD_FIELD_BINARY ||
        memchr(value->data, is_text ? '\0' : '.', value->size) != NULL)
        return NULL;
    char *sql = granted(sqlite3_mprintf(is_text ? "'%.*q'" : "%.*s", (int)value->size, value->data));
    char *copy = granted(strdup(sql));
    sqlite3_free(sql);
    return copy;
}

/* The name is SQL, so SQLite is asked to find it. A view counts as one whose text may not be seen, which
 * makes the planner read it in one slice. */
static int note_view(void *found, int action, const char *a, const char *b, const char *c, const char *view)
{
    (void)action;
    (void)a;
    (void)b;
    (void)c;
    ((partread_relation *)found)->is_view |= view != NULL;
    return SQLITE_OK;
}

static partread_status frozen_relation(partread_conn *conn, const char *name, const partread_relation **out,
                                       partread_error *err)
{
    partread_relation *found = keep(conn, sizeof *found);
    char *sql = granted(sqlite3_mprintf("SELECT count(*) FROM %s", name));
    sqlite3_stmt *statement = NULL;

    sqlite3_set_authorizer(conn->db, note_view, found);
    int code = sqlite3_prepare_v2(conn->db, sql, -1, &statement, NULL);
    sqlite3_set_authorizer(conn->db, NULL, NULL);
    *out = code == SQLITE_OK ? found : NULL;
    if (code == SQLITE_OK && !found->is_view && (code = sqlite3_step(statement)) == SQLITE_ROW)
        found->rows = sqlite3_column_double(statement, 0);
    found->name = found->sql_name = keep_text(conn, name);
    found->leaf_count = 1;
    const partread_status status = check(conn, code == SQLITE_ERROR ? SQLITE_OK : code, err);
    sqlite3_finalize(statement);
    sqlite3_free(sql);
    return status;
}

/* The dialect lists the built-in functions, and there are no others. */
static partread_status frozen_function(partread_conn *conn, const char *name, partread_function *out,
                                       partread_error *err)
{
    (void)name;
    *out = (partread_function){0};
    return frozen_begin(conn, err);
}

const partread_driver *partread_driver_entry(void)
{
    static const partread_driver driver = {
        .abi_version = PARTREAD_DRIVER_ABI,
        .size = sizeof driver,
        .client = client,
        .open = frozen_open,
        .connect = frozen_connect,
        .close = frozen_close,
        .cancel = frozen_cancel,
        .lead = frozen_lead,
        .share = frozen_share,
        .begin = frozen_begin,
        .describe = frozen_describe,
        .read = frozen_read,
        .literal = frozen_literal,
        .relation = frozen_relation,
        .function = frozen_function,
    };
    return &driver;
}
