/* host.h - keep the library's work and the calling program's settings apart.
 *
 * Between the two calls this thread has the C locale, and a write to a closed pipe or socket is an
 * error instead of a signal. The threads that it starts take on both. */
#ifndef PARTREAD_BASE_HOST_H
#define PARTREAD_BASE_HOST_H
#include <glib.h>
#include <locale.h>
#include <stdbool.h>

typedef struct {
    locale_t locale;
    bool had_pipe_blocked;
    bool had_pipe_pending;
} host_settings;

/* The C locale, or NULL for want of memory. */
locale_t host_plain_locale(void);
host_settings host_set_aside(void);
void host_restore(host_settings *host);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(host_settings, host_restore)

/* For the rest of the block. */
#define SET_HOST_ASIDE() G_GNUC_UNUSED g_auto(host_settings) host = host_set_aside()

#endif
