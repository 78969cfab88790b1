#include "fast_clock.h"

#include "wrap.h"

#include <glib.h>
#include <pthread.h>
#include <stdint.h>

enum { SPEED = 50 };

static int64_t started; /* or 0 */

WRAP(gint64, g_get_monotonic_time, (void))
{
    const int64_t now = real_g_get_monotonic_time();

    return started == 0 ? now : started + (now - started) * SPEED;
}

WRAP(int, pthread_cond_timedwait,
     (pthread_cond_t * changed, pthread_mutex_t *lock, const struct timespec *until))
{
    const int64_t fast = until->tv_sec * G_USEC_PER_SEC + until->tv_nsec / 1000;
    const int64_t real = started == 0 ? fast : started + (fast - started) / SPEED;

    return real_pthread_cond_timedwait(
        changed, lock, &(struct timespec){real / G_USEC_PER_SEC, real % G_USEC_PER_SEC * 1000});
}

void fast_clock_start(void)
{
    started = started == 0 ? real_g_get_monotonic_time() : started;
}
