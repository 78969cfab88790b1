/* catalog.c - relations, functions and partitions, by the dialect's queries where it has them. */
#include "../kit/definitions.h"
#include "../kit/indexes.h"
#include "odbc.h"
#include "plan/sql/names.h"

enum {
    TABLE_SCHEMA,
    TABLE_NAME,
    TABLE_IS_VIEW,
    TABLE_DEFINITION,
    TABLE_ROWS,
    TABLE_BYTES,
    TABLE_NO_SNAPSHOT,
    TABLE_POLICY,
    TABLE_ADDRESS,
    TABLE_LEAVES,
    TABLE_CATALOG
};
enum {
    FUNCTION_IS_VOLATILE,
    FUNCTION_IS_AGGREGATE,
    FUNCTION_BODY,
    FUNCTION_IS_OPAQUE,
    FUNCTION_RETURNS_ROWS,
    FUNCTION_SCHEMA
};

/* For a table of which nothing tells the size. */
static const double GUESSED_ROWS = 1e6, GUESSED_ROW_BYTES = 100;

partread_status odbc_ask_about(partread_conn *conn, const char *key, const partread_relation *table,
                               const char *const *more, rowset *rows, partread_error *err)
{
    const char *const own[] = {"table",  table->sql_name,
                               "name",   odbc_string(conn, table->sql_name),
                               "schema", odbc_string(conn, ((const odbc_relation *)table)->schema),
                               "bare",   odbc_string(conn, table->name)};
    g_autoptr(GArray) fields = g_array_new(TRUE, FALSE, sizeof(char *));

    g_array_append_vals(fields, own, G_N_ELEMENTS(own));
    for (; more != NULL && *more != NULL; more++)
        g_array_append_vals(fields, more, 1);
    return odbc_run(conn, key, (const void *)fields->data, rows, err);
}

/* Rows of a column's name and its place, in any order, as the rows of one primary index. */
static partread_status ask_partition_key(partread_conn *conn, const partread_relation *table, rowset *rows,
                                         partread_error *err)
{
    const partread_field yes = {"1", 1, PARTREAD_FIELD_NUMBER};
    g_autoptr(rowset) found = rowset_new();

    TRY(odbc_ask_about(conn, "partition_key", table, NULL, found, err));
    for (size_t place = 0; place < found->count; place++)
        for (size_t i = 0; i < found->count; i++)
            if (rowset_number(found, i, 1) == (double)place)
                rows->receiver.row(&rows->receiver, (partread_field[]){yes, yes, yes, *rowset_row(found, i)},
                                   4);
    return PARTREAD_OK;
}

/* All of this only helps to choose a key and a number of slices, so a refusal does no harm. */
static partread_status add_details(partread_conn *conn, const rowset *found, odbc_relation *table,
                                   partread_error *err)
{
    partread_relation *relation = &table->relation;
    const char *const names[] = {rowset_text(found, 0, TABLE_CATALOG), table->schema, relation->name};
    g_autoptr(rowset) rows = rowset_new();
    double listed_rows = 0;

    partread_status status = profile_entry(conn, "partition_key", NULL) != NULL
                                 ? ask_partition_key(conn, relation, rows, err)
                             : profile_entry(conn, "indexes", NULL) != NULL
                                 ? odbc_ask_about(conn, "indexes", relation, NULL, rows, err)
                                 : listed_indexes(conn, names, rows, &listed_rows, err);
    if (status != PARTREAD_OK && status != PARTREAD_ERR_INPUT)
        return status;
    indexes_build(&conn->base, rows, relation);

    if (rowset_text(found, 0, TABLE_ROWS) == NULL) {
        rowset_clear(rows);
        status = listed_rows > 0 ? PARTREAD_OK : odbc_ask_about(conn, "rows", relation, NULL, rows, err);
        if (status != PARTREAD_OK && status != PARTREAD_ERR_INPUT)
            return status;
        if (!(listed_rows > 0) && rows->count == 0)
            relation->traits |= PARTREAD_TABLE_UNSIZED;
        relation->rows = listed_rows > 0   ? listed_rows
                         : rows->count > 0 ? rowset_number(rows, 0, 0)
                                           : GUESSED_ROWS;
    }
    if (relation->bytes <= 0)
        relation->bytes = relation->rows * GUESSED_ROW_BYTES;
    return PARTREAD_OK;
}

