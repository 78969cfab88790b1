#include "base/host.h"

#include <pthread.h>
#include <signal.h>

static locale_t plain_locale;

static void make_plain_locale(void)
{
    plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

locale_t host_plain_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, make_plain_locale);
    return plain_locale;
}

static sigset_t pipe_signal(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    return signals;
}

host_settings host_set_aside(void)
{
    const sigset_t broken_pipe = pipe_signal();
    sigset_t blocked, pending;

    pthread_sigmask(SIG_BLOCK, &broken_pipe, &blocked);
    sigpending(&pending);
    return (host_settings){uselocale(host_plain_locale()), sigismember(&blocked, SIGPIPE) == 1,
                           sigismember(&pending, SIGPIPE) == 1};
}

void host_restore(host_settings *host)
{
    const sigset_t broken_pipe = pipe_signal();

    if (!host->had_pipe_pending)
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    if (!host->had_pipe_blocked)
        pthread_sigmask(SIG_UNBLOCK, &broken_pipe, NULL);
    uselocale(host->locale);
}
