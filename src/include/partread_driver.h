/* partread_driver.h - what a driver module gives the library.
 *
 * A module exports one function, partread_driver_entry. A connection is used by one thread at a
 * time; only cancel may be called from another. Strings and arrays that a call hands back belong
 * to the connection and live until it is closed.
 *
 * A run has one leader connection, on which it plans. A plan of one slice is read on the leader
 * too. Otherwise each job has a connection of its own, and the leader stays open beside them:
 *
 *     leader: open, connect, lead, then describe, relation, sample, read ...
 *     jobs:   open, connect; share (all at once) or begin (each alone); read ...; check
 *
 * A statement that the server refuses leaves the leader usable, since the planner falls back.
 *
 * Within one PARTREAD_DRIVER_ABI, partread_driver grows at its end, and every other struct but partread_field
 * grows into its reserved room, so no size or stride changes. Whoever makes a struct zeroes all of it, and a
 * later member that is zero means what its absence did. Bits that are not known are ignored. */
#ifndef PARTREAD_DRIVER_H
#define PARTREAD_DRIVER_H
#include "partread.h"
#include "partread_arrow.h"
#include "partread_type.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PARTREAD_DRIVER_ABI 3
#define PARTREAD_BLOCK_ROWS 256

typedef struct partread_conn partread_conn;
typedef struct partread_loader partread_loader;
typedef struct partread_follower partread_follower;

/* As much of a type as splitting needs. A domain has the kind of its base type. */
typedef enum {
    PARTREAD_KIND_OTHER = 0, /* no order to rely on: JSON, geometry, records */
    PARTREAD_KIND_INTEGER = 1,
    PARTREAD_KIND_DECIMAL = 2,
    PARTREAD_KIND_FLOAT = 3,
    PARTREAD_KIND_TEXT = 4,
    PARTREAD_KIND_BINARY = 5,
    PARTREAD_KIND_DATE = 6,
    PARTREAD_KIND_TIME = 7,
    PARTREAD_KIND_TIMESTAMP = 8, /* with or without a zone */
    PARTREAD_KIND_UUID = 9,
    PARTREAD_KIND_ORDINAL = 10, /* sorts by a number that is not its text: MySQL's ENUM, BIT, YEAR */
    PARTREAD_KIND_ORDERED = 11, /* any other type that can be sorted, compared and hashed */
    PARTREAD_KIND_ANY = 12      /* each value has its own type: SQLite without a telling declaration */
} partread_kind;

typedef struct {
    const char *name; /* as the database's own client prints it */
    const char *type; /* the server's name for the type, without a length; "" when it has none */
    partread_kind kind;
    const char *origin_table;  /* the sql_name of the table or view it comes from; NULL if unknown */
    const char *origin_column; /* unquoted */
    partread_type value_type;
    uint64_t reserved[4];
} partread_column;

typedef enum {
    PARTREAD_FIELD_NULL = 0,
    PARTREAD_FIELD_NUMBER = 1, /* only ASCII letters, digits, '+', '-' and '.' */
    PARTREAD_FIELD_TEXT = 2,   /* UTF-8 */
    PARTREAD_FIELD_BINARY = 3, /* the raw bytes */
    PARTREAD_FIELD_DIGITS = 4  /* only for a receiver that asks; see takes_digits */
} partread_field_form;

/* One value as the database's own exact text. Not terminated, and valid during the call only. */
typedef struct {
    const char *data;
    size_t size;
    partread_field_form form;
} partread_field;

/* Takes the rows of one statement. A call that returns false asks the driver to stop it. */
typedef struct partread_receiver partread_receiver;
struct partread_receiver {
    bool (*row)(partread_receiver *self, const partread_field *fields, size_t count);
    /* When set, a driver whose server writes PostgreSQL's CSV may pass whole lines instead. */
    bool (*csv)(partread_receiver *self, const char *lines, size_t size, uint64_t rows);
    char csv_delimiter;
    const char *csv_null;
    /* When set, a driver whose server writes PostgreSQL's binary COPY may pass whole rows of it instead,
     * if the statement's columns have these types. Row n lies from starts[n] to starts[n + 1] in data. */
    bool (*binary)(partread_receiver *self, const char *data, const size_t *starts, size_t rows);
    const partread_type *binary_types;
    size_t binary_count;
    /* When set, a driver may pass up to PARTREAD_BLOCK_ROWS rows at once, each of width fields. origins is
     * NULL, or has for each row a number that the driver's locate takes. */
    bool (*rows)(partread_receiver *self, const partread_field *fields, const uint64_t *origins, size_t count,
                 size_t width);
    uint64_t culprit; /* after a stop, the origin of the row that was refused; or 0 */
    /* When set, a driver may pass typed rows at any time, if binary_types has its columns' types: a struct
     * array with a child for each column, in the layout that docs/formats.md gives the type. None is a list.
     * Each value is what row would make of its text, and a NULL has zeros or no bytes. The array is only
     * lent, so nobody releases it. */
    bool (*batch)(partread_receiver *self, const struct ArrowArray *rows);
    union {
        /* NULL, or for each column whether it is a number that is only added up. A driver may then give rows
         * its digits without the point, as a signed little-endian integer of 4, 8 or 16 bytes. */
        const bool *takes_digits;
        uint64_t takes_digits_room;
    };
    uint64_t reserved[3];
};

