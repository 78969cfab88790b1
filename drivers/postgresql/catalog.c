/* catalog.c - what the system catalogs say about relations, functions and partitions. */
#include "../common/indexes.h"
#include "postgresql.h"

enum {
    RELATION_OID,
    RELATION_SQL_NAME,
    RELATION_NAME,
    RELATION_KIND,
    RELATION_IS_SYSTEM,
    RELATION_DEFINITION,
    RELATION_POLICY,
    RELATION_IS_GRANTED,
    RELATION_BLOCK_SIZE,
    RELATION_ROW_WIDTH
};

enum { LEAF_KIND, LEAF_IS_TEMPORARY, LEAF_IS_HEAP, LEAF_BYTES, LEAF_KNOWN_PAGES, LEAF_KNOWN_ROWS };

/* A view may read from a schema that its user cannot, where to_regclass would fail. */
static partread_status query_relation(partread_conn *conn, const char *name, rowset *rows,
                                      partread_error *err)
{
    g_autofree char *quoted = pg_quote(name);

    return pg_query(
        conn, rows, err,
        "SELECT c.oid, pg_catalog.quote_ident(nspname) || '.' || pg_catalog.quote_ident(relname), relname,"
        " relkind, nspname IN ('pg_catalog', 'information_schema'),"
        " CASE relkind WHEN 'v' THEN pg_catalog.rtrim(pg_catalog.pg_get_viewdef(c.oid), ';') END,"
        " CASE WHEN pg_catalog.row_security_active(c.oid) THEN COALESCE((SELECT pg_catalog.string_agg("
        "  '(' || pg_catalog.pg_get_expr(polqual, polrelid) || ')', ' AND ') FROM pg_catalog.pg_policy"
        "  WHERE polrelid = c.oid AND polcmd IN ('r', '*')), 'false') END,"
        " pg_catalog.has_table_privilege(c.oid, 'SELECT'), pg_catalog.current_setting('block_size'),"
        " (SELECT 28 + pg_catalog.sum(CASE WHEN attlen > 0 THEN attlen ELSE 16 END)"
        "  FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped)"
        " FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace"
        " WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S') AND c.oid = COALESCE("
        "  (SELECT r.oid FROM pg_catalog.pg_class r JOIN pg_catalog.pg_namespace s ON s.oid = r.relnamespace"
        "   WHERE s.nspname = (pg_catalog.parse_ident(%s))[1]::name"
        "   AND r.relname = (pg_catalog.parse_ident(%s))[2]::name),"
        "  (SELECT pg_catalog.to_regclass(%s)::oid))",
        quoted, quoted, quoted);
}

/* Sizes are the present ones. Statistics give only the rows on a page, which changes slowly. */
static partread_status add_leaves(partread_conn *conn, pg_relation *table, const rowset *found,
                                  partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();
    TRY(pg_query(conn, rows, err,
                 "WITH RECURSIVE tree(id) AS (SELECT %u::oid UNION"
                 " SELECT inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = id)"
                 " SELECT relkind, relpersistence = 't', relam IN (0, 2), pg_catalog.pg_relation_size(c.oid),"
                 " relpages, reltuples FROM pg_catalog.pg_class c"
                 " WHERE c.oid = ANY (ARRAY(SELECT id FROM tree)) AND relkind <> 'p'",
                 table->oid));

    partread_relation *relation = &table->relation;
    const double block_size = rowset_number(found, 0, RELATION_BLOCK_SIZE);
    const double guessed_density = block_size / MAX(rowset_number(found, 0, RELATION_ROW_WIDTH), 28);
    pg_leaf *leaves = BASE_NEW(&conn->base, pg_leaf, rows->count);
    bool has_pages = PQserverVersion(conn->pg) >= 140000 && rowset_flag(found, 0, RELATION_IS_GRANTED);

    for (size_t i = 0; i < rows->count; i++) {
        const double known_pages = rowset_number(rows, i, LEAF_KNOWN_PAGES);
        const double known_rows = rowset_number(rows, i, LEAF_KNOWN_ROWS);
        const double pages = rowset_number(rows, i, LEAF_BYTES) / block_size;
        /* A table that had one page when it was analyzed says little about full pages. */
        const bool is_known = known_rows > 0 && known_pages > 0 && (known_pages >= 2 || pages <= known_pages);

        leaves[i] = (pg_leaf){pages, pages * (is_known ? known_rows / known_pages : MAX(guessed_density, 1))};
        table->pages += pages;
        relation->rows += leaves[i].rows;
        if (rowset_is(rows, i, LEAF_KIND, "f"))
            relation->no_snapshot = rowset_is(found, 0, RELATION_KIND, "f")
                                        ? "is a foreign table"
                                        : "has a foreign table as a partition";
        else if (rowset_is(rows, i, LEAF_KIND, "S"))
            relation->no_snapshot = "is a sequence";
        else if (rowset_flag(rows, i, LEAF_IS_TEMPORARY))
            relation->no_snapshot = "is a temporary table";
        has_pages = has_pages && rowset_flag(rows, i, LEAF_IS_HEAP) && !rowset_is(rows, i, LEAF_KIND, "f") &&
                    !rowset_is(rows, i, LEAF_KIND, "S");
    }
    table->leaves = leaves;
    relation->leaf_count = rows->count;
    relation->bytes = table->pages * block_size;
    relation->row_address = has_pages ? "ctid" : NULL;
    return PARTREAD_OK;
}

