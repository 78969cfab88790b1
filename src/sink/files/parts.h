/* parts.h - an output with a file for each slice, in a staged folder that its owner publishes.
 *
 * Slices share no state, so writing needs no lock. */
#ifndef PARTREAD_SINK_FILES_PARTS_H
#define PARTREAD_SINK_FILES_PARTS_H
#include "sink/files/output.h"
#include "sink/files/staged_folder.h"

typedef struct {
    output base;
    staged_folder *place;
    char stem[16]; /* of its files' names in staging, which outputs may share */
} parts;

/* As output_init. The place must outlive it. */
partread_status parts_init(parts *self, staged_folder *place, const sink_type *own, const output_spec *spec,
                           partread_error *err);
/* Moves a finished slice's file to a folder inside what is built, under this name, and lists it. */
int parts_add(parts *self, uint32_t slice, const char *folder, const char *name, json_t *manifest);
/* Finishes and adds every slice, and appends what a commit is to report of them. */
partread_status parts_gather(parts *self, const output_slice *slices, size_t count, const char *folder,
                             json_t *manifest, json_t *outputs, partread_error *err);

/* For a place that has a journal. */
extern const keeper_type parts_keeper;

/* Text as one name in a path, spelled as Hive does. Release it with g_free. */
char *parts_escape(const char *text, bool escapes_first);

#endif
