#include "plan/sql/dialect_file.h"

#include "base/installed.h"
#include "base/value/utf8.h"

#include <string.h>

#define NAME_MARK "-- name:"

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

/* A line that ends in a single backslash is joined to the next, without that one's indentation. */
static partread_status read_lines(const char *path, const char *comment, GStrv *out, partread_error *err)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(GString) joined = g_string_new(NULL);
    g_autofree char *text = NULL;
    gsize size = 0;

    if (!g_file_get_contents(path, &text, &size, &failure))
        return error_input(err, "%s; check the templates", failure->message);
    if (!g_utf8_validate_len(text, size, NULL))
        return error_input(err, "%s is not UTF-8 text; save it as UTF-8", path);
    for (const char *c = text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
         *c != '\0';) {
        const size_t whole = strcspn(c, "\n");
        const size_t length = whole - (whole > 0 && c[whole - 1] == '\r');
        size_t slashes = 0;
        while (slashes < length && c[length - slashes - 1] == '\\')
            slashes++;
        const bool goes_on =
            slashes % 2 == 1 && c[whole] != '\0' && !g_str_has_prefix(c + strspn(c, " \t"), comment);
        g_string_append(g_string_append_len(joined, c, (gssize)(length - goes_on)), goes_on ? "" : "\n");
        c += whole + (c[whole] != '\0');
        c += goes_on ? strspn(c, " \t") : 0;
    }
    *out = g_strsplit(joined->str, "\n", -1);
    return PARTREAD_OK;
}

/* Each entry runs from its "-- name:" line to the next, without the lines that are comments. */
static partread_status merge_sql_file(GKeyFile *merged, const char *group, const char *path,
                                      partread_error *err)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_auto(GStrv) lines = NULL;
    const char *name = NULL;

    TRY(read_lines(path, "--", &lines, err));
    for (char **line = lines;; line++) {
        const char *start = line != NULL && *line != NULL ? g_strchomp(*line) + strspn(*line, " \t") : NULL;
        const bool ends_entry = start == NULL || g_str_has_prefix(start, NAME_MARK);
        if (ends_entry && name != NULL)
            g_key_file_set_string(merged, group, name, g_strstrip(sql->str));
        if (start == NULL)
            return PARTREAD_OK;
        if (ends_entry) {
            name = start + strlen(NAME_MARK) + strspn(start + strlen(NAME_MARK), " \t");
            g_string_truncate(sql, 0);
        } else if (!g_str_has_prefix(start, "--")) {
            g_string_append_printf(sql, "%s\n", *line);
        }
        const bool is_stray = name == NULL && *start != '\0' && !g_str_has_prefix(start, "--");
        if (is_stray || (ends_entry && (*name == '\0' || strpbrk(name, "=[]") != NULL)))
            return error_input(err, "%s has '%s' where '" NAME_MARK " ENTRY' should be", path, start);
    }
}

static partread_status merge_sql_files(GKeyFile *merged, const char *group, const char *beside,
                                       const char *names, partread_error *err)
{
    g_autofree char *folder = g_path_get_dirname(beside);
    g_auto(GStrv) files = g_strsplit(names, " ", -1);

    for (char **file = files; *file != NULL; file++) {
        g_autofree char *path = g_build_filename(folder, *file, NULL);
        if (**file != '\0')
            TRY(merge_sql_file(merged, group, path, err));
    }
    return PARTREAD_OK;
}

partread_status template_file_merge(GKeyFile *merged, const char *path, const char *const *groups,
                                    partread_error *err)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) failure = NULL;
    g_auto(GStrv) lines = NULL;

    TRY(read_lines(path, "#", &lines, err));
    g_autofree char *text = g_strjoinv("\n", lines);
    if (!g_key_file_load_from_data(file, text, strlen(text), G_KEY_FILE_NONE, &failure))
        return error_input(err, "cannot read %s: %s", path, failure->message);
    if (g_key_file_get_integer(file, "dialect", "version", NULL) != 1)
        return error_input(err, "%s is not a version 1 template; put version = 1 under [dialect]", path);

    g_auto(GStrv) found = g_key_file_get_groups(file, NULL);
    for (size_t g = 0; found[g] != NULL; g++) {
        if (groups != NULL && !g_strv_contains(groups, found[g]))
            return refuse_group(path, found[g], groups, err);
        g_auto(GStrv) keys = g_key_file_get_keys(file, found[g], NULL, NULL);
        g_autofree char *included = g_key_file_get_string(file, found[g], "include", NULL);
        if (included != NULL)
            TRY(merge_sql_files(merged, found[g], path, g_strchomp(included), err));
        for (size_t k = 0; keys[k] != NULL; k++) {
            g_autofree char *value = g_key_file_get_string(file, found[g], keys[k], &failure);
            if (failure != NULL)
                return error_input(err, "cannot read %s: %s; write a backslash twice", path,
                                   failure->message);
            if (strcmp(keys[k], "include") != 0)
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
    const char *const folders[] = {dialect_file_exists(folder, name) ? folder : INSTALLED_TEMPLATES,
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
