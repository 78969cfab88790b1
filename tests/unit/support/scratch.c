#include "scratch.h"

#include "shop.h"
#include "suites.h"

#include <glib/gstdio.h>
#include <stdlib.h>

static char *root; /* of the running test case */

static void make_root(void)
{
    root = g_dir_make_tmp("partread-unit-XXXXXX", NULL);
    ck_assert_ptr_nonnull(root);
    g_autofree char *shop = g_build_filename(root, "shop.db", NULL);
    shop_make(shop);
}

/* In the runner's own process, so that a test that crashes leaves nothing either. */
static void remove_root(void)
{
    ck_assert_int_eq(chdir(g_get_tmp_dir()), 0);
    scratch_remove(root);
    g_clear_pointer(&root, g_free);
}

static void enter_folder(void)
{
    g_autofree char *folder = g_build_filename(root, "XXXXXX", NULL);

    ck_assert_ptr_nonnull(g_mkdtemp(folder));
    ck_assert_int_eq(chdir(folder), 0);
    scratch_copy("../shop.db", "shop.db");
}

TCase *suite_add_scratch_case(Suite *suite, const char *name)
{
    TCase *tcase = suite_add_case(suite, name);

    tcase_add_unchecked_fixture(tcase, make_root, remove_root);
    tcase_add_checked_fixture(tcase, enter_folder, NULL);
    return tcase;
}

static void write_bytes(const char *path, const char *data, size_t size)
{
    g_autofree char *folder = g_path_get_dirname(path);

    ck_assert_int_eq(g_mkdir_with_parents(folder, 0777), 0);
    ck_assert(g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0666, NULL));
}

static char *read_bytes(const char *path, size_t *size)
{
    char *data = NULL;

    if (!g_file_get_contents(path, &data, size, NULL))
        ck_abort_msg("cannot read %s", path);
    return data;
}

void scratch_write(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

char *scratch_read(const char *path)
{
    return read_bytes(path, NULL);
}

void scratch_remove(const char *path)
{
    g_autoptr(GDir) folder = g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : g_dir_open(path, 0, NULL);

    for (const char *name; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        scratch_remove(inner);
    }
    ck_assert_msg(g_remove(path) == 0 || errno == ENOENT, "cannot remove %s", path);
}

static void add_files(const char *path, GPtrArray *files)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

    if (folder == NULL && g_file_test(path, G_FILE_TEST_EXISTS))
        g_ptr_array_add(files, g_strdup(path));
    for (const char *name; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        add_files(inner, files);
    }
}

static int by_path(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *files_under(const char *path)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);

    add_files(path, files);
    g_ptr_array_sort(files, by_path);
    return files;
}

void scratch_copy(const char *from, const char *to)
{
    g_autoptr(GPtrArray) files = files_under(from);

    for (guint i = 0; i < files->len; i++) {
        size_t size = 0;
        g_autofree char *data = read_bytes(files->pdata[i], &size);
        g_autofree char *copy = g_strconcat(to, (char *)files->pdata[i] + strlen(from), NULL);
        write_bytes(copy, data, size);
    }
}

char *scratch_list(const char *folder)
{
    g_autoptr(GPtrArray) files = files_under(folder);
    GString *list = g_string_new(NULL);

    for (guint i = 0; i < files->len; i++)
        g_string_append_printf(list, "%s%s", i > 0 ? " " : "", (char *)files->pdata[i] + strlen(folder) + 1);
    return g_string_free(list, FALSE);
}

char *scratch_rows(const char *path)
{
    g_autoptr(GPtrArray) files = files_under(path);
    GString *rows = g_string_new(NULL);

    for (guint i = 0; i < files->len; i++) {
        if (!g_str_has_suffix(files->pdata[i], ".csv"))
            continue;
        g_autofree char *text = scratch_read(files->pdata[i]);
        const size_t header = strcspn(text, "\n");
        ck_assert_msg(text[header] == '\n', "%s has no header", (char *)files->pdata[i]);
        g_string_append(rows, text + header + 1);
    }
    return g_string_free(rows, FALSE);
}

char *scratch_fingerprint(const char *path)
{
    g_autoptr(GPtrArray) files = files_under(path);
    GString *print = g_string_new(NULL);

    for (guint i = 0; i < files->len; i++) {
        size_t size = 0;
        g_autofree char *data = read_bytes(files->pdata[i], &size);
        g_autofree char *sum = g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guchar *)data, size);
        g_string_append_printf(print, "%s %s\n", (char *)files->pdata[i], sum);
    }
    return g_string_free(print, FALSE);
}