static const char *why_no_snapshot(partread_conn *conn, const rowset *found)
{
    if (profile_entry(conn, "snapshot", "enter") == NULL)
        return base_keep(&conn->base, g_strdup_printf("is read in the dialect %s, which has no snapshots",
                                                      conn->server.dialect));
    return base_copy(&conn->base, rowset_text(found, 0, TABLE_NO_SNAPSHOT));
}

/* Some servers keep a view as the whole statement that made it. */
static const char *view_select(partread_conn *conn, const char *definition)
{
    static const char pattern[] =
        "^\\s*CREATE\\s+(?:\\w+\\s+)*?VIEW\\s+(?:[^\"`'[(/-]|\"[^\"]*\"|`[^`]*`|\\[[^]]*\\])+?"
        "(\\([^()'/-]*\\))?\\s*\\bAS\\b(.*?)[\\s;]*\\z";
    g_autoptr(GRegex) create = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (definition == NULL || !g_regex_match(create, definition, 0, &match))
        return base_copy(&conn->base, definition);
    g_autofree char *columns = g_match_info_fetch(match, 1);
    g_autofree char *select = g_match_info_fetch(match, 2);
    /* A list after the view's name renames the SELECT's columns, so the definition has to do the same. */
    return columns[0] == '\0'
               ? base_copy(&conn->base, select)
               : base_keep(&conn->base,
                           g_strdup_printf("WITH partread_view %s AS (%s\n) SELECT * FROM partread_view",
                                           columns, select));
}

static const char *requoted(partread_conn *conn, const char *sql)
{
    g_autofree char *own =
        profile_flag(conn, "escaped_definitions") ? definition_requote(sql, conn->server.syntax) : NULL;

    return base_copy(&conn->base, own != NULL ? own : sql);
}

static partread_status ask_if_torn(partread_conn *conn, partread_relation *table, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    if (PARTREAD_CAPABLE(&conn->server, PARTREAD_SERVER_TORN_TABLES))
        TRY(odbc_ask_about(conn, "table.torn", table, NULL, rows, err));
    if (rowset_text(rows, 0, 0) != NULL) {
        table->no_snapshot = base_copy(&conn->base, rowset_text(rows, 0, 0));
        table->traits |= PARTREAD_TABLE_TORN;
        table->row_address = NULL;
    }
    return PARTREAD_OK;
}

static partread_status build_relation(partread_conn *conn, const rowset *found, odbc_relation **out,
                                      partread_error *err)
{
    odbc_relation *table = *out = BASE_NEW(&conn->base, odbc_relation, 1);
    const char *name = base_copy(&conn->base, rowset_text(found, 0, TABLE_NAME));

    table->schema = base_copy(&conn->base, rowset_text(found, 0, TABLE_SCHEMA));
    const char *const parts[] = {table->schema, name, NULL};
    table->relation = (partread_relation){
        .sql_name =
            base_keep(&conn->base, name_to_sql(conn->dialect, table->schema != NULL ? parts : parts + 1)),
        .name = name,
        .is_view = rowset_flag(found, 0, TABLE_IS_VIEW),
        .definition = view_select(conn, requoted(conn, rowset_text(found, 0, TABLE_DEFINITION))),
        .row_policy = requoted(conn, rowset_text(found, 0, TABLE_POLICY)),
        .no_snapshot = why_no_snapshot(conn, found),
        .row_address = base_copy(&conn->base, rowset_text(found, 0, TABLE_ADDRESS)),
        .rows = rowset_number(found, 0, TABLE_ROWS),
        .bytes = rowset_number(found, 0, TABLE_BYTES),
        .leaf_count = (size_t)MAX(rowset_number(found, 0, TABLE_LEAVES), 1)};
    if (table->relation.is_view)
        return PARTREAD_OK;
    TRY(ask_if_torn(conn, &table->relation, err));
    return add_details(conn, found, table, err);
}

