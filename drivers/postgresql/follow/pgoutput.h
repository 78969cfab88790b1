/* pgoutput.h - turn the messages of pgoutput, version 1, into changes. It needs no libpq. */
#ifndef PARTREAD_DRIVERS_POSTGRESQL_FOLLOW_PGOUTPUT_H
#define PARTREAD_DRIVERS_POSTGRESQL_FOLLOW_PGOUTPUT_H
#include "tables.h"

/* Microseconds since 2000 are the protocol's time. */
#define PG_EPOCH_SECONDS 946684800

typedef struct pgoutput pgoutput;

typedef struct {
    const partread_feed *feed;
    const partread_table_survey *surveys;
    const bool *is_skipped; /* as in start */
    /* One for each table, with the columns of all members. */
    const pg_tree *trees;
    /* Renews trees, for a table that is in none of them although this transaction has written to it. */
    partread_status (*renew)(void *context, uint32_t transaction, const pg_tree **trees, partread_error *err);
    void *context;
} pgoutput_setup;

/* What the messages so far have told. */
typedef struct {
    bool is_in_transaction;
    uint64_t commit_start; /* where the commit record of the latest transaction begins */
    uint64_t commit_end;   /* of the latest one that has ended */
    uint64_t newest;       /* as in a pg_place */
} pgoutput_progress;

/* The progress is the caller's, and outlives the decoder. */
pgoutput *pgoutput_new(const pgoutput_setup *setup, pgoutput_progress *progress);
void pgoutput_free(pgoutput *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pgoutput, pgoutput_free)

/* The change points into the message, whose bytes it alters. It is NONE if there is nothing to tell, and a
 * COMMIT lacks its text. */
partread_status pgoutput_take(pgoutput *decoder, char *message, size_t size, partread_change *out,
                              partread_error *err);
/* One TRUNCATE can name several tables. Gives the next, before any other message; false if none is left. */
bool pgoutput_more(pgoutput *decoder, partread_change *out);

#endif
