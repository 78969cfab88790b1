/* naming.c - what the names of a source and its files tell. */
#include "base/json_text.h"
#include "base/store/disk.h"
#include "rows/format/manifest.h"
#include "source/files/listing.h"

#include <errno.h>

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

const char *source_path(const char *source)
{
    return g_str_has_prefix(source, "csv:") ? source + strlen("csv:") : source;
}

char *source_stem(const char *source)
{
    g_autofree char *name = g_path_get_basename(source_path(source));

    name[strcspn(name, ".")] = '\0';
    return g_utf8_make_valid(name[0] != '\0' && strcmp(name, "-") != 0 ? name : "rows", -1);
}

source_format format_of_name(const char *name)
{
    static const char *const endings[] = {[SOURCE_CSV] = "\\.(csv|tsv)(\\.gz|\\.zst)?\\z",
                                          [SOURCE_PARQUET] = ".\\.parquet\\z",
                                          [SOURCE_DELTA] = ("^" DELTA_LOG "\\z"),
                                          [SOURCE_ARROW] = ".\\.(arrows?|feather)\\z",
                                          [SOURCE_JSONL] = ".\\.(jsonl|ndjson)(\\.gz|\\.zst)?\\z"};

    for (source_format format = SOURCE_CSV; format < G_N_ELEMENTS(endings); format++)
        if (matches(endings[format], name))
            return format;
    return SOURCE_NONE;
}

/* Spark names the subfolder of a column such as _day so. */
bool name_is_hidden(const char *name)
{
    return name[0] == '.' || (name[0] == '_' && (strchr(name, '=') == NULL || !store_names_folder(name)));
}

/* Only CSV files go by their endings. In other folders no rows are passed over, and Hive's files have none.
 */
bool name_is_taken(source_format format, const csv_spec *spec, const char *name)
{
    if (spec->match != NULL)
        return !store_names_folder(name) && g_regex_match_simple(spec->match, name, G_REGEX_RAW, 0);
    return !name_is_hidden(name) && (store_names_folder(name) || format != SOURCE_CSV ||
                                     spec->in_format == SOURCE_CSV || format_of_name(name) == SOURCE_CSV);
}

static source_format first_of(source_format a, source_format b)
{
    return a == SOURCE_NONE || (b != SOURCE_NONE && b < a) ? b : a;
}

/* That of the topmost files that have one. */
static int format_of_folder(const store *folder, const csv_spec *spec, const char *inside, uint32_t depth,
                            source_format *out)
{
    g_autoptr(json_t) manifest = NULL;
    g_auto(GStrv) names = NULL;
    int code = store_list(folder, inside, &names);

    for (char **name = names; code == 0 && *name != NULL; name++) {
        const source_format own = format_of_name(*name);
        if (name_is_taken(SOURCE_NONE, spec, *name))
            *out = first_of(*out, own == SOURCE_NONE && spec->match != NULL ? SOURCE_CSV : own);
    }
    if (g_strv_contains((const char *const *)names, DELTA_LOG))
        *out = depth == 0 ? SOURCE_DELTA : SOURCE_PARQUET;
    if (code != 0 || *out != SOURCE_NONE || spec->match != NULL)
        return code;
    if (g_strv_contains((const char *const *)names, MANIFEST_NAME) &&
        (code = manifest_load(folder, inside, &manifest)) == 0)
        *out = format_of_manifest(manifest);
    for (char **name = names; code == 0 && *name != NULL && *out == SOURCE_NONE && depth < MOST_DEPTH;
         name++) {
        g_autofree char *path = g_strconcat(inside, *name, NULL);
        if (store_names_folder(*name) && !name_is_hidden(*name))
            code = format_of_folder(folder, spec, path, depth + 1, out);
    }
    return code;
}

source_format format_of_manifest(const json_t *manifest)
{
    g_autofree char *name = g_strconcat("part.", member_text(manifest, "format"), NULL);

    return format_of_name(name);
}

partread_status source_find_format(const char *source, const csv_spec *spec, source_format *out,
                                   partread_error *err)
{
    g_autoptr(store) folder = NULL;
    store_entry entry = STORE_NOTHING;

    *out = source_path(source) != source ? SOURCE_CSV : SOURCE_NONE;
    TRY(store_check_path(source_path(source), err));
    /* Any other scheme is a driver's, and may hold a password. */
    if (*out != SOURCE_NONE || (matches("^(odbc|sqlite):|://", source) && !store_is_remote(source)))
        return PARTREAD_OK;
    if (spec->in_format != SOURCE_NONE || strcmp(source, "-") == 0) {
        *out = spec->in_format != SOURCE_NONE ? spec->in_format : SOURCE_CSV;
        return PARTREAD_OK;
    }
    const int code = store_look(source, &entry);
    /* Text that is too long for a path is rather a list of settings, which must not be shown. */
    TRY(disk_error(err, code != ENAMETOOLONG ? code : 0, "read", source));
    if (entry != STORE_FOLDER) {
        *out = format_of_name(source);
        return PARTREAD_OK;
    }
    TRY(disk_error(err, store_open_folder(source, &folder), "read", source));
    TRY(disk_error(err, format_of_folder(folder, spec, "", 0, out), "read", source));
    *out = *out != SOURCE_NONE ? *out : SOURCE_CSV;
    return PARTREAD_OK;
}

bool source_holds_tables(const char *source)
{
    g_autoptr(store) folder = NULL;
    g_autoptr(json_t) manifest = NULL;
    const char *path = source_path(source);

    /* Any failure shows again when the source is listed. */
    return strcmp(path, "-") != 0 && (strstr(path, "://") == NULL || store_is_remote(path)) &&
           store_open_folder(path, &folder) == 0 && manifest_load(folder, "", &manifest) == 0 &&
           manifest_kind(manifest) == FOLDER_TABLES;
}

partread_status source_check_output(const char *source, const csv_spec *spec, const char *output,
                                    partread_error *err)
{
    source_format format = SOURCE_NONE;

    if (output == NULL || strcmp(output, "-") == 0 || strcmp(source_path(source), "-") == 0)
        return PARTREAD_OK;
    g_autofree char *from = store_resolve(source_path(source)), *to = store_resolve(output);
    const bool is_same = strcmp(from, to) == 0, is_inside = !is_same && g_str_has_prefix(to, from);
    store_entry entry = STORE_NOTHING;

    if (is_inside) {
        char *name = to + strlen(from), *slash = strchr(name, '/');
        slash[slash[1] != '\0' || store_names_folder(output)] = '\0';
        TRY(source_find_format(source, spec, &format, err));
    }
    if (is_inside ? !name_is_taken(format, spec, to + strlen(from)) : !g_str_has_prefix(from, to))
        return PARTREAD_OK;
    TRY(disk_error(err, store_look(source_path(source), &entry), "read", source_path(source)));
    /* A terminal can be both. */
    return entry == STORE_STREAM
               ? PARTREAD_OK
               : error_input(err, "the output %s %s; choose a path apart from the source", output,
                             is_same     ? "is the source itself"
                             : is_inside ? "would be one of the source's files"
                                         : "holds the source");
}
