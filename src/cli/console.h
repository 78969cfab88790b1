/* console.h - standard error: messages, and a progress line that they do not get mixed up with.
 *
 * Any thread may call. */
#ifndef PARTREAD_CLI_CONSOLE_H
#define PARTREAD_CLI_CONSOLE_H
#include "include/partread.h"

#include <pthread.h>
#include <stdbool.h>

typedef struct {
    bool is_quiet;
    bool is_verbose;
    pthread_mutex_t lock; /* over standard error and shows_progress */
    bool shows_progress;
} console;

/* "partread: LABEL: message". label may be NULL. */
void console_say(console *self, const char *label, const char *message);
/* A partread_log_fn whose context is a console. */
void console_log(void *context, partread_log_level level, const char *message);
/* Replaces the progress line. NULL removes it. */
void console_progress(console *self, const char *line);

/* The same as a line of a log. */
void console_note(console *self, const char *line);

#endif