/* A column counts only where the index sorts it as a plain comparison does. */
static partread_status add_indexes(partread_conn *conn, pg_relation *table, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(pg_query(
        conn, rows, err,
        "SELECT c.relname, indisprimary, indisunique, (SELECT attname FROM pg_catalog.pg_attribute"
        "  WHERE attrelid = indrelid AND attnum = indkey[place] AND attcollation = indcollation[place]"
        "  AND (SELECT opcdefault FROM pg_catalog.pg_opclass o WHERE o.oid = indclass[place]))"
        " FROM pg_catalog.pg_index JOIN pg_catalog.pg_class c ON c.oid = indexrelid,"
        " pg_catalog.generate_series(0, %s - 1) place"
        " WHERE indrelid = %u AND indisvalid AND indpred IS NULL"
        " AND relam = (SELECT a.oid FROM pg_catalog.pg_am a WHERE amname = 'btree')"
        " ORDER BY indisprimary DESC, c.relname, place",
        PQserverVersion(conn->pg) >= 110000 ? "indnkeyatts" : "indnatts", table->oid));
    indexes_build(&conn->base, rows, &table->relation);
    return PARTREAD_OK;
}

static partread_status load_relation(partread_conn *conn, const char *name, pg_relation **out,
                                     partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();
    driver_base *base = &conn->base;
    partread_error failure;

    /* Text that is no name is refused, and names nothing. */
    if (query_relation(conn, name, rows, &failure) != PARTREAD_OK && failure.status != PARTREAD_ERR_INPUT) {
        *err = failure;
        return err->status;
    }
    if (rows->count == 0)
        return PARTREAD_OK;

    pg_relation *table = BASE_NEW(base, pg_relation, 1);
    table->oid = (Oid)rowset_number(rows, 0, RELATION_OID);
    table->is_partitioned = rowset_is(rows, 0, RELATION_KIND, "p");
    table->relation = (partread_relation){
        .sql_name = base_copy(base, rowset_text(rows, 0, RELATION_SQL_NAME)),
        .name = base_copy(base, rowset_text(rows, 0, RELATION_NAME)),
        .is_view = rowset_is(rows, 0, RELATION_KIND, "v"),
        .definition = base_copy(base, rowset_text(rows, 0, RELATION_DEFINITION)),
        .row_policy = base_copy(base, rowset_text(rows, 0, RELATION_POLICY)),
        .no_snapshot = rowset_flag(rows, 0, RELATION_IS_SYSTEM) ? "is part of the system catalog" : NULL,
    };
    if (!table->relation.is_view) {
        TRY(add_leaves(conn, table, rows, err));
        TRY(add_indexes(conn, table, err));
    }
    *out = table;
    return PARTREAD_OK;
}

partread_status pg_relation_named(partread_conn *conn, const char *name, const partread_relation **out,
                                  partread_error *err)
{
    pg_relation *table = g_hash_table_lookup(conn->base.relations, name);

    if (table == NULL)
        TRY(load_relation(conn, name, &table, err));
    *out = base_keep_relation(&conn->base, name, table != NULL ? &table->relation : NULL);
    return PARTREAD_OK;
}

partread_status pg_function(partread_conn *conn, const char *name, partread_function *out,
                            partread_error *err)
{
    const int version = PQserverVersion(conn->pg);
    g_autofree char *quoted = pg_quote(name);
    g_autoptr(rowset) rows = rowset_new();

    TRY(pg_query(conn, rows, err,
                 "SELECT pg_catalog.bool_or(provolatile = 'v'), pg_catalog.bool_or(%s),"
                 " pg_catalog.string_agg(CASE WHEN provolatile <> 'v' AND lanname IN ('sql', 'plpgsql')"
                 "  AND pronamespace <> 'pg_catalog'::regnamespace THEN %s END, E'\\n;')"
                 " FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = prolang"
                 " WHERE proname = %s",
                 version >= 110000 ? "prokind = 'a'" : "proisagg",
                 version >= 140000 ? "COALESCE(pg_catalog.pg_get_function_sqlbody(p.oid), prosrc)" : "prosrc",
                 quoted));
    *out = (partread_function){.is_volatile = rowset_flag(rows, 0, 0),
                               .is_aggregate = rowset_flag(rows, 0, 1),
                               .body = base_copy(&conn->base, rowset_text(rows, 0, 2))};
    return PARTREAD_OK;
}

/* A grant on the parent does not open a leaf, so each is selected by its constraint. */
partread_status pg_partitions(partread_conn *conn, const partread_relation *table,
                              const partread_partition **out, size_t *count, partread_error *err)
{
    const pg_relation *parent = (const pg_relation *)table;
    g_autoptr(rowset) rows = rowset_new();

    if (parent->is_partitioned) {
        TRY(pg_watch_partitions(conn, parent->oid, err));
        TRY(pg_query(
            conn, rows, err,
            "WITH RECURSIVE tree(id, path) AS (SELECT %u::oid, ARRAY[]::oid[] UNION ALL"
            " SELECT inhrelid, path || inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = id)"
            " SELECT relname, COALESCE(pg_catalog.pg_get_partition_constraintdef(id), '1=1'),"
            " pg_catalog.pg_relation_size(id) FROM tree JOIN pg_catalog.pg_class c ON c.oid = id"
            " WHERE relkind <> 'p' ORDER BY path",
            parent->oid));
    }

    partread_partition *partitions = BASE_NEW(&conn->base, partread_partition, rows->count);
    for (size_t i = 0; i < rows->count; i++)
        partitions[i] =
            (partread_partition){base_copy(&conn->base, rowset_text(rows, i, 0)),
                                 base_copy(&conn->base, rowset_text(rows, i, 1)), rowset_number(rows, i, 2)};
    *out = partitions;
    *count = rows->count;
    return PARTREAD_OK;
}
