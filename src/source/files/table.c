#include "source/files/table.h"

#include "plan/sql/names.h"
#include "source/files/input.h"

#include <math.h>

char **files_parse_name(const partread_settings *settings, const char *name)
{
    server_info server = {.told.dialect = "csv", .templates = settings->option(settings, "templates")};
    g_autoptr(sql_dialect) dialect = NULL;

    return dialect_of_server(&server, &dialect, &(partread_error){0}) == PARTREAD_OK
               ? name_parse(dialect, name)
               : g_strdupv((char *[]){(char *)name, NULL});
}

/* --table is the file's own stem, unless the user gave it. A schema is dropped, as that of any source is. */
static char *table_name(const partread_settings *settings)
{
    const char *given = ((const driver_spec *)settings->context)->table;
    g_autofree char *stem = source_stem(settings->source);

    if (given == NULL || strcmp(given, stem) == 0)
        return g_steal_pointer(&stem);
    g_auto(GStrv) parts = files_parse_name(settings, given);
    return g_strdup(parts[g_strv_length(parts) - 1]);
}

static void describe_relation(file_table *table, const table_place *place)
{
    const file_listing *listing = &table->listing;
    g_autofree char *name = place != NULL ? g_strdup(place->name) : table_name(listing->settings);
    g_autoptr(GString) sql = g_string_new(NULL);

    expression_print_name(sql, name);
    table->relation = (partread_relation){.sql_name = arena_text(&table->memory, sql->str, sql->len),
                                          .name = arena_text(&table->memory, name, strlen(name)),
                                          .leaf_count = listing->files->len};
    for (guint n = 0; n < listing->files->len; n++) {
        table->relation.rows += LISTED_AT(listing, n)->rows;
        table->relation.bytes += (double)LISTED_AT(listing, n)->size;
    }
}

/* In text, the size and the checksum have to vouch for them. */
static partread_status check_rows(const file_table *table, partread_error *err)
{
    for (guint n = 0; n < table->listing.files->len && !table->format->is_text; n++) {
        const listed_file *file = LISTED_AT(&table->listing, n);
        if (file->entry != NULL &&
            json_integer_value(json_object_get(file->entry, "rows")) != (json_int_t)file->rows)
            return error_input(err, "%s: the file does not have the rows that the manifest gives it",
                               file->label);
    }
    return PARTREAD_OK;
}

partread_status file_table_make(const partread_settings *settings, const file_format *format,
                                const table_place *place, const atomic_bool *is_cancelled, file_table **out,
                                partread_error *err)
{
    file_table *table = *out = g_new(file_table, 1);

    *table = (file_table){format, .stored = g_array_new(FALSE, FALSE, sizeof(stored_column)),
                          .places = g_hash_table_new(g_str_hash, g_str_equal)};
    TRY(listing_make(settings, format->id, format->list, place, &table->listing, err));
    if (table->listing.is_stream && !format->reads_pipes)
        TRY(input_spool(&table->listing, is_cancelled, err));
    if (table->listing.files->len > 0)
        TRY(format->load(table, is_cancelled, err));
    TRY(check_rows(table, err));
    describe_relation(table, place);
    stated_fit(table);
    return file_table_settle(table, err);
}

void file_table_free(file_table *table)
{
    if (table->own != NULL)
        table->format->free(table->own);
    listing_clear(&table->listing);
    g_array_unref(table->stored);
    g_hash_table_unref(table->places);
    arena_clear(&table->memory);
    g_free(table);
}

/* Each unit is taken to have an equal share of its file's bytes. */
GArray *file_table_cut(const file_table *table, size_t count, bool is_exact)
{
    const file_listing *listing = &table->listing;
    GArray *cuts = g_array_new(FALSE, FALSE, sizeof(file_place));
    /* Compression hides how much work they are. */
    const size_t most =
        is_exact || count == 1 || table->format->is_text ? count : MIN(count * 4, MAX(count, 1024));
    file_place at = {0};
    double passed = 0, units_passed = 0, latest = 0;

    g_array_append_val(cuts, at);
    for (size_t n = 1; n <= most; n++) {
        const double wanted = table->relation.bytes * (double)n / (double)most;
        const listed_file *file = LISTED_AT(listing, at.file);
        while (at.file + 1 < listing->files->len && (n == most || passed + (double)file->size <= wanted)) {
            passed += (double)file->size;
            units_passed += (double)file->units;
            file = LISTED_AT(listing, ++at.file);
        }
        const double share = n < most ? MIN((wanted - passed) / (double)MAX(file->size, 1), 1) : 1;
        at.offset = (uint64_t)round(share * (double)file->units);
        if (is_exact || units_passed + (double)at.offset > latest || (n == most && cuts->len == 1))
            g_array_append_val(cuts, at);
        latest = units_passed + (double)at.offset;
    }
    return cuts;
}
