/* sync.h - put what was written on the disk, so that it outlasts a power cut.
 *
 * The order is always the data, then the rename, then the folder that has the new name. An int result is 0 or
 * an errno value, and never one that disk_error would lay to the user. */
#ifndef PARTREAD_BASE_STORE_SYNC_H
#define PARTREAD_BASE_STORE_SYNC_H
#include <stddef.h>
#include <stdint.h>

/* These two start the disk's work and do not wait for it, so that little is left for the calls below. The
 * first follows each write, with its place. */
void sync_behind(int fd, uint64_t offset, size_t size);
void sync_start(int fd);

int sync_file(int fd);
/* A file or folder by its name; "." is the folder itself, which may have been opened with O_PATH. */
int sync_named(int folder, const char *name);
/* A folder with its files, its subfolders and their files. */
int sync_tree(int folder);

#endif
