#include "sink/files/journal.h"

#include "base/store/work_folder.h"

#include <errno.h>
#include <inttypes.h>
#include <xxhash.h>

#define PREFIX ".partread-resume-"
#define NOTE "read.json"
#define NEW_NOTE "read.new"

enum { DIGITS = 16, UNUSED_SECONDS = 7 * 24 * 3600, BLOCK_BYTES = 1 << 20 };

struct journal {
    work_folder work; /* the note holds SQL that will be run, so only this user's own counts */
    bool resumes, had_note;
    json_t *note;
    char **kept; /* the names that were there when the note was last written */
};

static bool has_slices(const journal *self)
{
    g_auto(GStrv) names = NULL;

    if (self->work.folder == NULL)
        return false;
    store_list(self->work.folder, "", &names);
    for (char **name = names; *name != NULL; name++) {
        if (strlen(*name) > DIGITS && (*name)[DIGITS] == '-')
            return true;
    }
    return false;
}

journal *journal_open(const store *parent, const char *output, bool resumes)
{
    journal *self = g_new(journal, 1);

    *self = (journal){.work.parent = parent, .resumes = resumes};
    g_snprintf(self->work.name, sizeof self->work.name, PREFIX "%016" PRIx64,
               (uint64_t)XXH64(output, strlen(output), 0));
    /* A note alone saves no work, and its SQL can hold an old clock. */
    if (work_folder_open(&self->work, 0) == 0 && has_slices(self))
        store_load_json(self->work.folder, NOTE, &self->note);
    self->had_note = self->note != NULL;
    /* Its lock spares this one, however old it is. */
    work_folder_sweep(parent, PREFIX, DIGITS, UNUSED_SECONDS);
    return self;
}

void journal_remove(journal *self)
{
    if (self != NULL)
        work_folder_close(&self->work, true);
}

void journal_free(journal *self)
{
    if (self == NULL)
        return;
    work_folder_close(&self->work, !(self->resumes || self->had_note) || !has_slices(self));
    json_decref(self->note);
    g_strfreev(self->kept);
    g_free(self);
}

const json_t *journal_note(const journal *self)
{
    return self->note;
}

static int settle(const journal *self, const store *folder, const char *name)
{
    return self->resumes ? store_sync(folder, name) : 0;
}

int journal_write_note(journal *self, const json_t *note, bool drops_slices)
{
    work_folder *work = &self->work;
    int code = 0;

    if (work->folder == NULL) {
        code = store_make_folder(work->parent, work->name, true);
        if (code == 0 || code == EEXIST)
            code = work_folder_open(work, 0);
        if (code != 0 || (code = settle(self, work->parent, ".")) != 0)
            return code;
    }
    if (drops_slices)
        work_folder_empty(work);
    g_strfreev(self->kept);
    store_list(work->folder, "", &self->kept);
    json_decref(self->note);
    self->note = json_deep_copy(note);
    code = store_save_json(work->folder, NEW_NOTE, note);
    if (code == 0)
        code = settle(self, work->folder, NEW_NOTE);
    if (code == 0)
        code = store_move(work->folder, NEW_NOTE, work->folder, NOTE);
    return code != 0 ? code : settle(self, work->folder, ".");
}

int journal_keep(journal *self, const journal_entry *entry, const store *folder, const char *name)
{
    g_autofree char *kept =
        g_strdup_printf("%016" PRIx64 "-%" PRIu64 "-%016" PRIx64, entry->key, entry->rows, entry->checksum);
    const int code = store_link(folder, name, self->work.folder, kept);

    return code == 0 || code == EEXIST ? settle(self, self->work.folder, ".") : code;
}

/* Its run may not have synced, and then a power cut can have left any part of the file. */
static bool is_whole(const store *folder, const char *name, journal_entry *entry)
{
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    XXH64_state_t *checksum = XXH64_createState();
    store_file *file = NULL;
    bool is_so = checksum != NULL && XXH64_reset(checksum, 0) == XXH_OK &&
                 store_open(folder, name, &file, &entry->size) == 0;

    for (uint64_t at = 0; is_so && at < entry->size; at += BLOCK_BYTES) {
        const size_t size = MIN(entry->size - at, BLOCK_BYTES);
        is_so = store_read(file, block, size, at) == 0 && XXH64_update(checksum, block, size) == XXH_OK;
    }
    is_so = is_so && XXH64_digest(checksum) == entry->checksum;
    XXH64_freeState(checksum);
    store_close(&file);
    return is_so;
}

bool journal_take(journal *self, journal_entry *entry, const store *folder, const char *name)
{
    const store *own = self->work.folder;
    g_autofree char *prefix = g_strdup_printf("%016" PRIx64 "-", entry->key);

    for (char **kept = self->kept; kept != NULL && *kept != NULL; kept++) {
        char *end = NULL;
        if (!g_str_has_prefix(*kept, prefix))
            continue;
        entry->rows = g_ascii_strtoull(*kept + DIGITS + 1, &end, 10);
        entry->checksum = g_ascii_strtoull(end + (*end == '-'), NULL, 16);
        if (is_whole(own, *kept, entry) && store_link(own, *kept, folder, name) == 0) {
            /* Slices with the same SQL each need a file of their own. */
            **kept = '\0';
            return true;
        }
        store_remove(own, *kept);
    }
    return false;
}
