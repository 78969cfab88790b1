#include "sink/delta/sink.h"

#include "base/store/disk.h"
#include "sink/delta/table.h"
#include "source/delta/types.h"

#include <errno.h>
#include <inttypes.h>

/* A first run may be under way, or have been killed before its commit. */
static bool is_own(const char *path)
{
    return g_regex_match_simple("^(" DELTA_LOG "|" STATE_FOLDER ")|(^|/)part-\\d+-[-0-9a-f]{36}\\.parquet\\z",
                                path, G_REGEX_RAW, 0);
}

/* The other table would not get the rows, and its vacuum would remove them. */
static partread_status refuse_inner(const char *path, partread_error *err)
{
    g_autofree char *other = store_find_above(path, DELTA_LOG, NULL);

    return other == NULL ? PARTREAD_OK
                         : error_input(err,
                                       "%s is inside the Delta table %s; write to that, with its --by, or to "
                                       "a folder outside it",
                                       path, other);
}

static partread_status read_log(delta_table *table, partread_error *err)
{
    const staged_folder *place = &table->routed.place;
    g_autofree char *stranger = NULL;

    g_clear_pointer(&table->folder, store_free);
    const int code = store_enter(place->parent, place->name, &table->folder);
    if (code == ENOENT)
        delta_log_clear(&table->log);
    if (code != 0)
        return staged_folder_error(place, code == ENOENT ? 0 : code, err);
    TRY(delta_log_read(&table->log, table->folder, place->path, err));
    if (table->log.commits > 0)
        return delta_check_features(&table->log, true, err) == PARTREAD_OK
                   ? PARTREAD_OK
                   : error_prefix(err, "%s", place->path);
    TRY(staged_folder_error(place, store_find(table->folder, is_own, &stranger), err));
    return stranger == NULL
               ? PARTREAD_OK
               : error_input(err, "%s holds %s, but is no Delta table; choose a new or empty folder",
                             place->path, stranger);
}

/* A later commit removes the state of the one before it. */
static partread_status read_state(delta_table *table, partread_error *err)
{
    const staged_folder *place = &table->routed.place;

    for (int64_t seen = -1; seen != table->log.transaction;) {
        g_autofree char *path = commit_state_path(seen = table->log.transaction);
        g_clear_pointer(&table->state, json_decref);
        if (seen != 0)
            TRY(staged_folder_error(place, store_load_json(table->folder, path, &table->state), err));
        if (seen == 0 || json_integer_value(json_object_get(table->state, "version")) == STATE_VERSION)
            return PARTREAD_OK;
        TRY(read_log(table, err));
    }
    g_clear_pointer(&table->state, json_decref);
    g_autofree char *path = commit_state_path(table->log.transaction);
    return table->routed.spec->load.mode == MODE_OVERWRITE
               ? PARTREAD_OK
               : error_input(
                     err,
                     "%s has its watermarks in %s, which is gone, damaged or a newer partread's; put it "
                     "back, or start again with --mode overwrite",
                     place->path, path);
}

/* The mark goes into the next state, since the txn action for that hides what came before it. */
static partread_status mark_lost_rows(const delta_table *table, partread_error *err)
{
    const target_spec *spec = table->routed.spec;
    json_t *marks = json_object_get(table->state, "watermarks"), *mark = NULL;
    const char *id = NULL;
    bool is_set_back = false;

    if (marks != NULL &&
        (table->routed.mark != NULL || spec->node.plan_digest != 0 || spec->load.mode == MODE_REPLACE))
        TRY(delta_was_set_back(&table->log, table->folder, &is_set_back, err));
    json_object_foreach(is_set_back ? marks : NULL, id, mark)
    {
        json_object_set_new(mark, LOST_ROWS, json_true());
    }
    return PARTREAD_OK;
}

/* The log's files and partread's state, as a routed folder's manifest has them. */
static json_t *as_manifest(const delta_table *table)
{
    json_t *manifest = table->state != NULL ? json_copy(table->state) : json_object(), *files = json_array(),
           *file = NULL;
    const char *path = NULL;

    json_object_foreach(table->log.files, path, file)
    {
        json_object_set_new(file, "name", json_string(path));
        json_array_append(files, file);
    }
    json_object_set_new(manifest, "files", files);
    return manifest;
}

static partread_status look(routed_folder *routed, partread_error *err)
{
    delta_table *table = (delta_table *)routed;
    staged_folder *place = &routed->place;

    const bool is_first = table->run == NULL;
    table->run = is_first ? g_uuid_string_random() : table->run;
    json_decref(table->removed);
    table->removed = json_array();
    g_clear_pointer(&place->earlier_manifest, json_decref);
    TRY(read_log(table, err));
    if (is_first && table->log.commits == 0)
        TRY(refuse_inner(place->path, err));
    TRY(read_state(table, err));
    TRY(mark_lost_rows(table, err));
    if (table->log.commits > 0 && routed->spec->load.mode == MODE_DEFAULT)
        return error_input(
            err, "%s holds a Delta table; say what to do with it by --mode append, replace or overwrite",
            place->path);
    place->earlier_manifest = table->log.commits > 0 ? as_manifest(table) : NULL;
    routed->files.base.fit = schema_fit_files;
    routed->files.base.fitter = table;
    TRY(schema_plan(table, err));
    routed->base.fitted = table->columns;
    return PARTREAD_OK;
}

