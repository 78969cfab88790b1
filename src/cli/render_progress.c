/* render_progress.c - what a run is doing, as one line. */
#include "cli/render.h"
#include "cli/words.h"

#include <string.h>

enum { BAR_WIDTH = 16, LONGEST_ESTIMATE = 100 * 3600 };

static void put_share(GString *text, double share, bool has_bar)
{
    const int filled = (int)(share * BAR_WIDTH);

    for (int n = 0; has_bar && n < BAR_WIDTH; n++)
        g_string_append_printf(text, "%s%c%s", n == 0 ? "[" : "", n < filled ? '#' : '.',
                               n + 1 == BAR_WIDTH ? "] " : "");
    g_string_append_printf(text, "%2d%%  ", (int)(share * 100));
}

/* Only a read has a pace, and an end that can be foreseen. */
void render_progress(GString *text, const progress_report *now, bool has_bar)
{
    const bool is_reading = strcmp(now->phase, "reading") == 0;
    const double share = is_reading ? MIN(now->share, 1) : -1;
    const double left = share > 0 ? now->seconds * (1 - share) / share : LONGEST_ESTIMATE;

    g_string_append_printf(text, "%s  ", now->phase);
    if (share >= 0)
        put_share(text, share, has_bar);
    put_count(text, now->rows, "row");
    if (is_reading && now->seconds > 0) {
        put_bytes(g_string_append(text, "  "), (double)now->bytes / now->seconds);
        g_string_append(text, "/s");
    }
    put_duration(g_string_append(text, "  "), (uint64_t)(left < LONGEST_ESTIMATE ? left + 1 : now->seconds));
    g_string_append(text, left < LONGEST_ESTIMATE ? " left" : " so far");
    if (is_reading && now->tables > 1)
        g_string_append_printf(text, "  %zu/%zu tables", now->tables_read, now->tables);
}
