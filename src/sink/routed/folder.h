/* folder.h - a routed folder while it is written, and the steps of that.
 *
 * The rows wait in a spill file. Then each job writes one route's file at a time, which bounds the open
 * files. Under a lock, the earlier files that stay are linked in beside the new ones, and the whole folder
 * changes places with the earlier one. */
#ifndef PARTREAD_SINK_ROUTED_FOLDER_H
#define PARTREAD_SINK_ROUTED_FOLDER_H
#include "base/spill/spill_file.h"
#include "rows/format/manifest.h"
#include "rows/route/gather.h"
#include "sink/files/staged_folder.h"
#include "sink/watermark/watermark.h"

#define NEW_FILE "new"

/* One route's subfolder. */
typedef struct {
    const route *from;
    char *name;
    uint64_t rows, bytes, checksum; /* of its new file */
    uint64_t deleted;
    bool exists;
    uint32_t number; /* of its new file */
} subfolder;

typedef struct {
    row_sink base;
    const target_spec *spec; /* is own_spec */
    target_spec own_spec;
    output_spec output;
    output_format format;
    staged_folder place;
    watermark *mark;
    atomic_bool is_cancelled;

    /* The present attempt's. */
    const result_shape *shape;
    GPtrArray *owned;
    column_list columns; /* of the files */
    size_t omitted;
    char *prefix;   /* of each subfolder's name */
    json_t *layout; /* what every run into this folder must agree on */
    gather_rules rules;
    spill_file *waiting;
    GPtrArray *changed; /* of subfolder, once prepared */
    uint32_t seen_runs; /* of the watermark's state in the manifest */
    json_t *checkpoint; /* the watermark's, to take its place; or NULL */
    json_t *others;     /* for a replace, the manifest's watermarks as they are to be; or NULL */
} routed_folder;

typedef struct {
    int parent, fd;
    char *name;
} folder_lock;

/* earlier.c */
/* Keeps other runs from swapping the folder. Unlock *out whatever this returns. */
partread_status earlier_lock(const routed_folder *routed, folder_lock *out, partread_error *err);
void earlier_unlock(folder_lock *lock);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(folder_lock, earlier_unlock)
json_t *earlier_layout(const routed_folder *routed, const char *column);
partread_status earlier_add_types(const routed_folder *routed, partread_error *err);
/* *manifest is NULL where the folder is missing or empty. Refuses one that this run may not change. Needs the
 * lock. */
partread_status earlier_load(const routed_folder *routed, json_t **manifest, partread_error *err);
/* The watermark's state in the manifest, or NULL. */
const json_t *earlier_checkpoint(const routed_folder *routed, const json_t *manifest);

/* files.c */
/* Writes no row, but finds a wrong option before the read. */
partread_status files_try(const routed_folder *routed, partread_error *err);
/* Writes NEW_FILE in the staged subfolder of each subfolder that has rows. */
partread_status files_write(routed_folder *routed, const GPtrArray *list, partread_error *err);

/* naming.c; release each name with g_free. */
/* What stands before the value in each subfolder's name. */
char *naming_prefix(const route_spec *spec, const char *column);
/* The text is NULL for NULL's subfolder. Sets *name whatever this returns. */
partread_status naming_subfolder(const routed_folder *routed, const char *text, char **name,
                                 partread_error *err);
/* The path that an earlier file has in the new folder: a bare word null in its subfolder's name is escaped.
 */
char *naming_respell(const routed_folder *routed, const char *path);

/* publish.c */
partread_status routed_publish(routed_folder *routed, GPtrArray *list, json_t *outputs, partread_error *err);

#endif
