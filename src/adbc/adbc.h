/* adbc.h - what the files of the ADBC driver share. The driver is a client of partread.h alone.
 *
 * A database, a connection and a statement are each a list of options, which starts as its parent's.
 * None is connected to a server: every call that needs one makes a run of its own. */
#ifndef PARTREAD_ADBC_ADBC_H
#define PARTREAD_ADBC_ADBC_H
#include "adbc/abi.h"

#include <glib.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(partread_request, partread_request_free)

/* Returns from the calling function unless the call succeeds. */
#define ADBC_TRY(call)                                                                                       \
    do {                                                                                                     \
        const AdbcStatusCode try_status = (call);                                                            \
        if (try_status != ADBC_STATUS_OK)                                                                    \
            return try_status;                                                                               \
    } while (0)

typedef enum { LEVEL_DATABASE, LEVEL_CONNECTION, LEVEL_STATEMENT } handle_level;

/* The private_data of a handle. */
typedef struct object object;
struct object {
    handle_level level;
    const object *connection; /* a statement's; only ever compared, since it may be gone */
    char *uri;
    GPtrArray *options; /* names and values by turns, without the prefix */
    char *sql;
    bool autocommits;
    GString *warnings; /* of its last run; under the lock of calls.c */
};

/* error.c. error may be NULL. */
AdbcStatusCode adbc_fail(AdbcError *error, AdbcStatusCode status, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
AdbcStatusCode adbc_report(partread_status status, const partread_error *failure, AdbcError *error);

/* object.c */
/* Fails for a handle that was never made, or has been released. */
AdbcStatusCode object_of(const AdbcHandle *handle, object **out, AdbcError *error);
adbc_plain_fn database_new, database_init, connection_new, connection_end_transaction, object_release;
AdbcStatusCode connection_init(AdbcHandle *handle, AdbcHandle *database, AdbcError *error);
AdbcStatusCode statement_new(AdbcHandle *connection, AdbcHandle *handle, AdbcError *error);

/* options.c */
adbc_set_fn option_set;
adbc_set_int_fn option_set_int;
adbc_get_fn option_get;
/* The caller frees *out whatever this returns. */
AdbcStatusCode options_to_request(const object *self, partread_request **out, AdbcError *error);

/* calls.c: the runs in progress, so that another thread can cancel them. */
typedef struct call call;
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
AdbcStatusCode statement_bind(AdbcHandle *handle, struct ArrowArray *values, struct ArrowSchema *schema,
                              AdbcError *error);
AdbcStatusCode execute_query(AdbcHandle *handle, struct ArrowArrayStream *out, int64_t *rows,
                             AdbcError *error);
AdbcStatusCode execute_schema(AdbcHandle *handle, struct ArrowSchema *out, AdbcError *error);
AdbcStatusCode execute_table_schema(AdbcHandle *handle, const char *catalog, const char *schema,
                                    const char *table, struct ArrowSchema *out, AdbcError *error);
/* A call with the handle's options and SQL. */
AdbcStatusCode execute_start(AdbcHandle *handle, call **out, AdbcError *error);
/* Takes *started if it succeeds. */
AdbcStatusCode execute_stream(call **started, struct ArrowArrayStream *out, AdbcError *error);

/* partitions.c */
AdbcStatusCode partitions_plan(AdbcHandle *handle, struct ArrowSchema *schema, AdbcPartitions *out,
                               int64_t *rows, AdbcError *error);
AdbcStatusCode partitions_read(AdbcHandle *handle, const uint8_t *descriptor, size_t size,
                               struct ArrowArrayStream *out, AdbcError *error);

/* info.c */
AdbcStatusCode info_get(AdbcHandle *handle, const uint32_t *codes, size_t count, struct ArrowArrayStream *out,
                        AdbcError *error);

#endif
