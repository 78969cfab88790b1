/* run.h - one call of a command: its request, its sessions, its messages and what it has to report.
 *
 * The calling thread leads, or a stream's own. It makes up to 1 + retries attempts. Any other thread may
 * cancel the run or ask for its progress. lock guards the members marked so, here and in its sessions and
 * transfers, and all of their schedules. */
#ifndef PARTREAD_ENGINE_RUN_H
#define PARTREAD_ENGINE_RUN_H
#include "base/options/request.h"
#include "plan/split/saved_plan.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct session session;
typedef struct reject_file reject_file;
typedef struct watchdog watchdog;

struct partread_run {
    atomic_uint owners; /* the caller, and a stream */
    const partread_request *request;
    struct spill_pool *pool; /* for the request's resources */
    reject_file *rejected;   /* likewise; or NULL */
    watchdog *guard;
    int supplied;       /* a scratch file with the rows that the caller has given as the source; or -1 */
    saved_slice *saved; /* what to read, in place of planning; or NULL */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    GPtrArray *sessions;              /* lock, to add one: the source's, and for verify the target's */
    atomic_bool is_cancelled;         /* lock, to set it */
    uint32_t retries;                 /* lock */
    void (*on_cancel)(void *context); /* lock: for what no session knows of; or NULL */
    void *cancel_context;
    const char *phase;    /* lock: what it is doing */
    double phase_started; /* lock */
    json_t *phases;       /* lock: from each earlier one to its seconds */

    pthread_mutex_t log_lock;
    partread_log_fn log;
    void *log_context;
    GPtrArray *warnings; /* log_lock */
    GHashTable *warned;  /* log_lock: the same, as a set */

    /* For the summary, and the leading thread's alone. */
    partread_error outcome;
    double started, seconds; /* the first is 0 until a command has begun */
    gint64 start_time;       /* on the clock */
    json_t *outputs, *not_carried;
    bool is_outdated; /* the source has gained a table since they were listed */
    json_t *findings; /* the members that a verification adds, or NULL */
};

/* run.c, which also has the public calls that make a run, cancel it and set its log. */
partread_run *run_share(partread_run *run);
/* The last owner's release frees it. */
void run_release(partread_run *run);
/* Before a command looks at the request: adds the options of its config file, and starts the clock. */
partread_status run_configure(partread_run *run, command which, partread_error *err);
/* Stops the clock, and notes the outcome. Returns the status, which a deadline may change with *failure. */
partread_status run_end(partread_run *run, partread_status status, partread_error *failure);
/* After a failed command: whether to call it again, since its list of tables was outdated. */
bool run_lists_again(partread_run *run, partread_error *err);
/* Frees the sessions, for a command that opens them anew. */
void run_drop_sessions(partread_run *run, bool is_retry);
/* Sets on_cancel, and calls it if the run is cancelled already. */
void run_watch_cancel(partread_run *run, void (*on_cancel)(void *), void *context);
/* For a run with no end: each warning can be given again, and the summary keeps only the latest. */
void run_forget_warnings(partread_run *run);
/* A warning is given once. label, which may be NULL, says what it is about. True if it was given. */
bool run_say(partread_run *run, partread_log_level level, const char *label, const char *text);
void run_log(partread_run *run, partread_log_level level, const char *label, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
#define run_warn(run, ...) run_log(run, PARTREAD_LOG_WARNING, NULL, __VA_ARGS__)
#define run_detail(run, ...) run_log(run, PARTREAD_LOG_DETAIL, NULL, __VA_ARGS__)
void run_enter_phase(partread_run *run, const char *phase);
/* Waits until the run changes, for at most this long. Call it with the lock held. */
void run_wait(partread_run *run, double seconds);
/* Calls attempt until it succeeds, or fails in a way that starting again would not mend. */
partread_status run_attempts(partread_run *run,
                             partread_status (*attempt)(partread_run *, void *, partread_error *),
                             void *context, partread_error *err);
/* Forgets what an attempt has read, for one that starts again although nothing has failed. */
void run_start_over(partread_run *run);
double seconds_now(void);

/* summary.c */
json_t *run_summary(partread_run *run);
/* The members of that which say how one session read. */
json_t *session_summary(const session *source);

#endif
