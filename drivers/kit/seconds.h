/* seconds.h - make a SELECT also give the seconds since 1970 of its instants.
 *
 * They tell the two instants apart that share a local time. The select lists only grow at their ends, so the
 * rows and their order stay as they are. */
#ifndef PARTREAD_KIT_SECONDS_H
#define PARTREAD_KIT_SECONDS_H
#include "inquiry.h"

typedef struct {
    const inquiry *server;
    size_t width;         /* of the statement */
    const GArray *places; /* of size_t: its columns that hold instants */
    bool loses_instants;  /* the seconds must be taken from a table's own column, and be carried up */
} seconds_request;

/* *out has one more column for each place, which is NULL in the rows where the seconds cannot be had. It is
 * left NULL if none can. */
partread_status seconds_add(const seconds_request *request, const char *sql, char **out, partread_error *err);

#endif
