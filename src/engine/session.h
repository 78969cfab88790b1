/* session.h - the connections to one source, their snapshot and its place in the server's log.
 *
 * A session serves all of a run's transfers from that source. In each attempt the leader connects and plans
 * them, the jobs enter one snapshot that covers them all, and any job reads any transfer's slices. */
#ifndef PARTREAD_ENGINE_SESSION_H
#define PARTREAD_ENGINE_SESSION_H
#include "base/parallel.h"
#include "engine/run.h"

typedef enum { OBTAINED_NONE, OBTAINED_SINGLE, OBTAINED_SHARED } snapshot_obtained;

struct session {
    partread_run *run;
    const char *label; /* for messages, or NULL */
    const partread_driver *driver;
    char *url; /* with any env: resolved */
    char *driver_folder;
    char *own_table; /* the name of a file source's one table; NULL for a database or its export */
    GPtrArray *setup;
    driver_spec context;
    partread_settings settings;
    GPtrArray *transfers; /* lock, to add one */
    GStringChunk *names;  /* of their tables */
    GHashTable *listed;   /* the sql_name of each table that the catalog had, if it was asked */
    pthread_mutex_t warning_lock;
    uint32_t warnings; /* warning_lock: how many the driver has given */
    bool is_holding;   /* plans for other runs, and reads nothing */
    bool is_spent;     /* it can be read only once, and that has begun */
    bool is_crowded;   /* the server had no room for an attempt's jobs, so as few as can be are to read */
    /* For a copy that the log is to go on from: the control connection, and what is called once the transfers
     * are planned, and once the jobs are in their snapshot. */
    partread_conn *follower;
    partread_status (*before_snapshot)(void *context, partread_error *err);
    partread_status (*in_snapshot)(void *context, partread_error *err);
    void *follower_context;

    /* The present attempt's. */
    partread_conn *leader;
    server_info server;
    struct definition_noter *noter; /* for manifests, or NULL */
    GPtrArray *jobs;                /* connections that are ready to read; none if the leader reads alone */
    GPtrArray *queries, *tables;    /* of the scope */
    partread_scope scope;
    snapshot_obtained snapshot;
    const char *snapshot_name;  /* of a held snapshot, and the leader's; or NULL */
    partread_position position; /* likewise the leader's; its text is NULL where there is none */
    uint32_t job_count;
    GPtrArray *open;      /* lock: every connection */
    GPtrArray *lasting;   /* lock: those of them that outlast the attempt, and end only with the run */
    bool is_stopping;     /* lock: the attempt is over, so new connections are cancelled too */
    uint64_t rows, bytes; /* lock */
    double paid_until;    /* lock: when --max-rate allows all that has been read */
};

#define session_warn(s, ...) run_log((s)->run, PARTREAD_LOG_WARNING, (s)->label, __VA_ARGS__)
#define session_detail(s, ...) run_log((s)->run, PARTREAD_LOG_DETAIL, (s)->label, __VA_ARGS__)

/* session.c */
/* Finds the driver, and connects to nothing. The run owns *out. */
partread_status session_new(partread_run *run, const endpoint *place, const char *label, session **out,
                            partread_error *err);
void session_free(session *s);
/* Connects the leader unless it is there, into the snapshot of the run's saved plan if that has one. */
partread_status session_lead(session *s, partread_error *err);
bool session_reads_files(const session *s);
database session_leader(const session *s);
/* A connection in the jobs' snapshot, if there is one, or else the leader. */
database session_reader(const session *s);
/* On failure *out is NULL. */
partread_status session_connect(session *s, partread_conn **out, partread_error *err);
partread_status session_connect_lasting(session *s, partread_conn **out, partread_error *err);
void session_disconnect(session *s, partread_conn *conn);
void session_close_jobs(session *s);
/* Ends the attempt: frees its plans, and closes every connection. */
void session_end(session *s);
/* Cancels every connection and wakes every wait. Call these with the lock held. The second also ends the
 * waits of the sinks. */
void session_stop(session *s);
void session_interrupt(session *s, bool is_final);
/* Sleeps before the next try, longer after each failure. False if the attempt ends meanwhile. */
bool session_back_off(session *s, uint32_t failures);

/* start.c */
/* Checks the run's request, and gives it a session on its source with a transfer for each table. */
partread_status session_open(partread_run *run, command which, session **out, partread_error *err);
/* The last part of that. reads_text is as for request_check. */
partread_status session_add_tables(session *s, command which, bool reads_text, partread_error *err);
/* All that comes before the jobs read: the leader, each plan and the snapshot. */
partread_status session_start(session *s, partread_error *err);
/* The last part of that, once each transfer has its planner or a plan of its own. */
partread_status session_enter(session *s, partread_error *err);
/* One attempt, up to its commit: starts, reads, ends, and has each sink prepare. */
partread_status session_transfer(session *s, partread_error *err);
/* Frees the sinks, which discards whatever was not committed. */
void session_drop_sinks(session *s);

/* jobs.c: reads each transfer's slices into its sink, with a thread for each job, and closes the jobs. */
partread_status session_read(session *s, partread_error *err);

#endif
