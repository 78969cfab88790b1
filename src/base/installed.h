/* installed.h - where the drivers and the templates are.
 *
 * That is where make install has put them, unless this module lies in a bundle: one folder that has all of
 * partread and can be moved, as the Python wheel does. */
#ifndef PARTREAD_BASE_INSTALLED_H
#define PARTREAD_BASE_INSTALLED_H
#include <dlfcn.h>
#include <glib.h>

#define BUNDLED_TEMPLATES "partread-templates"

/* The path of that name in the bundle, which is never freed; or, with no bundle, the other. */
static inline const char *bundled_or(const char *name, const char *other)
{
    Dl_info module;

    if (dladdr(BUNDLED_TEMPLATES, &module) == 0 || !g_path_is_absolute(module.dli_fname))
        return other;
    g_autofree char *folder = g_path_get_dirname(module.dli_fname);
    g_autofree char *sign = g_build_filename(folder, BUNDLED_TEMPLATES, NULL);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(sign, G_FILE_TEST_IS_DIR) ? g_intern_string(path) : other;
}

#define INSTALLED_DRIVERS bundled_or("", PARTREAD_DRIVER_DIR)
#define INSTALLED_TEMPLATES bundled_or(BUNDLED_TEMPLATES, PARTREAD_TEMPLATE_DIR)

#endif
