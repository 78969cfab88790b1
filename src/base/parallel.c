#include "base/parallel.h"

#include "base/host.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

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

typedef struct {
    partread_status (*work)(void *context, size_t n, partread_error *err);
    void (*stop)(void *context);
    void *context;
    atomic_size_t next;
    atomic_bool has_failed;
    partread_error *failure; /* for the thread that sets has_failed */
} trial;

static void *try_next(void *data)
{
    trial *all = data;
    partread_error err;

    if (all->work(all->context, all->next++, &err) == PARTREAD_OK || atomic_exchange(&all->has_failed, true))
        return NULL;
    *all->failure = err;
    if (all->stop != NULL)
        all->stop(all->context);
    return NULL;
}

partread_status try_in_parallel(partread_status (*work)(void *context, size_t n, partread_error *err),
                                void (*stop)(void *context), void *context, size_t count, partread_error *err)
{
    trial all = {work, stop, context, .failure = err};

    for (size_t n = run_in_parallel(try_next, &all, 0, count); n < count; n++)
        try_next(&all);
    return all.has_failed ? err->status : PARTREAD_OK;
}

int start_unsignalled(pthread_t *thread, void *(*work)(void *), void *context)
{
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int code = pthread_create(thread, NULL, work, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code;
}
