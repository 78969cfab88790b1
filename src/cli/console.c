#include "cli/console.h"

#include "cli/terminal.h"

#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define CLEAR_TO_END "\033[K"

void console_say(console *self, const char *label, const char *message)
{
    g_autoptr(GString) line = g_string_new(NULL);

    terminal_put_line(line, message);
    pthread_mutex_lock(&self->lock);
    (void)fprintf(stderr, "%spartread: %s%s%s\n", self->shows_progress ? "\r" CLEAR_TO_END : "",
                  label != NULL ? label : "", label != NULL ? ": " : "", line->str);
    self->shows_progress = false;
    pthread_mutex_unlock(&self->lock);
}

void console_log(void *context, partread_log_level level, const char *message)
{
    console *self = context;

    if (level == PARTREAD_LOG_WARNING && !self->is_quiet)
        console_say(self, "warning", message);
    else if (self->is_verbose)
        console_say(self, NULL, message);
}

static int terminal_width(void)
{
    struct winsize size;

    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/* Never waits, even for a stopped terminal or a full pipe, because the same thread has to answer signals. */
static bool can_write(void)
{
    struct pollfd terminal = {.fd = STDERR_FILENO, .events = POLLOUT};

    return poll(&terminal, 1, 0) == 1;
}

void console_progress(console *self, const char *line)
{
    g_autoptr(GString) shown = g_string_new(NULL);

    if (pthread_mutex_trylock(&self->lock) != 0)
        return;
    if ((line != NULL || self->shows_progress) && can_write()) {
        terminal_put_line(shown, line != NULL ? line : "");
        (void)fprintf(stderr, "\r%.*s" CLEAR_TO_END, terminal_width() - 1, shown->str);
        self->shows_progress = line != NULL;
    }
    pthread_mutex_unlock(&self->lock);
}

void console_note(console *self, const char *line)
{
    if (pthread_mutex_trylock(&self->lock) != 0)
        return;
    pthread_mutex_unlock(&self->lock);
    if (can_write())
        console_say(self, "progress", line);
}
