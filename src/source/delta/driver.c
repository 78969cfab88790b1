#include "source/delta/driver.h"

#include "base/value/plain.h"
#include "base/value/spelling.h"
#include "base/value/type_name.h"
#include "base/value/widen.h"
#include "source/delta/log.h"
#include "source/delta/types.h"
#include "source/files/blocks.h"
#include "source/files/driver.h"
#include "source/parquet/table.h"

static partread_status state_columns(file_listing *listing, const delta_log *log, partread_error *err)
{
    const json_t *fields = json_object_get(log->schema, "fields");

    for (size_t n = 0; n < json_array_size(fields); n++) {
        const json_t *field = json_array_get(fields, n);
        partread_column column = {.name = listing_keep(listing, member_text(field, "name"))};
        const char *type = member_text(field, "type");
        if (!delta_type_read(json_object_get(field, "type"), &column.value_type))
            return error_input(err, "its column %s is of the type %.60s, which partread does not know",
                               column.name, type != NULL ? type : "struct, map or array");
        column.value_type.is_not_null = json_is_false(json_object_get(field, "nullable"));
        g_array_append_val(listing->stated, column);
    }
    return PARTREAD_OK;
}

/* As the same value of a file would be. */
static bool read_value(file_listing *listing, const partread_type *type, const char *text,
                       partread_field *out)
{
    g_autofree char *spelled = text != NULL ? delta_value_spell(type, text) : NULL;
    partread_field value = {spelled, spelled != NULL ? strlen(spelled) : 0, PARTREAD_FIELD_TEXT};
    char room[SPELLING_BYTES];
    moment when;

    *out = (partread_field){"", 0, PARTREAD_FIELD_NULL};
    if (spelled == NULL)
        return text == NULL;
    if (type->id == PARTREAD_TYPE_BOOLEAN)
        value = spell_truth(spelled[0] == 't');
    else if (type->id == PARTREAD_TYPE_FLOAT32 || type->id == PARTREAD_TYPE_FLOAT64)
        value = spell_float(g_ascii_strtod(spelled, NULL), type->id == PARTREAD_TYPE_FLOAT32, room);
    else if ((type->id == PARTREAD_TYPE_TIMESTAMP || type->id == PARTREAD_TYPE_INSTANT) &&
             moment_read(spelled, value.size, &when) == MOMENT_FINITE)
        value = spell_timestamp(when.days, when.micros * 1000, type->id == PARTREAD_TYPE_INSTANT, room);
    *out = (partread_field){arena_text(&listing->memory, value.data, value.size), value.size, value.form};
    return true;
}

