/* partread.h - read one SELECT over many connections, with the unsplit query's result.
 *
 * Fill a request with named options, make a run from it, then read or plan:
 *
 *     partread_request *request = partread_request_new();
 *     partread_request_set(request, "source", "postgresql://db/shop", &err);
 *     partread_request_set(request, "table", "orders", &err);
 *     partread_request_set(request, "output", "orders.csv", &err);
 *     partread_run *run = partread_run_new(request);
 *     partread_run_read(run, &err);
 *
 * The library never prints, installs no signal handler and does not depend on the locale. Any number of
 * runs can go on at once, each called by one thread at a time. Enums only grow. */
#ifndef PARTREAD_H
#define PARTREAD_H
#include "partread_arrow.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The first five are also the command's exit codes. */
typedef enum {
    PARTREAD_OK = 0,
    PARTREAD_DIFFERENT = 1,    /* a verification was complete, and found differences */
    PARTREAD_ERR_INPUT = 2,    /* the call, query, credentials or data: a rerun will not help */
    PARTREAD_ERR_SYSTEM = 3,   /* a connection, server or disk: a rerun may help */
    PARTREAD_ERR_IN_DOUBT = 4, /* a commit was sent, and its outcome could not be learned */
    PARTREAD_ERR_CANCELLED = 128
} partread_status;

/* What lies behind a PARTREAD_ERR_SYSTEM. */
typedef enum {
    PARTREAD_CAUSE_OTHER = 0,
    PARTREAD_CAUSE_CONNECTION_LOST = 1,
    PARTREAD_CAUSE_CONNECTION_LIMIT = 2, /* the server or a pooler has no connection to spare */
    PARTREAD_CAUSE_CONFLICT = 3,         /* DDL, a lock or recovery got in the way */
    PARTREAD_CAUSE_TIMEOUT = 4,
    PARTREAD_CAUSE_CLOSED_PIPE = 5
} partread_cause;

/* Owned by the caller, and written only when a call fails. */
typedef struct {
    partread_status status;
    partread_cause cause;
    char sqlstate[6];   /* the server's, or that of a missing table or option; else empty */
    char message[1024]; /* one line, never with a password */
} partread_error;

typedef enum {
    PARTREAD_LOG_WARNING = 1,
    PARTREAD_LOG_DETAIL = 2 /* what was decided, and each slice as it ends */
} partread_log_level;

/* Called from any of the run's threads, one call at a time. It must not call into the run. */
typedef void (*partread_log_fn)(void *context, partread_log_level level, const char *message);

/* Takes one differing row as a line of JSON, on the thread that called partread_run_verify. Anything but 0
 * cancels the run. */
typedef int (*partread_difference_fn)(void *context, const char *json);

typedef struct partread_request partread_request;
typedef struct partread_run partread_run;

const char *partread_version(void);

/* A JSON array of {"name", "available", "sources", "client" or "error"}, one for each driver.
 * Release it with partread_free. */
char *partread_drivers_json(void);
void partread_free(void *memory);

partread_request *partread_request_new(void);
/* Names are the command's long flags without the dashes, "source" and "target". A switch takes "true" or
 * "false". "param", "setup", "target-setup", "then", "add-table", "tables" and "exclude-tables" add to their
 * earlier values; the others replace them. What the command does by itself is no option: "summary", "json",
 * "quiet" and "verbose". */
partread_status partread_request_set(partread_request *request, const char *name, const char *value,
                                     partread_error *err);
void partread_request_free(partread_request *request);

/* Copies the request. A run is used once. */
partread_run *partread_run_new(const partread_request *request);
void partread_run_set_log(partread_run *run, partread_log_fn log, void *context);

/* Reads every slice into the request's output, and publishes it. */
partread_status partread_run_read(partread_run *run, partread_error *err);
/* The same into the tables of the option "target", all or nothing. */
partread_status partread_run_copy(partread_run *run, partread_error *err);
/* Copies the tables into the option "target" at the first call for its "name", and applies the changes in the
 * source's log from there on. It returns once it has caught up if "once" is set. Otherwise it goes on until
 * the run is cancelled, which then is no failure. The summary's "follow" has what it has done, or the answer
 * to "status" or "drop". */
partread_status partread_run_follow(partread_run *run, partread_error *err);
/* Compares the source with the option "target". Returns PARTREAD_DIFFERENT unless the target has the same
 * rows, after it has called list, which may be NULL, for the first "max-differences" of them. The summary has
 * the full counts. */
partread_status partread_run_verify(partread_run *run, partread_difference_fn list, void *context,
                                    partread_error *err);
/* Plans, and reads no slice. Release *json with partread_free. */
partread_status partread_run_plan(partread_run *run, char **json, partread_error *err);
/* The SQL that makes the request's tables. Runs none of it. Release *sql with partread_free. */
partread_status partread_run_ddl(partread_run *run, char **sql, partread_error *err);
/* A JSON array of {"name", "schema", "rows", "bytes", "primary_key"}, one for each table that the request
 * chooses, or else for all. Release *json with partread_free. */
partread_status partread_run_tables(partread_run *run, char **json, partread_error *err);

/* The columns that a stream would have, as a struct. It reads rows only where they choose a column's type. */
partread_status partread_run_schema(partread_run *run, struct ArrowSchema *out, partread_error *err);
/* Plans, and starts to read every slice into one stream, in the query's order if it has one. A later
 * failure comes from get_next, as EINVAL, EIO or ECANCELED for the statuses INPUT, SYSTEM and CANCELLED.
 * Releasing the stream cancels what is left. The stream, its arrays and the run can go in any order. */
partread_status partread_run_stream(partread_run *run, struct ArrowArrayStream *out, partread_error *err);

/* Plans for other runs to read, and keeps their snapshot until this run is freed. Where a new connection
 * cannot join a snapshot, the plan has one slice unless "snapshot" is "off". *plan is JSON with no
 * credentials, to be released with partread_free. schema may be NULL. */
partread_status partread_run_hold(partread_run *run, char **plan, size_t *slice_count,
                                  struct ArrowSchema *schema, partread_error *err);
/* Before partread_run_stream or partread_run_read, in any process: makes the run read one slice of such a
 * plan, counted from 0. The request gives the source and its "setup", and the plan the rows and types. */
partread_status partread_run_use_plan(partread_run *run, const char *plan, size_t size, size_t slice,
                                      partread_error *err);

/* Before partread_run_copy or partread_run_read, in place of the option "source": reads the stream to its
 * end, into a scratch file. It releases the stream, also on failure. rows may be NULL. */
partread_status partread_run_use_stream(partread_run *run, struct ArrowArrayStream *stream, uint64_t *rows,
                                        partread_error *err);

/* These three may be called from any thread, though not from a signal handler. */
void partread_run_cancel(partread_run *run);
/* Rows and uncompressed bytes so far, and the share done: 0 to 1, or negative when unknown. */
void partread_run_progress(partread_run *run, uint64_t *rows, uint64_t *bytes, double *share);
/* A few constant words for what the run is doing, such as "reading"; and how many of its tables have been
 * read. Once this has been called, a run that stands still asks its servers whose lock it waits for, on one
 * more connection, and the words then say that. */
const char *partread_run_phase(partread_run *run, size_t *tables_read, size_t *tables);

/* After a read, copy, follow or verify, whatever it returned, or once a stream has ended or been released.
 * Release it with partread_free. */
char *partread_run_summary_json(partread_run *run);
/* The log is not called after this, even by a stream that goes on. */
void partread_run_free(partread_run *run);

#ifdef __cplusplus
}
#endif
#endif
