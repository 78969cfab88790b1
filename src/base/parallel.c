#include "base/parallel.h"

#include "base/host.h"

#include <pthread.h>

typedef struct {
    pthread_t thread;
    void *(*work)(void *);
    void *item;
} worker;

static void *perform(void *data)
{
    const worker *self = data;
    SET_HOST_ASIDE();

    return self->work(self->item);
}

size_t run_in_parallel(void *(*work)(void *), void *items, size_t item_size, size_t count)
{
    g_autofree worker *workers = g_new(worker, count + 1);
    size_t started = MIN(count, 1);

    for (; started < count; started++) {
        workers[started] = (worker){.work = work, .item = (char *)items + started * item_size};
        if (pthread_create(&workers[started].thread, NULL, perform, &workers[started]) != 0)
            break;
    }
    if (started > 0)
        work(items);
    for (size_t i = 1; i < started; i++)
        pthread_join(workers[i].thread, NULL);
    return started;
}
