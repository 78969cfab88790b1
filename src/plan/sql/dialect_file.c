#include "plan/sql/dialect_file.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum { MOST_BASES = 8 };

static partread_status refuse_group(const char *path, const char *group, const char *const *groups,
                                    partread_error *err)
{
    g_autoptr(GString) list = g_string_new(NULL);

    for (size_t i = 0; groups[i] != NULL; i++)
        g_string_append_printf(list, "%s[%s]",
                               i == 0                  ? ""
                               : groups[i + 1] != NULL ? ", "
                                                       : " and ",
                               groups[i]);
    return error_input(err, "%s has the group [%s]; use %s", path, group, list->str);
}

partread_status template_file_merge(GKeyFile *merged, const char *path, const char *const *groups,
                                    partread_error *err)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) failure = NULL;
    g_autofree char *text = NULL;
    gsize size = 0;

    if (!g_file_get_contents(path, &text, &size, &failure))
        return error_input(err, "%s; check the templates", failure->message);
    if (!g_utf8_validate_len(text, size, NULL))
        return error_input(err, "%s is not UTF-8 text; save it as UTF-8", path);
    const size_t mark = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    if (!g_key_file_load_from_data(file, text + mark, size - mark, G_KEY_FILE_NONE, &failure))
        return error_input(err, "cannot read %s: %s", path, failure->message);
    if (g_key_file_get_integer(file, "dialect", "version", NULL) != 1)
        return error_input(err, "%s is not a version 1 template; put version = 1 under [dialect]", path);

    g_auto(GStrv) found = g_key_file_get_groups(file, NULL);
    for (size_t g = 0; found[g] != NULL; g++) {
        if (groups != NULL && !g_strv_contains(groups, found[g]))
            return refuse_group(path, found[g], groups, err);
        g_auto(GStrv) keys = g_key_file_get_keys(file, found[g], NULL, NULL);
        for (size_t k = 0; keys[k] != NULL; k++) {
            g_autofree char *value = g_key_file_get_string(file, found[g], keys[k], &failure);
            if (failure != NULL)
                return error_input(err, "cannot read %s: %s; write a backslash twice", path,
                                   failure->message);
            g_key_file_set_string(merged, found[g], keys[k], g_strchomp(value));
        }
    }
    return PARTREAD_OK;
}

bool dialect_file_exists(const char *folder, const char *name)
{
    g_autofree char *path = folder != NULL ? g_build_filename(folder, name, "dialect.ini", NULL) : NULL;

    return path != NULL && name[0] != '.' && strchr(name, '/') == NULL &&
           g_file_test(path, G_FILE_TEST_EXISTS);
}

static partread_status merge_dialect(GKeyFile *merged, const char *const folders[2], const char *name,
                                     partread_error *err)
{
    if (!dialect_file_exists(folders[0], name) && !dialect_file_exists(folders[1], name))
        return error_input(err, "there is no %s/dialect.ini in %s%s%s; check the name, or give --templates",
                           name, folders[0], folders[1] != NULL ? " or " : "",
                           folders[1] != NULL ? folders[1] : "");
    for (size_t i = 0; i < 2; i++) {
        g_autofree char *path = dialect_file_exists(folders[i], name)
                                    ? g_build_filename(folders[i], name, "dialect.ini", NULL)
                                    : NULL;
        if (path != NULL)
            TRY(template_file_merge(merged, path, NULL, err));
    }
    return PARTREAD_OK;
}

static partread_status merge_with_bases(GKeyFile *merged, const char *folder, const char *overrides,
                                        const char *name, size_t depth, partread_error *err)
{
    const char *const folders[] = {dialect_file_exists(folder, name) ? folder : PARTREAD_TEMPLATE_DIR,
                                   overrides};
    g_autoptr(GKeyFile) own = g_key_file_new();

    TRY(merge_dialect(own, folders, name, err));
    g_autofree char *base = g_key_file_get_string(own, "dialect", "based_on", NULL);
    if (base != NULL && depth == MOST_BASES)
        return error_input(err,
                           "the dialect %s is based on itself, or on more than %d others; see its based_on",
                           name, MOST_BASES);
    if (base != NULL)
        TRY(merge_with_bases(merged, folder, overrides, base, depth + 1, err));
    /* A dialect does not take over the servers of its base. */
    g_key_file_remove_key(merged, "dialect", "servers", NULL);
    return merge_dialect(merged, folders, name, err);
}

partread_status dialect_file_load(const char *folder, const char *overrides, const char *name, GKeyFile **out,
                                  partread_error *err)
{
    g_autoptr(GKeyFile) merged = g_key_file_new();

    if (overrides != NULL && !g_file_test(overrides, G_FILE_TEST_IS_DIR))
        return error_input(err, "--templates %s is not a folder; give the one that holds %s/", overrides,
                           name);
    TRY(merge_with_bases(merged, folder, overrides, name, 0, err));
    *out = g_steal_pointer(&merged);
    return PARTREAD_OK;
}
