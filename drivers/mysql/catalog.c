/* catalog.c - what information_schema says about relations and partitions. */
#include "../kit/definitions.h"
#include "../kit/indexes.h"
#include "../kit/sqltext.h"
#include "mysql_driver.h"

enum { TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE, TABLE_ENGINE, TABLE_ROWS, TABLE_BYTES, TABLE_OPTIONS };

/* Constants for both names let the server open one table, not all of them. */
static char *table_condition(const partread_conn *conn, const char *schema, const char *name)
{
    g_autofree char *left = my_quote(conn, schema);
    g_autofree char *right = my_quote(conn, name);

    return g_strdup_printf("TABLE_SCHEMA = %s AND TABLE_NAME = %s", left, right);
}

static const char *why_no_snapshot(partread_conn *conn, const rowset *found)
{
    const char *schema = rowset_text(found, 0, TABLE_SCHEMA);
    const char *engine = rowset_text(found, 0, TABLE_ENGINE);

    if (conn->is_tidb)
        return "is on TiDB, where LOCK TABLES may do nothing";
    if (g_ascii_strcasecmp(schema, "information_schema") == 0 || strcmp(schema, "performance_schema") == 0)
        return "is part of the system catalog";
    if (rowset_is(found, 0, TABLE_TYPE, "SEQUENCE"))
        return "is a sequence";
    if (rowset_is(found, 0, TABLE_TYPE, "VIEW") || g_strcmp0(engine, "InnoDB") == 0)
        return NULL;
    if (engine == NULL)
        return "has an unknown storage engine";
    return base_keep(&conn->base, g_strdup_printf("is %s %s table",
                                                  strchr("AEIOU", engine[0]) != NULL ? "an" : "a", engine));
}

/* A prefix of a column does not keep rows in its order. */
static partread_status add_indexes(partread_conn *conn, const char *condition, my_relation *table,
                                   partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(my_query(
        conn, rows, err,
        "SELECT INDEX_NAME, INDEX_NAME = 'PRIMARY', NON_UNIQUE = 0, IF(SUB_PART IS NULL, COLUMN_NAME, NULL)"
        " FROM information_schema.STATISTICS WHERE %s AND INDEX_TYPE = 'BTREE' %s"
        " ORDER BY 2 DESC, 1, SEQ_IN_INDEX",
        condition,
        conn->is_mariadb ? "/*M!100600 AND IGNORED = 'NO' */" : "/*!80000 AND IS_VISIBLE = 'YES' */"));
    table->index_names = indexes_build(&conn->base, rows, &table->relation);
    return PARTREAD_OK;
}

/* Asked for by name, a partition of history gives its rows too, and system_versioning_asof is ignored. */
static partread_status list_partitions(partread_conn *conn, const my_relation *table, rowset *rows,
                                       partread_error *err)
{
    g_autofree char *condition = table_condition(conn, table->schema, table->relation.name);

    return my_query(conn, rows, err,
                    "SELECT COALESCE(SUBPARTITION_NAME, PARTITION_NAME), DATA_LENGTH"
                    " FROM information_schema.PARTITIONS WHERE %s AND PARTITION_NAME IS NOT NULL"
                    " AND (PARTITION_METHOD <> 'SYSTEM_TIME' OR PARTITION_DESCRIPTION = 'CURRENT'"
                    " /*M!100304 AND @@system_versioning_asof = 'DEFAULT' */)"
                    " ORDER BY PARTITION_ORDINAL_POSITION, SUBPARTITION_ORDINAL_POSITION",
                    condition);
}

