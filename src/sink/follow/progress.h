/* progress.h - how far a follower has come, as two rows of partread_state. docs/follow.md has the format.
 *
 * One row has the position, and is written with each commit. The other has the tables, and seldom changes. */
#ifndef PARTREAD_SINK_FOLLOW_PROGRESS_H
#define PARTREAD_SINK_FOLLOW_PROGRESS_H
#include "sink/target/target.h"

#include <jansson.h>

typedef struct {
    const char *name;
    const char *spare_schema; /* for a target that has no default one; or NULL */
    const char *templates;

    char *schema;
    bool has_rows;    /* even if they are damaged */
    uint64_t commits; /* 0 if the target has no such follower */
    char *owner;
    char *position; /* NULL until the first copy is committed */
    double time;    /* of the source's last commit that the target has; or 0 */
    json_t *tables; /* from a source's table to what is known of its copy */
    json_t *others; /* from the name of each other follower in the target to its tables; or NULL */
    bool has_new_tables;
} follow_progress;

/* Opens a connection, with the target's templates, and reads all but the first three members. is_last is as
 * for target_open_last. */
partread_status progress_open(follow_progress *self, target_db *db, bool is_last, target_conn **out,
                              partread_error *err);
void progress_clear(follow_progress *self);
/* In the connection's transaction. A conflict if another run has written it since it was read. */
partread_status progress_write(follow_progress *self, const target_conn *conn, partread_error *err);
/* These two commit. */
partread_status progress_save(follow_progress *self, target_conn *conn, partread_error *err);
partread_status progress_remove(const follow_progress *self, target_conn *conn, partread_error *err);

#endif
