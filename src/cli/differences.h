/* differences.h - what verify finds, on standard output: JSON lines, or on a terminal a table. */
#ifndef PARTREAD_CLI_DIFFERENCES_H
#define PARTREAD_CLI_DIFFERENCES_H
#include <glib.h>
#include <stdbool.h>

typedef struct {
    bool is_terminal;
    bool wants_json;
    GPtrArray *rows; /* of the table, waiting for their columns' widths; or NULL */
    int failure;     /* an errno value, or 0 */
} difference_printer;

/* A partread_difference_fn whose context is a printer. */
int differences_print(void *context, const char *json);
/* Prints what is left. Returns the failure. */
int differences_finish(difference_printer *self);

#endif
