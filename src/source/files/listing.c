#include "source/files/listing.h"

#include "base/limits.h"
#include "base/store/disk.h"
#include "rows/format/manifest.h"

#include <errno.h>

static bool ends_in(const char *name, const char *ending)
{
    return strlen(name) >= strlen(ending) &&
           g_ascii_strcasecmp(name + strlen(name) - strlen(ending), ending) == 0;
}

static bool names_partition(const char *name)
{
    return strchr(name, '=') != NULL;
}

static void add_file(file_listing *listing, const char *name, const char *label, const char *path)
{
    listed_file *file = arena_alloc(&listing->memory, sizeof *file);

    *file =
        (listed_file){listing_keep(listing, name), listing_keep(listing, label), listing_keep(listing, path),
                      .packing = ends_in(name, ".gz")    ? PACKING_GZIP
                                 : ends_in(name, ".zst") ? PACKING_ZSTD
                                                         : PACKING_NONE};
    g_ptr_array_add(listing->files, file);
}

partread_status listing_add(file_listing *listing, const char *name, partread_error *err)
{
    g_autofree char *label = g_build_filename(listing->path, name, NULL);

    add_file(listing, name, label, name);
    return listing->files->len <= LIMIT_FILES
               ? PARTREAD_OK
               : error_input(
                     err,
                     "%s has more files than the limit of %d; name a subfolder, or choose some with --match",
                     listing->path, LIMIT_FILES);
}

/* A local folder's listing does not tell what a link leads to. */
static partread_status look_closer(const file_listing *listing, const char *inside, char **name,
                                   partread_error *err)
{
    g_autofree char *path = g_build_filename(listing->path, inside, *name, NULL);
    store_entry entry = STORE_NOTHING;

    if (store_is_remote(path) || store_names_folder(*name))
        return PARTREAD_OK;
    const int code = store_look(path, &entry);
    if (entry == STORE_FOLDER) {
        g_autofree char *bare = *name;
        *name = g_strconcat(bare, "/", NULL);
    }
    return name_is_taken(listing->format, &listing->spec->csv, *name) ? disk_error(err, code, "read", path)
                                                                      : PARTREAD_OK;
}

static void warn_of_others(const file_listing *listing, const char *name)
{
    const partread_settings *settings = listing->settings;
    g_autofree char *warning = g_strdup_printf(
        "%s has CSV files, so its %s files such as %s are left out; move the CSV files away, or write csv:%s",
        listing->path, format_of_name(name) == SOURCE_PARQUET ? "Parquet" : "other", name, listing->path);

    if (settings->warn != NULL && listing->path == settings->source && listing->spec->csv.match == NULL)
        settings->warn(settings, warning);
}

static partread_status list_folder(file_listing *listing, const char *inside, uint32_t depth,
                                   partread_error *err)
{
    static const char *const logs[] = {DELTA_LOG, "_spark_metadata/", ".hoodie/", "_orc_acid_version", NULL};
    const csv_spec *spec = &listing->spec->csv;
    const char *other = NULL;
    g_auto(GStrv) names = NULL;

    const int code = store_list(listing->folder, inside, &names);
    if (code == ENOENT && inside[0] != '\0')
        return error_input(err, "%s lacks the folder %s", listing->path, inside);
    TRY(disk_error(err, code, "read", listing->path));
    for (char **name = names; *name != NULL; name++) {
        TRY(look_closer(listing, inside, name, err));
        g_autofree char *path = g_strconcat(inside, *name, NULL);
        if (depth == 0 && format_of_name(*name) == SOURCE_DELTA && spec->match == NULL)
            return error_input(
                err, "%s is a Delta table, whose log tells which files count; leave --in-format and csv: out",
                listing->path);
        if (g_strv_contains(logs, *name) && spec->match == NULL)
            return error_input(err,
                               "%s has %s, so only its log tells which files hold its rows; export it with "
                               "the tool that keeps it",
                               listing->path, path);
        if (depth == 0 && strcmp(*name, MANIFEST_NAME) == 0)
            TRY(disk_error(err, manifest_load(listing->folder, inside, &listing->manifest), "read",
                           listing->path));
        if (manifest_kind(listing->manifest) == FOLDER_TABLES)
            return error_input(err, "%s holds several tables; name the folder of one of them, inside it",
                               listing->path);
    }
    for (char **name = names; *name != NULL; name++) {
        g_autofree char *path = g_strconcat(inside, *name, NULL);
        if (!name_is_taken(listing->format, spec, *name))
            other = !name_is_hidden(*name) && format_of_name(*name) != SOURCE_NONE ? *name : other;
        else if (!store_names_folder(*name))
            TRY(listing_add(listing, path, err));
        else if (names_partition(*name) && depth < MOST_DEPTH)
            TRY(list_folder(listing, path, depth + 1, err));
        else
            return error_input(
                err,
                "%s has the folder %.*s in it, whose name is not COLUMN=VALUE; name the folder of one "
                "table, or choose among its own files with --match",
                listing->path, (int)strlen(path) - 1, path);
    }
    if (other != NULL)
        warn_of_others(listing, other);
    return PARTREAD_OK;
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(listed_file *const *)a)->name, (*(listed_file *const *)b)->name);
}

