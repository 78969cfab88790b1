/* reader.h - a thread that gathers the log's transactions into a backlog, while the one before is applied. */
#ifndef PARTREAD_COMMAND_FOLLOW_READER_H
#define PARTREAD_COMMAND_FOLLOW_READER_H
#include "command/follow/follower.h"

typedef struct log_reader log_reader;

/* Whole transactions. They last until the next are taken. */
typedef struct {
    const backlog *changes;
    const char *position; /* after them */
    double time;          /* of the last one that has changes, or 0 */
    bool is_last;
} delivery;

/* Reads from the progress's position, without the tables that are copied. until may be NULL. With is_whole
 * there is only one delivery. Free *out whatever this returns. */
partread_status log_reader_start(cycle *c, const char *until, bool is_whole, log_reader **out,
                                 partread_error *err);
/* One comes several times a second, with changes or without, unless a transaction takes longer to read. */
partread_status log_reader_take(log_reader *self, delivery *out, partread_error *err);
/* The target has committed the last delivery. */
void log_reader_confirm(log_reader *self);
void log_reader_free(log_reader *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(log_reader, log_reader_free)

#endif
