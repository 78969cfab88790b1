/* site.h - the target database: its connections, and the [load] templates that run on them.
 *
 * A hand is one connection with the fields that its templates see, and belongs to one thread at a time.
 * Any thread may open or close one, and interrupt them all. */
#ifndef PARTREAD_LOAD_SITE_H
#define PARTREAD_LOAD_SITE_H
#include "api/partread_loader.h"
#include "ddl/fields.h"

#include <pthread.h>

typedef struct {
    const partread_driver *driver;
    partread_settings settings;
    const char *dialect; /* known once a hand is open */
    bool tags_values;    /* the same */
    ddl_target target;
    table_home home;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    GPtrArray *connections; /* lock: those that an interruption cancels */
    bool is_interrupted;    /* lock: this attempt is */
    bool is_cancelled;      /* lock: every attempt is */
} site;

typedef struct {
    site *place;
    partread_conn *conn;
    partread_settings settings;
    ddl_fields fields;
} hand;

/* On failure *out is NULL. */
partread_status hand_open(site *place, hand **out, partread_error *err);
/* The same for a hand that tidies up: nothing interrupts it, and it soon gives up on a silent server. */
partread_status hand_open_last(site *place, hand **out, partread_error *err);
void hand_close(hand *h);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hand, hand_close)
/* Gives it new fields, after the site's target or schema has changed. */
void hand_refresh(hand *h);
/* Runs the statement that publishes, unless the site has been interrupted. An interruption then gives it a
 * few seconds to end; past those, it fails as a lost connection. */
partread_status hand_publish(hand *h, const char *sql, partread_error *err);
void site_interrupt(site *place, bool is_final);

/* The [load] entry KEY, or KEY.VARIANT; or NULL. */
const char *site_entry(const site *place, const char *key, const char *variant);

/* Replaces the advice in a refusal of the server's, if the templates have better. Returns its status. */
partread_status site_advise(const site *place, partread_error *err);

partread_status hand_begin(hand *h, partread_error *err);
/* Runs each statement of a template, which may be NULL. */
partread_status hand_run_template(hand *h, const char *template, partread_error *err);
partread_status hand_run(hand *h, const char *key, const char *variant, partread_error *err);
/* *rows is an array of partread_field rows with terminated text. An absent entry gives none. */
partread_status hand_ask(hand *h, const char *key, const char *variant, GPtrArray **rows,
                         partread_error *err);
/* The first value of the first row, or NULL. */
partread_status hand_ask_text(hand *h, const char *key, const char *variant, char **text,
                              partread_error *err);
/* NULL for SQL's NULL. */
const char *answer_text(const GPtrArray *rows, guint row, size_t column);

/* Sets {lock.number} and {lock.string} for the lock of this name. */
void hand_name_lock(hand *h, const char *name);
/* Sets {work} to a temporary table of this connection. */
void hand_name_work(hand *h, const char *name);

#endif
