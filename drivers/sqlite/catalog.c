/* catalog.c - what the schema says about relations and functions. */
#include "../kit/indexes.h"
#include "../kit/sqltext.h"
#include "sqlite.h"

enum { TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE, TABLE_HAS_NO_ROWID, TABLE_IS_TEMPORARY };

/* SQLite keeps no row count. Up to the first limit, rows are counted. Up to the second, they are
 * counted if the row ids do not tell. */
enum { FEW_ROWS = 2000, SOME_ROWS = 200000 };

static partread_status find_row_address(partread_conn *conn, const char *schema, lite_relation *table,
                                        partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();
    const char *name = table->relation.name;

    TRY(lite_query(conn, rows, err,
                   "SELECT column1 FROM (VALUES ('rowid'), ('_rowid_'), ('oid'))"
                   " WHERE column1 NOT IN (SELECT lower(name) FROM pragma_table_xinfo(%Q, %Q))",
                   name, schema));
    table->relation.row_address = base_copy(&conn->base, rowset_text(rows, 0, 0));

    /* A primary key that needs no index is the row id. */
    TRY(lite_query(conn, rows, err,
                   "SELECT name FROM pragma_table_xinfo(%Q, %Q) WHERE pk > 0"
                   " AND NOT EXISTS (SELECT 1 FROM pragma_index_list(%Q, %Q) WHERE origin = 'pk')",
                   name, schema, name, schema));
    table->rowid_alias = base_copy(&conn->base, rowset_text(rows, 0, 0));
    return PARTREAD_OK;
}

/* A column counts only in its own collation, and in the direction of the index's first. */
static partread_status add_indexes(partread_conn *conn, const char *schema, lite_relation *table,
                                   partread_error *err)
{
    enum { COLUMN = 3, COLLATION };
    g_autoptr(rowset) found = rowset_new();
    g_autoptr(rowset) rows = rowset_new();

    TRY(lite_query(conn, found, err,
                   "SELECT '', 1, 1, %Q, NULL, 0 AS place WHERE %d UNION ALL"
                   " SELECT i.name, i.origin = 'pk', i.\"unique\", CASE WHEN c.\"desc\" = (SELECT \"desc\""
                   "  FROM pragma_index_xinfo(i.name, %Q) WHERE seqno = 0) THEN c.name END, c.coll, c.seqno"
                   " FROM pragma_index_list(%Q, %Q) i, pragma_index_xinfo(i.name, %Q) c"
                   " WHERE c.key AND NOT i.partial ORDER BY 2 DESC, 1, 6",
                   table->rowid_alias, table->rowid_alias != NULL, schema, table->relation.name, schema,
                   schema));

    for (size_t i = 0; i < found->count; i++) {
        const char *column = rowset_text(found, i, COLUMN);
        const char *sorted_by = rowset_text(found, i, COLLATION);
        const char *declared = "";
        partread_field fields[COLUMN + 1];

        memcpy(fields, rowset_row(found, i), sizeof fields);
        if (column != NULL && sorted_by != NULL &&
            (sqlite3_table_column_metadata(conn->db, schema, table->relation.name, column, NULL, &declared,
                                           NULL, NULL, NULL) != SQLITE_OK ||
             g_ascii_strcasecmp(declared, sorted_by) != 0))
            fields[COLUMN].form = PARTREAD_FIELD_NULL;
        rows->receiver.row(&rows->receiver, fields, G_N_ELEMENTS(fields));
    }
    indexes_build(&conn->base, rows, &table->relation);
    return PARTREAD_OK;
}

static partread_status count_up_to(partread_conn *conn, partread_relation *table, int limit,
                                   partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(lite_query(conn, rows, err, "SELECT count(*) FROM (SELECT 1 FROM %s LIMIT %d)", table->sql_name,
                   limit));
    table->rows = rowset_number(rows, 0, 0);
    return PARTREAD_OK;
}

