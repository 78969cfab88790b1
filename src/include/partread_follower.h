/* partread_follower.h - what a driver adds so that its database's log can be followed. Part of the driver
 * interface.
 *
 * A follower has two connections of its own beside a read's, and neither ever holds a lock on a table:
 *
 *     control: open, connect, attach, claim, survey; then for a copy: publish, (share), anchor, keep;
 *              and compare before each commit in the target
 *     stream:  open, connect, attach, survey, start; next and confirm ...
 *
 * A position and a mark are the driver's own text, in UTF-8. The target stores them, so they come back as
 * input that may be damaged, and each later release must read them. What a call hands back lives until the
 * next call of the same function, so that a follower's memory does not grow. */
#ifndef PARTREAD_FOLLOWER_H
#define PARTREAD_FOLLOWER_H
#include "partread_driver.h"

typedef struct {
    const char *sql_name; /* as relation gave it */
    /* As describe gave them for the copy. Each is a column of the table, and some may be left out. */
    const partread_column *columns;
    size_t width;
    uint64_t reserved[4];
} partread_feed_table;

/* What one follower takes from a source. It outlives the connections. */
typedef struct {
    const char *name;  /* up to 40 lower-case letters, digits and underscores */
    const char *owner; /* hex digits that tell its target from any other with the same name; or NULL */
    const partread_feed_table *tables; /* none for status and drop */
    size_t table_count;
    const char *temp_dir; /* or NULL for the system's */
    uint64_t reserved[4];
} partread_feed;

typedef struct {
    /* The places among its columns of those that name a row. No two rows ever have the same values there,
     * not even within a transaction, and none is NULL. */
    const size_t *key;
    size_t key_count;
    const bool *is_unlogged; /* NULL, or for each column whether the log leaves it out; it comes as NULL */
    uint64_t reserved[4];
} partread_table_survey;

typedef struct {
    /* All that stands in the way, each a sentence with the SQL or setting that mends it; ends with NULL. */
    const char *const *obstacles;
    const partread_table_survey *tables; /* whole only if there is no obstacle */
    const char *lost; /* NULL, or why the log cannot go on from the position: "the log has been purged" */
    uint64_t reserved[4];
} partread_survey;

/* What the log cannot tell of a table, by its catalog. */
typedef struct {
    const char *mark;    /* to store in place of the earlier one */
    const char *changed; /* NULL, or why its copy no longer follows from the log: "was made again" */
    uint64_t reserved[4];
} partread_table_mark;

typedef enum {
    PARTREAD_CHANGE_NONE = 0, /* nothing came in time */
    PARTREAD_CHANGE_INSERT = 1,
    PARTREAD_CHANGE_UPDATE = 2,
    PARTREAD_CHANGE_DELETE = 3,
    PARTREAD_CHANGE_TRUNCATE = 4, /* of the whole table */
    /* Ends a transaction, and text is the position after it. It also comes with no change before it, as the
     * log passes over other tables. */
    PARTREAD_CHANGE_COMMIT = 5,
    PARTREAD_CHANGE_SAVEPOINT = 6, /* the transaction's savepoints are numbered from 1 as they come */
    PARTREAD_CHANGE_UNDO = 7,      /* takes back the changes since that savepoint, or with 0 all of them */
    /* The table has changed in a way that the log does not give as rows, and text says how, as a mark does.
     * The stream goes on without that table. */
    PARTREAD_CHANGE_GAP = 8,
    PARTREAD_CHANGE_END = 9 /* between transactions: the stream has reached until, and text is its position */
} partread_change_kind;

/* Each value is exactly what read gives for that column, in the same form. */
typedef struct {
    partread_change_kind kind;
    size_t table;                  /* its place in the feed */
    const partread_field *row;     /* the new one, with a field for each column */
    const bool *is_unchanged;      /* NULL, or for each column whether row lacks its value; never a key's */
    const partread_field *old_row; /* only its key counts; NULL for an update that has left the key alone */
    const char *text;
    double time; /* of a commit on the source, in seconds since 1970; or 0 */
    uint64_t savepoint;
    uint64_t reserved[4];
} partread_change;

typedef struct {
    const char *position, *end; /* for people: the given one, and the log's present end */
    int64_t lag_bytes;          /* of log between them; negative when unknown */
    int64_t held_bytes;         /* that the source keeps for this follower; likewise */
    const char *lost;           /* as in a survey */
    bool is_running;            /* a follower has claimed the name */
    uint64_t reserved[4];
} partread_feed_status;

struct partread_follower {
    /* In place of lead. */
    partread_status (*attach)(partread_conn *conn, const partread_feed *feed, partread_error *err);
    /* Takes the name until the connection closes. It gives a follower that has just died a few seconds to let
     * go, and then fails with PARTREAD_ERR_SYSTEM and PARTREAD_CAUSE_CONFLICT. */
    partread_status (*claim)(partread_conn *conn, partread_error *err);
    /* Changes nothing. position is NULL before the first copy. What another owner has made under the same
     * name is an obstacle. */
    partread_status (*survey)(partread_conn *conn, const char *position, partread_survey *out,
                              partread_error *err);
    /* Has the log cover the feed's tables and no others, without a gap for those that it has covered. */
    partread_status (*publish)(partread_conn *conn, partread_error *err);
    /* Follows a share whose scope has this connection as its follower, with a job that has joined. Gives the
     * exact position of that snapshot, and a mark for each of the feed's tables. Those of the scope's tables
     * are as of the snapshot. */
    partread_status (*anchor)(partread_conn *conn, partread_conn *leader, partread_conn *job,
                              const char **position, const partread_table_mark **marks, partread_error *err);
    /* From now on the source keeps its log from that position, in place of any that it has kept for this
     * name. Until then, a connection that is lost leaves no log held. */
    partread_status (*keep)(partread_conn *conn, partread_error *err);
    /* earlier has a stored mark or NULL for each table. It is called often, so it must be cheap. */
    partread_status (*compare)(partread_conn *conn, const char *const *earlier,
                               const partread_table_mark **marks, partread_error *err);
    /* A position that no transaction which has committed by now lies beyond. */
    partread_status (*end)(partread_conn *conn, const char **position, partread_error *err);

    /* The stream is to have each transaction after from, and none after until, which may be NULL. is_skipped
     * is NULL, or says for each table whether to leave it out, whatever its events hold. */
    partread_status (*start)(partread_conn *conn, const char *from, const char *until, const bool *is_skipped,
                             partread_error *err);
    /* Waits about this long at most, also within a transaction. A log that has been lost meanwhile fails with
     * PARTREAD_CAUSE_CONFLICT, and the next survey says why. */
    partread_status (*next)(partread_conn *conn, double seconds, partread_change *out, partread_error *err);
    /* The target has committed this position, so the source may let go of the log before it. It is also
     * called each second while next is not, to keep the stream alive. */
    partread_status (*confirm)(partread_conn *conn, const char *position, partread_error *err);

    /* position may be NULL. */
    partread_status (*status)(partread_conn *conn, const char *position, partread_feed_status *out,
                              partread_error *err);
    /* After claim: removes what publish and keep have made, unless it is another owner's. With no owner in
     * the feed it is removed anyway. */
    partread_status (*drop)(partread_conn *conn, bool *has_dropped, partread_error *err);
    uint64_t reserved[4];
};

#endif
