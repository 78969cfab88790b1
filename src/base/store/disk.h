/* disk.h - small steps on files that the sinks share. An int result is 0 or an errno value. */
#ifndef PARTREAD_BASE_STORE_DISK_H
#define PARTREAD_BASE_STORE_DISK_H
#include "include/partread.h"

#include <jansson.h>
#include <stdbool.h>
#include <sys/stat.h>

/* "could not ACTION PATH: reason; fix". A wrong path is the user's error; all else is the system's. */
partread_status disk_error(partread_error *err, int code, const char *action, const char *path);

int disk_write_at(int fd, const void *data, size_t size, uint64_t offset);
/* EIO if the file ends before that many bytes. */
int disk_read_at(int fd, void *to, size_t size, uint64_t offset);
/* Closes *fd unless it is negative, and makes it so. A network file system reports a full disk here. */
int disk_close(int *fd);
int disk_move(int from, const char *name, int to, const char *new_name);
/* Whether an output path means a folder: it ends in a slash, or one is there. */
bool disk_names_folder(const char *path);
bool disk_same_file(const struct stat *a, const struct stat *b);

/* Follows links to what the path names, which need not exist, and opens the folder that holds it.
 * The caller closes *folder, and frees *name with g_free. */
int disk_locate(const char *path, int *folder, char **name);
/* Gives fd the mode of what it is about to replace and, where that is allowed, the owner. */
int disk_inherit(int fd, int folder, const char *name);
/* The names in a folder, to be freed with g_strfreev; NULL with errno set if it cannot be read. */
char **disk_list(int folder);

/* NULL unless the file can be read, and is JSON. */
json_t *disk_load_json(int folder, const char *name);
int disk_save_json(int folder, const char *name, const json_t *json);

/* Makes and locks a lock file, without waiting. EWOULDBLOCK also if its last holder has just removed
 * it. A file rather than its folder, because only that lock reaches other machines over NFS. */
int disk_lock(int folder, const char *name, int *fd);

#endif