/* The bytes of a typical row, taken from the text of the first few. */
static partread_status measure_row(partread_conn *conn, const partread_relation *table, const char *schema,
                                   double *bytes, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();
    g_autoptr(GString) sum = g_string_new("8");

    /* length does not load a blob. The limit on columns keeps the expression shallow. */
    TRY(lite_query(conn, rows, err, "SELECT name FROM pragma_table_info(%Q, %Q)", table->name, schema));
    const size_t width = rows->count;
    const size_t measured = MIN(width, 200);
    for (size_t i = 0; i < measured; i++) {
        g_autofree char *name = sql_quote('`', rowset_text(rows, i, 0));
        g_string_append_printf(sum, " + ifnull(length(%s), 0) + 1", name);
    }
    TRY(lite_query(conn, rows, err, "SELECT avg(size) FROM (SELECT %s AS size FROM %s LIMIT 8)", sum->str,
                   table->sql_name));
    *bytes = MAX(rowset_number(rows, 0, 0), 8) * (double)MAX(width, 1) / (double)MAX(measured, 1);
    return PARTREAD_OK;
}

static partread_status add_size(partread_conn *conn, const char *schema, partread_relation *table,
                                partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();
    lite_spread spread = {0};
    double row_bytes = 0;

    TRY(measure_row(conn, table, schema, &row_bytes, err));
    TRY(count_up_to(conn, table, FEW_ROWS, err));
    if (table->rows == FEW_ROWS && table->row_address != NULL)
        TRY(lite_probe_rowids(conn, table, &spread, err));
    if (spread.is_even)
        table->rows = MAX(spread.rows, FEW_ROWS);
    else if (table->rows == FEW_ROWS)
        TRY(count_up_to(conn, table, SOME_ROWS, err));

    /* Past that, the table is taken to fill its file. */
    if (!spread.is_even && table->rows == SOME_ROWS) {
        TRY(lite_query(conn, rows, err, "PRAGMA \"%w\".page_count", schema));
        const double pages = rowset_number(rows, 0, 0);
        TRY(lite_query(conn, rows, err, "PRAGMA \"%w\".page_size", schema));
        table->rows = MAX(pages * rowset_number(rows, 0, 0) / row_bytes, SOME_ROWS);
    }
    table->bytes = table->rows * row_bytes;
    return PARTREAD_OK;
}

static partread_status load_relation(partread_conn *conn, const rowset *found, size_t row,
                                     lite_relation **out, partread_error *err)
{
    const char *schema = rowset_text(found, row, TABLE_SCHEMA);
    lite_relation *table = BASE_NEW(&conn->base, lite_relation, 1);
    partread_relation *relation = &table->relation;
    const bool is_virtual = rowset_is(found, row, TABLE_TYPE, "virtual");
    g_autoptr(rowset) create = rowset_new();

    relation->name = base_copy(&conn->base, rowset_text(found, row, TABLE_NAME));
    relation->sql_name = lite_sql_name(conn, schema, relation->name);
    relation->is_view = rowset_is(found, row, TABLE_TYPE, "view");
    relation->leaf_count = 1;
    if (relation->is_view || is_virtual)
        TRY(lite_query(conn, create, err,
                       "SELECT sql FROM \"%w\".sqlite_master WHERE name = %Q AND type IN ('table', 'view')",
                       schema, relation->name));

    if (relation->is_view) {
        relation->definition = lite_view_definition(conn, rowset_text(create, 0, 0));
    } else if (is_virtual && !lite_is_plain_storage(rowset_text(create, 0, 0))) {
        relation->no_snapshot = "is a virtual table";
    } else {
        if (rowset_flag(found, row, TABLE_IS_TEMPORARY))
            relation->no_snapshot = "is a temporary table";
        if (!is_virtual && !rowset_flag(found, row, TABLE_HAS_NO_ROWID))
            TRY(find_row_address(conn, schema, table, err));
        TRY(add_indexes(conn, schema, table, err));
        TRY(add_size(conn, schema, relation, err));
    }
    *out = table;
    return PARTREAD_OK;
}

/* Of all tables if bare is NULL. */
static partread_status list_tables(partread_conn *conn, const char *schema, const char *bare, rowset *found,
                                   partread_error *err)
{
    return lite_query(
        conn, found, err,
        "SELECT t.schema, t.name, t.type, t.wr, d.file = '' FROM pragma_table_list(%Q) t"
        " JOIN pragma_database_list d ON d.name = t.schema"
        " WHERE t.schema = ifnull(%Q, t.schema) COLLATE NOCASE ORDER BY t.schema <> 'temp', d.seq",
        bare, schema);
}

/* SQLite goes through all its tables to list one. So a reader keeps the list of the main schema's for as long
 * as that stays the same. *row is past the list if the name is not in it. */
