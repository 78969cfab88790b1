#include "sink/files/journal.h"

#include "base/store/disk.h"
#include "base/store/sync.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#define PREFIX ".partread-resume-"
#define LOCK "lock"
#define NOTE "read.json"
#define NEW_NOTE "read.new"

enum { DIGITS = 16, UNUSED_SECONDS = 7 * 24 * 3600, BLOCK_BYTES = 1 << 20 };

struct journal {
    int parent; /* borrowed */
    int fd, lock;
    bool syncs;
    char name[sizeof PREFIX + DIGITS];
    json_t *note;
    char **kept; /* the names that were there when the note was last written */
};

/* The note holds SQL that will be run, so only this user's own counts. */
static int enter(journal *self)
{
    struct stat status;

    self->fd = openat(self->parent, self->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    const int code = self->fd < 0 || fstat(self->fd, &status) != 0 ? errno
                     : status.st_uid != geteuid()                  ? EPERM
                                                                   : disk_lock(self->fd, LOCK, &self->lock);
    if (code != 0)
        disk_close(&self->fd);
    return code;
}

static void drop_files(const journal *self)
{
    g_auto(GStrv) names = disk_list(self->fd);

    for (char **name = names; name != NULL && *name != NULL; name++) {
        if (strcmp(*name, LOCK) != 0)
            unlinkat(self->fd, *name, 0);
    }
}

static void leave(journal *self, bool removes)
{
    if (self->fd >= 0 && removes) {
        drop_files(self);
        unlinkat(self->fd, LOCK, 0);
        disk_close(&self->lock);
        unlinkat(self->parent, self->name, AT_REMOVEDIR);
    }
    disk_close(&self->lock);
    disk_close(&self->fd);
}

static void sweep(int parent, const char *own)
{
    g_auto(GStrv) names = disk_list(parent);

    for (char **name = names; name != NULL && *name != NULL; name++) {
        journal old = {.parent = parent, .fd = -1, .lock = -1};
        struct stat status;
        if (g_str_has_prefix(*name, PREFIX) &&
            g_strlcpy(old.name, *name, sizeof old.name) == sizeof old.name - 1 && strcmp(*name, own) != 0 &&
            fstatat(parent, *name, &status, 0) == 0 && time(NULL) - status.st_mtime > UNUSED_SECONDS &&
            enter(&old) == 0)
            leave(&old, true);
    }
}

static bool has_slices(const journal *self)
{
    g_auto(GStrv) names = self->fd >= 0 ? disk_list(self->fd) : NULL;

    for (char **name = names; name != NULL && *name != NULL; name++) {
        if (strlen(*name) > DIGITS && (*name)[DIGITS] == '-')
            return true;
    }
    return false;
}

journal *journal_open(int parent, const char *output, bool syncs)
{
    journal *self = g_new(journal, 1);

    *self = (journal){.parent = parent, .fd = -1, .lock = -1, .syncs = syncs};
    g_snprintf(self->name, sizeof self->name, PREFIX "%016" PRIx64,
               (uint64_t)XXH64(output, strlen(output), 0));
    sweep(parent, self->name);
    /* A note alone saves no work, and its SQL can hold an old clock. */
    if (enter(self) == 0 && has_slices(self))
        self->note = disk_load_json(self->fd, NOTE);
    return self;
}

void journal_remove(journal *self)
{
    if (self != NULL)
        leave(self, true);
}

void journal_free(journal *self, bool leaves_slices)
{
    if (self == NULL)
        return;
    leave(self, !leaves_slices || !has_slices(self));
    json_decref(self->note);
    g_strfreev(self->kept);
    g_free(self);
}

const json_t *journal_note(const journal *self)
{
    return self->note;
}

static int settle(const journal *self, int folder, const char *name)
{
    return self->syncs ? sync_named(folder, name) : 0;
}

int journal_write_note(journal *self, const json_t *note, bool drops_slices)
{
    int code = 0;

    if (self->fd < 0) {
        code = mkdirat(self->parent, self->name, 0700) == 0 || errno == EEXIST ? enter(self) : errno;
        if (code == 0)
            code = settle(self, self->parent, ".");
        if (code != 0)
            return code;
    }
    if (drops_slices)
        drop_files(self);
    g_strfreev(self->kept);
    self->kept = disk_list(self->fd);
    json_decref(self->note);
    self->note = json_deep_copy(note);
    code = disk_save_json(self->fd, NEW_NOTE, note);
    if (code == 0)
        code = settle(self, self->fd, NEW_NOTE);
    if (code == 0)
        code = disk_move(self->fd, NEW_NOTE, self->fd, NOTE);
    return code != 0 ? code : settle(self, self->fd, ".");
}

int journal_keep(journal *self, const journal_entry *entry, int folder, const char *name)
{
    g_autofree char *kept =
        g_strdup_printf("%016" PRIx64 "-%" PRIu64 "-%016" PRIx64, entry->key, entry->rows, entry->checksum);

    return linkat(folder, name, self->fd, kept, 0) == 0 || errno == EEXIST ? settle(self, self->fd, ".")
                                                                           : errno;
}

/* Its run may not have synced, and then a power cut can have left any part of the file. */
static bool is_whole(int folder, const char *name, journal_entry *entry)
{
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    XXH64_state_t *checksum = XXH64_createState();
    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    ssize_t size = -1;

    entry->size = 0;
    if (fd >= 0 && checksum != NULL && XXH64_reset(checksum, 0) == XXH_OK) {
        for (; (size = read(fd, block, BLOCK_BYTES)) > 0; entry->size += (uint64_t)size)
            XXH64_update(checksum, block, (size_t)size);
    }
    const bool is_so = size == 0 && XXH64_digest(checksum) == entry->checksum;
    XXH64_freeState(checksum);
    disk_close(&fd);
    return is_so;
}

bool journal_take(journal *self, journal_entry *entry, int folder, const char *name)
{
    g_autofree char *prefix = g_strdup_printf("%016" PRIx64 "-", entry->key);

    for (char **kept = self->kept; kept != NULL && *kept != NULL; kept++) {
        char *end = NULL;
        if (!g_str_has_prefix(*kept, prefix))
            continue;
        entry->rows = g_ascii_strtoull(*kept + DIGITS + 1, &end, 10);
        entry->checksum = g_ascii_strtoull(end + (*end == '-'), NULL, 16);
        if (is_whole(self->fd, *kept, entry) && linkat(self->fd, *kept, folder, name, 0) == 0) {
            /* Slices with the same SQL each need a file of their own. */
            **kept = '\0';
            return true;
        }
        unlinkat(self->fd, *kept, 0);
    }
    return false;
}
