/* parallel.h - one piece of work on several threads. */
#ifndef PARTREAD_BASE_PARALLEL_H
#define PARTREAD_BASE_PARALLEL_H
#include "include/partread.h"

#include <pthread.h>
#include <stddef.h>

/* As pthread_create, for a thread that may outlast the call. The host's signals stay on its own threads. */
int start_unsignalled(pthread_t *thread, void *(*work)(void *), void *context);

/* Calls work for each of count items, each on its own thread, the first on this one. Returns how many
 * were called, which is fewer only if the system has no more threads. With no item_size, all get the same
 * item. */
size_t run_in_parallel(void *(*work)(void *), void *items, size_t item_size, size_t count);

/* Calls work for every n under count, side by side as far as there are threads, and returns the first
 * failure. Once that is noted, it calls stop to end the others, unless that is NULL. */
partread_status try_in_parallel(partread_status (*work)(void *context, size_t n, partread_error *err),
                                void (*stop)(void *context), void *context, size_t count,
                                partread_error *err);

#endif
