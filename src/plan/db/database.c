#include "plan/db/database.h"

#include "base/options/spec.h"
#include "plan/sql/names.h"

#include <stdlib.h>
#include <string.h>

partread_status database_describe(database db, const char *sql, column_list *out, partread_error *err)
{
    return db.driver->describe(db.conn, sql, &out->at, &out->count, err);
}

partread_status database_try_describe(database db, const char *sql, column_list *out, partread_error *err)
{
    const partread_status status = database_describe(db, sql, out, err);

    if (status != PARTREAD_ERR_INPUT)
        return status;
    *out = (column_list){NULL, 0};
    return PARTREAD_OK;
}

partread_status database_estimate(database db, const char *sql, partread_estimate *out, partread_error *err)
{
    *out = (partread_estimate){0};
    const partread_status status = PARTREAD_DRIVER_HAS(db.driver, estimate)
                                       ? db.driver->estimate(db.conn, sql, out, err)
                                       : PARTREAD_ERR_INPUT;

    if (status != PARTREAD_ERR_INPUT)
        return status;
    *out = (partread_estimate){.rows = -1, .cost = -1};
    return PARTREAD_OK;
}

partread_field *row_copy(const partread_field *fields, size_t count)
{
    size_t size = count * sizeof *fields;

    for (size_t i = 0; i < count; i++)
        size += (fields[i].form == PARTREAD_FIELD_NULL ? 0 : fields[i].size) + 1;
    partread_field *copy = g_malloc0(size + 1);
    char *data = (char *)(copy + count);
    for (size_t i = 0; i < count; i++) {
        copy[i] = (partread_field){data, fields[i].form == PARTREAD_FIELD_NULL ? 0 : fields[i].size,
                                   fields[i].form};
        if (copy[i].size > 0)
            memcpy(data, fields[i].data, copy[i].size);
        data += copy[i].size + 1;
    }
    return copy;
}

const char *answer_text(const GPtrArray *rows, guint row, size_t column)
{
    const partread_field *field = (const partread_field *)rows->pdata[row] + column;

    return field->form != PARTREAD_FIELD_NULL ? field->data : NULL;
}

double field_number(const partread_field *field)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE] = "";

    if (field->form != PARTREAD_FIELD_NULL)
        memcpy(text, field->data, MIN(field->size, sizeof text - 1));
    return g_ascii_strtod(text, NULL);
}

static bool collect_row(partread_receiver *self, const partread_field *fields, size_t count)
{
    row_collector *into = (row_collector *)self;

    into->has_stopped = into->rows->len == into->most;
    if (!into->has_stopped)
        g_ptr_array_add(into->rows, row_copy(fields, count));
    return !into->has_stopped;
}

row_collector collector_new(uint32_t most)
{
    return (row_collector){
        .receiver.row = collect_row, .rows = g_ptr_array_new_with_free_func(g_free), .most = most};
}

partread_status database_rows(database db, const char *sql, GPtrArray **out, partread_error *err)
{
    row_collector into = collector_new(UINT32_MAX);
    g_autoptr(GPtrArray) rows = into.rows;

    TRY(db.driver->read(db.conn, sql, &into.receiver, err));
    *out = g_steal_pointer(&rows);
    return PARTREAD_OK;
}

partread_status database_first_rows(database db, const sql_dialect *dialect, const char *sql, uint32_t count,
                                    GPtrArray **out, partread_error *err)
{
    row_collector into = collector_new(count);
    g_autoptr(GPtrArray) rows = into.rows;
    g_autofree char *number = g_strdup_printf("%u", count);
    g_autofree char *limited =
        template_fill(dialect_template(dialect, "first_rows"), "query", sql, "count", number, NULL);
    const partread_status status = db.driver->read(db.conn, limited, &into.receiver, err);

    if (status != PARTREAD_OK && !into.has_stopped)
        return status;
    *out = g_steal_pointer(&rows);
    return PARTREAD_OK;
}

partread_status database_stored_columns(database db, const sql_dialect *dialect,
                                        const partread_relation *table, char **out, partread_error *err)
{
    const char *listing = table->is_view ? NULL : dialect_template(dialect, "stored_columns");
    g_auto(GStrv) parts = name_parse(dialect, table->sql_name);
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GPtrArray) rows = NULL;
    bool has_hidden = false;

    if (listing != NULL && parts[1] != NULL) {
        g_autofree char *schema = database_quote(db, parts[g_strv_length(parts) - 2]);
        g_autofree char *bare = database_quote(db, table->name);
        g_autofree char *query = template_fill(listing, "schema", schema, "bare", bare, NULL);
        TRY(database_rows(db, query, &rows, err));
    }
    for (guint i = 0; rows != NULL && i < rows->len; i++) {
        const partread_field *row = rows->pdata[i];
        g_autofree char *name = dialect_quote_name(dialect, row[0].data);
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "", name);
        has_hidden = has_hidden || field_number(&row[1]) != 0;
    }
    *out = g_strdup(has_hidden ? names->str : "*");
    return PARTREAD_OK;
}

partread_status database_blame(database db, uint64_t origin, partread_error *err)
{
    char *place = origin != 0 && err->status == PARTREAD_ERR_INPUT && PARTREAD_DRIVER_HAS(db.driver, locate)
                      ? db.driver->locate(db.conn, origin)
                      : NULL;

    if (place != NULL)
        error_prefix(err, "%s", place);
    free(place);
    return err->status;
}

const char *database_option(const partread_settings *settings, const char *name)
{
    const driver_spec *spec = settings->context;

    return strcmp(name, "dialect") == 0 ? spec->dialect : request_text(spec->request, name);
}

const partread_index *table_primary_key(const partread_relation *table)
{
    return table != NULL && table->index_count > 0 && table->indexes[0].is_primary ? table->indexes : NULL;
}
