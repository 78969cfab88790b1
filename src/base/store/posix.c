/* posix.c - a store in a mounted file system. */
#include "base/store/disk.h"
#include "base/store/kind.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>
#include <xxhash.h>

enum { MOST_LINKS = 40, SYNC_WINDOW_BYTES = 4 * 1024 * 1024, LOCK_WAIT_US = 2000 };

static const store_file_kind posix_file_kind;

struct store_lock {
    int folder, fd;
    char *name;
};

static int code_of(int result)
{
    return result >= 0 ? 0 : errno;
}

static int wrap_folder(int fd, bool syncs, store **out)
{
    if (fd >= 0)
        *out = g_memdup2(&(store){&posix_kind, fd, syncs}, sizeof **out);
    return code_of(fd);
}

/* realpath stops at a link whose target is still to be made. NULL for a loop. */
static char *follow_links(const char *path)
{
    g_autofree char *at = g_strdup(path);

    for (int links = 0; links < MOST_LINKS; links++) {
        for (size_t size = strlen(at); size > 1 && at[size - 1] == '/'; size--)
            at[size - 1] = '\0';
        g_autofree char *target = g_file_read_link(at, NULL);
        if (target == NULL)
            return g_steal_pointer(&at);
        g_autofree char *parent = g_path_get_dirname(at);
        g_free(at);
        at = g_path_is_absolute(target) ? g_strdup(target) : g_build_filename(parent, target, NULL);
    }
    return NULL;
}

/* links is how many more may be followed to a target that is still to be made. */
static char *resolve(const char *path, uint32_t links)
{
    g_autofree char *real = realpath(path, NULL);

    if (real != NULL)
        return g_build_filename(real, "/", NULL);
    g_autofree char *target = links > 0 ? follow_links(path) : NULL;
    g_autofree char *given = g_canonicalize_filename(path, NULL),
                    *whole = g_canonicalize_filename(target != NULL ? target : path, NULL);
    g_autofree char *parent = g_path_get_dirname(whole), *name = g_path_get_basename(whole);

    if (strcmp(parent, whole) == 0)
        return g_build_filename(whole, "/", NULL);
    g_autofree char *above = resolve(parent, links - (strcmp(given, whole) != 0));
    return g_build_filename(above, name, "/", NULL);
}

char *store_resolve(const char *path)
{
    return store_is_remote(path) ? g_strconcat(path, store_names_folder(path) ? "" : "/", NULL)
                                 : resolve(path, MOST_LINKS);
}

static int posix_look(const char *path, store_entry *out)
{
    struct stat status;
    const int code = code_of(stat(path, &status));

    *out = code != 0                 ? STORE_NOTHING
           : S_ISDIR(status.st_mode) ? STORE_FOLDER
           : S_ISREG(status.st_mode) ? STORE_FILE
                                     : STORE_STREAM;
    return code == ENOENT || code == ENOTDIR ? 0 : code;
}

static int posix_locate(const char *path, bool syncs, store **parent, char **name)
{
    char real[PATH_MAX];
    g_autofree char *target = realpath(path, real) != NULL ? g_strdup(real) : follow_links(path);

    if (target == NULL)
        return ELOOP;
    g_autofree char *folder = g_path_get_dirname(target);
    *name = g_path_get_basename(target);
    return wrap_folder(open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC), syncs, parent);
}

static int posix_enter(const store *parent, const char *name, store **out)
{
    /* With a slash at its end, a link would be followed after all. */
    g_autofree char *bare = g_path_get_basename(name);

    return wrap_folder(openat(parent->fd, bare, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
                       parent->syncs, out);
}

static void posix_free(store *folder)
{
    close(folder->fd);
    g_free(folder);
}

static bool is_folder(int fd, const struct dirent *entry)
{
    struct stat status;

    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode);
}

