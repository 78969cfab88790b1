/* prepared.h - XA transactions, whose rows are logged when they are prepared, long before their outcome.
 *
 * A position says nothing of them. When one commits that was prepared before the stream's start, the log is
 * searched backwards for it, a file at a time. */
#ifndef PARTREAD_MYSQL_BINLOG_PREPARED_H
#define PARTREAD_MYSQL_BINLOG_PREPARED_H
#include "query.h"

typedef struct {
    binlog_place start;
    size_t *allowance;  /* the bytes that all may still hold; NULL if it must be read from the log again */
    byte_buffer events; /* each a binlog_event and its body */
    size_t replayed;
} prepared;

typedef struct {
    GHashTable *waiting; /* an XID -> prepared */
    size_t allowance;
    binlog_place known_from; /* each one that has been prepared since is in the table */
} prepared_set;

void prepared_set_init(prepared_set *set, const binlog_place *from, size_t allowance);
void prepared_set_clear(prepared_set *set);

/* For the transaction that the reader is in. */
prepared *prepared_new(const event_reader *log, size_t *allowance);
void prepared_free(prepared *transaction);
void prepared_hold(prepared *transaction, const binlog_event *event);
/* The next of the held events. */
binlog_event prepared_replay(prepared *transaction);

/* Whether an EVENT_PREPARE is a commit in one phase. */
bool prepared_commits(const binlog_event *event);
/* Takes the transaction, which that event has ended. */
void prepared_add(prepared_set *set, const binlog_event *event, prepared *transaction);
void prepared_forget(prepared_set *set, cursor xid);
/* Hands it over. *out is NULL if the log no longer has it. The reader is left at the same place. */
partread_status prepared_take(prepared_set *set, event_reader *log, cursor xid, prepared **out,
                              partread_error *err);

#endif
