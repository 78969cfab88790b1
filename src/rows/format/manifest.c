#include "rows/format/manifest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MANIFEST_VERSION = 1 };

char *manifest_part_name(uint32_t number, const char *ending)
{
    return g_strdup_printf("part-%05" PRIu32 ".%s", number, ending);
}

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = member_text(object, key);

    return text != NULL ? text : "";
}

const char *manifest_file_name(const json_t *file)
{
    return text_of(file, "name");
}

json_t *manifest_new(const output_spec *spec, const output_format *format)
{
    json_t *manifest = json_pack("{sisssssbsi}", "version", MANIFEST_VERSION, "writer", "partread", "format",
                                 format->ending, "complete", false, "rows", 0);

    if (spec->node.has_slice) {
        json_object_set_new(manifest, "slices", json_integer(spec->node.count));
        json_object_set_new(manifest, "read", json_sprintf("%016" PRIx64, spec->fingerprint));
    }
    if (spec->recorded != NULL)
        json_object_set(manifest, "source", spec->recorded);
    json_object_set_new(manifest, "files", json_array());
    return manifest;
}

void manifest_add(json_t *manifest, const char *name, uint64_t rows, uint64_t bytes, uint64_t checksum,
                  json_t *inexact)
{
    json_array_append_new(json_object_get(manifest, "files"),
                          json_pack("{sssIsIsoso*}", "name", name, "rows", (json_int_t)rows, "bytes",
                                    (json_int_t)bytes, "checksum",
                                    json_sprintf("xxh64:%016" PRIx64, checksum), "inexact", inexact));
}

void manifest_add_table(json_t *manifest, const char *name, const char *folder, uint64_t rows)
{
    json_array_append_new(json_object_get(manifest, "tables"),
                          json_pack("{sssssI}", "name", name, "folder", folder, "rows", (json_int_t)rows));
}

folder_kind manifest_kind(const json_t *manifest)
{
    return json_object_get(manifest, "tables") != NULL    ? FOLDER_TABLES
           : json_object_get(manifest, "routing") != NULL ? FOLDER_ROUTED
           : json_object_get(manifest, "slices") != NULL  ? FOLDER_OF_NODES
                                                          : FOLDER_PLAIN;
}

static GHashTable *file_names(const json_t *manifest)
{
    const json_t *files = json_object_get(manifest, "files");
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t n = 0; n < json_array_size(files); n++)
        g_hash_table_add(names, g_strdup(text_of(json_array_get(files, n), "name")));
    return names;
}

void manifest_keep(json_t *manifest, const json_t *earlier, json_t *file)
{
    json_array_append(json_object_get(manifest, "files"), file);
    if (!json_equal(json_object_get(json_object_get(manifest, "source"), "columns"),
                    json_object_get(json_object_get(earlier, "source"), "columns")))
        json_object_del(manifest, "source");
}

void manifest_merge(json_t *manifest, const json_t *earlier)
{
    g_autoptr(GHashTable) own = file_names(manifest);
    const json_t *files = json_object_get(earlier, "files");

    for (size_t n = 0; n < json_array_size(files); n++) {
        json_t *entry = json_array_get(files, n);
        if (!g_hash_table_contains(own, text_of(entry, "name")))
            manifest_keep(manifest, earlier, entry);
    }
}

bool manifest_same_read(const json_t *a, const json_t *b)
{
    static const char *const keys[] = {"slices", "format", "read"};

    for (size_t n = 0; n < G_N_ELEMENTS(keys); n++) {
        if (!json_equal(json_object_get(a, keys[n]), json_object_get(b, keys[n])))
            return false;
    }
    return true;
}

/* A node's file is in place a moment before its entry is, and for longer if the node is killed. */
static bool is_nodes_part(const json_t *manifest, const char *name)
{
    if (!g_str_has_prefix(name, "part-"))
        return false;
    const gint64 number = g_ascii_strtoll(name + strlen("part-"), NULL, 10);
    g_autofree char *expected = manifest_part_name((uint32_t)number, text_of(manifest, "format"));
    return number < json_integer_value(json_object_get(manifest, "slices")) && strcmp(name, expected) == 0;
}

/* What an output has and does not list. A read into one table's folder works beside that. */
static bool is_implied(const json_t *manifest, const char *name)
{
    return strcmp(name, MANIFEST_NAME) == 0 || strcmp(name, MANIFEST_LOCK) == 0 ||
           is_nodes_part(manifest, name) ||
           (manifest_kind(manifest) == FOLDER_TABLES &&
            g_regex_match_simple("^\\.partread-(staging|resume|lock)-", name, G_REGEX_RAW, 0));
}

static bool is_tables_folder(const json_t *manifest, const char *name)
{
    const json_t *tables = json_object_get(manifest, "tables");

    for (size_t n = 0; n < json_array_size(tables); n++) {
        const char *folder = text_of(json_array_get(tables, n), "folder");
        if (g_str_has_prefix(name, folder) && strcmp(name + strlen(folder), "/") == 0)
            return true;
    }
    return false;
}