/* MariaDB lets a virtual column read the clock, or draw a random number. */
static partread_status add_virtual_columns(partread_conn *conn, const char *condition,
                                           partread_relation *relation, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();
    g_autoptr(GString) all = g_string_new(NULL);

    TRY(my_query(conn, rows, err,
                 "SELECT GENERATION_EXPRESSION FROM information_schema.COLUMNS WHERE %s"
                 " AND EXTRA LIKE 'VIRTUAL%%' AND GENERATION_EXPRESSION IS NOT NULL",
                 condition));
    for (size_t i = 0; i < rows->count; i++)
        g_string_append_printf(all, "%s(%s)", i > 0 ? " AND " : "", rowset_text(rows, i, 0));
    g_autofree char *requoted = definition_requote(all->str, conn->syntax);
    relation->row_policy =
        rows->count > 0 ? base_copy(&conn->base, requoted != NULL ? requoted : all->str) : NULL;
    return PARTREAD_OK;
}

static partread_status add_details(partread_conn *conn, const rowset *found, my_relation *table,
                                   partread_error *err)
{
    partread_relation *relation = &table->relation;
    g_autofree char *condition = table_condition(conn, table->schema, relation->name);
    g_autoptr(rowset) rows = rowset_new();
    const char *options = rowset_text(found, 0, TABLE_OPTIONS);

    if (relation->is_view) {
        TRY(my_query(conn, rows, err,
                     "SELECT IF(LENGTH(VIEW_DEFINITION) > 0, VIEW_DEFINITION, NULL) FROM "
                     "information_schema.VIEWS WHERE %s",
                     condition));
        g_autofree char *definition = definition_requote(rowset_text(rows, 0, 0), conn->syntax);
        relation->definition = base_copy(&conn->base, definition);
        return PARTREAD_OK;
    }

    /* The row count follows each write. The size waits for new statistics. */
    relation->rows = rowset_number(found, 0, TABLE_ROWS);
    relation->bytes = MAX(rowset_number(found, 0, TABLE_BYTES), relation->rows * 24);
    table->is_partitioned = options != NULL && strstr(options, "partitioned") != NULL;
    if (table->is_partitioned) {
        TRY(list_partitions(conn, table, rows, err));
        relation->leaf_count = MAX(rows->count, 1);
    }
    if (conn->is_mariadb)
        TRY(add_virtual_columns(conn, condition, relation, err));
    return add_indexes(conn, condition, table, err);
}

/* Only the set-up SQL can have made one. It hides any table of the same name. */
static partread_status is_temporary(partread_conn *conn, const char *sql_name, bool *out, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();
    g_autofree char *sql = g_strconcat("SHOW CREATE TABLE ", sql_name, NULL);

    if (base_has_setup(&conn->base))
        TRY(my_try_query(conn, rows, err, sql));
    *out = rows->count > 0 && g_str_has_prefix(rowset_text(rows, 0, 1), "CREATE TEMPORARY");
    return PARTREAD_OK;
}

static partread_status load_relation(partread_conn *conn, const char *schema, const char *name,
                                     const char *sql_name, my_relation **out, partread_error *err)
{
    g_autofree char *condition = table_condition(conn, schema, name);
    g_autoptr(rowset) found = rowset_new();
    bool is_private = false;

    TRY(is_temporary(conn, sql_name, &is_private, err));
    if (!is_private)
        TRY(my_query(
            conn, found, err,
            "SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE, ENGINE, TABLE_ROWS, DATA_LENGTH, CREATE_OPTIONS"
            " FROM information_schema.TABLES WHERE %s",
            condition));
    if (!is_private && found->count == 0)
        return PARTREAD_OK;

    my_relation *table = BASE_NEW(&conn->base, my_relation, 1);
    table->schema = base_copy(&conn->base, schema);
    table->relation = (partread_relation){
        .sql_name = sql_name,
        .name = base_copy(&conn->base, name),
        .is_view = rowset_is(found, 0, TABLE_TYPE, "VIEW"),
        .no_snapshot = is_private ? "is a temporary table" : why_no_snapshot(conn, found),
        .leaf_count = 1,
    };
    if (!is_private)
        TRY(add_details(conn, found, table, err));
    *out = table;
    return PARTREAD_OK;
}

