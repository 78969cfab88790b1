/* program.h - ask the user's program, with no shell, and with no password in what it is given. */
#ifndef PARTREAD_PLAN_SPLIT_PROGRAM_H
#define PARTREAD_PLAN_SPLIT_PROGRAM_H
#include "base/options/spec.h"

#include <jansson.h>

typedef struct {
    const read_spec *spec;
    bool (*is_stopping)(void *context);
    void *context;
} program_call;

/* Any thread may call. A failure's message ends with the program's standard error. */
partread_status program_ask(const program_call *call, const json_t *question, json_t **answer,
                            partread_error *err);
/* The source as the program may see it. Release it with g_free. */
char *program_source_name(const char *source);

#endif
