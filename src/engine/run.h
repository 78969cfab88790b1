/* run.h - one run: its connections, its messages and what it has to report.
 *
 * The thread that calls read or plan leads, or a stream's own. It makes up to 1 + retries attempts, each of
 * which plans, takes a snapshot and reads with one thread for each job. Any other thread may cancel the run
 * or ask for its progress. lock guards the members marked so, and all of the current schedule. */
#ifndef PARTREAD_ENGINE_RUN_H
#define PARTREAD_ENGINE_RUN_H
#include "base/parallel.h"
#include "base/row/sink.h"
#include "plan/split/planner.h"
#include "plan/split/saved_plan.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct schedule schedule;
typedef struct crew crew;

typedef enum { OBTAINED_NONE, OBTAINED_SINGLE, OBTAINED_SHARED } snapshot_obtained;

typedef struct {
    uint32_t index;
    uint64_t rows;
    double seconds;
    bool is_resumed;
} slice_report;

struct partread_run {
    atomic_uint owners; /* the caller, and a stream */
    partread_request *request;
    saved_slice *saved; /* what to read, in place of planning; or NULL */
    crew *holder;       /* keeps the snapshot of a saved plan; or NULL */
    const partread_driver *driver;
    char *driver_folder;
    char *source;
    GPtrArray *setup;
    partread_settings settings;
    bool is_source_spent; /* it can be read only once, and that has begun */
    bool has_adopted;     /* slices of an earlier run are part of the output */
    bool is_crowded;      /* the server had no room for an attempt's jobs, so the leader is to read alone */
    bool has_noted;       /* the kept slices may be those of this run's earlier attempt */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool is_cancelled;      /* lock */
    bool is_stopping;       /* lock: the attempt is over, so new connections are cancelled too */
    GPtrArray *connections; /* lock: the open ones */
    row_sink *sink;         /* lock, to set or clear */
    schedule *schedule;     /* lock */
    uint64_t rows, bytes;   /* lock */
    uint32_t retries;       /* lock */

    pthread_mutex_t log_lock;
    partread_log_fn log;
    void *log_context;
    GPtrArray *warnings;      /* log_lock */
    uint32_t driver_warnings; /* log_lock: how many of them are the driver's */

    /* For the summary, and the leading thread's alone. */
    partread_error outcome;
    double seconds;
    split_method method;
    GPtrArray *key;
    uint32_t jobs;
    snapshot_obtained snapshot;
    GArray *slices; /* of slice_report */
    json_t *outputs;
    json_t *findings; /* the members that a verification adds, or NULL */
};

/* run.c */
partread_run *run_new(const partread_request *request);
partread_run *run_share(partread_run *run);
/* The last owner's release frees it. */
void run_release(partread_run *run);
void run_warn(partread_run *run, const char *format, ...) G_GNUC_PRINTF(2, 3);
void run_detail(partread_run *run, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* For the run's settings. Only the first few are given, and only the start of a long one. */
void run_warn_for_driver(const partread_settings *settings, const char *message);
/* On failure *out is NULL. */
partread_status run_connect(partread_run *run, partread_conn **out, partread_error *err);
/* The driver's lead and import_snapshot, with the library's part of *server. */
partread_status run_lead(const partread_run *run, partread_conn *conn, server_info *server,
                         partread_error *err);
partread_status run_import(const partread_run *run, partread_conn *conn, const char *snapshot,
                           server_info *server, partread_error *err);
void run_disconnect(partread_run *run, partread_conn *conn);
/* Ends the attempt: cancels every connection and wakes every wait. Call it with the lock held. */
void run_stop(partread_run *run);
/* Waits until the run changes, for at most this long. Call it with the lock held. */
void run_wait(partread_run *run, double seconds);
/* Sleeps before the next try, longer after each failure. False if the attempt ends meanwhile. */
bool run_back_off(partread_run *run, uint32_t failures);
double seconds_now(void);

/* source.c */
partread_status run_load_driver(partread_run *run, request_purpose purpose, partread_error *err);
/* The same for rows that go to no file. */
partread_status run_load_for_caller(partread_run *run, partread_error *err);

/* attempt.c */
partread_status run_read(partread_run *run, partread_error *err);
/* Reads into a sink, and frees it. The driver must have been loaded. */
partread_status run_into(partread_run *run, row_sink *sink, partread_error *err);
void run_set_sink(partread_run *run, row_sink *sink);
/* Logs the plan's warnings and notes, and keeps its method and key for the summary. */
void run_announce(partread_run *run, const read_plan *plan);
/* Whether to start again after this failure. If so, the run is ready for it. */
bool run_restarts(partread_run *run, uint32_t attempts, partread_error *err);
partread_status run_copy(partread_run *run, partread_error *err);

/* hold.c */
partread_status run_hold(partread_run *run, json_t **json, struct ArrowSchema *schema, partread_error *err);
/* Ends the snapshot, if the run holds one. */
void run_let_go(partread_run *run);

/* explain.c */
partread_status run_plan(partread_run *run, json_t **json, partread_error *err);
partread_status run_ddl(partread_run *run, GString *sql, partread_error *err);

/* stream.c */
partread_status run_schema(partread_run *run, struct ArrowSchema *out, partread_error *err);
partread_status run_stream(partread_run *run, struct ArrowArrayStream *out, partread_error *err);

/* summary.c */
json_t *run_summary(partread_run *run);

#endif