partread_status my_relation_named(partread_conn *conn, const char *name, const partread_relation **out,
                                  partread_error *err)
{
    g_autofree char *given_schema = NULL;
    g_autofree char *bare = NULL;

    *out = NULL;
    if (!sql_split_name(name, &given_schema, &bare))
        return PARTREAD_OK;
    const char *schema = given_schema != NULL ? given_schema : conn->database;
    if (schema == NULL)
        return PARTREAD_OK;

    const char *sql_name = my_sql_name(conn, schema, bare);
    my_relation *table = g_hash_table_lookup(conn->base.relations, sql_name);
    if (table == NULL)
        TRY(load_relation(conn, schema, bare, sql_name, &table, err));
    if (table != NULL) {
        g_hash_table_insert(conn->base.relations, g_strdup(sql_name), table);
        *out = &table->relation;
    }
    return PARTREAD_OK;
}

static char *join_partitions(const rowset *rows)
{
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < rows->count; i++)
        g_string_append_printf(text, "%s\n", rowset_text(rows, i, 0));
    return g_string_free(text, FALSE);
}

partread_status my_partitions(partread_conn *conn, const partread_relation *table,
                              const partread_partition **out, size_t *count, partread_error *err)
{
    const my_relation *parent = (const my_relation *)table;
    g_autoptr(rowset) rows = rowset_new();

    if (parent->is_partitioned) {
        TRY(list_partitions(conn, parent, rows, err));
        g_hash_table_insert(conn->listed, (void *)parent, join_partitions(rows));
    }

    partread_partition *partitions = BASE_NEW(&conn->base, partread_partition, rows->count);
    for (size_t i = 0; i < rows->count; i++)
        partitions[i] =
            (partread_partition){.name = base_copy(&conn->base, rowset_text(rows, i, 0)),
                                 .selector = base_keep(&conn->base, sql_quote('`', rowset_text(rows, i, 0))),
                                 .bytes = rowset_number(rows, i, 1)};
    *out = partitions;
    *count = rows->count;
    return PARTREAD_OK;
}

partread_status my_check_partitions(const partread_conn *leader, partread_conn *job, partread_error *err)
{
    GHashTableIter each;
    void *key = NULL;
    void *listed = NULL;

    g_hash_table_iter_init(&each, leader->listed);
    while (g_hash_table_iter_next(&each, &key, &listed)) {
        const my_relation *table = key;
        g_autoptr(rowset) rows = rowset_new();
        TRY(list_partitions(job, table, rows, err));

        g_autofree char *present = join_partitions(rows);
        if (strcmp(present, listed) != 0)
            return error_system(err, PARTREAD_CAUSE_CONFLICT,
                                "the partitions of %s changed while the read was starting; run it again",
                                table->relation.sql_name);
    }
    return PARTREAD_OK;
}

partread_status my_tables(partread_conn *conn, const char *schema, const partread_table **out, size_t *count,
                          partread_error *err)
{
    const char *database = schema != NULL ? schema : conn->database;
    g_autofree char *quoted = database != NULL ? my_quote(conn, database) : NULL;
    g_autoptr(rowset) rows = rowset_new();

    TRY(my_query(conn, rows, err,
                 "SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_ROWS, GREATEST(DATA_LENGTH, TABLE_ROWS * 24)"
                 " FROM information_schema.TABLES WHERE TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED')"
                 " AND TABLE_SCHEMA %s%s ORDER BY CAST(TABLE_SCHEMA AS BINARY), CAST(TABLE_NAME AS BINARY)",
                 quoted != NULL ? "= " : "NOT IN ",
                 quoted != NULL ? quoted : "('mysql', 'sys', 'information_schema', 'performance_schema')"));
    partread_table *tables = rowset_tables(rows, &conn->base);
    for (size_t i = 0; i < rows->count; i++)
        tables[i].sql_name = my_sql_name(conn, tables[i].schema, tables[i].name);
    *out = tables;
    *count = rows->count;
    return PARTREAD_OK;
}
