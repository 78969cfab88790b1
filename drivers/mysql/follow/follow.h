/* follow.h - what the files of the follower share. The server keeps nothing for a follower, so there is
 * nothing to publish, keep or confirm. */
#ifndef PARTREAD_MYSQL_FOLLOW_H
#define PARTREAD_MYSQL_FOLLOW_H
#include "../binlog/binlog.h"
#include "../mysql_driver.h"

#define UNFIT_MARK " unfit" /* ends the mark of a table that has obstacles */

/* What the catalog says of a table now. */
typedef struct {
    char *schema, *name;
    rowset *columns; /* by FACT_... */
    size_t *rows;    /* for each of the feed's columns, its row there */
    GArray *key;     /* size_t */
    char *key_index; /* NULL if there is no key */
    GPtrArray *obstacles;
    char *mark;
} table_facts;

enum {
    FACT_NAME,
    FACT_DATA_TYPE,
    FACT_TYPE,
    FACT_CHARSET,
    FACT_COLLATION,
    FACT_IS_NULLABLE,
    FACT_SCALE,
    FACT_LENGTH,
    FACT_IS_VOLATILE,
    FACT_VIRTUAL /* its expression */
};

enum { SESSION_USER, SESSION_PADS_CHARS, SESSION_NOW, SESSION_BREAKS_LINES };

struct my_feed {
    const partread_feed *feed;
    size_t table_count; /* the feed may be gone when the connection closes */
    rowset *settings;
    char server[BINLOG_SERVER_ROOM];
    char *account; /* as SQL */
    bool pads_chars, breaks_lines, logs_cascades;

    table_facts *facts; /* for each table, as of the survey */
    GPtrArray *obstacles;
    partread_table_survey *surveys;

    GPtrArray *seen_marks; /* by the last look at the catalog */
    double looks_again_at;
    partread_table_mark *marks, *anchor_marks;
    GString *anchor, *end;

    binlog_feed decoded;
    binlog_decoder *decoder;
};

/* feed.c */
/* Runs the dialect's entry binlog.NAME, with pairs of a field and its value. */
partread_status follow_ask(partread_conn *conn, rowset *rows, partread_error *err, const char *name,
                           ...) G_GNUC_NULL_TERMINATED;
/* PARTREAD_OK for a statement that the server has refused, which leaves its number in last_error. */
partread_status follow_tolerate(partread_conn *conn, partread_status status);
/* "" if the server has no such variable. */
const char *follow_setting(const my_feed *state, const char *name);

/* facts.c */
partread_status facts_load(partread_conn *conn, const partread_feed_table *table, table_facts *out,
                           partread_error *err);
void facts_clear(table_facts *facts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(table_facts, facts_clear)

/* spelling.c */
/* NULL, or why the values of the column in that row cannot be taken from the log. */
const char *spelling_obstacle(const rowset *columns, size_t row, bool is_wanted);
/* The result lives as long as the connection and the facts. maps has the character sets that are known. */
partread_status spelling_of(partread_conn *conn, const table_facts *facts, size_t width, GHashTable *maps,
                            binlog_table *out, partread_error *err);

/* survey.c */
partread_status follow_survey(partread_conn *conn, const char *position, partread_survey *out,
                              partread_error *err);
/* files is the server's list of them. */
partread_status follow_find_loss(partread_conn *conn, const char *position, const rowset *files,
                                 const char **lost, partread_error *err);

/* dump.c */
/* Each dump takes the connection over, and a later one makes it again. */
binlog_source dump_source(partread_conn *conn);
/* On a connection of its own, which must reach the same server as the other. */
partread_status dump_read_birth(partread_conn *conn, const partread_conn *other, binlog_place *place,
                                partread_error *err);

/* stream.c */
partread_status follow_start(partread_conn *conn, const char *from, const char *until, const bool *is_skipped,
                             partread_error *err);
partread_status follow_next(partread_conn *conn, double seconds, partread_change *out, partread_error *err);

/* anchor.c */
partread_status follow_anchor(partread_conn *conn, partread_conn *leader, partread_conn *job,
                              const char **position, const partread_table_mark **marks, partread_error *err);
partread_status follow_compare(partread_conn *conn, const char *const *earlier,
                               const partread_table_mark **marks, partread_error *err);

#endif
