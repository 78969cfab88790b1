/* instants.h - a receiver that adds to each instant's local time its offset from UTC. */
#ifndef PARTREAD_KIT_INSTANTS_H
#define PARTREAD_KIT_INSTANTS_H
#include "zone.h"

typedef struct {
    partread_receiver receiver;
    char *sql; /* to be read in place of the statement; it may have more columns */
    partread_receiver *next;
    const session_zone *zone;
    size_t width;
    GArray *places;   /* of size_t: the columns that hold instants */
    GPtrArray *names; /* theirs */
    partread_field *fields;
    char *room;
    partread_error refusal;
} instant_reader;

/* For a statement of that many columns. */
instant_reader *instant_reader_new(const session_zone *zone, size_t width, partread_receiver *next);
void instant_reader_free(instant_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(instant_reader, instant_reader_free)

void instant_reader_add(instant_reader *reader, size_t place, const char *name);
/* Follows the last column that is added, and sets sql. */
partread_status instant_reader_start(instant_reader *reader, const inquiry *server, const char *sql,
                                     partread_error *err);
/* The outcome of a read that has ended with that status. */
partread_status instant_reader_end(const instant_reader *reader, partread_status status, partread_error *err);

#endif
