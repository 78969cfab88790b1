/* verify.h - compare a request's source with its target. */
#ifndef PARTREAD_COMMAND_VERIFY_VERIFY_H
#define PARTREAD_COMMAND_VERIFY_VERIFY_H
#include "engine/run.h"

/* As partread_run_verify. */
partread_status command_verify(partread_run *run, partread_difference_fn list, void *context,
                               partread_error *err);

#endif
