/* journal.h - a hidden folder beside a folder output, with a note and a link to each finished file.
 *
 * It outlives a killed run, and is locked by a live one. An int result is 0 or an errno value. Any thread may
 * call journal_keep. docs/output.md has the format. */
#ifndef PARTREAD_SINK_FILES_JOURNAL_H
#define PARTREAD_SINK_FILES_JOURNAL_H
#include "base/store/store.h"

typedef struct journal journal;

typedef struct {
    uint64_t key, rows, checksum;
    uint64_t size; /* set by journal_take */
} journal_entry;

/* For the output with this name. Makes nothing yet, and removes this user's journals that are long unused.
 * If the run resumes, a note, or the link to a synced slice, is synced when its call returns. */
journal *journal_open(const store *parent, const char *output, bool resumes);
void journal_remove(journal *self);
/* A run that fails without --resume leaves nothing of its own, and takes nothing from an earlier one. */
void journal_free(journal *self);

/* NULL if there is none, or no slice was kept with it. */
const json_t *journal_note(const journal *self);
int journal_write_note(journal *self, const json_t *note, bool drops_slices);
int journal_keep(journal *self, const journal_entry *entry, const store *folder, const char *name);
/* Links the file with entry's key under that name, and fills entry. False unless its checksum holds. */
bool journal_take(journal *self, journal_entry *entry, const store *folder, const char *name);

#endif
