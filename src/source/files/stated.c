/* stated.c - the columns and the key that a manifest has of its files' source. */
#include "base/bytes.h"
#include "base/json_text.h"
#include "base/limits.h"
#include "base/value/numeral.h"
#include "rows/format/manifest.h"
#include "source/files/table.h"

static json_t *recorded_in(const file_listing *listing)
{
    return json_object_get(listing->manifest, "source");
}

partread_status stated_read(file_listing *listing, partread_error *err)
{
    const json_t *columns = json_object_get(recorded_in(listing), "columns");
    csv_spec *csv = &listing->adjusted.csv;
    bool is_sound = recorded_in(listing) == NULL ||
                    (recorded_is_sealed(recorded_in(listing)) && json_array_size(columns) <= LIMIT_COLUMNS);
    recorded_form form;

    g_array_set_size(listing->stated, is_sound ? (guint)json_array_size(columns) : 0);
    for (guint n = 0; is_sound && n < listing->stated->len; n++)
        is_sound = recorded_column_read(json_array_get(columns, n),
                                        &g_array_index(listing->stated, partread_column, n), &form);
    if (!is_sound)
        return error_input(err,
                           "the member source of %s%s in %s has been changed; restore it, or remove it to "
                           "read the files by their own types",
                           listing->inside, MANIFEST_NAME, listing->path);
    if (listing->stated->len == 0 || listing->format != SOURCE_CSV)
        return PARTREAD_OK;
    const char given = (char)json_integer_value(json_object_get(recorded_in(listing), "delimiter"));
    const bool is_tsv = g_str_has_prefix(member_text(listing->manifest, "format"), "tsv");
    listing->adjusted = *listing->spec;
    listing->spec = &listing->adjusted;
    csv->in_delimiter = (char)(csv->in_delimiter != '\0' ? csv->in_delimiter
                               : given != '\0'           ? given
                               : is_tsv                  ? '\t'
                                                         : ',');
    csv->keeps_empty_rows |= !csv->has_empty_rows;
    csv->has_empty_rows = true;
    return PARTREAD_OK;
}

partread_field stated_restore(recorded_form form, partread_field value, arena *memory)
{
    if (value.form != PARTREAD_FIELD_TEXT || form == RECORDED_TEXT)
        return value;
    if (form == RECORDED_NUMBERS) {
        value.form = numeral_read(value.data, value.size, &(numeral){0}) != NUMERAL_MALFORMED
                         ? PARTREAD_FIELD_NUMBER
                         : value.form;
        return value;
    }
    char *bytes = arena_text(memory, value.data, value.size);
    return hex_is_encoded(bytes, value.size)
               ? (partread_field){bytes, hex_decode(bytes, value.size), PARTREAD_FIELD_BINARY}
               : value;
}

partread_status stated_check_exact(const file_run *run, partread_error *err)
{
    const json_t *names = json_object_get(run->file->entry, "inexact");

    for (size_t n = 0; n < json_array_size(names) && run->table->listing.stated->len > 0; n++) {
        const char *name = json_string_value(json_array_get(names, n));
        for (guint k = 0; k < run->ids->len; k++) {
            const stored_column *stored = STORED_AT(run->table, ID_AT(run->ids, k));
            if (!stored->is_given && g_strcmp0(name, stored->column.name) == 0)
                return error_input(
                    err,
                    "its column %s cannot be given back as it was, since it had %s, or leave it out with "
                    "--columns. To take it as the files have it, remove the member source of %s",
                    name,
                    run->columns[k]->value_type.id == PARTREAD_TYPE_JSON
                        ? "a JSON null, which JSON Lines cannot tell from NULL; export it in another format"
                        : "values of several kinds; export it as Parquet with --types to give it one type",
                    MANIFEST_NAME);
        }
    }
    return PARTREAD_OK;
}

/* A heading may be read as another name, and options may have changed the columns. */
static bool names_agree(const file_table *table)
{
    const file_listing *listing = &table->listing;
    guint found = 0;

    for (guint n = 0; n < listing->stated->len; n++) {
        const char *name = g_array_index(listing->stated, partread_column, n).name;
        const bool is_stored = stored_find(table, name) != G_MAXUINT;
        found += is_stored;
        if (!is_stored && !g_ptr_array_find_with_equal_func(listing->keys, name, g_str_equal, NULL))
            return false;
    }
    for (guint n = 0; n < listing->keys->len; n++) {
        bool is_known = stored_find(table, listing->keys->pdata[n]) != G_MAXUINT;
        for (guint k = 0; k < listing->stated->len; k++)
            is_known |=
                strcmp(g_array_index(listing->stated, partread_column, k).name, listing->keys->pdata[n]) == 0;
        if (!is_known)
            return false;
    }
    return found == table->stored->len;
}

/* A file's own type counts where it is another, and not just the source's text. */
static void fit_column(stored_column *stored, partread_column *stated, recorded_form form)
{
    const partread_type *own = &stored->column.value_type, *wanted = &stated->value_type;
    const bool is_text = own->id == PARTREAD_TYPE_TEXT && (wanted->is_array || !own->is_array);
    const bool is_not_null = wanted->is_not_null && !stored->is_given && !stored->is_partial;

    if (stored->is_given || !(is_text || (own->id == wanted->id && own->is_array == wanted->is_array &&
                                          own->scale == wanted->scale)))
        *stated = stored->column;
    else if (is_text || own->id == PARTREAD_TYPE_OTHER)
        stored->restores = form;
    stated->value_type.is_not_null = is_not_null;
}

static void describe_table(file_table *table, const json_t *origin)
{
    const json_t *key = json_object_get(origin, "key");
    const char **names = arena_alloc(&table->memory, json_array_size(key) * sizeof *names);
    partread_index *primary = arena_alloc(&table->memory, sizeof *primary);
    g_autofree char *text = json_dumps(origin, JSON_COMPACT);
    const char *name = member_text(origin, "name");

    *primary = (partread_index){names, json_array_size(key), .is_primary = true, .is_unique = true};
    table->relation.indexes = primary;
    table->relation.index_count = primary->column_count > 0;
    for (size_t n = 0; n < primary->column_count; n++)
        if ((names[n] = json_string_value(json_array_get(key, n))) == NULL ||
            stored_find(table, names[n]) == G_MAXUINT)
            table->relation.index_count = 0;
    table->relation.origin = text != NULL ? arena_text(&table->memory, text, strlen(text)) : NULL;
    if (name != NULL && table->listing.inside[0] != '\0')
        table->relation.name = name;
}

void stated_fit(file_table *table)
{
    file_listing *listing = &table->listing;
    const json_t *columns = json_object_get(recorded_in(listing), "columns");

    if (columns == NULL || listing->files->len == 0)
        return;
    if (!names_agree(table)) {
        g_array_set_size(listing->stated, 0);
        return;
    }
    for (guint n = 0; n < listing->stated->len; n++) {
        partread_column *stated = &g_array_index(listing->stated, partread_column, n);
        guint place = stored_find(table, stated->name);
        recorded_form form;
        recorded_column_read(json_array_get(columns, n), stated, &form);
        if (place != G_MAXUINT)
            fit_column(STORED_AT(table, place), stated, form);
        else if (g_ptr_array_find_with_equal_func(listing->keys, stated->name, g_str_equal, &place))
            for (guint k = 0; k < listing->files->len; k++)
                LISTED_AT(listing, k)->values[place] =
                    stated_restore(form, LISTED_AT(listing, k)->values[place], &listing->memory);
    }
    describe_table(table, json_object_get(recorded_in(listing), "table"));
}
