/* parallel.h - one piece of work on several threads. */
#ifndef PARTREAD_BASE_PARALLEL_H
#define PARTREAD_BASE_PARALLEL_H
#include <stddef.h>

/* Calls work for each of count items, each on its own thread, the first on this one. Returns how many
 * were called, which is fewer only if the system has no more threads. */
size_t run_in_parallel(void *(*work)(void *), void *items, size_t item_size, size_t count);

#endif
