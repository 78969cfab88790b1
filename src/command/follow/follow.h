/* follow.h - copy tables, and keep them in step from the source's log. */
#ifndef PARTREAD_COMMAND_FOLLOW_FOLLOW_H
#define PARTREAD_COMMAND_FOLLOW_FOLLOW_H
#include "engine/run.h"

partread_status command_follow(partread_run *run, partread_error *err);

#endif
