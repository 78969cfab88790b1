#include "base/parallel.h"

#include <glib.h>
#include <pthread.h>

size_t run_in_parallel(void *(*work)(void *), void *items, size_t item_size, size_t count)
{
    g_autofree pthread_t *threads = g_new(pthread_t, count + 1);
    size_t started = MIN(count, 1);

    while (started < count &&
           pthread_create(&threads[started], NULL, work, (char *)items + started * item_size) == 0)
        started++;
    if (started > 0)
        work(items);
    for (size_t i = 1; i < started; i++)
        pthread_join(threads[i], NULL);
    return started;
}
