#include "source/csv/table.h"

#include "base/limits.h"

#include <inttypes.h>

enum { HEAD_BYTES = 32 * 1024 };

static void clear_file(void *data)
{
    csv_file *file = data;

    g_free(file->places);
    header_clear(&file->header);
}

const char *file_label(const csv_file *file)
{
    return file->listed->label;
}

partread_status file_check(const csv_file *file, const opened_file *opened, partread_error *err)
{
    return listed_blame(file->listed, opened_check(opened, PARTREAD_OK, err), err);
}

partread_status file_input(const csv_table *table, const csv_file *file, uint64_t offset,
                           const atomic_bool *is_cancelled, csv_input **out, partread_error *err)
{
    return input_open(table->listing, file->listed, offset, is_cancelled, out, err);
}

void table_free(void *own)
{
    csv_table *table = own;

    input_free(table->pipe);
    g_array_unref(table->files);
    name_index_free(table->names);
    arena_clear(&table->memory);
    g_free(table);
}

/* Headings are tidied as they are read, but a manifest has the names as they were. */
static void take_stated_names(const file_listing *listing, csv_header *header)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint n = 0; n < listing->stated->len; n++) {
        const char *name = g_array_index(listing->stated, partread_column, n).name;
        if (!g_hash_table_add(seen, (char *)name))
            return;
        if (listing->stated->len == header->width ||
            !g_ptr_array_find_with_equal_func(listing->keys, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_strdup(name));
    }
    if (names->len != header->width || listing->spec->csv.in_no_header || listing->spec->csv.in_skip > 0)
        return;
    g_ptr_array_unref(header->names);
    header->names = g_steal_pointer(&names);
    g_clear_pointer(&header->renaming, g_free);
}

static partread_status read_header(csv_table *table, csv_file *file, const atomic_bool *is_cancelled,
                                   partread_error *err)
{
    const csv_spec *spec = &table->spec->csv;
    g_autoptr(csv_input) input = NULL;
    g_auto(byte_buffer) head = {0};
    size_t wanted = HEAD_BYTES;

    TRY(file_input(table, file, 0, is_cancelled, &input, err));
    for (;; wanted *= 2) {
        TRY(input_read(input, wanted - head.size, &head, err));
        if (head.size < wanted || header_is_within(spec, (const char *)head.data, head.size))
            break;
        if (wanted >= LIMIT_ROW_BYTES)
            return error_input(err, "%s: its first lines are longer than the limit of %d MiB",
                               file_label(file), LIMIT_ROW_BYTES >> 20);
    }
    const size_t size = head.size;
    if (size < wanted && input_damage(input) != NULL)
        return error_input(err, "%s, line %" PRIu64 ": %s", file_label(file),
                           count_bytes((const char *)head.data, size, '\n') + 1, input_damage(input));
    if (size < wanted)
        buffer_append_byte(&head, (uint8_t)header_newline(spec, (const char *)head.data, size));
    if (head.has_failed)
        return buffer_error(err);
    /* partread writes no titles. */
    csv_spec stated = *spec;
    stated.has_in_skip = stated.has_in_skip || file->listed->entry != NULL;
    TRY(header_read(&stated, file_label(file),
                    g_regex_match_simple("(?i)\\.tsv(\\.gz|\\.zst)?\\z", file->listed->name, G_REGEX_RAW, 0),
                    file->listed->entry != NULL, (const char *)head.data, head.size, &file->header, err));
    file->header.body = MIN(file->header.body, size);
    if (file->listed->entry != NULL)
        take_stated_names(table->listing, &file->header);
    if (table->is_pipe) {
        input_unread(input, head.data, size);
        table->pipe = g_steal_pointer(&input);
    }
    return PARTREAD_OK;
}