static partread_status add_file(file_listing *listing, const char *path, const json_t *action,
                                const partread_type *types, partread_error *err)
{
    if (g_regex_match_simple("^/|^[a-z][-+.a-z0-9]*:/|(^|/)\\.\\./", path, G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return error_input(err, "its log names a file outside its folder, as that of a shallow clone does; "
                                "read the table that it was cloned from");
    TRY(listing_add(listing, path, err));
    partread_field *values = arena_alloc(&listing->memory, (listing->keys->len + 1) * sizeof *values);
    listed_file *file = LISTED_AT(listing, listing->files->len - 1);
    file->values = values;
    file->stated_size = (uint64_t)json_integer_value(json_object_get(action, "size"));
    for (guint n = 0; n < listing->keys->len; n++) {
        if (!read_value(listing, &types[n], delta_value_of(action, listing->keys->pdata[n]), &values[n]))
            return error_input(
                err, "its log gives %s a value of %s that partread cannot read as that column's type", path,
                (const char *)listing->keys->pdata[n]);
    }
    return PARTREAD_OK;
}

static partread_status take_log(file_listing *listing, const delta_log *log, partread_error *err)
{
    const json_t *partitions = json_object_get(log->metadata, "partitionColumns"), *action = NULL;
    g_autofree partread_type *types = g_new0(partread_type, json_array_size(partitions) + 1);
    const char *path = NULL;

    if (log->commits == 0)
        return error_input(err, "it has no commit in " DELTA_LOG ", so it is not a Delta table yet");
    TRY(delta_check_features(log, false, err));
    TRY(state_columns(listing, log, err));
    for (size_t n = 0; n < json_array_size(partitions); n++) {
        const json_t *field = delta_field_find(log->schema, json_string_value(json_array_get(partitions, n)));
        if (field == NULL || !delta_type_read(json_object_get(field, "type"), &types[n]))
            return error_input(err, "it is partitioned by a column that its schema lacks, so it is damaged");
        g_ptr_array_add(listing->keys, (char *)listing_keep(listing, member_text(field, "name")));
    }
    json_object_foreach(log->files, path, action)
    {
        TRY(add_file(listing, path, action, types, err));
    }
    return PARTREAD_OK;
}

static partread_status list(file_listing *listing, partread_error *err)
{
    g_auto(delta_log) log = {0};

    if (listing->spec->csv.match != NULL)
        return error_input(err, "only its log tells which files a Delta table has; leave --match out");
    TRY(delta_log_read(&log, listing->folder, listing->path, err));
    return take_log(listing, &log, err) == PARTREAD_OK ? PARTREAD_OK : error_prefix(err, "%s", listing->path);
}

/* Writers differ in how they mark a timestamp, and in how wide a small integer is. */
static bool stands_for(const partread_type *stored, const partread_type *stated)
{
    const bool are_moments = type_id_has_date(stored->id) && type_id_has_date(stated->id) &&
                             stored->id != PARTREAD_TYPE_DATE && stated->id != PARTREAD_TYPE_DATE;
    const bool are_integers = MIN(stored->id, stated->id) >= PARTREAD_TYPE_INT8 &&
                              MAX(stored->id, stated->id) <= PARTREAD_TYPE_INT64;

    return stored->is_array == stated->is_array &&
           (are_moments || are_integers || (stored->id == stated->id && stored->scale == stated->scale) ||
            (stated->id == PARTREAD_TYPE_TEXT &&
             (stored->id == PARTREAD_TYPE_JSON || stored->id == PARTREAD_TYPE_OTHER)));
}

static partread_status check_column(const file_table *table, const partread_column *stated,
                                    partread_error *err)
{
    const bool is_key =
        g_ptr_array_find_with_equal_func(table->listing.keys, stated->name, g_str_equal, NULL);

    for (guint n = 0; n < table->stored->len; n++) {
        stored_column *stored = STORED_AT(table, n);
        if (g_ascii_strcasecmp(stored->column.name, stated->name) != 0)
            continue;
        /* The log's value counts, also where the files have one. */
        stored->is_partial |= is_key;
        if (is_key || (strcmp(stored->column.name, stated->name) == 0 &&
                       (stored->is_untyped || stands_for(&stored->column.value_type, &stated->value_type))))
            continue;
        g_autofree char *own = type_name_of(&stored->column.value_type),
                        *wanted = type_name_of(&stated->value_type);
        return error_input(err,
                           "%s has the column %s of type %s, but some of its files have %s of type %s; write "
                           "it anew with the tool that keeps it",
                           table->listing.path, stated->name, wanted, stored->column.name, own);
    }
    return PARTREAD_OK;
}

static partread_status load(file_table *table, const atomic_bool *is_cancelled, partread_error *err)
{
    const file_listing *listing = &table->listing;

    if (!listing->is_folder)
        return error_input(err, "a Delta table is a folder, and %s is not one", listing->path);
    TRY(parquet_load(table, is_cancelled, err));
    for (guint n = 0; n < listing->files->len; n++) {
        if (LISTED_AT(listing, n)->size != LISTED_AT(listing, n)->stated_size)
            return error_input(err, "%s: the file does not have the size that the log gives it",
                               LISTED_AT(listing, n)->label);
    }
    for (guint n = 0; n < listing->stated->len; n++)
        TRY(check_column(table, &g_array_index(listing->stated, partread_column, n), err));
    return PARTREAD_OK;
}

static partread_conn *open_table(const partread_settings *settings)
{
    static const file_format format = {SOURCE_DELTA,
                                       "row_groups",
                                       .load = load,
                                       .read = parquet_read,
                                       .list = list,
                                       .forget = parquet_forget,
                                       .locate = numbered_locate};

    return files_open(settings, &format);
}

const partread_driver delta_driver = FILES_DRIVER(files_client, open_table, PARTREAD_DRIVER_MOVES_PIECES);
