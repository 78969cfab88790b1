/* suite.h - checks that a driver keeps the contract of partread_driver.h. They use nothing else of
 * partread's. */
#ifndef PARTREAD_CONFORMANCE_SUITE_H
#define PARTREAD_CONFORMANCE_SUITE_H
#include "include/partread_loader.h"

typedef struct {
    const partread_driver *driver;
    const partread_settings *source;
    const partread_settings *target; /* the same database, to write to */
    const char *table;               /* has plain column names, and two rows or more */
    const char *scratch;             /* NULL, or an empty table of an integer key and a text */
    const char *slow;                /* NULL, or a SELECT that gives no row for ten seconds */
    const char *only;                /* NULL, or the one check to run */
} conformance_spec;

/* Prints a line for each check: its name, then ok, skipped or FAILED, and any detail. True if none fails. */
bool conformance_run(const conformance_spec *spec);

#endif
