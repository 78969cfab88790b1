/* journal.h - a hidden folder beside a folder output, with a note and a link to each finished file.
 *
 * It outlives a killed run, and is locked by a live one. An int result is 0 or an errno value. Any thread may
 * call journal_keep. docs/output.md has the format. */
#ifndef PARTREAD_SINK_FILES_JOURNAL_H
#define PARTREAD_SINK_FILES_JOURNAL_H
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct journal journal;

typedef struct {
    uint64_t key, rows, checksum;
    uint64_t size; /* set by journal_take */
} journal_entry;

/* For the output with this name. Makes nothing yet, and removes this user's journals that are long unused.
 * If it syncs, a note, or the link to a synced slice, is on the disk when its call returns. */
journal *journal_open(int parent, const char *output, bool syncs);
void journal_remove(journal *self);
void journal_free(journal *self, bool leaves_slices);

/* NULL if there is none, or no slice was kept with it. */
const json_t *journal_note(const journal *self);
int journal_write_note(journal *self, const json_t *note, bool drops_slices);
int journal_keep(journal *self, const journal_entry *entry, int folder, const char *name);
/* Links the file with entry's key under that name, and fills entry. False unless its checksum holds. */
bool journal_take(journal *self, journal_entry *entry, int folder, const char *name);

#endif