/* An index that keeps every row in the order of plain columns. */
typedef struct {
    const char *const *columns; /* unquoted */
    size_t column_count;
    bool is_primary;
    bool is_unique;
    uint64_t reserved[4];
} partread_index;

enum {
    PARTREAD_TABLE_TORN = 1,   /* not even one statement sees one state of it, as no_snapshot explains */
    PARTREAD_TABLE_UNSIZED = 2 /* the server gave no estimate, so `rows` and `bytes` only serve to plan */
};

typedef struct {
    const char *sql_name;   /* with its schema, quoted where needed; equal text means equal relation */
    const char *name;       /* unquoted, without the schema */
    bool is_view;           /* a materialized view is a table */
    const char *definition; /* a view's SELECT; NULL when the user may not see it */
    /* The row security conditions that apply and the expressions of virtual columns, as one, or NULL. */
    const char *row_policy;
    const char *no_snapshot; /* NULL, or why a snapshot does not cover it: "is a MyISAM table" */
    const char *row_address; /* the hidden column that this user can read ranges of, or NULL */
    double rows;             /* estimates that follow the present size, also without statistics */
    double bytes;
    size_t leaf_count;             /* the tables that store its rows: 1 unless it is partitioned */
    const partread_index *indexes; /* the primary key first, then by name */
    size_t index_count;
    uint64_t traits; /* PARTREAD_TABLE_... */
    union {
        const char
            *origin; /* of files that partread wrote from a table: the JSON that their manifest has of it */
        uint64_t origin_room;
    };
    uint64_t reserved[2];
} partread_relation;

typedef struct {
    const char *name;
    const char *selector; /* fills the dialect's partition template: a condition or a quoted name */
    double bytes;
    uint64_t reserved[4];
} partread_partition;

/* A base table, as it is listed. */
typedef struct {
    const char *schema;   /* unquoted; NULL where there are none */
    const char *name;     /* unquoted */
    const char *sql_name; /* relation finds it by this, and gives the same */
    double rows;          /* estimates, of all its partitions; negative when unknown */
    double bytes;
    uint64_t reserved[4];
} partread_table;

/* Where a snapshot stands in the server's log of changes. */
typedef struct {
    const char *text; /* for people: 0/16B3748, binlog.000003:1542 or GTIDs; NULL if there is no position */
    const char *log_file; /* a binary log's name, or NULL */
    uint64_t offset;      /* in that file, or else an LSN; 0 if it is not known */
    /* Those that the snapshot sees, as GTIDs or as PostgreSQL's xmin:xmax:running; or NULL. */
    const char *transactions;
    /* The snapshot sees no commit past the position. With this, it also sees each one before it to the
     * scope's tables; without, only transactions tells which. */
    bool is_exact;
    uint64_t reserved[4];
} partread_position;

/* What is true of any function of one name. The dialect lists the built-in ones that no catalog does. */
typedef struct {
    bool is_volatile;
    bool is_aggregate;
    /* The source of a user's function that is not volatile, or NULL. Semicolons part its statements, and
     * those of its namesakes. The defaults of its arguments are one more statement, a SELECT. */
    const char *body;
    bool is_opaque;     /* it may read more than its arguments, so the dialect has to list it as stable */
    bool returns_rows;  /* all that its query gives, and not only the first */
    const char *schema; /* as SQL, where the body's tables are if they name none; NULL as in the session, and
                           "" if that is not known */
    uint64_t reserved[4];
} partread_function;

typedef struct {
    double rows;    /* in the result; negative when unknown */
    double cost;    /* of reading all of it; comparable between statements on one connection */
    bool is_lookup; /* indexes lead to the few rows that it reads */
    uint64_t reserved[4];
} partread_estimate;

