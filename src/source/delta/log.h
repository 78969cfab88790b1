/* log.h - the state of a Delta Lake table, from its last checkpoint and the commits after that. */
#ifndef PARTREAD_SOURCE_DELTA_LOG_H
#define PARTREAD_SOURCE_DELTA_LOG_H
#include "base/error.h"
#include "base/json_text.h"
#include "base/store/store.h"
#include "source/files/listing.h"

/* The application whose txn action names partread's own state. */
#define DELTA_APPLICATION "partread"

/* All zeros is one that has not been read. */
typedef struct {
    int64_t commits; /* so also the version of the next; 0 where there is no table */
    uint64_t digest; /* of the last commit */
    json_t *protocol, *metadata;
    json_t *schema; /* the metadata's, parsed */
    json_t *files;  /* from a path to its add action, which has "rows" in place of its statistics, if any */
    int64_t transaction; /* partread's last, or 0 */
} delta_log;

/* Brings it up to the table's last version. path is for messages. */
partread_status delta_log_read(delta_log *log, const store *table, const char *path, partread_error *err);
void delta_log_clear(delta_log *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(delta_log, delta_log_clear)
/* Inside the table. Release it with g_free. */
char *delta_commit_path(int64_t version);

/* actions.c. These messages lack the table's name. kind is a word such as add. */
partread_status delta_apply(delta_log *log, const char *kind, json_t *action, partread_error *err);
/* The JSON Lines of one commit. */
partread_status delta_apply_commit(delta_log *log, const char *text, size_t size, partread_error *err);

/* checkpoint.c */
partread_status delta_apply_checkpoint(delta_log *log, const store *table, const char *path,
                                       partread_error *err);
/* From the footer of one of the table's files. */
partread_status delta_count_rows(const store *table, const char *path, uint64_t *rows, partread_error *err);

/* features.c. Refuses a table that needs what partread lacks, to be read or also written. */
partread_status delta_check_features(const delta_log *log, bool writes, partread_error *err);
/* The protocol that also has timestamps without a zone, or NULL if this one has them. */
json_t *delta_protocol_with_timestamps(const json_t *protocol);
/* A value in the table's configuration, or NULL. */
const char *delta_setting(const delta_log *log, const char *name);

#endif