static int survey_table(const store *folder, const char *name, char **stranger)
{
    g_autoptr(store) table = NULL;
    g_autoptr(json_t) manifest = NULL;
    g_autofree char *inside = NULL;
    int code = store_enter(folder, name, &table);

    if (code == 0 && (code = manifest_survey(table, &manifest, &inside)) == 0 &&
        (inside != NULL || manifest_kind(manifest) == FOLDER_ROUTED))
        *stranger = g_strconcat(name, inside, NULL);
    return code;
}

/* Whether a routed folder has subfolders at this path, which is empty or ends in a slash. */
static bool is_above_last_level(const json_t *manifest, const char *path)
{
    const size_t levels = json_array_size(json_object_get(json_object_get(manifest, "routing"), "by"));
    size_t depth = 0;

    for (; *path != '\0'; path++)
        depth += *path == '/';
    return manifest_kind(manifest) == FOLDER_ROUTED && depth < MAX(levels, 1);
}

/* Takes the files that it finds out of unseen. */
static int find_stranger(const store *folder, const char *inside, const json_t *manifest, GHashTable *unseen,
                         char **stranger)
{
    g_auto(GStrv) names = NULL;
    int code = store_list(folder, inside, &names);

    for (char **name = names; code == 0 && *stranger == NULL && *name != NULL; name++) {
        g_autofree char *path = g_strconcat(inside, *name, NULL);
        /* With these, other tools mark a folder as done. */
        if (strcmp(*name, "_SUCCESS") == 0 || strcmp(*name, "._SUCCESS.crc") == 0)
            continue;
        if (store_names_folder(path) && is_above_last_level(manifest, inside))
            code = find_stranger(folder, path, manifest, unseen, stranger);
        else if (is_tables_folder(manifest, path))
            code = survey_table(folder, path, stranger);
        else if (manifest == NULL || !(g_hash_table_remove(unseen, path) || is_implied(manifest, path)))
            *stranger = g_steal_pointer(&path);
    }
    return code;
}

int manifest_load(const store *folder, const char *inside, json_t **manifest)
{
    g_autofree char *path = g_strconcat(inside, MANIFEST_NAME, NULL);
    const int code = store_load_json(folder, path, manifest);

    if (strcmp(text_of(*manifest, "writer"), "partread") != 0 ||
        json_integer_value(json_object_get(*manifest, "version")) != MANIFEST_VERSION)
        g_clear_pointer(manifest, json_decref);
    return code;
}

int manifest_survey(const store *folder, json_t **manifest, char **stranger)
{
    int code = manifest_load(folder, "", manifest);
    g_autoptr(GHashTable) unseen = file_names(*manifest);

    if (code == 0)
        code = find_stranger(folder, "", *manifest, unseen, stranger);

    json_t *files = manifest_kind(*manifest) == FOLDER_ROUTED ? json_object_get(*manifest, "files") : NULL;
    for (size_t n = json_array_size(files); n-- > 0;) {
        if (g_hash_table_contains(unseen, manifest_file_name(json_array_get(files, n))))
            json_array_remove(files, n);
    }
    return code;
}

static int compare_files(const void *a, const void *b)
{
    return strverscmp(text_of(*(json_t *const *)a, "name"), text_of(*(json_t *const *)b, "name"));
}

/* A routed folder's files do not tell which nodes have written. */
static bool has_every_node(const json_t *manifest)
{
    const char *digest = NULL;
    const json_t *plan = NULL;

    json_object_foreach(json_object_get(manifest, "plans"), digest, plan)
    {
        if ((json_int_t)json_array_size(json_object_get(plan, "done")) <
            json_integer_value(json_object_get(plan, "slices")))
            return false;
    }
    return true;
}

static void add_up(json_t *manifest)
{
    const json_t *files = json_object_get(manifest, "files"), *tables = json_object_get(manifest, "tables");
    const json_int_t expected = json_integer_value(json_object_get(manifest, "slices"));
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    json_t *sorted = json_array();
    uint64_t rows = 0;

    for (size_t n = 0; n < json_array_size(files); n++)
        g_ptr_array_add(entries, json_array_get(files, n));
    g_ptr_array_sort(entries, compare_files);
    for (guint n = 0; n < entries->len; n++) {
        rows += (uint64_t)json_integer_value(json_object_get(entries->pdata[n], "rows"));
        json_array_append(sorted, entries->pdata[n]);
    }
    for (size_t n = 0; n < json_array_size(tables); n++)
        rows += (uint64_t)json_integer_value(json_object_get(json_array_get(tables, n), "rows"));
    json_object_set_new(manifest, "complete",
                        json_boolean(entries->len >= expected && has_every_node(manifest)));
    json_object_set_new(manifest, "rows", json_integer((json_int_t)rows));
    json_object_set_new(manifest, "files", sorted);
}

int manifest_save(json_t *manifest, const store *folder)
{
    add_up(manifest);
    g_autoptr(json_t) saved = json_copy(manifest);
    if (json_object_size(json_object_get(saved, "source")) == 0)
        json_object_del(saved, "source");
    return store_save_json(folder, MANIFEST_NAME, saved);
}