/* Lexical rules that a session's settings can switch, or that only the server can tell. */
enum {
    PARTREAD_SYNTAX_BACKSLASH_ESCAPES = 1,
    PARTREAD_SYNTAX_DOUBLE_QUOTED_STRINGS = 2,
    PARTREAD_SYNTAX_LOWER_CASE_NAMES = 4,
    PARTREAD_SYNTAX_UPPER_CASE_NAMES = 8
};

enum {
    PARTREAD_ZONE_LOCAL = 1,  /* SQL names an instant by its local time, which literal works out */
    PARTREAD_ZONE_REPEATS = 2 /* some local times stand for two instants */
};

/* What a source or a target turns out to be, once it is connected. */
enum {
    PARTREAD_SERVER_NO_SNAPSHOTS = 1 << 0,    /* as Hive and files: its slices are read side by side */
    PARTREAD_SERVER_READ_ONCE = 1 << 1,       /* as a pipe is, so a failed read cannot start again */
    PARTREAD_SERVER_BUFFERS_RESULTS = 1 << 2, /* the client holds all of a result, so slices must be small */
    PARTREAD_SERVER_SLOW_LOGINS = 1 << 3,     /* each takes the client tens of milliseconds of CPU */
    PARTREAD_SERVER_FRAGILE_SETS = 1 << 4,    /* a filter on their inputs can change EXCEPT and INTERSECT */
    PARTREAD_SERVER_WRITTEN_VALUES = 1 << 5,  /* its text is as people wrote it, and is cast where need be */
    /* SQL reads a time in a zone other than UTC. literal takes an instant with its offset, and gives none for
     * one whose local time comes twice. */
    PARTREAD_SERVER_LOCAL_INSTANTS = 1 << 6,
    PARTREAD_SERVER_LOSES_INSTANTS = 1 << 7, /* it can mix two such up, in all but a table's own column */
    PARTREAD_SERVER_TAGS_VALUES = 1 << 8,    /* a loaded value starts with n, t or b: number, text or bytes */
    PARTREAD_SERVER_LOCKS_COLUMNS = 1 << 9, /* what the leader has described is still so once share returns */
    PARTREAD_SERVER_TORN_TABLES = 1 << 10   /* some of its tables may have PARTREAD_TABLE_TORN */
};

typedef struct {
    const char *dialect;     /* a folder with dialect.ini: beside the module, or else an installed one */
    uint32_t capabilities;   /* PARTREAD_SERVER_... */
    uint32_t syntax;         /* PARTREAD_SYNTAX_... in force after the set-up SQL */
    const char *sql_warning; /* NULL, or a warning for a user who gave SQL of their own */
    char name_quote;         /* in place of the dialect's, or '\0' */
    union {
        const char *no_snapshot; /* with PARTREAD_SERVER_NO_SNAPSHOTS, the cause for a warning; or NULL */
        uint64_t no_snapshot_room;
    };
    uint64_t reserved[3];
} partread_server;

/* Outlives every connection that is opened with it. */
typedef struct partread_settings partread_settings;
struct partread_settings {
    const char *source;
    const char *const *setup; /* SQL to run first on each connection; ends with NULL */
    double timeout;           /* seconds of silence allowed; 0 for no limit */
    /* Seconds to wait for a lock that holds writers off; 0 takes none. On a target they are for any lock, and
     * 0 is no limit. */
    double lock_timeout;
    /* Fills cuts with parts - 1 values at equal widths from low to high, each to be released with
     * free(). Neighbours may be equal, and text ascends by its bytes. False if it cannot. */
    bool (*interpolate)(partread_kind kind, const char *low, const char *high, size_t parts, char **cuts);
    bool is_target;    /* the connection may write */
    bool makes_target; /* a database that is a file is made if it is missing */
    /* The text of a request's option, by its flag's name, or NULL. On a target, "dialect" is the option
     * "target-dialect". */
    const char *(*option)(const partread_settings *self, const char *name);

    /* From any thread. A warning is given once, however often it is told. NULL on a target. */
    void (*warn)(const partread_settings *self, const char *message);
    bool is_planning; /* for now the statements are the library's own, so their warnings are not the user's */
    const void *context; /* of the functions above, and opaque to a driver */
    uint64_t retries;    /* for a driver that can go on with a statement after a fault */
    union {
        /* NULL, or for a driver with find_blocker: takes the server's number for each new connection. */
        void (*note_session)(const partread_settings *self, uint64_t id);
        uint64_t note_session_room;
    };
    uint64_t reserved[2];
};

