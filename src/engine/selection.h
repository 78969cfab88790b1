/* selection.h - which tables a run reads, and by whose rules. */
#ifndef PARTREAD_ENGINE_SELECTION_H
#define PARTREAD_ENGINE_SELECTION_H
#include "engine/session.h"

/* Its text lives as long as the session. */
typedef struct {
    const char *name;  /* as --table takes it; NULL for a query or a file */
    const char *label; /* as it was typed, or else without quotes and without the default schema */
    const partread_request *request;
} chosen_table;

/* At least one. It connects the leader if the catalog has to be asked. */
partread_status selection_choose(session *s, GArray **out, partread_error *err);
/* The same from the catalog, and possibly none. Without a choice in the request, it takes all. */
partread_status selection_list(session *s, GArray **out, partread_error *err);
/* Once the snapshot is taken: fails, and marks the run as outdated, if it would now choose a further table.
 */
partread_status selection_confirm(session *s, partread_error *err);

#endif
