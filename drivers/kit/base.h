/* base.h - what every driver's connection has: its settings, its memory and its cancel flag. */
#ifndef PARTREAD_KIT_BASE_H
#define PARTREAD_KIT_BASE_H
#include "base/error.h"
#include "include/partread_loader.h"
#include "memo.h"

#include <math.h>
#include <stdatomic.h>

#define NO_DEADLINE ((double)INFINITY)
/* Seconds that a call may spend on ending a statement whose server does not answer. */
#define CANCEL_PATIENCE 2.0

typedef struct {
    const partread_settings *settings;
    atomic_bool cancelled; /* the only field that another thread touches */
    memo *notes;
    GPtrArray *owned;
    GHashTable *relations; /* a name as it was asked for -> partread_relation, or NULL */
    GHashTable *headers;   /* described SQL -> its column names */
} driver_base;

typedef enum { WAIT_READY, WAIT_EXPIRED, WAIT_CANCELLED } wait_result;

/* Seconds on a monotonic clock. Every deadline is such a time. */
double clock_now(void);

void base_init(driver_base *base, const partread_settings *settings);
void base_clear(driver_base *base);

/* These give memory that lives until base_clear. base_copy passes NULL through. */
void *base_keep(driver_base *base, void *memory);
const char *base_copy(driver_base *base, const char *text);
#define BASE_NEW(base, type, count) ((type *)base_keep(base, g_new0(type, count)))

/* Files it under the name that was asked for and under its own, and returns it. NULL passes through. */
const partread_relation *base_keep_relation(driver_base *base, const char *name, partread_relation *relation);

static inline bool base_is_cancelled(const driver_base *base)
{
    return atomic_load_explicit(&base->cancelled, memory_order_relaxed);
}

/* Tells the library the server's number for the connection. */
void base_note_session(const driver_base *base, uint64_t id);
/* Such numbers with commas between them. */
char *base_list_sessions(const uint64_t *sessions, size_t count);

bool base_has_setup(const driver_base *base);
/* The flag that gave the set-up SQL, for messages. */
const char *base_setup_flag(const driver_base *base);
double base_connect_seconds(const driver_base *base);
/* How long a job waits for a table that DDL is queued on. */
double base_ddl_seconds(const driver_base *base);
/* When a silence that starts now becomes a time-out. */
double base_silence_deadline(const driver_base *base);
partread_status base_timed_out(const driver_base *base, partread_error *err);

/* Waits for poll(2) events. With a negative fd it only sleeps. */
wait_result base_wait(const driver_base *base, int fd, short events, double deadline);

/* Where no lock spans planning and reading, DDL between them would put rows under the wrong header.
 * The check passes for SQL that was never described. */
void base_remember_header(driver_base *base, const char *sql, const partread_column *columns, size_t count);
partread_status base_check_header(const driver_base *base, const char *sql, const partread_column *columns,
                                  size_t count, partread_error *err);

/* So that a dead peer is noticed within a minute. It does nothing to a local socket. */
void socket_keep_alive(int fd);

struct sockaddr_storage;
/* Whether a password sent to this IPv4 or IPv6 address stays on the machine. */
bool peer_is_loopback(const struct sockaddr_storage *peer);

#endif
