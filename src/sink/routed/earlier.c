/* earlier.c - what is in the output folder already, and whether this run may add to it or replace it. */
#include "base/json_text.h"
#include "base/row/schema.h"
#include "base/value/type_name.h"
#include "base/value/widen.h"
#include "sink/routed/folder.h"

static json_t *name_of(const routed_folder *routed, const nest_level *level)
{
    g_autofree char *name =
        name_spell(routed->spec->load.names, routed->shape->columns.at[level->column].name);

    return text_to_json(name);
}

/* What every run into this folder must agree on. */
static json_t *layout_of(const routed_folder *routed)
{
    const target_spec *spec = routed->spec;
    const output_format *format = &routed->files.base.format;
    const route_nest *nest = routed->rules.nest;
    json_t *columns = json_array();
    g_autoptr(json_t) by = json_array();

    for (size_t n = 0; n < nest->count; n++)
        json_array_append_new(by, name_of(routed, &nest->levels[n]));
    for (size_t n = 0; n < routed->columns.count; n++) {
        g_autofree char *name = name_spell(spec->load.names, routed->columns.at[n].name);
        json_array_append_new(columns, text_to_json(name));
    }
    return json_pack("{sO so* ss? ss so ss# ss sb}", "by", nest->count > 1 ? by : json_array_get(by, 0),
                     "per_column",
                     nest->count > 1 && spec->route.per != PERIOD_NONE ? name_of(routed, nest->dated) : NULL,
                     "per", spec->route.per != PERIOD_NONE ? period_names[spec->route.per] : NULL, "zone",
                     spec->route.zone != NULL ? spec->route.zone : "UTC", "columns", columns, "delimiter",
                     &format->delimiter, format->delimiter != '\0', "null",
                     format->null_text != NULL ? format->null_text : "", "header", format->has_header);
}

/* A reader of the folder takes one file's types for all. */
static partread_status add_types(const routed_folder *routed, json_t *layout, partread_error *err)
{
    g_autoptr(batch_schema) schema = NULL;

    if (!routed->files.base.format.is_binary)
        return PARTREAD_OK;
    TRY(batch_schema_new(&routed->spec->types, routed->columns.at, routed->columns.count, &schema, err));
    json_t *types = json_array();
    for (size_t n = 0; n < schema->count; n++) {
        g_autofree char *name = type_name_of(&schema->columns[n].type);
        json_array_append_new(types, json_string(name));
    }
    json_object_set_new(layout, "types", types);
    if (routed->files.base.format.reader != READER_ANY)
        json_object_set_new(layout, "reader", json_string(reader_name(routed->files.base.format.reader)));
    return PARTREAD_OK;
}

const json_t *earlier_checkpoint(const routed_folder *routed)
{
    return json_object_get(json_object_get(routed->place.earlier_manifest, "watermarks"),
                           watermark_id(routed->mark));
}

static bool has_wider_type(const json_t *ours, const json_t *theirs)
{
    partread_type wide, narrow;

    return ours == theirs || json_equal(ours, theirs) ||
           (json_is_string(ours) && json_is_string(theirs) &&
            type_name_parse(json_string_value(ours), &wide) &&
            type_name_parse(json_string_value(theirs), &narrow) && type_holds(&wide, &narrow));
}

/* Whether this run has each of the folder's columns, with no narrower type. */
static bool has_grown(const json_t *ours, const json_t *theirs)
{
    const json_t *names = json_object_get(ours, "columns"), *earlier = json_object_get(theirs, "columns");

    for (size_t n = 0; n < json_array_size(earlier); n++) {
        size_t place = 0;
        while (place < json_array_size(names) &&
               !json_equal(json_array_get(names, place), json_array_get(earlier, n)))
            place++;
        if (place == json_array_size(names) ||
            !has_wider_type(json_array_get(json_object_get(ours, "types"), place),
                            json_array_get(json_object_get(theirs, "types"), n)))
            return false;
    }
    return true;
}

static partread_status check_layout(routed_folder *routed, const json_t *manifest, partread_error *err)
{
    const json_t *routing = json_object_get(manifest, "routing");
    json_t *layout = json_object_get(routed->place.manifest, "routing");
    const char *key = "format";
    const json_t *value = NULL;
    bool may_evolve = false;

    if (g_strcmp0(member_text(manifest, "format"), routed->files.base.format.ending) == 0) {
        json_object_foreach(layout, key, value)
        {
            if (json_equal(value, json_object_get(routing, key)))
                continue;
            may_evolve =
                (strcmp(key, "columns") == 0 || strcmp(key, "types") == 0) && has_grown(layout, routing);
            if (!may_evolve || !routed->spec->load.evolves)
                break;
            routed->is_evolving = true;
        }
    }
    if (key == NULL && routed->files.base.format.reader == READER_ANY &&
        json_object_get(routing, "reader") != NULL) {
        key = "reader";
        value = routing;
    }
    if (key == NULL)
        return PARTREAD_OK;
    g_autofree char *theirs =
        json_dumps(json_object_get(value != NULL ? routing : manifest, key), JSON_ENCODE_ANY);
    return error_input(err,
                       "%s was written with %s %.200s, which this run would not match; %sgive the same "
                       "options, or use --mode overwrite",
                       routed->place.path, key, theirs != NULL ? theirs : "unknown",
                       may_evolve ? "add --evolve, " : "");
}

partread_status earlier_refuse_evolving(const routed_folder *routed, const char *name, partread_error *err)
{
    return error_input(
        err,
        "the columns have changed, and %s/%s has rows that this run does not bring again; write all "
        "subfolders anew with --mode replace --evolve or --mode overwrite, or give a new folder",
        routed->place.path, name);
}

partread_status earlier_look(routed_folder *routed, partread_error *err)
{
    const load_mode mode = routed->spec->load.mode;
    staged_folder *place = &routed->place;
    /* It lies beside the folder, which changes places. */
    g_autofree char *lock = g_strdup_printf(".partread-lock-%.200s", place->name);

    if (json_object_get(place->manifest, "routing") == NULL) {
        json_object_set_new(place->manifest, "routing", layout_of(routed));
        TRY(add_types(routed, json_object_get(place->manifest, "routing"), err));
    }
    if (place->is_remote && (routed->mark != NULL || routed->spec->node.has_slice))
        return error_input(err, "%s adds to a folder, which S3 cannot do in one step; add --format delta",
                           routed->mark != NULL ? "--watermark" : "--slice");
    if (!place->is_remote)
        TRY(staged_folder_error(
            place, store_take_lock(place->parent, lock, &place->is_cancelled, &routed->lock), err));
    TRY(staged_folder_look(place, err));
    if (place->earlier_manifest == NULL)
        return PARTREAD_OK;
    if (manifest_kind(place->earlier_manifest) != FOLDER_ROUTED) {
        if (mode == MODE_APPEND || mode == MODE_REPLACE)
            return error_input(err, "%s is not a routed output; replace it whole with --mode overwrite",
                               place->path);
        g_clear_pointer(&place->earlier_manifest, json_decref);
        return PARTREAD_OK;
    }
    if (mode == MODE_DEFAULT)
        return error_input(err,
                           "%s holds an earlier routed output; say what to do with it by --mode append, "
                           "replace or overwrite",
                           place->path);
    return mode == MODE_OVERWRITE ? PARTREAD_OK : check_layout(routed, place->earlier_manifest, err);
}