/* A routed folder's old periods may be removed, each as a whole. */
static partread_status miss_file(const file_listing *listing, const char *name, GHashTable *folders,
                                 partread_error *err)
{
    g_autofree char *folder = g_path_get_dirname(name);
    g_autofree char *warning = g_strdup_printf(
        "%s lacks %s/, which its manifest lists, so those rows are not read", listing->path, folder);

    if (manifest_kind(listing->manifest) != FOLDER_ROUTED || g_hash_table_contains(folders, folder))
        return error_input(err, "%s lacks %s, which its manifest lists", listing->path, name);
    if (listing->settings->warn != NULL)
        listing->settings->warn(listing->settings, warning);
    return PARTREAD_OK;
}

/* With --match the user has chosen the files, so only each one's own entry counts. */
static partread_status match_manifest(file_listing *listing, partread_error *err)
{
    const json_t *entries = json_object_get(listing->manifest, "files");
    const bool is_whole = listing->spec->csv.match == NULL;
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    if (is_whole && !json_is_true(json_object_get(listing->manifest, "complete")))
        return error_input(err, "%s is not complete, as its manifest says; run the nodes that are missing",
                           listing->path);
    for (guint n = 0; n < listing->files->len; n++) {
        g_hash_table_insert(files, (char *)LISTED_AT(listing, n)->name, LISTED_AT(listing, n));
        g_hash_table_add(folders, g_path_get_dirname(LISTED_AT(listing, n)->name));
    }
    for (size_t n = 0; n < json_array_size(entries); n++) {
        g_autofree char *name =
            g_strconcat(listing->inside, manifest_file_name(json_array_get(entries, n)), NULL);
        listed_file *file = g_hash_table_lookup(files, name);
        if (file != NULL)
            file->entry = json_array_get(entries, n);
        else if (is_whole)
            TRY(miss_file(listing, name, folders, err));
    }
    for (guint n = 0; is_whole && n < listing->files->len; n++) {
        if (LISTED_AT(listing, n)->entry == NULL)
            return error_input(
                err, "%s has %s, which its manifest does not list; move it away, or remove " MANIFEST_NAME,
                listing->path, LISTED_AT(listing, n)->name);
    }
    return PARTREAD_OK;
}

static partread_status refuse_empty(const file_listing *listing, partread_error *err)
{
    const bool has_pattern = listing->spec->csv.match != NULL;

    if (has_pattern || listing->format == SOURCE_CSV)
        return error_input(err, "no file in %s %s --match, a regular expression for their names",
                           listing->path, has_pattern ? "fits" : "ends in .csv or .tsv; choose some with");
    return error_input(err, "%s has no file with rows, so its columns are not known", listing->path);
}

/* A partition of a Delta table also holds the files that its log has removed. */
static partread_status refuse_partition(const file_listing *listing, partread_error *err)
{
    g_autofree char *table = store_find_above(listing->path, DELTA_LOG, names_partition);

    return table == NULL
               ? PARTREAD_OK
               : error_input(err, "%s is a partition of a Delta table; read the table, with a --where",
                             listing->path);
}