static partread_status match_columns(const csv_table *table, csv_file *file, partread_error *err)
{
    const GPtrArray *names = file->header.names;
    const char *first = file_label(FILE_AT(table, 0));

    file->places =
        memset(g_new(uint32_t, table->columns.count), 0xFF, table->columns.count * sizeof(uint32_t));
    for (uint32_t n = 0; n < names->len; n++) {
        size_t column = n;
        const bool is_in_place =
            n < table->columns.count && strcmp(table->columns.at[n].name, names->pdata[n]) == 0;
        if (!is_in_place && name_index_match(table->names, names->pdata[n], &column) != 1)
            return error_input(err,
                               "%s has the column %s, which %s lacks; files that are read together need "
                               "the same columns, so see --match",
                               file_label(file), (const char *)names->pdata[n], first);
        /* Of a and A, either could be the first file's a. */
        if (file->places[column] != UINT32_MAX ||
            (!is_in_place && file->header.renaming != NULL &&
             strcmp(table->columns.at[column].name, names->pdata[n]) != 0))
            return error_input(err,
                               "%s repeats a heading, so its column %s cannot be matched with one of %s; "
                               "spell the headings alike",
                               file_label(file), (const char *)names->pdata[n], first);
        file->places[column] = n;
    }
    for (size_t n = 0; n < table->columns.count; n++) {
        if (file->places[n] == UINT32_MAX)
            return error_input(err,
                               "%s lacks the column %s, which %s has; files that are read together need the "
                               "same columns, so see --match",
                               file_label(file), table->columns.at[n].name, first);
    }
    return PARTREAD_OK;
}

static void note_title(const csv_table *table, const csv_file *file)
{
    g_autofree char *lines = file->header.titles > 1
                                 ? g_strdup_printf("lines 1 to %" PRIu64 " were", file->header.titles)
                                 : g_strdup("line 1 was");
    g_autofree char *warning =
        g_strdup_printf("%s: %s skipped as a title above the header; --in-skip says how many lines to skip",
                        file_label(file), lines);

    table->settings->warn(table->settings, warning);
}

static void note_renaming(const csv_table *table, const csv_file *file)
{
    g_autofree char *warning = g_strdup_printf("%s: %s", file_label(file), file->header.renaming);

    table->settings->warn(table->settings, warning);
}

static partread_status read_headers(csv_table *table, const atomic_bool *is_cancelled, partread_error *err)
{
    const file_listing *listing = table->listing;
    bool has_title = false;

    for (guint n = 0; n < listing->files->len; n++) {
        listed_file *listed = LISTED_AT(listing, n);
        const guint kept = table->files->len;
        g_array_append_vals(table->files,
                            &(csv_file){listed, .is_cuttable = input_is_cuttable(listing, listed)}, 1);
        csv_file *file = FILE_AT(table, kept);
        TRY(read_header(table, file, is_cancelled, err));
        if (file->header.names->len == 0) {
            g_array_set_size(table->files, kept);
            continue;
        }
        listed->units = MAX(listed->size, 1);
        listed->rows = (double)listed->size / file->header.row_bytes;
        if (file->header.titles > 0 && !has_title)
            note_title(table, file);
        has_title = has_title || file->header.titles > 0;
        if (kept == 0 && file->header.renaming != NULL)
            note_renaming(table, file);
        if (kept == 0)
            TRY(columns_choose(table, err));
        TRY(match_columns(table, file, err));
        header_clear(&file->header);
    }
    return table->files->len > 0
               ? PARTREAD_OK
               : error_input(err, "%s has no header and no rows%s", LISTED_AT(listing, 0)->label,
                             table->spec->csv.in_skip > 0 ? " after the lines of --in-skip" : "");
}

partread_status table_load(file_table *whole, const atomic_bool *is_cancelled, partread_error *err)
{
    const file_listing *listing = &whole->listing;
    csv_table *table = whole->own =
        g_memdup2(&(csv_table){listing->settings, listing->spec, listing,
                               g_array_new(FALSE, FALSE, sizeof(csv_file)), .is_pipe = listing->is_stream},
                  sizeof *table);

    g_array_set_clear_func(table->files, clear_file);
    TRY(read_headers(table, is_cancelled, err));
    g_ptr_array_set_size(listing->files, 0);
    for (guint n = 0; n < table->files->len; n++)
        g_ptr_array_add(listing->files, FILE_AT(table, n)->listed);
    TRY(survey_files(table, is_cancelled, err));
    for (size_t n = 0; n < table->columns.count; n++)
        stored_add(whole, (stored_column){table->columns.at[n], .is_given = table->is_typed[n]});
    return PARTREAD_OK;
}