/* Polars takes the values from the path, and on S3 deltalake finds no file with other characters in it. */
static char *partition_folder(const partition_column *column, const char *value)
{
    g_autofree char *name = g_uri_escape_string(column->name, NULL, FALSE);
    GString *folder = g_string_new(name);

    g_string_append_c(folder, '=');
    g_string_append_uri_escaped(folder, value != NULL ? value : NULL_SUBFOLDER, NULL, FALSE);
    g_string_replace(folder, "~", "%7E", 0);
    return g_string_free(folder, FALSE);
}

static partread_status spell(const routed_folder *routed, size_t level, const char *text, char **out,
                             partread_error *err)
{
    const partition_column *column = &((const delta_table *)routed)->partitions[level];
    g_autofree char *type = type_name_of(&column->type);

    if (text == NULL)
        return column->is_required ? error_input(err, "the table's column %s cannot be NULL", column->name)
                                   : PARTREAD_OK;
    if (text[0] == '\0')
        return error_input(
            err,
            "%s has the empty string, which Delta Lake reads back from a partition as NULL; change "
            "the value in a query, or route by another column",
            column->name);
    *out = delta_value_spell(&column->type, text);
    g_autofree char *folder = partition_folder(column, *out);
    if (strlen(folder) > NAME_MAX)
        return error_input(
            err,
            "the folder name %.60s... is over the limit of %d bytes; change the routing values in a query",
            folder, NAME_MAX);
    return *out != NULL
               ? PARTREAD_OK
               : error_input(
                     err,
                     "%s has the value %.60s, which a partition of type %s cannot hold; change it in a query",
                     column->name, text, type);
}

static char *path_of(const routed_folder *routed, const new_file *file)
{
    const delta_table *table = (const delta_table *)routed;
    GString *path = g_string_new(NULL);

    for (size_t n = 0; n < routed->rules.nest->count; n++) {
        g_autofree char *folder = partition_folder(&table->partitions[n], file->in->values[n]);
        g_string_append_printf(path, "%s/", folder);
    }
    g_string_append_printf(path, "part-%05" PRIu32 "-%s.parquet", file->slice, table->run);
    return g_string_free(path, FALSE);
}

/* By its partition values, since other writers spell both those and their folders otherwise. */
static char *subfolder_of(const routed_folder *routed, const json_t *file)
{
    const delta_table *table = (const delta_table *)routed;
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);

    for (size_t n = 0; n < routed->rules.nest->count; n++) {
        const char *text = delta_value_of(file, table->partitions[n].name);
        char *spelled = text != NULL ? delta_value_spell(&table->partitions[n].type, text) : NULL;
        g_ptr_array_add(texts, spelled != NULL ? spelled : g_strdup(text));
    }
    return naming_join(routed, (const char *const *)texts->pdata);
}

static partread_status take_earlier(routed_folder *routed, json_t *file, subfolder *each, bool stays,
                                    partread_error *err)
{
    const delta_table *table = (delta_table *)routed;
    const char *is_guarded = delta_setting(&table->log, "delta.appendOnly");
    uint64_t rows = 0;

    if (stays)
        return PARTREAD_OK;
    if (is_guarded != NULL && g_ascii_strcasecmp(is_guarded, "true") == 0)
        return error_input(
            err, "%s has the Delta feature appendOnly, so none of its rows can go; use --mode append",
            routed->place.path);
    /* Some writers keep no statistics. The count is only reported, so a file that is gone does no harm. */
    if (json_object_get(file, "rows") == NULL && strstr(manifest_file_name(file), "..") == NULL &&
        manifest_file_name(file)[0] != '/' &&
        delta_count_rows(table->folder, manifest_file_name(file), &rows, &(partread_error){0}) == PARTREAD_OK)
        each->deleted += rows;
    json_array_append(table->removed, file);
    return PARTREAD_OK;
}

static partread_status seal(routed_folder *routed, partread_error *err)
{
    const staged_folder *place = &routed->place;

    return staged_folder_error(
        place, place->is_remote || ((delta_table *)routed)->has_shown ? 0 : store_sync_all(place->built),
        err);
}

static void clear(routed_folder *routed)
{
    delta_table *table = (delta_table *)routed;

    if (table->has_shown)
        delta_retract_files(table);
    routed->base.fitted = NULL;
    g_free(table->run);
    store_free(table->folder);
    delta_log_clear(&table->log);
    batch_schema_free(table->columns);
    json_decref(table->state);
    json_decref(table->schema);
    json_decref(table->metadata);
    json_decref(table->protocol);
    json_decref(table->removed);
    memset(&table->run, 0, sizeof *table - offsetof(delta_table, run));
}

partread_status delta_sink_open(const target_spec *spec, const output_spec *files, row_sink **out,
                                partread_error *err)
{
    static const folder_type type = {sizeof(delta_table), look, spell,          path_of, subfolder_of,
                                     take_earlier,        seal, commit_publish, clear};
    output_spec parquet = *files;

    if (!disk_names_folder(files->file.path))
        return error_input(err, "a Delta table is a folder; add -o DIR/, with the slash");
    /* The table's columns have these applied already. */
    parquet.types.overrides = NULL;
    return folder_open_as(&type, spec, &parquet, out, err);
}
