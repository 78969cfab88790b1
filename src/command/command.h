/* command.h - what each command does with a run that is new. api.c gives them their public names. */
#ifndef PARTREAD_COMMAND_COMMAND_H
#define PARTREAD_COMMAND_COMMAND_H
#include "base/host.h"
#include "base/store/store.h"
#include "engine/transfer.h"

static inline void stop_watching(G_GNUC_UNUSED partread_run **run)
{
    store_watch(NULL);
}

/* For the rest of the block, this thread leads the run. */
#define ENTER_RUN(run)                                                                                       \
    SET_HOST_ASIDE();                                                                                        \
    __attribute__((cleanup(stop_watching))) partread_run *watched_run = (run);                               \
    store_watch(&watched_run->is_cancelled)

/* read.c and copy.c */
partread_status command_read(partread_run *run, partread_error *err);
partread_status command_copy(partread_run *run, partread_error *err);

/* hold.c: the snapshot lasts until the run is freed. */
partread_status command_hold(partread_run *run, json_t **json, struct ArrowSchema *schema,
                             partread_error *err);

/* tables.c, plan.c and ddl.c */
partread_status command_tables(partread_run *run, json_t **json, partread_error *err);
partread_status command_plan(partread_run *run, json_t **json, partread_error *err);
partread_status command_ddl(partread_run *run, GString *sql, partread_error *err);

/* supply.c */
partread_status supply_stream(partread_run *run, struct ArrowArrayStream *stream, uint64_t *rows,
                              partread_error *err);
/* Takes the path of their scratch file, which means nothing to the caller, out of a message. */
void supply_reword(const partread_run *run, partread_error *failure);

/* stream.c */
/* Refuses what has no meaning where rows go to no file. */
partread_status check_for_caller(const partread_run *run, command which, partread_error *err);
partread_status command_schema(partread_run *run, struct ArrowSchema *out, partread_error *err);
partread_status command_stream(partread_run *run, struct ArrowArrayStream *out, partread_error *err);

#endif
