/* start.h - choose the state from which a run goes on. The target holds it, and the file is a copy. */
#ifndef PARTREAD_INCREMENT_START_H
#define PARTREAD_INCREMENT_START_H
#include "increment/state.h"
#include "result/destination.h"

/* What the target says of earlier runs. */
typedef struct {
    const char *name;     /* for messages */
    const json_t *ticket; /* the state that was committed with its rows, or NULL */
    bool has_lost_rows;   /* it lacks some that it had then */
    bool is_empty;
    const char *highest; /* of the column there, where start_may_lack_ticket and it has none; or NULL */
} target_record;

/* The routing that a state names, so that new tables do not pass for those that were filled. */
char *start_routing(const partread_request *request);
/* An upsert whose state has no floor was made by a release that kept it in the file alone. */
bool start_may_lack_ticket(const state_file *file);
partread_status start_choose(const state_file *file, const target_record *record, const destination *sink,
                             json_t **out, partread_error *err);

#endif
