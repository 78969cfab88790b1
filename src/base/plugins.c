#include "base/plugins.h"

#include <stdlib.h>
#include <string.h>

#define MODULE_ENDING ".so"

/* An empty or relative element would make the current folder a source of code. */
static GPtrArray *folders(void)
{
    const char *path = secure_getenv("PARTREAD_PLUGIN_PATH");
    g_auto(GStrv) elements = g_strsplit(path != NULL ? path : "", ":", -1);
    GPtrArray *absolute = g_ptr_array_new_with_free_func(g_free);

    for (size_t n = 0; elements[n] != NULL; n++) {
        if (g_path_is_absolute(elements[n]))
            g_ptr_array_add(absolute, g_strdup(elements[n]));
    }
    return absolute;
}

size_t plugins_scheme_length(const char *text)
{
    return g_ascii_islower(text[0]) ? strspn(text, G_CSET_a_2_z G_CSET_DIGITS "+-_") : 0;
}

char *plugins_find(const char *scheme)
{
    g_autoptr(GPtrArray) places = folders();

    for (guint i = 0; i < places->len; i++) {
        g_autofree char *path = g_strconcat(places->pdata[i], "/", scheme, MODULE_ENDING, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *plugins_list(void)
{
    g_autoptr(GPtrArray) places = folders();
    GPtrArray *schemes = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < places->len; i++) {
        g_autoptr(GDir) folder = g_dir_open(places->pdata[i], 0, NULL);
        for (const char *name; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
            const size_t length = plugins_scheme_length(name);
            g_autofree char *scheme = g_strndup(name, length);
            if (length > 0 && strcmp(name + length, MODULE_ENDING) == 0 &&
                !g_ptr_array_find_with_equal_func(schemes, scheme, g_str_equal, NULL))
                g_ptr_array_add(schemes, g_steal_pointer(&scheme));
        }
    }
    g_ptr_array_sort(schemes, by_name);
    return schemes;
}
