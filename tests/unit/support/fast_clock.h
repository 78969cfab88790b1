/* fast_clock.h - shortens the library's pauses before a retry.
 *
 * The linker sends its calls of g_get_monotonic_time and pthread_cond_timedwait here. */
#ifndef PARTREAD_TESTS_FAST_CLOCK_H
#define PARTREAD_TESTS_FAST_CLOCK_H

/* For the rest of the process. No run may be going on. */
void fast_clock_start(void);

#endif
