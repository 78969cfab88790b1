/* target.h - the target database: its connections, and the [load] templates that run on them.
 *
 * A target_conn is one connection with the fields that its templates see, and belongs to one thread at a
 * time. Any thread may open or close one, and interrupt them all. */
#ifndef PARTREAD_SINK_TARGET_TARGET_H
#define PARTREAD_SINK_TARGET_TARGET_H
#include "include/partread_loader.h"
#include "sink/ddl/fields.h"

#include <pthread.h>

typedef struct {
    const partread_driver *driver;
    partread_settings settings;
    const char *dialect; /* known once a connection is open */
    bool tags_values;    /* the same */
    ddl_target target;
    bool ignores_links; /* no foreign key is at work on the committer, since changes come with the rows */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    GPtrArray *connections; /* lock: those that an interruption cancels */
    bool is_interrupted;    /* lock: this attempt is */
    bool is_cancelled;      /* lock: every attempt is */
} target_db;

typedef struct {
    target_db *db;
    partread_conn *handle;
    partread_settings settings;
    ddl_fields fields;
    bool is_shared; /* the handle is another's */
} target_conn;

/* schema, which may be NULL, must outlive *out. On failure *out is NULL. */
partread_status target_open(target_db *db, const char *schema, target_conn **out, partread_error *err);
/* The same for a connection that tidies up: nothing interrupts it, and it soon gives up on a silent server.
 */
partread_status target_open_last(target_db *db, const char *schema, target_conn **out, partread_error *err);
void target_close(target_conn *conn);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(target_conn, target_close)
/* The same connection with fields of its own, for as long as conn is open. */
target_conn *target_share(const target_conn *conn);
/* Gives it new fields, for this schema. */
void target_refresh(target_conn *conn, const char *schema);
/* Runs the statement that publishes, unless the target has been interrupted. An interruption then gives it a
 * few seconds to end; past those, it fails as a lost connection. */
partread_status target_publish(target_conn *conn, const char *sql, partread_error *err);
void target_db_interrupt(target_db *db, bool is_final);

/* The [load] entry KEY, or KEY.VARIANT; or NULL. */
const char *target_db_entry(const target_db *db, const char *key, const char *variant);

/* Replaces the advice in a refusal of the server's, if the templates have better. Returns its status. */
partread_status target_db_advise(const target_db *db, partread_error *err);

partread_status target_begin(target_conn *conn, partread_error *err);
/* Runs each statement of a template, which may be NULL. */
partread_status target_run_template(target_conn *conn, const char *template, partread_error *err);
partread_status target_run(target_conn *conn, const char *key, const char *variant, partread_error *err);
/* *rows is an array of partread_field rows with terminated text. An absent entry gives none. */
partread_status target_ask(target_conn *conn, const char *key, const char *variant, GPtrArray **rows,
                           partread_error *err);
partread_status target_ask_template(target_conn *conn, const char *template, GPtrArray **rows,
                                    partread_error *err);
/* The first value of the first row, or NULL. */
partread_status target_ask_text(target_conn *conn, const char *key, const char *variant, char **text,
                                partread_error *err);

/* Runs an entry that changes rows, and gives how many. */
partread_status target_count(target_conn *conn, const char *key, const char *variant, uint64_t *count,
                             partread_error *err);

/* Sets {lock.number}, {lock.string} and {lock.seconds} for the lock of this name. The second takes it. */
void target_name_lock(target_conn *conn, const char *name);
partread_status target_lock(target_conn *conn, const char *variant, partread_error *err);
/* Sets {work} to a temporary table of this connection. */
void target_name_work(target_conn *conn, const char *name);

#endif
