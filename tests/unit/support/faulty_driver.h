/* faulty_driver.h - the plug-in for faulty:PATH, which is the build's SQLite driver behind a gate. */
#ifndef PARTREAD_TESTS_FAULTY_DRIVER_H
#define PARTREAD_TESTS_FAULTY_DRIVER_H
#include "include/partread.h"

typedef enum {
    CALL_BEFORE, /* a failure keeps the call from the database */
    CALL_AFTER,  /* the call has succeeded, and a failure hides that */
    CALL_CLOSED  /* the connection is about to be freed; cannot fail */
} call_stage;

/* Asked from any thread about each call that can fail. What it returns takes the place of PARTREAD_OK. */
typedef partread_status (*call_gate)(const void *conn, const char *call, call_stage stage,
                                     partread_error *err);

/* In the module. While it is NULL, nothing fails. */
extern call_gate faulty_gate;

#endif
