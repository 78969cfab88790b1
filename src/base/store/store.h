/* store.h - the place where files are kept: list, read ranges, write, and publish.
 *
 * A store is an open folder, and paths are relative to it. Any thread may call, and an int result is 0 or a
 * code for disk_error, which is mostly an errno value.
 *
 * In a mounted store, a file outlasts a power cut once its data, its name and its folder are synced, in that
 * order. Swaps, links, locks and unnamed files are features that a mount may lack, which shows only when they
 * are tried. A link then fails, and the others answer ENOTSUP.
 *
 * A remote store has none of those, and no moves. Any folder can be entered there, and needs no making. A
 * file is written from its start to its end, under its last name, and stays unseen until store_publish. */
#ifndef PARTREAD_BASE_STORE_STORE_H
#define PARTREAD_BASE_STORE_STORE_H
#include "include/partread.h"

#include <glib.h>
#include <jansson.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct store store;
typedef struct store_file store_file;
typedef struct store_lock store_lock;

typedef enum { STORE_NOTHING, STORE_FILE, STORE_FOLDER, STORE_STREAM } store_entry;

/* Whether the path is a URL of object storage. No other call than those here can reach such a one. */
bool store_is_remote(const char *path);
/* Refuses a URL that names no object or prefix. The message does not quote it, since it may hold a key. */
partread_status store_check_path(const char *path, partread_error *err);
/* Absolute, with a slash at its end, and without links, even to what does not exist yet. Release it with
 * g_free. */
char *store_resolve(const char *path);
/* The nearest folder above that resolved path which has the subfolder, or NULL. Unless can_leave is NULL, the
 * search ends at a folder whose name it refuses. Release the result with g_free. */
char *store_find_above(const char *path, const char *subfolder, bool (*can_leave)(const char *name));
/* What the path names, through any links. A pipe or a device is a stream. */
int store_look(const char *path, store_entry *out);
/* Follows links. */
int store_open_folder(const char *path, store **out);
/* Follows links to what the path names, which need not exist, and opens the folder that holds it. Unless it
 * syncs, no call on it or on what is in it does. The caller frees *name with g_free. */
int store_locate(const char *path, bool syncs, store **parent, char **name);
/* Follows no link. */
int store_enter(const store *parent, const char *name, store **out);
void store_free(store *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(store, store_free)
bool store_is_mounted(const store *folder);
/* The stores that this thread locates from now on stop waiting for the network once the flag is set. It must
 * outlive them, or be NULL. */
void store_watch(const atomic_bool *is_cancelled);

/* The path "" is the folder itself. A subfolder's name ends in a slash. Free *names with g_strfreev,
 * whatever this returns. */
int store_list(const store *folder, const char *path, char ***names);
/* Whether it is this user's, and has not changed for that long. */
bool store_is_own(const store *folder, int64_t unchanged_seconds);
/* 0 also if there is no such thing. */
int store_check_writable(const store *folder, const char *name);
/* For a subfolder that must not be replaced, what it is: "a mount point". Else NULL. */
const char *store_why_fixed(const store *folder, const char *name);

int store_open(const store *folder, const char *path, store_file **out, uint64_t *size);
/* A number that changes when the file is written to, and differs for another that takes its name. */
uint64_t store_version(const store_file *file);
/* EIO if the file ends before that many bytes. */
int store_read(const store_file *file, void *to, size_t size, uint64_t offset);

int store_make_folder(const store *folder, const char *path, bool is_private);
/* With no path, the file is unnamed until store_name links it. */
int store_create(const store *folder, const char *path, store_file **out);
/* Starts the disk's work as it goes, so that little is left for a sync. */
int store_write(const store_file *file, const void *data, size_t size, uint64_t offset);
int store_truncate(const store_file *file, uint64_t size);
/* Gives it the mode of what it is about to replace and, where that is allowed, the owner. */
int store_inherit(const store_file *file, const store *folder, const char *path);
/* Closes *file unless it is NULL, and makes it so. A network file system reports a full disk here. */
int store_close(store_file **file);

/* No sync's failure is one that disk_error lays to the user. The first only starts the disk's work. */
void store_start_sync(const store_file *file);
int store_sync_file(const store_file *file);
/* A file or a folder; "." is the folder itself. */
int store_sync(const store *folder, const char *path);

/* Replaces a file or an empty folder. EEXIST for a folder with anything in it. */
int store_move(const store *from, const char *path, const store *to, const char *new_path);
int store_swap(const store *from, const char *path, const store *to, const char *other_path);
/* These two replace nothing. */
int store_link(const store *from, const char *path, const store *to, const char *new_path);
int store_name(const store_file *unnamed, const store *to, const char *path);
/* A file or an empty folder. */
void store_remove(const store *folder, const char *path);
/* Drops a file that is not published, and may still be open. */
void store_abandon(const store *folder, const char *path);

/* These four are for a remote store alone. The first shows those of its closed files that are wanted, or all
 * if that is NULL, in no order. The second drops all that are unseen, as freeing the last store does. The
 * third removes all that were shown, and says whether it could. */
int store_publish(const store *folder, bool (*is_wanted)(const char *path));
void store_abandon_all(const store *folder);
bool store_retract(const store *folder);
/* Writes and shows a file in one step. EEXIST if there is one with other bytes. */
int store_put_new(const store *folder, const char *path, const void *data, size_t size);

/* Makes and locks a lock file, waiting until the flag is set. With no flag, EWOULDBLOCK if it is taken. The
 * folder must outlive *out. */
int store_take_lock(const store *folder, const char *name, const atomic_bool *is_cancelled, store_lock **out);
void store_unlock(store_lock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(store_lock, store_unlock)

/* store.c builds the rest from those. This adds a zero byte. Free *out with g_free whatever it returns. */
int store_load(const store *folder, const char *path, char **out, size_t *size);
int store_save(const store *folder, const char *path, const void *data, size_t size);
/* *out is NULL if the file is missing, or is not JSON. */
int store_load_json(const store *folder, const char *path, json_t **out);
int store_save_json(const store *folder, const char *path, const json_t *json);
/* The path of some file at any depth that is not passed over, or NULL. Free *out with g_free. */
int store_find(const store *folder, bool (*passes_over)(const char *path), char **out);
/* A folder with all that is in it. */
int store_sync_all(const store *folder);

static inline bool store_names_folder(const char *listed)
{
    return g_str_has_suffix(listed, "/");
}

#endif
