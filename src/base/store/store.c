#include "base/store/store.h"

#include "base/limits.h"
#include "base/parallel.h"
#include "base/store/disk.h"
#include "base/store/kind.h"

#include <errno.h>

/* Syncs that wait side by side share the journal's commits and the disk's flushes. Each waiter has a file or
 * a connection open. */
enum { MOST_WAITERS = 16 };

typedef struct {
    int (*work)(void *context, const char *path);
    void *context;
    const GPtrArray *paths;
    atomic_uint next;
    atomic_int code; /* of any failure */
} backlog;

int store_open_folder(const char *path, store **out)
{
    g_autoptr(store) parent = NULL;
    g_autofree char *name = NULL;
    const int code = store_locate(path, false, &parent, &name);

    return code != 0 ? code : store_enter(parent, name, out);
}

int store_load(const store *folder, const char *path, char **out, size_t *size)
{
    store_file *file = NULL;
    uint64_t whole = 0;
    int code = store_open(folder, path, &file, &whole);

    *size = whole;
    if (code == 0 && whole > LIMIT_LOADED_BYTES)
        code = disk_code(PARTREAD_ERR_INPUT, "%s has more than the limit of %d MiB", path,
                         LIMIT_LOADED_BYTES >> 20);
    *out = code == 0 ? g_try_malloc0(whole + 1) : NULL;
    if (code == 0)
        code = *out != NULL ? store_read(file, *out, whole, 0) : ENOMEM;
    store_close(&file);
    return code;
}

int store_save(const store *folder, const char *path, const void *data, size_t size)
{
    store_file *file = NULL;
    int code = store_create(folder, path, &file);

    if (code == 0)
        code = store_write(file, data, size, 0);
    const int closing = store_close(&file);
    return code != 0 ? code : closing;
}

int store_load_json(const store *folder, const char *path, json_t **out)
{
    g_autofree char *text = NULL;
    size_t size = 0;
    const int code = store_load(folder, path, &text, &size);

    *out = code == 0 ? json_loadb(text, size, 0, NULL) : NULL;
    return code == ENOENT ? 0 : code;
}

int store_save_json(const store *folder, const char *path, const json_t *json)
{
    g_autofree char *dumped = json_dumps(json, JSON_INDENT(2)), *text = g_strconcat(dumped, "\n", NULL);

    return text != NULL ? store_save(folder, path, text, strlen(text)) : ENOMEM;
}

static int find_inside(const store *folder, const char *inside, bool (*passes_over)(const char *), char **out)
{
    g_auto(GStrv) names = NULL;
    int code = store_list(folder, inside, &names);

    for (char **name = names; code == 0 && *out == NULL && *name != NULL; name++) {
        g_autofree char *path = g_strconcat(inside, *name, NULL);
        if (passes_over != NULL && passes_over(path))
            continue;
        if (store_names_folder(path))
            code = find_inside(folder, path, passes_over, out);
        else
            *out = g_steal_pointer(&path);
    }
    return code;
}

int store_find(const store *folder, bool (*passes_over)(const char *path), char **out)
{
    *out = NULL;
    return find_inside(folder, "", passes_over, out);
}

static int add_paths(const store *folder, const char *path, GPtrArray *paths)
{
    g_auto(GStrv) names = NULL;
    const int code = store_list(folder, path, &names);

    for (char **name = names; *name != NULL; name++)
        g_ptr_array_add(paths, g_strconcat(path, *name, NULL));
    return code == 0 || code == EACCES ? 0 : EIO;
}

static void *work_off(void *data)
{
    backlog *all = data;

    for (guint n; atomic_load(&all->code) == 0 && (n = atomic_fetch_add(&all->next, 1)) < all->paths->len;) {
        const int code = all->work(all->context, all->paths->pdata[n]);
        if (code != 0)
            atomic_store(&all->code, code);
    }
    return NULL;
}

int store_for_each(const GPtrArray *paths, int (*work)(void *context, const char *path), void *context)
{
    backlog all = {work, context, .paths = paths};

    run_in_parallel(work_off, &all, 0, MIN(paths->len, MOST_WAITERS));
    return all.code;
}

static int sync_path(void *folder, const char *path)
{
    return store_sync(folder, path);
}

int store_sync_all(const store *folder)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    int code = 0;

    g_ptr_array_add(paths, g_strdup("./"));
    for (guint n = 0; code == 0 && n < paths->len; n++) {
        if (store_names_folder(paths->pdata[n]))
            code = add_paths(folder, paths->pdata[n], paths);
    }
    return code != 0 ? code : store_for_each(paths, sync_path, (void *)folder);
}

char *store_find_above(const char *path, const char *subfolder, bool (*can_leave)(const char *name))
{
    g_autofree char *above = store_resolve(path);
    const char *top = store_is_remote(above) ? above + strlen("s3://") : above;

    above[strlen(above) - 1] = '\0';
    for (char *slash; (slash = strrchr(top, '/')) != NULL && (can_leave == NULL || can_leave(slash + 1));) {
        store_entry entry = STORE_NOTHING;
        *slash = '\0';
        g_autofree char *inside = g_strconcat(above, "/", subfolder, NULL);
        if (store_look(inside, &entry) == 0 && entry == STORE_FOLDER)
            return g_strconcat(above, "/", NULL);
    }
    return NULL;
}
