/* adbc.h - what the files of the ADBC driver share. The driver is a client of partread.h alone.
 *
 * A database, a connection and a statement are each a list of options, which starts as its parent's.
 * None is connected to a server: every call that needs one makes a run of its own. */
#ifndef PARTREAD_ADBC_ADBC_H
#define PARTREAD_ADBC_ADBC_H
#include "adbc/abi.h"

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

#define INGEST_PREFIX "adbc.ingest."
#define TABLE_TYPE "table"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(partread_request, partread_request_free)

/* Returns from the calling function unless the call succeeds. */
#define ADBC_TRY(call)                                                                                       \
    do {                                                                                                     \
        const AdbcStatusCode try_status = (call);                                                            \
        if (try_status != ADBC_STATUS_OK)                                                                    \
            return try_status;                                                                               \
    } while (0)

typedef enum { LEVEL_DATABASE, LEVEL_CONNECTION, LEVEL_STATEMENT } handle_level;

typedef struct call call;

/* A connection and its statements share it, by a count. */
typedef struct {
    bool autocommits, is_read_only;
    call *ingestion; /* that waits for the commit, or NULL */
} transaction;

/* The private_data of a handle. */
typedef struct object object;
struct object {
    handle_level level;
    const object *connection; /* a statement's; only ever compared, since it may be gone */
    char *uri;
    GPtrArray *options; /* names and values by turns, without the prefix */
    char *sql;
    bool has_query; /* which may be empty */
    transaction *transaction;
    GHashTable *ingestion;                               /* the options that start with INGEST_PREFIX */
    bool has_old_schema, has_old_catalog, has_new_table; /* as of its last ingestion */
    struct ArrowArrayStream bound;
    GString *warnings; /* of its last run; under the lock of calls.c */
};

/* error.c. error may be NULL. */
AdbcStatusCode adbc_fail(AdbcError *error, AdbcStatusCode status, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
AdbcStatusCode adbc_report(partread_status status, const partread_error *failure, AdbcError *error);
/* Takes a failure back. */
AdbcStatusCode adbc_forgive(AdbcError *error);

/* object.c */
/* Fails for a handle that was never made, or has been released. */
AdbcStatusCode object_of(const AdbcHandle *handle, object **out, AdbcError *error);
adbc_plain_fn database_new, database_init, connection_new, object_release;
AdbcStatusCode connection_init(AdbcHandle *handle, AdbcHandle *database, AdbcError *error);
AdbcStatusCode statement_new(AdbcHandle *connection, AdbcHandle *handle, AdbcError *error);

/* options.c */
adbc_set_fn option_set;
adbc_set_int_fn option_set_int;
adbc_get_fn option_get;
/* The caller frees *out whatever this returns. */
AdbcStatusCode options_to_request(const object *self, partread_request **out, AdbcError *error);
/* The same with only the options that say how to connect. */
AdbcStatusCode options_to_catalog(const object *self, partread_request **out, AdbcError *error);
/* The same with the database as the target. The presets are names and values by turns, up to a NULL. */
AdbcStatusCode options_to_target(const object *self, const char *const *presets, partread_request **out,
                                 AdbcError *error);

/* calls.c: the runs in progress, so that another thread can cancel them. */
call *call_start(object *owner, const partread_request *request);
partread_run *call_run(const call *self);
void call_end(call *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(call, call_end)
/* These two take the call. It ends when the stream is released, or when its connection is. */
void call_end_with_stream(call *self, struct ArrowArrayStream *stream);
void call_end_with_connection(call *self);
adbc_plain_fn calls_cancel;
/* For an object that is being released. */
void calls_leave(const object *owner);
/* Release it with g_free. */
char *calls_warnings(const object *owner);

/* execute.c */
adbc_plain_fn statement_prepare;
AdbcStatusCode statement_set_sql(AdbcHandle *handle, const char *sql, AdbcError *error);
AdbcStatusCode execute_query(AdbcHandle *handle, struct ArrowArrayStream *out, int64_t *rows,
                             AdbcError *error);
AdbcStatusCode execute_schema(AdbcHandle *handle, struct ArrowSchema *out, AdbcError *error);
AdbcStatusCode execute_table_schema(AdbcHandle *handle, const char *catalog, const char *schema,
                                    const char *table, struct ArrowSchema *out, AdbcError *error);
/* Of the parts that are not NULL or empty. Release it with g_free. */
char *table_name_of(const char *catalog, const char *schema, const char *table);
/* With is_brief, only its columns' names count. */
AdbcStatusCode table_describe(object *self, const char *catalog, const char *schema, const char *table,
                              bool is_brief, struct ArrowSchema *out, AdbcError *error);
/* A call with the handle's options and SQL. */
AdbcStatusCode execute_start(AdbcHandle *handle, call **out, AdbcError *error);
/* Takes *started if it succeeds. */
AdbcStatusCode execute_stream(call **started, struct ArrowArrayStream *out, AdbcError *error);

/* partitions.c */
AdbcStatusCode partitions_plan(AdbcHandle *handle, struct ArrowSchema *schema, AdbcPartitions *out,
                               int64_t *rows, AdbcError *error);
AdbcStatusCode partitions_read(AdbcHandle *handle, const uint8_t *descriptor, size_t size,
                               struct ArrowArrayStream *out, AdbcError *error);

/* ingest.c */
bool ingest_is_wanted(const object *self);
AdbcStatusCode ingest_set_option(object *self, const char *key, const char *value, AdbcError *error);
AdbcStatusCode statement_bind(AdbcHandle *handle, struct ArrowArray *values, struct ArrowSchema *schema,
                              AdbcError *error);
adbc_stream_fn statement_bind_stream;
void ingest_unbind(object *self);
AdbcStatusCode ingest_execute(object *self, int64_t *rows, AdbcError *error);
AdbcStatusCode transaction_end(object *self, bool commits, AdbcError *error);
adbc_plain_fn connection_commit, connection_rollback;

/* canned.c. Each field is followed by its children. */
typedef struct {
    const char *name, *format;
    uint32_t children;
    bool is_required;
} canned_field;

/* The rows are a JSON array of objects, in which a member that is missing is NULL. */
void canned_rows(const canned_field *fields, const json_t *rows, struct ArrowArrayStream *out);
/* Takes both. */
void canned_batch(struct ArrowSchema *schema, struct ArrowArray *batch, struct ArrowArrayStream *out);

/* catalog.c */
adbc_objects_fn objects_get;

/* info.c */
adbc_stream_fn info_table_types;
AdbcStatusCode info_get(AdbcHandle *handle, const uint32_t *codes, size_t count, struct ArrowArrayStream *out,
                        AdbcError *error);

#endif
