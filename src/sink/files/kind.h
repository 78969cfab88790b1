/* kind.h - what the three kinds of output have in common. output.h gives the rules for threads. */
#ifndef PARTREAD_SINK_FILES_KIND_H
#define PARTREAD_SINK_FILES_KIND_H
#include "base/buffer.h"
#include "rows/format/format.h"
#include "sink/files/journal.h"

#include <stdatomic.h>

typedef struct {
    uint32_t id;
    uint32_t number;  /* set for publish */
    const char *name; /* likewise */
    uint64_t rows;
    bool is_finished;
    GArray *index;  /* the output's; NULL unless the footer lists chunks */
    uint64_t place; /* set by write: greater for bytes that lie later in their file */
    void *state;    /* the sink's; NULL at first */
} written_slice;

/* With SYNC_BEGUN the writing to disk is started, and whoever owns the folder waits for it. */
typedef enum { SYNC_NONE, SYNC_BEGUN, SYNC_WHOLE } sync_level;

typedef struct output_kind output_kind;

/* An int result is 0 or an errno value. A NULL member has nothing to do, except that a sink without
 * retract cannot take bytes back. */
typedef struct {
    /* Starts with nothing written but the header. */
    int (*begin)(output_kind *self);
    int (*write)(output_kind *self, written_slice *slice, const void *data, size_t size);
    int (*finish)(output_kind *self, written_slice *slice);
    int (*retract)(output_kind *self, written_slice *slice);
    /* Frees a slice's state. */
    void (*forget)(output_kind *self, written_slice *slice);
    void (*wake)(output_kind *self);
    partread_status (*publish)(output_kind *self, written_slice *const *slices, size_t count,
                               partread_error *err);
    void (*free)(output_kind *self);
} output_kind_type;

/* The first member of each sink. */
struct output_kind {
    const output_kind_type *type;
    const char *path;          /* for messages */
    const byte_buffer *header; /* set before begin */
    journal *kept;             /* a folder's, unless it is a node's; else NULL */
    sync_level syncs;          /* set before begin; a stream is never synced */
    atomic_bool is_cancelled;
};

/* The name of a slice's file in a folder. Release it with g_free. */
char *folder_file_name(const written_slice *slice, const char *ending);

/* For a folder with a journal: puts a finished slice there, or takes one from there. */
int folder_keep(output_kind *base, const written_slice *slice, uint64_t key);
bool folder_adopt(output_kind *base, written_slice *slice, uint64_t key);

/* The descriptor that a path such as - or /dev/stdout stands for, or -1. */
int stream_descriptor(const char *path);

/* On success the caller owns *out. The arguments must outlive it. */
partread_status stream_open(const char *path, const output_format *format, output_kind **out,
                            partread_error *err);
partread_status file_open(const char *path, output_kind **out, partread_error *err);
partread_status folder_open(const output_spec *spec, const output_format *format, output_kind **out,
                            partread_error *err);

#endif
