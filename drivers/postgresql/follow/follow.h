/* follow.h - what the files that follow PostgreSQL's log share.
 *
 * A follower's connection is an ordinary one, outside any transaction between calls. Beside it is a sender,
 * which speaks the replication protocol. The control's sender holds the temporary slot of a copy and exports
 * its snapshot, and the stream's reads the log. */
#ifndef PARTREAD_DRIVERS_POSTGRESQL_FOLLOW_FOLLOW_H
#define PARTREAD_DRIVERS_POSTGRESQL_FOLLOW_FOLLOW_H
#include "../postgresql.h"
#include "position.h"
#include "tables.h"

/* How long a follower that has just died may take to let go of its name and its slot. */
#define PG_LINGER_SECONDS 3.0
#define PG_TEMPORARY_SLOT "partreadcopy_"

typedef struct {
    rowset *member_rows, *attribute_rows; /* own the text */
    pg_member *members;
    size_t member_count;
    pg_attribute *attributes;
    pg_tree *trees; /* one for each of the feed's tables */
    uint64_t publication;
} pg_catalog;

/* The server, and what it has under the follower's name. */
typedef struct {
    pg_place end; /* its publication is 0 if there is none */
    bool is_standby;
    bool is_foreign;   /* the publication is another owner's */
    bool is_elsewhere; /* the slot is in another database, or is not pgoutput's */
    bool has_slot, is_invalid, is_active;
    uint64_t confirmed;
    int64_t held_bytes;
} pg_state;

typedef struct pg_stream pg_stream;

struct pg_follow {
    const partread_feed *feed;
    const char *name;  /* of the slot and the publication; it needs no quotes */
    const char *names; /* that name and those of the tables, as the text of an array */
    partread_conn *sender;
    pg_stream *stream;

    /* A copy's, from share until its slot is let go. */
    char *temporary_slot, *snapshot;
    pg_place anchor;

    /* What the latest call of each function has handed back. */
    GPtrArray *surveyed, *anchored, *compared;
    const partread_table_survey *surveys;
    char anchor_text[PG_PLACE_ROOM], end_text[PG_PLACE_ROOM], status_text[2][PG_PLACE_ROOM];

    /* session.c's, under its lock. */
    GHashTable *streamed; /* the OID of each member that a stream has known -> its table's place */
    pg_follow *next_claimant;
};

/* Empties the list, or makes it. It frees its items with g_free. */
GPtrArray *pg_renew_list(GPtrArray **list);

static inline void *pg_list_keep(GPtrArray *list, void *memory)
{
    g_ptr_array_add(list, memory);
    return memory;
}

/* session.c */
partread_status pg_attach(partread_conn *conn, const partread_feed *feed, partread_error *err);
partread_status pg_claim(partread_conn *conn, partread_error *err);
partread_status pg_is_claimed(partread_conn *conn, bool *out, partread_error *err);
/* Connects the sender, to the server that the connection has reached. */
partread_status pg_dial(partread_conn *conn, partread_error *err);
/* Commits after a success and rolls back after a failure, whose status it returns. */
partread_status pg_end_transaction(partread_conn *conn, partread_status status, partread_error *err);
/* A partition can be made, written to and dropped between two marks. So a stream tells the connection that
 * has claimed its name which ones it knows, before it gives a row of any. */
void pg_tell_streamed(const pg_follow *stream, const pg_tree *trees, const bool *is_skipped);
/* A copy, for the caller to free. */
GHashTable *pg_streamed(const pg_follow *control);
void pg_forget_streamed(pg_follow *control);

/* tables.c */
/* With is_deep, every member gets its columns, and otherwise only each table itself. */
partread_status pg_catalog_read(partread_conn *conn, bool is_deep, pg_catalog *out, partread_error *err);
/* The same in a transaction of its own, and in that snapshot unless it is NULL. */
partread_status pg_catalog_look(partread_conn *conn, bool is_deep, const char *snapshot, pg_catalog *out,
                                partread_error *err);
void pg_catalog_clear(pg_catalog *catalog);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pg_catalog, pg_catalog_clear)
/* For a row of pg_publication named p. */
#define PG_PUBLICATION_NUMBER "pg_catalog.to_hex(p.oid::int8 << 32 | p.xmin::text::int8)"

/* survey.c */
partread_status pg_survey(partread_conn *conn, const char *position, partread_survey *out,
                          partread_error *err);
/* Adds a sentence for each thing that keeps a table from being followed. The catalog is a deep one. */
void pg_find_table_obstacles(const partread_conn *conn, const pg_catalog *catalog, GPtrArray *obstacles);

/* state.c */
partread_status pg_state_read(partread_conn *conn, pg_state *out, partread_error *err);
/* The same once nobody reads the slot. */
partread_status pg_await_slot(partread_conn *conn, pg_state *out, partread_error *err);
/* *lost is NULL, or why the log cannot go on from the place. */
partread_status pg_find_loss(partread_conn *conn, const pg_state *state, const pg_place *place,
                             const char **lost, partread_error *err);
partread_status pg_log_end(partread_conn *conn, const char **position, partread_error *err);
partread_status pg_status(partread_conn *conn, const char *position, partread_feed_status *out,
                          partread_error *err);

/* publication.c */
#define PG_OWNER_COMMENT "partread follow, for the target "
partread_status pg_publish(partread_conn *conn, partread_error *err);
partread_status pg_compare(partread_conn *conn, const char *const *earlier, const partread_table_mark **marks,
                           partread_error *err);
partread_status pg_drop(partread_conn *conn, bool *has_dropped, partread_error *err);

/* slot.c */
/* The marks go into the list, in place of what it had. */
partread_table_mark *pg_mark_tables(const partread_feed *feed, const pg_catalog *catalog, GPtrArray **kept);
void pg_release_slot(pg_follow *follow);
partread_status pg_anchor(partread_conn *conn, partread_conn *leader, partread_conn *job,
                          const char **position, const partread_table_mark **marks, partread_error *err);
partread_status pg_keep(partread_conn *conn, partread_error *err);
/* Lets go of a copy's slot that was not kept, once the lasting one has come as far. */
partread_status pg_release_passed_slot(partread_conn *conn, partread_error *err);

/* changes.c */
partread_status pg_start(partread_conn *conn, const char *from, const char *until, const bool *is_skipped,
                         partread_error *err);
partread_status pg_next(partread_conn *conn, double seconds, partread_change *out, partread_error *err);
partread_status pg_confirm(partread_conn *conn, const char *position, partread_error *err);
void pg_stream_close(pg_follow *follow);

#endif
