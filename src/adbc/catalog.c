/* catalog.c - the answer to GetObjects: one catalog with no name, and what partread tables lists. */
#include "adbc/adbc.h"

#include <string.h>

static const canned_field fields[] = {
    {"", "+s", 2, true},
    {"catalog_name", "u", 0, false},
    {"catalog_db_schemas", "+l", 1, false},
    {"item", "+s", 2, false},
    {"db_schema_name", "u", 0, false},
    {"db_schema_tables", "+l", 1, false},
    {"item", "+s", 4, false},
    {"table_name", "u", 0, true},
    {"table_type", "u", 0, true},
    {"table_columns", "+l", 1, false},
    {"item", "+s", 19, false},
    {"column_name", "u", 0, true},
    {"ordinal_position", "i", 0, false},
    {"remarks", "u", 0, false},
    {"xdbc_data_type", "s", 0, false},
    {"xdbc_type_name", "u", 0, false},
    {"xdbc_column_size", "i", 0, false},
    {"xdbc_decimal_digits", "s", 0, false},
    {"xdbc_num_prec_radix", "s", 0, false},
    {"xdbc_nullable", "s", 0, false},
    {"xdbc_column_def", "u", 0, false},
    {"xdbc_sql_data_type", "s", 0, false},
    {"xdbc_datetime_sub", "s", 0, false},
    {"xdbc_char_octet_length", "i", 0, false},
    {"xdbc_is_nullable", "u", 0, false},
    {"xdbc_scope_catalog", "u", 0, false},
    {"xdbc_scope_schema", "u", 0, false},
    {"xdbc_scope_table", "u", 0, false},
    {"xdbc_is_autoincrement", "b", 0, false},
    {"xdbc_is_generatedcolumn", "b", 0, false},
    {"table_constraints", "+l", 1, false},
    {"item", "+s", 4, false},
    {"constraint_name", "u", 0, false},
    {"constraint_type", "u", 0, true},
    {"constraint_column_names", "+l", 1, true},
    {"item", "u", 0, false},
    {"constraint_column_usage", "+l", 1, false},
    {"item", "+s", 4, false},
    {"fk_catalog", "u", 0, false},
    {"fk_db_schema", "u", 0, false},
    {"fk_table", "u", 0, true},
    {"fk_column_name", "u", 0, true},
};

/* The pattern has % and _, as in LIKE. NULL matches all. */
static bool matches(const char *pattern, const char *name)
{
    if (pattern == NULL)
        return true;
    g_autofree char *valid = g_utf8_make_valid(pattern, -1), *escaped = g_regex_escape_string(valid, -1);
    g_autoptr(GString) regex = g_string_append(g_string_new(escaped), "\\z");

    g_string_replace(regex, "%", ".*", 0);
    g_string_replace(regex, "_", ".", 0);
    return g_regex_match_simple(regex->str, name, G_REGEX_ANCHORED | G_REGEX_DOTALL, 0);
}

static const char *text_of(const json_t *table, const char *member)
{
    const char *text = json_string_value(json_object_get(table, member));

    return text != NULL ? text : "";
}

/* Those of a table that the user may not read stay NULL. */
static AdbcStatusCode add_columns(object *self, const json_t *listed, const char *pattern, json_t *table,
                                  AdbcError *error)
{
    struct ArrowSchema schema;
    const AdbcStatusCode status =
        table_describe(self, NULL, text_of(listed, "schema"), text_of(listed, "name"), true, &schema, error);

    if (status == ADBC_STATUS_IO || status == ADBC_STATUS_CANCELLED || status == ADBC_STATUS_TIMEOUT)
        return status;
    if (status != ADBC_STATUS_OK)
        return adbc_forgive(error);
    json_t *columns = json_array(), *key = json_object_get(listed, "primary_key");
    for (int64_t n = 0; n < schema.n_children; n++) {
        if (matches(pattern, schema.children[n]->name))
            json_array_append_new(columns, json_pack("{ss sI}", "column_name", schema.children[n]->name,
                                                     "ordinal_position", (json_int_t)n + 1));
    }
    schema.release(&schema);
    json_object_set_new(table, "table_columns", columns);
    json_object_set_new(table, "table_constraints",
                        json_array_size(key) == 0 ? json_array()
                                                  : json_pack("[{ss sO}]", "constraint_type", "PRIMARY KEY",
                                                              "constraint_column_names", key));
    return ADBC_STATUS_OK;
}

static AdbcStatusCode list_tables(object *self, json_t **out, AdbcError *error)
{
    g_autoptr(partread_request) request = NULL;
    partread_error failure;
    char *text = NULL;

    ADBC_TRY(options_to_catalog(self, &request, error));
    g_autoptr(call) started = call_start(self, request);
    ADBC_TRY(adbc_report(partread_run_tables(call_run(started), &text, &failure), &failure, error));
    *out = json_loads(text, 0, NULL);
    partread_free(text);
    return ADBC_STATUS_OK;
}

AdbcStatusCode objects_get(AdbcHandle *handle, int depth, const char *catalog, const char *db_schema,
                           const char *table_name, const char **table_types, const char *column_name,
                           struct ArrowArrayStream *out, AdbcError *error)
{
    const bool has_tables = depth == ADBC_DEPTH_ALL || depth == ADBC_DEPTH_TABLES;
    json_auto_t *rows = json_array(), *schemas = depth != ADBC_DEPTH_CATALOGS ? json_array() : json_null();
    json_auto_t *listing = NULL, *by_name = json_object();
    object *self;

    ADBC_TRY(object_of(handle, &self, error));
    if (depth < ADBC_DEPTH_ALL || depth > ADBC_DEPTH_TABLES)
        return adbc_fail(error, ADBC_STATUS_INVALID_ARGUMENT, "the depth is from 0 to 3");
    if (matches(catalog, ""))
        json_array_append_new(rows, json_pack("{ss sO}", "catalog_name", "", "catalog_db_schemas", schemas));
    if (json_array_size(rows) > 0 && depth != ADBC_DEPTH_CATALOGS)
        ADBC_TRY(list_tables(self, &listing, error));
    for (size_t n = 0; n < json_array_size(listing); n++) {
        const json_t *listed = json_array_get(listing, n);
        const char *schema = text_of(listed, "schema"), *name = text_of(listed, "name");

        if (!matches(db_schema, schema))
            continue;
        if (json_object_get(by_name, schema) == NULL) {
            json_object_set_new(by_name, schema, has_tables ? json_array() : json_null());
            json_array_append_new(schemas, json_pack("{ss sO}", "db_schema_name", schema, "db_schema_tables",
                                                     json_object_get(by_name, schema)));
        }
        if (!has_tables || !matches(table_name, name) ||
            (table_types != NULL && !g_strv_contains(table_types, TABLE_TYPE)))
            continue;
        json_auto_t *table = json_pack("{ss ss}", "table_name", name, "table_type", TABLE_TYPE);
        json_array_append(json_object_get(by_name, schema), table);
        if (depth == ADBC_DEPTH_ALL)
            ADBC_TRY(add_columns(self, listed, column_name, table, error));
    }
    canned_rows(fields, rows, out);
    return ADBC_STATUS_OK;
}