/* What the catalog does not show may still be readable: a synonym, or a table on another server. It counts as
 * a view of which nothing is known. */
static partread_status try_unlisted(partread_conn *conn, const char *name, const char *bare,
                                    odbc_relation **out, partread_error *err)
{
    g_autofree char *sql = g_strconcat("SELECT * FROM ", name, NULL);
    const partread_status status = odbc_prepare(conn, sql, err);

    if (status != PARTREAD_OK)
        return status == PARTREAD_ERR_INPUT ? PARTREAD_OK : status;
    *out = BASE_NEW(&conn->base, odbc_relation, 1);
    (*out)->relation = (partread_relation){
        .sql_name = base_copy(&conn->base, name),
        .name = base_copy(&conn->base, bare),
        .is_view = true,
        .no_snapshot = "is not in the catalog",
        .traits = PARTREAD_CAPABLE(&conn->server, PARTREAD_SERVER_TORN_TABLES) ? PARTREAD_TABLE_TORN : 0,
        .leaf_count = 1};
    return odbc_call(conn, step_close, NULL, err);
}

static partread_status load_relation(partread_conn *conn, const char *name, odbc_relation **out,
                                     partread_error *err)
{
    g_auto(GStrv) parts = name_parse(conn->dialect, name);
    const guint count = g_strv_length(parts);
    g_autoptr(rowset) found = rowset_new();
    partread_status status = PARTREAD_OK;

    if (count <= 2 && profile_entry(conn, "table", NULL) != NULL)
        status = odbc_run(conn, "table",
                          FIELDS("name", odbc_string(conn, name), "bare", odbc_string(conn, parts[count - 1]),
                                 "schema", odbc_string(conn, count > 1 ? parts[0] : NULL)),
                          found, err);
    else if (count <= 2)
        status = listed_table(conn, parts, found, err);
    if (status != PARTREAD_OK && status != PARTREAD_ERR_INPUT)
        return status;
    return status == PARTREAD_OK && found->count > 0 ? build_relation(conn, found, out, err)
                                                     : try_unlisted(conn, name, parts[count - 1], out, err);
}

partread_status odbc_relation_named(partread_conn *conn, const char *name, const partread_relation **out,
                                    partread_error *err)
{
    odbc_relation *table = g_hash_table_lookup(conn->base.relations, name);

    if (table == NULL)
        TRY(load_relation(conn, name, &table, err));
    *out = base_keep_relation(&conn->base, name, table != NULL ? &table->relation : NULL);
    return PARTREAD_OK;
}

partread_status odbc_tables(partread_conn *conn, const char *schema, const partread_table **out,
                            size_t *count, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(profile_entry(conn, "tables", NULL) != NULL
            ? odbc_run(conn, "tables", FIELDS("schema", odbc_string(conn, schema)), rows, err)
            : listed_tables(conn, schema, rows, err));
    partread_table *tables = rowset_tables(rows, &conn->base);
    for (size_t i = 0; i < rows->count; i++) {
        const char *const parts[] = {tables[i].schema, tables[i].name, NULL};
        if (tables[i].name == NULL)
            return error_input(err, "the query \"tables\" of the dialect %s gives a row with no name",
                               conn->server.dialect);
        tables[i].sql_name = base_keep(&conn->base, name_to_sql(conn->dialect, parts + (parts[0] == NULL)));
    }
    tables_sort(tables, rows->count);
    *out = tables;
    *count = rows->count;
    return PARTREAD_OK;
}