/* What the jobs are going to read. */
typedef struct {
    const char *const *queries; /* each unsplit, and without a closing semicolon */
    size_t query_count;
    const partread_relation *const *tables; /* every table and view under them, from the leader */
    size_t table_count;
    /* The position is to be as full as the server can make it, even at the price of a lock or a search. */
    bool needs_position;
    union {
        /* NULL, or a follower's control connection. The position must then be exact, also for one job. */
        partread_conn *follower;
        uint64_t follower_room;
    };
    uint64_t reserved[3];
} partread_scope;

/* What is known of a driver's sources before any connection. */
enum {
    PARTREAD_DRIVER_READS_FILES =
        1 << 0, /* its tables are named after their paths, and it is never a target */
    PARTREAD_DRIVER_PARSES_TEXT = 1 << 1, /* it takes the options that say how text is laid out */
    /* It is given only the innermost SELECT, and the library works out those around it. A literal that is not
     * typed is then for the library's expressions. */
    PARTREAD_DRIVER_NO_SUBQUERIES = 1 << 2,
    PARTREAD_DRIVER_MOVES_PIECES = 1 << 3 /* a write can move the cuts between all of its pieces */
};

typedef struct {
    uint32_t abi_version;        /* PARTREAD_DRIVER_ABI */
    uint32_t size;               /* sizeof(partread_driver) as the module was compiled */
    uint64_t capabilities;       /* PARTREAD_DRIVER_... */
    const char *(*client)(void); /* the client library and its version */

    /* open does no I/O, so that connect can be cancelled. */
    partread_conn *(*open)(const partread_settings *settings);
    partread_status (*connect)(partread_conn *conn, partread_error *err);
    /* Ends any statement on the server. Never waits more than a few seconds. */
    void (*close)(partread_conn *conn);
    /* From any thread, without waiting: the call in progress and every later one fail promptly with
     * PARTREAD_ERR_CANCELLED. */
    void (*cancel)(partread_conn *conn);

    /* Makes a read-only leader. Each of its statements sees the newest committed state. */
    partread_status (*lead)(partread_conn *conn, partread_server *server, partread_error *err);
    /* Puts the jobs into one read-only snapshot, with the scope's tables safe from DDL. Where that
     * cannot be done, it returns PARTREAD_OK and says why in *refusal; one job can always do it.
     * It then sets err->cause too, to PARTREAD_CAUSE_OTHER unless a later try may succeed.
     * A job that is left out gets joined[i] = false, and is fit only to be closed; err may say why. */
    partread_status (*share)(partread_conn *leader, partread_conn *const *jobs, size_t count,
                             const partread_scope *scope, bool *joined, const char **refusal,
                             partread_error *err);
    /* Readies a job to read with no shared snapshot. */
    partread_status (*begin)(partread_conn *conn, partread_error *err);

    /* The result's columns, without running the query. */
    partread_status (*describe)(partread_conn *conn, const char *sql, const partread_column **columns,
                                size_t *count, partread_error *err);
    /* PARTREAD_OK only after the server has confirmed the end of the rows. When the receiver asks
     * for a stop, it returns PARTREAD_ERR_CANCELLED with the connection and its snapshot intact. */
    partread_status (*read)(partread_conn *conn, const char *sql, partread_receiver *receiver,
                            partread_error *err);
    /* SQL for a value that read gave for such a column, which compares equal to that value and has
     * the column's type if typed is set. The caller frees it with free(). NULL if there is none. */
    char *(*literal)(partread_conn *conn, const partread_column *column, const partread_field *value,
                     bool typed);
    /* Looks up a name as FROM would. The name is SQL text. *out is NULL if there is no such thing. */
    partread_status (*relation)(partread_conn *conn, const char *name, const partread_relation **out,
                                partread_error *err);
    /* name is unquoted and without its schema. An unknown one is neither volatile nor an aggregate. */
    partread_status (*function)(partread_conn *conn, const char *name, partread_function *out,
                                partread_error *err);

    /* Optional, so possibly NULL or beyond size. New members go last and never move. */

    /* Puts a new job into the snapshot that share made. It reads only what share left on the
     * leader, so several threads may call it. */
    partread_status (*join)(partread_conn *leader, partread_conn *job, const partread_scope *scope,
                            partread_error *err);
    /* After the last slice: fails with PARTREAD_CAUSE_CONFLICT if DDL has slipped past the snapshot.
     * The leader's connection may have been lost by then. */
    partread_status (*check)(partread_conn *leader, partread_conn *job, const partread_scope *scope,
                             partread_error *err);
    partread_status (*estimate)(partread_conn *conn, const char *sql, partread_estimate *out,
                                partread_error *err);
    /* Finds a volatile function that no name gives away, such as one behind an operator. */
    partread_status (*is_volatile)(partread_conn *conn, const char *sql, bool *out, partread_error *err);
    /* The distribution of a large table's columns, or of its row address, at a small part of a
     * scan's cost. Sends ascending rows, about points of them or more, each with the values of the
     * first few columns (the same number in each row) and then the estimated number of rows from
     * there up to the next. Sends nothing where it knows no cheap way. */
    partread_status (*sample)(partread_conn *conn, const partread_relation *table,
                              const partread_column *columns, size_t count, size_t points,
                              partread_receiver *receiver, partread_error *err);
    /* The table's native leaf partitions in their declared order; none if it has none. */
    partread_status (*partitions)(partread_conn *conn, const partread_relation *table,
                                  const partread_partition **out, size_t *count, partread_error *err);
    /* For a database that can be a target; see partread_loader.h. */
    const partread_loader *loader;

    /* These two go together, and need join. The first follows share, and names the snapshot that the job
     * is in, with no secret. The name is good for as long as the leader is open, and belongs to it. */
    partread_status (*export_snapshot)(partread_conn *leader, partread_conn *job, const char **name,
                                       partread_error *err);
    /* In place of lead, and in any process: enters that snapshot. The name is input, and may be damaged.
     * join follows, and later check, each with this connection as both the leader and the job. */
    partread_status (*import_snapshot)(partread_conn *conn, const char *name, partread_server *server,
                                       partread_error *err);

    /* Whether a condition on a key can mean one thing where it is pushed down to this table, and another
     * above it. The dialect's fence then keeps it above. */
    bool (*is_fragile)(partread_conn *conn, const partread_relation *table);

    /* For a source with no snapshots that is cut without a key. Gives about that many pieces of the table
     * that relation gave last, or with is_exact that many, in the order of the rows; none if it cannot be
     * cut. Each selector is SQL to stand in the table's place after FROM. Its dialect is that of partread's
     * own steps. */
    partread_status (*pieces)(partread_conn *conn, size_t wanted, bool is_exact,
                              const partread_partition **out, size_t *count, partread_error *err);
    /* Where the row with an origin is, as in "a.csv, line 7"; also after cancel. The caller frees it with
     * free(). */
    char *(*locate)(partread_conn *conn, uint64_t origin);
    /* How many columns describe would give, where that takes no look at the catalog. */
    partread_status (*count_columns)(partread_conn *conn, const char *sql, size_t *count,
                                     partread_error *err);
    /* How the session's SQL reads times, as PARTREAD_ZONE_... bits. */
    uint32_t (*zone)(partread_conn *conn);
    /* Numbers the meaning of a type's binary form on this server. Values are packed only between equals. */
    uint32_t (*binary_edition)(partread_conn *conn, const partread_type *type);
    /* After share, with a job that has joined: where that snapshot stands. */
    partread_status (*position)(partread_conn *leader, partread_conn *job, partread_position *out,
                                partread_error *err);
    /* The base tables of an unquoted schema, or with NULL those of the source's database outside the system's
     * schemas, by schema and name. A partitioned table comes once, without its partitions. */
    partread_status (*tables)(partread_conn *conn, const char *schema, const partread_table **out,
                              size_t *count, partread_error *err);
    /* For a database whose log can be followed; see partread_follower.h. */
    const partread_follower *follower;
    /* Follows connect. If one of these connections waits for a lock, *holder says whose, as in "a lock of
     * process 7 (user etl)". Otherwise it is left alone. */
    partread_status (*find_blocker)(partread_conn *conn, const uint64_t *sessions, size_t count,
                                    const char **holder, partread_error *err);
} partread_driver;

/* For a partread_driver or a partread_server. */
#define PARTREAD_CAPABLE(of, bit) (((of)->capabilities & (bit)) != 0)

#define PARTREAD_DRIVER_HAS(driver, member)                                                                  \
    ((driver)->size > offsetof(partread_driver, member) && (driver)->member != NULL)

const partread_driver *partread_driver_entry(void);

#ifdef __cplusplus
}
#endif
#endif
