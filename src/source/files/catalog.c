#include "source/files/catalog.h"

#include "base/json_text.h"
#include "base/name_index.h"
#include "base/store/disk.h"
#include "rows/format/manifest.h"

#include <pthread.h>

struct file_catalog {
    const partread_settings *settings;
    const file_format *format;
    uint32_t users; /* lock */
    file_table *only;

    store *folder;
    json_t *manifest;
    size_t count;
    partread_table *listed;
    table_place *places;
    name_index *names, *folders;
    pthread_mutex_t making;
    file_table **tables; /* making: each is made when it is first asked for */
    arena memory;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GSList *catalogs; /* lock */

static partread_status add_table(file_catalog *self, const json_t *entry, partread_error *err)
{
    const char *name = member_text(entry, "name"), *folder = member_text(entry, "folder");
    g_autoptr(GString) text = g_string_new(NULL);

    if (name == NULL || folder == NULL || folder[0] == '.' || folder[0] == '\0' ||
        strchr(folder, '/') != NULL)
        return error_input(err, "the manifest of %s is damaged; read the folder of each table by itself",
                           self->settings->source);
    expression_print_name(text, name);
    self->listed[self->count] =
        (partread_table){.name = name,
                         .sql_name = arena_text(&self->memory, text->str, text->len),
                         .rows = (double)json_integer_value(json_object_get(entry, "rows")),
                         .bytes = -1};
    g_string_printf(text, "%s/", folder);
    self->places[self->count] =
        (table_place){self->folder, arena_text(&self->memory, text->str, text->len), name};
    name_index_add(self->names, name, self->count);
    name_index_add(self->folders, self->places[self->count].inside, self->count);
    self->count++;
    return PARTREAD_OK;
}

static partread_status list_tables(file_catalog *self, const char *path, partread_error *err)
{
    const json_t *entries = json_object_get(self->manifest, "tables");
    g_auto(GStrv) names = NULL;
    size_t unused = 0;

    self->listed = arena_alloc(&self->memory, json_array_size(entries) * sizeof *self->listed);
    self->places = arena_alloc(&self->memory, json_array_size(entries) * sizeof *self->places);
    self->tables = g_new0(file_table *, json_array_size(entries));
    for (size_t n = 0; n < json_array_size(entries); n++)
        TRY(add_table(self, json_array_get(entries, n), err));
    TRY(disk_error(err, store_list(self->folder, "", &names), "read", path));
    for (char **name = names; *name != NULL; name++)
        if (store_names_folder(*name) && !name_is_hidden(*name) &&
            name_index_find(self->folders, *name, true, &unused) == 0)
            return error_input(err, "%s has the folder %s, which its manifest does not list; move it away",
                               path, *name);
    return PARTREAD_OK;
}

static partread_status fill(file_catalog *self, const atomic_bool *is_cancelled, partread_error *err)
{
    const char *path = source_path(self->settings->source);

    if (!((const driver_spec *)self->settings->context)->holds_tables) {
        TRY(file_table_make(self->settings, self->format, NULL, is_cancelled, &self->only, err));
        const partread_relation *only = &self->only->relation;
        self->listed = arena_alloc(&self->memory, sizeof *self->listed);
        *self->listed = (partread_table){
            .name = only->name, .sql_name = only->sql_name, .rows = only->rows, .bytes = only->bytes};
        return PARTREAD_OK;
    }
    TRY(disk_error(err, store_open_folder(path, &self->folder), "read", path));
    TRY(disk_error(err, manifest_load(self->folder, "", &self->manifest), "read", path));
    return manifest_kind(self->manifest) == FOLDER_TABLES
               ? list_tables(self, path, err)
               : error_system(err, PARTREAD_CAUSE_CONFLICT, "%s changed while it was read", path);
}

partread_status file_catalog_join(const partread_settings *settings, const file_format *format,
                                  const atomic_bool *is_cancelled, file_catalog **out, partread_error *err)
{
    *out = NULL;
    pthread_mutex_lock(&lock);
    for (const GSList *link = catalogs; link != NULL && *out == NULL; link = link->next) {
        file_catalog *shared = link->data;
        *out = shared->settings == settings ? shared : NULL;
        shared->users += *out != NULL;
    }
    pthread_mutex_unlock(&lock);
    if (*out != NULL)
        return PARTREAD_OK;
    *out = g_memdup2(&(file_catalog){settings, format, 1, .names = name_index_new(),
                                     .folders = name_index_new(), .making = PTHREAD_MUTEX_INITIALIZER},
                     sizeof **out);
    TRY(fill(*out, is_cancelled, err));
    pthread_mutex_lock(&lock);
    catalogs = g_slist_prepend(catalogs, *out);
    pthread_mutex_unlock(&lock);
    return PARTREAD_OK;
}

void file_catalog_leave(file_catalog *self)
{
    pthread_mutex_lock(&lock);
    const bool is_last = self != NULL && --self->users == 0;
    if (is_last)
        catalogs = g_slist_remove(catalogs, self);
    pthread_mutex_unlock(&lock);
    if (!is_last)
        return;
    g_clear_pointer(&self->only, file_table_free);
    for (size_t n = 0; n < self->count; n++)
        g_clear_pointer(&self->tables[n], file_table_free);
    g_free((void *)self->tables);
    name_index_free(self->names);
    name_index_free(self->folders);
    g_clear_pointer(&self->folder, store_free);
    json_decref(self->manifest);
    arena_clear(&self->memory);
    g_free(self);
}

const file_table *file_catalog_only_table(const file_catalog *self)
{
    return self->only;
}

const partread_table *file_catalog_tables(const file_catalog *self, size_t *count)
{
    *count = self->only != NULL ? 1 : self->count;
    return self->listed;
}

/* A table of the source's default schema is listed without that. */
static bool find_place(const file_catalog *self, const char *const *parts, const char *path, size_t *place)
{
    g_autofree char *name =
        parts != NULL ? g_strjoinv(".", (char **)parts) : g_strndup(path, strcspn(path, "/") + 1);

    if (parts == NULL)
        return name_index_find(self->folders, name, true, place) > 0;
    return name_index_match(self->names, name, place) == 1 ||
           (parts[1] != NULL && name_index_match(self->names, parts[1], place) == 1);
}

partread_status file_catalog_find(file_catalog *self, const char *const *parts, const char *path,
                                  const atomic_bool *is_cancelled, const file_table **out,
                                  partread_error *err)
{
    partread_status status = PARTREAD_OK;
    size_t n = 0;

    if ((*out = self->only) != NULL || !find_place(self, parts, path, &n))
        return PARTREAD_OK;
    pthread_mutex_lock(&self->making);
    if (self->tables[n] == NULL &&
        (status = file_table_make(self->settings, self->format, &self->places[n], is_cancelled,
                                  &self->tables[n], err)) != PARTREAD_OK)
        g_clear_pointer(&self->tables[n], file_table_free);
    *out = self->tables[n];
    pthread_mutex_unlock(&self->making);
    return status;
}