/* Replaces a body that the catalog may have garbled, with NULL if the true one cannot be had. */
static partread_status correct_body(partread_conn *conn, const char *schema, const char *name, char **body,
                                    partread_error *err)
{
    if (schema == NULL || profile_entry(conn, "function.source", NULL) == NULL)
        return PARTREAD_OK;

    g_autofree char *quoted = dialect_quote_name(conn->dialect, name);
    g_autofree char *function = g_strconcat(schema, ".", quoted, NULL);
    g_autoptr(rowset) shown = rowset_new();
    const partread_status status =
        odbc_run(conn, "function.source", FIELDS("function", function), shown, err);
    g_free(*body);
    *body = status == PARTREAD_OK ? definition_of_function(shown, conn->server.syntax) : NULL;
    return status == PARTREAD_ERR_INPUT ? PARTREAD_OK : status;
}

/* Where no query can tell, a function is volatile unless the dialect lists it as stable. */
partread_status odbc_function(partread_conn *conn, const char *name, partread_function *out,
                              partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();
    g_autoptr(GString) bodies = g_string_new(NULL);
    const partread_status status =
        odbc_run(conn, "function", FIELDS("name", odbc_string(conn, name)), rows, err);

    if (status != PARTREAD_OK && status != PARTREAD_ERR_INPUT)
        return status;
    *out = (partread_function){.is_volatile =
                                   status != PARTREAD_OK || (profile_entry(conn, "function", NULL) == NULL &&
                                                             !profile_lists(conn, "stable", name))};
    for (size_t i = 0; i < rows->count; i++) {
        out->is_volatile = out->is_volatile || rowset_flag(rows, i, FUNCTION_IS_VOLATILE);
        out->is_aggregate = out->is_aggregate || rowset_flag(rows, i, FUNCTION_IS_AGGREGATE);
        out->is_opaque = out->is_opaque || rowset_flag(rows, i, FUNCTION_IS_OPAQUE);
        if (rowset_text(rows, i, FUNCTION_BODY) == NULL)
            continue;
        const bool is_first = bodies->len == 0;
        const char *schema = rowset_text(rows, i, FUNCTION_SCHEMA);
        g_autofree char *body = g_strdup(rowset_text(rows, i, FUNCTION_BODY));
        TRY(correct_body(conn, schema, name, &body, err));
        out->is_opaque = out->is_opaque || body == NULL;
        if (body == NULL)
            continue;
        out->returns_rows = (is_first || out->returns_rows) && rowset_flag(rows, i, FUNCTION_RETURNS_ROWS);
        if (is_first || g_strcmp0(schema, out->schema) != 0)
            out->schema = is_first ? base_copy(&conn->base, schema) : "";
        g_string_append_printf(bodies, "%s\n;", body);
    }
    if (!out->is_volatile && bodies->len > 0)
        out->body = base_copy(&conn->base, bodies->str);
    return PARTREAD_OK;
}

partread_status odbc_partitions(partread_conn *conn, const partread_relation *table,
                                const partread_partition **out, size_t *count, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(odbc_ask_about(conn, "partitions", table, NULL, rows, err));
    partread_partition *partitions = BASE_NEW(&conn->base, partread_partition, rows->count);
    for (size_t i = 0; i < rows->count; i++) {
        if (rowset_text(rows, i, 1) == NULL)
            return error_input(err, "the query \"partitions\" of the dialect %s gives a row with no selector",
                               conn->server.dialect);
        partitions[i] = (partread_partition){.name = base_copy(&conn->base, rowset_text(rows, i, 0)),
                                             .selector = base_copy(&conn->base, rowset_text(rows, i, 1)),
                                             .bytes = rowset_number(rows, i, 2)};
    }
    *out = partitions;
    *count = rows->count;
    return PARTREAD_OK;
}
