/* earlier.c - what is in the output folder already, and whether this run may add to it or replace it. */
#include "base/json_text.h"
#include "base/row/schema.h"
#include "base/store/disk.h"
#include "base/value/type_name.h"
#include "sink/routed/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

json_t *earlier_layout(const routed_folder *routed, const char *column)
{
    const target_spec *spec = routed->spec;
    const output_format *format = &routed->format;
    json_t *columns = json_array();

    for (size_t n = 0; n < routed->columns.count; n++)
        json_array_append_new(columns, text_to_json(routed->columns.at[n].name));
    return json_pack("{so ss? ss so ss# ss sb}", "by", text_to_json(column), "per",
                     spec->route.per != PERIOD_NONE ? period_names[spec->route.per] : NULL, "zone",
                     spec->route.zone != NULL ? spec->route.zone : "UTC", "columns", columns, "delimiter",
                     &format->delimiter, format->delimiter != '\0', "null",
                     format->null_text != NULL ? format->null_text : "", "header", format->has_header);
}

/* A reader of the folder takes one file's types for all. */
partread_status earlier_add_types(const routed_folder *routed, partread_error *err)
{
    g_autoptr(batch_schema) schema = NULL;

    if (!routed->format.is_binary)
        return PARTREAD_OK;
    TRY(batch_schema_new(&routed->spec->types, routed->columns.at, routed->columns.count, &schema, err));
    json_t *types = json_array();
    for (size_t n = 0; n < schema->count; n++) {
        g_autofree char *name = type_name_of(&schema->columns[n].type);
        json_array_append_new(types, json_string(name));
    }
    json_object_set_new(routed->layout, "types", types);
    return PARTREAD_OK;
}

const json_t *earlier_checkpoint(const routed_folder *routed, const json_t *manifest)
{
    return json_object_get(json_object_get(manifest, "watermarks"), watermark_id(routed->mark));
}

static partread_status refuse_stranger(const routed_folder *routed, const char *name, partread_error *err)
{
    return error_input(
        err, "%s holds %s, which is not from a partread output; move it, or choose a new or empty folder",
        routed->place.path, name);
}

/* Also drops from the manifest the files that are gone, as old periods may be. */
static partread_status check_files(const routed_folder *routed, int target, char *const *names,
                                   json_t *manifest, partread_error *err)
{
    const json_t *files = json_object_get(manifest, "files");
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(json_t) present = json_array();

    for (size_t n = 0; n < json_array_size(files); n++)
        g_hash_table_insert(listed, (char *)manifest_file_name(json_array_get(files, n)),
                            json_array_get(files, n));
    for (; *names != NULL; names++) {
        if (strcmp(*names, MANIFEST_NAME) == 0)
            continue;
        int folder = openat(target, *names, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        g_auto(GStrv) inside = folder >= 0 ? disk_list(folder) : NULL;
        disk_close(&folder);
        if (inside == NULL)
            return refuse_stranger(routed, *names, err);
        for (char **name = inside; *name != NULL; name++) {
            g_autofree char *path = g_build_filename(*names, *name, NULL);
            if (json_array_append(present, g_hash_table_lookup(listed, path)) != 0)
                return refuse_stranger(routed, path, err);
        }
    }
    json_object_set(manifest, "files", present);
    return PARTREAD_OK;
}

static partread_status check_layout(const routed_folder *routed, const json_t *manifest, partread_error *err)
{
    const json_t *routing = json_object_get(manifest, "routing");
    const char *key = "format";
    const json_t *value = NULL;

    if (g_strcmp0(json_string_value(json_object_get(manifest, "format")), routed->format.ending) == 0) {
        json_object_foreach(routed->layout, key, value)
        {
            if (!json_equal(value, json_object_get(routing, key)))
                break;
        }
    }
    if (key == NULL)
        return PARTREAD_OK;
    g_autofree char *theirs =
        json_dumps(json_object_get(value != NULL ? routing : manifest, key), JSON_ENCODE_ANY);
    return error_input(err,
                       "%s was written with %s %.200s, which this run would not match; give the same "
                       "options, or use --mode overwrite",
                       routed->place.path, key, theirs != NULL ? theirs : "unknown");
}

static partread_status check_folder(const routed_folder *routed, int target, json_t **manifest,
                                    partread_error *err)
{
    const load_mode mode = routed->spec->load.mode;
    g_auto(GStrv) names = disk_list(target);

    if (names == NULL || faccessat(target, ".", W_OK, AT_EACCESS) != 0)
        return staged_folder_error(&routed->place, errno, err);
    if (names[0] == NULL)
        return PARTREAD_OK;
    *manifest = manifest_load(target);
    if (*manifest == NULL)
        return refuse_stranger(routed, names[0], err);

    if (json_object_get(*manifest, "routing") == NULL) {
        const char *stranger = manifest_find_stranger(*manifest, names);
        if (stranger != NULL)
            return refuse_stranger(routed, stranger, err);
        if (mode == MODE_APPEND || mode == MODE_REPLACE)
            return error_input(err, "%s is not a routed output; replace it whole with --mode overwrite",
                               routed->place.path);
        g_clear_pointer(manifest, json_decref);
        return PARTREAD_OK;
    }
    if (mode == MODE_DEFAULT)
        return error_input(err,
                           "%s holds an earlier routed output; say what to do with it by --mode append, "
                           "replace or overwrite",
                           routed->place.path);
    TRY(check_files(routed, target, names, *manifest, err));
    return mode == MODE_OVERWRITE ? PARTREAD_OK : check_layout(routed, *manifest, err);
}

partread_status earlier_load(const routed_folder *routed, json_t **manifest, partread_error *err)
{
    int target = staged_folder_open_target(&routed->place);

    if (target < 0)
        return staged_folder_error(&routed->place, errno == ENOENT ? 0 : errno, err);
    const partread_status status = check_folder(routed, target, manifest, err);
    disk_close(&target);
    return status;
}

/* It lies beside the folder, which changes places. */
partread_status earlier_lock(const routed_folder *routed, folder_lock *out, partread_error *err)
{
    *out =
        (folder_lock){routed->place.parent, -1, g_strdup_printf(".partread-lock-%.200s", routed->place.name)};
    return staged_folder_error(
        &routed->place, staged_folder_lock(out->parent, out->name, &routed->is_cancelled, &out->fd), err);
}

void earlier_unlock(folder_lock *lock)
{
    if (lock->name != NULL && lock->fd >= 0) {
        unlinkat(lock->parent, lock->name, 0);
        disk_close(&lock->fd);
    }
    g_free(lock->name);
}
