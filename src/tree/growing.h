/* growing.h - a routed folder while it is written, and the steps of that.
 *
 * The rows wait in a heap. Then each job writes one route's file at a time, which bounds the open files.
 * Under a lock, the earlier files that stay are linked in beside the new ones, and the whole folder changes
 * places with the earlier one. */
#ifndef PARTREAD_TREE_GROWING_H
#define PARTREAD_TREE_GROWING_H
#include "format/berth.h"
#include "format/manifest.h"
#include "increment/watermark.h"
#include "route/gather.h"
#include "route/heap.h"

#define NEW_FILE "new"

/* One route's subfolder. */
typedef struct {
    const route *from;
    char *name;
    uint64_t rows, bytes, checksum; /* of its new file */
    uint64_t deleted;
    bool exists;
    uint32_t number; /* of its new file */
} branch;

typedef struct {
    destination base;
    const partread_request *request;
    output_format format;
    berth place;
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
    heap *waiting;
    uint32_t seen_runs; /* of the watermark's state in the manifest */
    json_t *ticket;     /* the watermark's, to take its place; or NULL */
    json_t *others;     /* for a replace, the manifest's watermarks as they are to be; or NULL */
} growing;

typedef struct {
    int parent, fd;
    char *name;
} folder_lock;

/* earlier.c */
/* Keeps other runs from swapping the folder. Unlock *out whatever this returns. */
partread_status earlier_lock(const growing *tree, folder_lock *out, partread_error *err);
void earlier_unlock(folder_lock *lock);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(folder_lock, earlier_unlock)
json_t *earlier_layout(const growing *tree, const char *column);
partread_status earlier_add_types(const growing *tree, partread_error *err);
/* *manifest is NULL where the folder is missing or empty. Refuses one that this run may not change. Needs the
 * lock. */
partread_status earlier_load(const growing *tree, json_t **manifest, partread_error *err);
/* The watermark's state in the manifest, or NULL. */
const json_t *earlier_ticket(const growing *tree, const json_t *manifest);

/* files.c */
/* Writes no row, but finds a wrong option before the read. */
partread_status files_try(const growing *tree, partread_error *err);
/* Writes NEW_FILE in the staged subfolder of each branch that has rows. */
partread_status files_write(growing *tree, const GPtrArray *list, partread_error *err);

/* naming.c; release each name with g_free. */
/* What stands before the value in each subfolder's name. */
char *naming_prefix(const partread_request *request, const char *column);
/* The text is NULL for NULL's subfolder. Sets *name whatever this returns. */
partread_status naming_subfolder(const growing *tree, const char *text, char **name, partread_error *err);
/* The path that an earlier file has in the new folder: a bare word null in its subfolder's name is escaped.
 */
char *naming_respell(const growing *tree, const char *path);

/* publish.c */
partread_status publish_tree(growing *tree, GPtrArray *list, json_t *outputs, partread_error *err);

#endif