static int posix_list(const store *folder, const char *path, char ***names)
{
    int fd = openat(folder->fd, path[0] != '\0' ? path : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd >= 0 ? fdopendir(fd) : NULL;
    int code = listing == NULL ? errno : 0;
    GPtrArray *found = g_ptr_array_new();

    if (listing != NULL) {
        for (const struct dirent *entry; (errno = 0, entry = readdir(listing)) != NULL;) {
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                g_ptr_array_add(found, g_strconcat(entry->d_name, is_folder(fd, entry) ? "/" : "", NULL));
        }
        code = errno;
        closedir(listing);
    } else {
        disk_close(&fd);
    }
    g_ptr_array_add(found, NULL);
    *names = (char **)g_ptr_array_free(found, FALSE);
    return code;
}

bool store_is_own(const store *folder, int64_t unchanged_seconds)
{
    struct stat status;

    return fstat(folder->fd, &status) == 0 && status.st_uid == geteuid() &&
           (unchanged_seconds == 0 || time(NULL) - status.st_mtime > unchanged_seconds);
}

int store_check_writable(const store *folder, const char *name)
{
    return faccessat(folder->fd, name, W_OK, AT_EACCESS) == 0 || errno == ENOENT ? 0 : errno;
}

/* A mount point cannot be renamed, and a shell would be left in the folder that was replaced. */
const char *store_why_fixed(const store *folder, const char *name)
{
    struct stat target, parent, working;
    struct statx extended;

    if (fstatat(folder->fd, name, &target, 0) != 0 || !S_ISDIR(target.st_mode))
        return NULL;
    if ((fstat(folder->fd, &parent) == 0 && parent.st_dev != target.st_dev) ||
        (statx(folder->fd, name, 0, 0, &extended) == 0 &&
         (extended.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0))
        return "a mount point";
    return stat(".", &working) == 0 && disk_same_file(&target, &working) ? "the working folder" : NULL;
}

static int open_file(const store *folder, const char *path, int flags, store_file **out)
{
    const int fd = openat(folder->fd, path, flags | O_CLOEXEC, 0666);

    if (fd >= 0)
        *out = g_memdup2(&(store_file){&posix_file_kind, fd, folder->syncs}, sizeof **out);
    return code_of(fd);
}

static int posix_open(const store *folder, const char *path, store_file **out, uint64_t *size)
{
    struct stat status = {0};
    int code = open_file(folder, path, O_RDONLY | O_NONBLOCK, out);

    if (code == 0 && (code = code_of(fstat((*out)->fd, &status))) != 0)
        store_close(out);
    *size = (uint64_t)status.st_size;
    return code;
}

static uint64_t posix_version(const store_file *file)
{
    struct stat now = {0};

    (void)fstat(file->fd, &now);
    return XXH3_64bits(
        (const int64_t[]){(int64_t)now.st_ino, now.st_size, now.st_mtim.tv_sec, now.st_mtim.tv_nsec},
        4 * sizeof(int64_t));
}

static int posix_read(const store_file *file, void *to, size_t size, uint64_t offset)
{
    return disk_read_at(file->fd, to, size, offset);
}

static int posix_make_folder(const store *folder, const char *path, bool is_private)
{
    return code_of(mkdirat(folder->fd, path, is_private ? 0700 : 0777));
}

static int posix_create(const store *folder, const char *path, store_file **out)
{
    if (path != NULL)
        return open_file(folder, path, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW, out);
    /* store_name needs /proc. */
    const bool has_proc = access("/proc/self/fd", F_OK) == 0;
    return has_proc && open_file(folder, ".", O_RDWR | O_TMPFILE, out) == 0 ? 0 : ENOTSUP;
}

static int posix_write(const store_file *file, const void *data, size_t size, uint64_t offset)
{
    const int code = disk_write_at(file->fd, data, size, offset);
    const uint64_t start = offset - offset % SYNC_WINDOW_BYTES,
                   end = offset + size - (offset + size) % SYNC_WINDOW_BYTES;

    /* A failure shows again in fsync. */
    if (file->syncs && end > start)
        (void)sync_file_range(file->fd, (off_t)start, (off_t)(end - start), SYNC_FILE_RANGE_WRITE);
    return code;
}

int store_truncate(const store_file *file, uint64_t size)
{
    return code_of(ftruncate(file->fd, (off_t)size));
}

int store_inherit(const store_file *file, const store *folder, const char *path)
{
    struct stat old;

    if (fstatat(folder->fd, path, &old, 0) != 0)
        return errno == ENOENT ? 0 : errno;
    mode_t mode = old.st_mode & (S_ISDIR(old.st_mode) ? 07777 : 0777);
    /* What one group was allowed must not pass to another. */
    if (fchown(file->fd, old.st_uid, old.st_gid) != 0 && fchown(file->fd, (uid_t)-1, old.st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    /* Some file systems have no modes. */
    return fchmod(file->fd, mode) == 0 || errno == EPERM || errno == EOPNOTSUPP ? 0 : errno;
}

static int posix_close(store_file *file)
{
    const int code = disk_close(&file->fd);

    g_free(file);
    return code;
}

void store_start_sync(const store_file *file)
{
    if (file->syncs)
        (void)sync_file_range(file->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

/* EINVAL is from a file system that cannot sync a folder. */
int store_sync_file(const store_file *file)
{
    if (!file->syncs || fsync(file->fd) == 0 || errno == EINVAL)
        return 0;
    return errno == ENOSPC || errno == EDQUOT ? errno : EIO;
}

/* A drop folder may be written to but not opened, and so cannot be synced. */
int store_sync(const store *folder, const char *path)
{
    store_file *file = NULL;
    int code = folder->syncs ? open_file(folder, path, O_RDONLY | O_NONBLOCK, &file) : 0;

    if (file == NULL)
        return code == 0 || code == EACCES ? 0 : code == EMFILE ? EMFILE : EIO;
    code = store_sync_file(file);
    store_close(&file);
    return code;
}

int store_move(const store *from, const char *path, const store *to, const char *new_path)
{
    const int code = code_of(renameat(from->fd, path, to->fd, new_path));

    return code == ENOTEMPTY ? EEXIST : code;
}

int store_swap(const store *from, const char *path, const store *to, const char *other_path)
{
    const int code = code_of(renameat2(from->fd, path, to->fd, other_path, RENAME_EXCHANGE));

    return code == EINVAL || code == ENOSYS ? ENOTSUP : code;
}

int store_link(const store *from, const char *path, const store *to, const char *new_path)
{
    return code_of(linkat(from->fd, path, to->fd, new_path, 0));
}

int store_name(const store_file *unnamed, const store *to, const char *path)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", unnamed->fd);

    return code_of(linkat(AT_FDCWD, link, to->fd, path, AT_SYMLINK_FOLLOW));
}

static void posix_remove(const store *folder, const char *path)
{
    if (unlinkat(folder->fd, path, 0) != 0 && errno != ENOENT)
        unlinkat(folder->fd, path, AT_REMOVEDIR);
}

/* A file rather than its folder, because only that lock reaches other machines over NFS. */
static int try_lock(store_lock *lock)
{
    struct stat held, named;

    lock->fd = openat(lock->folder, lock->name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    int code = lock->fd < 0 ? errno : code_of(flock(lock->fd, LOCK_EX | LOCK_NB));
    /* Its last holder may just have removed it. */
    if (code == 0 &&
        (fstat(lock->fd, &held) != 0 || fstatat(lock->folder, lock->name, &named, AT_SYMLINK_NOFOLLOW) != 0 ||
         !disk_same_file(&held, &named)))
        code = EWOULDBLOCK;
    if (code != 0)
        disk_close(&lock->fd);
    return code == ENOLCK || code == ENOSYS ? ENOTSUP : code;
}

int store_take_lock(const store *folder, const char *name, const atomic_bool *is_cancelled, store_lock **out)
{
    store_lock lock = {.folder = folder->fd, .name = g_strdup(name)};
    int code = try_lock(&lock);

    while (code == EWOULDBLOCK && is_cancelled != NULL) {
        g_usleep(LOCK_WAIT_US);
        code = atomic_load(is_cancelled) ? ECANCELED : try_lock(&lock);
    }
    if (code == 0)
        *out = g_memdup2(&lock, sizeof lock);
    else
        g_free(lock.name);
    return code;
}

void store_unlock(store_lock *lock)
{
    if (lock == NULL)
        return;
    unlinkat(lock->folder, lock->name, 0);
    close(lock->fd);
    g_free(lock->name);
    g_free(lock);
}

static const store_file_kind posix_file_kind = {posix_version, posix_read, posix_write, posix_close};

const store_kind posix_kind = {.look = posix_look,
                               .locate = posix_locate,
                               .enter = posix_enter,
                               .free = posix_free,
                               .list = posix_list,
                               .open = posix_open,
                               .create = posix_create,
                               .make_folder = posix_make_folder,
                               .remove = posix_remove,
                               .abandon = posix_remove};