static partread_status find_listed(partread_conn *conn, const char *bare, size_t *row, partread_error *err)
{
    g_autoptr(rowset) version = rowset_new();
    g_autofree char *folded = g_ascii_strdown(bare, -1);
    void *place = NULL;

    TRY(lite_query(conn, version, err, "PRAGMA main.schema_version"));
    if (conn->table_places == NULL || conn->listed_version != (int64_t)rowset_number(version, 0, 0)) {
        g_clear_pointer(&conn->table_places, g_hash_table_unref);
        conn->tables = conn->tables != NULL ? conn->tables : rowset_new();
        TRY(list_tables(conn, "main", NULL, conn->tables, err));
        conn->listed_version = (int64_t)rowset_number(version, 0, 0);
        conn->table_places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (size_t n = 0; n < conn->tables->count; n++)
            g_hash_table_insert(conn->table_places,
                                g_ascii_strdown(rowset_text(conn->tables, n, TABLE_NAME), -1),
                                GSIZE_TO_POINTER(n));
    }
    *row = g_hash_table_lookup_extended(conn->table_places, folded, NULL, &place) ? GPOINTER_TO_SIZE(place)
                                                                                  : conn->tables->count;
    return PARTREAD_OK;
}

partread_status lite_relation_named(partread_conn *conn, const char *name, const partread_relation **out,
                                    partread_error *err)
{
    g_autofree char *schema = NULL;
    g_autofree char *bare = NULL;
    g_autoptr(rowset) own = rowset_new();
    const rowset *found = own;
    size_t row = 0;

    *out = NULL;
    if (!sql_split_name(name, &schema, &bare))
        return PARTREAD_OK;
    /* Only the set-up SQL can have made a temporary table, which a bare name would mean first. */
    if ((schema != NULL ? strcmp(schema, "main") == 0 : !base_has_setup(&conn->base)) &&
        !conn->base.settings->is_target) {
        TRY(find_listed(conn, bare, &row, err));
        found = conn->tables;
    }
    if (row >= found->count) {
        TRY(list_tables(conn, schema, bare, own, err));
        found = own;
        row = 0;
    }
    if (found->count == 0)
        return PARTREAD_OK;

    const char *sql_name =
        lite_sql_name(conn, rowset_text(found, row, TABLE_SCHEMA), rowset_text(found, row, TABLE_NAME));
    lite_relation *table = g_hash_table_lookup(conn->base.relations, sql_name);
    if (table == NULL) {
        TRY(load_relation(conn, found, row, &table, err));
        g_hash_table_insert(conn->base.relations, g_strdup(sql_name), table);
    }
    *out = &table->relation;
    return PARTREAD_OK;
}

/* Virtual tables, and the shadow tables that hold their rows, are no base tables. */
partread_status lite_tables(partread_conn *conn, const char *schema, const partread_table **out,
                            size_t *count, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(lite_query(
        conn, rows, err,
        "SELECT schema, name FROM pragma_table_list WHERE schema = ifnull(%Q, 'main') COLLATE NOCASE"
        " AND type = 'table' AND name NOT LIKE 'sqlite!_%%' ESCAPE '!' ORDER BY name",
        schema));
    partread_table *tables = rowset_tables(rows, &conn->base);
    for (size_t i = 0; i < rows->count; i++) {
        const partread_relation *found = NULL;
        tables[i].sql_name = lite_sql_name(conn, tables[i].schema, tables[i].name);
        TRY(lite_relation_named(conn, tables[i].sql_name, &found, err));
        tables[i].rows = found != NULL ? found->rows : -1;
        tables[i].bytes = found != NULL ? found->bytes : -1;
    }
    *out = tables;
    *count = rows->count;
    return PARTREAD_OK;
}

partread_status lite_function(partread_conn *conn, const char *name, partread_function *out,
                              partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    /* Those named here lack the deterministic flag, but depend only on the rows or the clock. */
    TRY(lite_query(conn, rows, err,
                   "SELECT max(type = 's' AND flags & %d = 0 AND name NOT IN ('current_date', 'current_time',"
                   " 'current_timestamp', 'date', 'time', 'datetime', 'julianday', 'unixepoch', 'strftime',"
                   " 'timediff', 'sqlite_version', 'sqlite_source_id', 'match')), max(type <> 's')"
                   " FROM pragma_function_list WHERE name = lower(%Q)",
                   SQLITE_DETERMINISTIC, name));
    *out =
        (partread_function){.is_volatile = rowset_flag(rows, 0, 0), .is_aggregate = rowset_flag(rows, 0, 1)};
    return PARTREAD_OK;
}