static partread_status make_of_folder(file_listing *listing, list_fn list, partread_error *err)
{
    const char *pattern = listing->spec->csv.match;
    g_autoptr(GRegex) wanted = g_regex_new(pattern != NULL ? pattern : "", G_REGEX_RAW, 0, NULL);

    if (wanted == NULL)
        return error_input(err, "--match is not a regular expression; write one such as '^sales.*\\.csv$'");
    if (listing->folder == NULL) {
        TRY(disk_error(err, store_open_folder(listing->path, &listing->folder), "read", listing->path));
        TRY(refuse_partition(listing, err));
    }
    TRY(list != NULL ? list(listing, err) : list_folder(listing, listing->inside, 0, err));
    g_ptr_array_sort(listing->files, by_name);
    if (list != NULL)
        return PARTREAD_OK;
    if (format_of_manifest(listing->manifest) != listing->format)
        g_clear_pointer(&listing->manifest, json_decref);
    if (listing->manifest == NULL && listing->inside[0] != '\0')
        return error_input(
            err, "%s in %s has no manifest of the same format as the whole; read that folder by itself",
            listing->inside, listing->path);
    if (listing->manifest != NULL)
        TRY(match_manifest(listing, err));
    TRY(stated_read(listing, err));
    if (listing->files->len == 0)
        return listing->stated->len > 0 && pattern == NULL ? PARTREAD_OK : refuse_empty(listing, err);
    return subfolders_read(listing, err);
}

static partread_status make_of_file(file_listing *listing, partread_error *err)
{
    const char *path = listing->path;
    g_autofree char *name = g_path_get_basename(path), *located = NULL, *here = g_get_current_dir();

    if (listing->spec->csv.match != NULL)
        return error_input(
            err, "--match chooses among the files of a folder, and the source is not a folder; leave it out");
    if (!listing->is_stream)
        TRY(disk_error(err, store_locate(path, false, &listing->folder, &located), "read", path));
    /* Only its own path leads to a file that has been deleted, as behind /dev/stdin. */
    g_autofree char *whole = g_build_filename(g_path_is_absolute(path) ? "" : here, path, NULL);
    add_file(listing, name, strcmp(path, "-") == 0 ? "standard input" : path,
             store_is_remote(path) ? located : whole);
    return PARTREAD_OK;
}

partread_status listing_make(const partread_settings *settings, source_format format, list_fn list,
                             const table_place *place, file_listing *out, partread_error *err)
{
    const char *path = source_path(settings->source);
    store_entry entry = STORE_STREAM;

    *out = (file_listing){settings,
                          settings->context,
                          .format = format,
                          path,
                          place != NULL ? place->inside : "",
                          place != NULL ? place->folder : NULL,
                          .is_folder = place != NULL,
                          .spool = -1,
                          .files = g_ptr_array_new(),
                          .keys = g_ptr_array_new(),
                          .stated = g_array_new(FALSE, FALSE, sizeof(partread_column))};
    if (place != NULL)
        return make_of_folder(out, list, err);
    if (strstr(path, "://") != NULL && !store_is_remote(path))
        return error_input(err, "csv: takes a local path or s3://, and no other URL");
    if (strcmp(path, "-") != 0)
        TRY(disk_error(err, store_look(path, &entry), "read", path));
    if (entry == STORE_NOTHING)
        return error_input(err, "there is no file or folder %s; check the path", path);
    out->is_folder = entry == STORE_FOLDER;
    out->is_stream = entry == STORE_STREAM;
    return out->is_folder ? make_of_folder(out, list, err) : make_of_file(out, err);
}

void listing_clear(file_listing *listing)
{
    if (listing->inside[0] == '\0')
        g_clear_pointer(&listing->folder, store_free);
    disk_close(&listing->spool);
    json_decref(listing->manifest);
    g_ptr_array_unref(listing->files);
    g_ptr_array_unref(listing->keys);
    g_array_unref(listing->stated);
    arena_clear(&listing->memory);
}
