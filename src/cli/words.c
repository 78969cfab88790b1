#include "cli/words.h"

#include "cli/terminal.h"

#include <inttypes.h>

const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text != NULL ? text : "";
}

uint64_t count_of(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

void put_number(GString *text, uint64_t count)
{
    char digits[24];
    const int size = g_snprintf(digits, sizeof digits, "%" PRIu64, count);

    for (int n = 0; n < size; n++) {
        if (n > 0 && (size - n) % 3 == 0)
            g_string_append_c(text, ',');
        g_string_append_c(text, digits[n]);
    }
}

void put_count(GString *text, uint64_t count, const char *noun)
{
    put_number(text, count);
    g_string_append_printf(text, " %s%s", noun, count == 1 ? "" : "s");
}

void put_bytes(GString *text, double bytes)
{
    static const char *const units[] = {"kB", "MB", "GB", "TB"};
    size_t unit = 0;

    if (bytes < 1000) {
        g_string_append_printf(text, "%.0f B", bytes);
        return;
    }
    for (bytes /= 1000; bytes >= 1000 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes /= 1000;
    g_string_append_printf(text, "%.*f %s", bytes < 10 ? 1 : 0, bytes, units[unit]);
}

void put_duration(GString *text, uint64_t seconds)
{
    if (seconds >= 3600)
        g_string_append_printf(text, "%" PRIu64 ":%02" PRIu64, seconds / 3600, seconds / 60 % 60);
    else
        g_string_append_printf(text, "%" PRIu64, seconds / 60);
    g_string_append_printf(text, ":%02" PRIu64, seconds % 60);
}

void put_list(GString *text, const json_t *items, const char *separator)
{
    for (size_t n = 0; n < json_array_size(items); n++) {
        const char *item = json_string_value(json_array_get(items, n));
        terminal_put_line(g_string_append(text, n > 0 ? separator : ""), item != NULL ? item : "");
    }
}
